#!/usr/bin/env bash
# CSV and TSV files as spreadsheets, databases, statistics packages and servers write them.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

# count_csv FORMAT OPTION...: count_text with -l, so that each field is one word.
count_csv() { count_text "$1" -l "${@:2}"; }

# run_suggested_options FORMAT OPTION...: expects an error, then reruns with the options that
# the message suggests in place of -c.
run_suggested_options() {
    count_csv "$@" 2>message && return 1
    eval "wc-mr -l $(sed 's/.*replace -c with: //; s/; --skip-invalid.*//' message) f"
}

# A data row that contains the column name is not detected as the header.
assert_output 'count_csv "comment\nno, comment\nyes, fine\n" -c comment' 'no, comment\t1\nyes, fine\t1\n'
assert_output 'count_csv "tags\nseo;tags\nmilk;sugar\na;b\n" -c tags' 'a;b\t1\nmilk;sugar\t1\nseo;tags\t1\n'
assert_output 'count_csv "tags\ntea\nseo;tags\ncoffee\nmilk;sugar\n" -c tags' 'coffee\t1\nmilk;sugar\t1\nseo;tags\t1\ntea\t1\n'
assert_output 'count_csv "tags\nseo;tags\n" -c tags' 'seo;tags\t1\n'
assert_output 'count_csv "tags\na\nb\nc\nseo;tags\nd;e\n" -t -c tags' '5\n'
assert_output 'count_csv "text\nfirst\n\"we take:\nimages, text, video\nand more\"\nlast\n" -t -c text' '3\n'
assert_error 'count_csv "tags\ntea\nseo;text\ncoffee\nmilk;sugar\n" -c text' 1 'its columns are: tags'
assert_error 'count_csv ",kind,n\n0,text,5\n1,image,7\n" -c text' 1 "line 1: the header has no column 'text'; its columns are: ,kind,n"
assert_error 'count_csv ",kind\nr1,text\nr2,image\n" -c text' 1 'its columns are: ,kind'
assert_error 'count_csv "id,body\n1,a|text|b\n2,c|d|e\n" -c text' 1 'its columns are: id,body'
assert_error 'count_csv "id,body\n1,\"a\nb|text\nc|d\ne|f\ng|h\n\"\n" -c text' 1 'its columns are: id,body'
assert_error 'count_csv "kind,n\nr1,cat,3\nr2,dog,4\n" -c cat' 1 'its columns are: kind,n'
assert_error 'count_csv "v1,v2,,\nham,a,,\nham,b,,\nspam,c,d,e\nham,f,,\n" -c spam' 1 'its columns are: v1,v2,,'
assert_error 'count_csv "\"id\" no.,kind\n1,text\n" -c text' 1 'line 1: the header has no column'

# Neither is a title or a comment line.
assert_output 'count_csv "city\nname,city,note\nAnn,Rome,x\n" -c city' 'Rome\t1\n'
assert_output 'count_csv "City\nname,city\nAnn,Rome\n" -c city' 'Rome\t1\n'
assert_output 'count_csv "Sales, 2024\nid,city,n\n1,Rome,2\n" -c city' 'Rome\t1\n'
assert_output 'count_csv "City,,\nname,city,note\nAnn,Rome,x\n" -c city' 'Rome\t1\n'
assert_output 'count_csv "City\nSecond line\nThird line\nid,city\n1,Rome\n" -c city' 'Rome\t1\n'
assert_output 'count_csv "Account;1\nName;x\nFrom;y\ndate;payee;sum\n1;Aldi;3,50\n" -c payee' 'Aldi\t1\n'
assert_output 'count_csv "Source,Bank,,\ncountry,2019,2020,2021\nPeru,1,2,3\n" -c country' 'Peru\t1\n'
assert_output 'count_csv "Sales, 2024\nRome, Italy\nid;price\n1;2,5\n" -c price' '2,5\t1\n'
assert_output 'count_csv "# columns: id,city,n\nid,city,n\n1,Paris,2\n" -c city' 'Paris\t1\n'
assert_output 'count_csv "# tags\ntags\ntea\n" -c tags' 'tea\t1\n'
assert_output '{ seq -f "##contig=<ID=%.0f,length=9>" 5000; printf "#CHROM\tREF\n1\tA\n"; } | wc-mr -c REF' 'A\t1\n'
assert_output 'count_csv "# id,city\n1,Paris\n" -c city; count_csv "#id,city\nx,Rome\n" -c city' 'Paris\t1\nRome\t1\n'
assert_output 'count_csv "#,city\nx,Rome\n" -c city; count_csv "#rgb,name\n#fff,white\n" -c name' 'Rome\t1\nwhite\t1\n'
assert_output 'count_csv "v1,v2,,\nham,a,,\nham,b,,\nspam,c,d,e\nham,f,,\n" -c v1' 'ham\t3\nspam\t1\n'
assert_error 'count_csv "Report,city,,\nid,name,town,n\n1,a,b,2\n" -c city' 1 'line 2: the header has no column'
assert_error 'count_csv "Report; city\nid,town\n1,Rome\n2,Oslo\n" -c city' 1 'its columns are: id,town'
assert_error 'count_csv "# id,city\nid,town\n1,Rome\n" -c city' 1 'its columns are: id,town'
assert_error 'count_csv "#id,city\n1,Rome\n" -c Rome' 1 'its columns are: #id,city'
assert_error 'count_csv "City,2024\nname,city,note\nAnn,Rome,x\n" -c city' 1 'line 2: this line could be the header'
assert_error 'count_csv "id:city\n1:Rome\n" -c city' 1 "for another separator, give -F ':'"
assert_error 'count_csv ",k,v,v\r\n\r\n,id,text,city\r\n0,1,a,Rome\r\n" -c city' 1 'remove the lines above it with: tail -n +3'
assert_error 'count_csv "\"kind\"\n\"1\",\"cat\"\n" -c knid' 1 'its columns are: "kind"'
assert_output 'count_csv "Owner,Ann\nReport\nnote,city,x\na,Rome,\n" -c city' 'Rome\t1\n'
assert_output 'count_csv "# note\ntext,city\nOslo\n" -q -c text' 'Oslo\t1\n'
assert_error 'count_csv "City\t\t\nid\ttown\tn\n1\tRome\t2\n" -c city' 1 'line 2: the header has no column'

# Header detection reads a sample of bounded size.
assert_error 'timeout 20 wc-mr -c a <(yes "" 2>&-)' 1 'found no header'
assert_error 'timeout 20 wc-mr -c a <(yes " " 2>&-)' 1 'found no header'
test_field_longer_than_header_sample() {
    { printf 'id,text\n1,"' && seq -f 'a,b,c,d,%.0f' 200000 && echo '"'; } | wc-mr -lt -c text
}
assert_output test_field_longer_than_header_sample '1\n'

# sep=X
assert_output 'count_csv "sep=^\r\nid^city\r\n1^Paris, TX\r\n" -c city' 'Paris, TX\t1\n'
assert_output 'count_csv "\"sep=,\"\na;b,c\n1;2,3\n" -c "a;b"' '1;2\t1\n'
assert_output 'count_csv "sep=;\na,b\n" -F ,; count_csv "sep=;\na,b\n1,2\n" -F , -c b' 'a\t1\nb\t1\n2\t1\n'

# #fields
assert_output 'count_csv "#path\tconn\n#fields\tproto\tservice\n#types\tenum\tstring\ntcp\thttp\n#close\t1\n" -c proto' 'tcp\t1\n'
assert_output 'count_csv "#Fields: date verb \r\n1 GET\r\n#Date: 2\r\n#Fields: date verb\r\n2 GET\r\n" -c verb' 'GET\t2\n'
assert_output 'count_csv "#Version: 1.0\n#Fields: date agent\n1\tcurl 8\n" -c agent' 'curl 8\t1\n'
assert_output 'count_csv "#Fields: date,event\n1,SEND\n" -c event' 'SEND\t1\n'
assert_output 'count_csv "#fields\tproto\tn\ntcp\t1\n#close\n" -F "\t" --header -f 1' 'tcp\t1\n'
assert_output 'count_csv "#fields are below\nid,city\n1,Rome\n" -c city' 'Rome\t1\n'
assert_error 'count_csv "#Fields: date verb\n1 GET\n" -c path' 1 'its columns are: date verb'
assert_error 'count_csv "#Fields: a b\n1 2\n#Fields: b a\n2 1\n" -c a --skip-invalid' 1 'line 3: this line names other columns'

# Repeated headers
assert_output 'count_csv "id,city\n1,Paris\n\"ID\", City ,\n2,Rome\n" -c city' 'Paris\t1\nRome\t1\n'
assert_output 'count_csv "Été,n\na,1\nE\314\201TE\314\201,N\nétés,n\n" -c été' 'a\t1\nétés\t1\n'
assert_output 'count_csv "id,city\nid,id\ncity,city\n" -c city' 'city\t1\nid\t1\n'
assert_error 'count_csv "id,city\n1,Paris\nCity,ID\nRome,2\n" -c city' 1 'line 3: the header repeats with its columns in another order'
assert_error 'count_csv "id,a,b\n1,x,y\nid,b,a\n2,y,x\n" -c a --skip-invalid' 1 'line 3: the header repeats'
assert_error 'count_csv "id,a\n1,x\nid,a,b,c\n2,y,1,1\n3,z,1,1\n4,z,1,1\n" -c a' 1 'line 3: this line could be the header'

# Row widths
assert_output 'count_csv "id,text,city,note\n1,a,Rome,x\n2,hello, world,Paris,\n3\n" -c id' '1\t1\n2\t1\n3\t1\n' \
    "f: line 3: the row's field count differs from the header's (2 rows"
assert_output 'count_csv "name,born,died,note\nAnn,1901\nBo,1902\nCy,1903,1990\n" -q -c died' '1990\t1\n'
assert_output 'count_csv "a,b\n1,2\n\n \n" -c b' '2\t1\n'
assert_error 'count_csv "kind,n\nr1,cat,3\nr2,cat,4\n" -c kind' 1 'row names'
assert_output 'run_suggested_options "kind\tn\nr1\tcat\t3\nr2\tcat\t4\n" -c kind' 'cat\t2\n'
assert_output 'run_suggested_options "\"kind\"\n\"1\",\"cat\"\n\"2\",\"cat\"\n" -c kind' 'cat\t2\n'

# --header
assert_output 'run_suggested_options "Key;Labels;Labels\nP-1;ui;bug\nP-2;bug;\n" -c Labels' 'bug\t2\nui\t1\n'
assert_output 'count_csv "Sales, 2024\nid,city,n\n1,Rome,2\nID,City,N\n" -F , --header' '1\t1\n2\t1\nRome\t1\n'
assert_output 'count_csv "tags\ntea\ntags\n" -F , --header' 'tags\t1\ntea\t1\n'
assert_output 'count_csv "a,b\n1,2\n3\n" -F , --header -f 1' '1\t1\n3\t1\n' 'line 3: the row'
assert_error 'count_csv "a,b\n1,2\n3,4,5\n" -F , --header -f 1' 1 'line 3: the row has text past'

# --backslash
assert_output 'count_csv "id\ttext\n1\tone\\\\r\\\\ntwo\\\\t\\\\\\\\n\n2\t\\\\N\n" -c text --backslash' 'one two\t\\n\t1\n'
assert_output 'count_lines "1,a\\,b\\" "c,\\\"d" -- -l -F , --backslash' '"d\t1\n1\t1\na,b c\t1\n'
assert_output 'count_csv "a\\\\\r\nb,c\\\\" -F , --backslash' 'a b\t1\nc\\\t1\n'
assert_output 'count_lines "1,\"say \\\"hi\\\", now\",\"\",\"a\"\"\"" -- -l -F , --backslash' '1\t1\na"\t1\nsay "hi", now\t1\n'
assert_output 'count_lines "a\\, \"b,c" -- -l -F , --backslash' 'a, "b\t1\nc\t1\n'
assert_output 'count_lines a,b "\\N,\\N" "1,\\N" -- -l -c a' '1\t1\n\\N\t1\n' 'line 2: a selected field is \N, which is counted as text (1 row'
assert_error 'count_lines "1,\"say \\\"hi\\\", now\"" -- -l -F ,' 1 'closing quote; if \" is an escaped quote here, give --backslash'
assert_error 'count_lines "1,\"a\"b" "\"\\\"\"" -- -l -F ,' 1 'give --no-quotes'
assert_error 'count_lines a,b 1,2 "3,x\\,y" -- -l -c b' 1 'give --backslash'

# A spreadsheet's UTF-16 export quotes its fields.
assert_output 'printf "a\tb\n1\t\"x\ty\nz\"\n" | iconv -f utf-8 -t utf-16 | wc-mr -c b' 'x\t1\ny\t1\nz\t1\n'
assert_error 'count_csv "a\tb\n1\t\"x\ty\nz\"\n" -c b' 1 'both a tab and a line break'

# --skip-invalid
assert_error 'count_csv "a,b\n1,x\n2,y,z\n" -c b' 1 --skip-invalid
assert_output 'count_csv "a,b\n1,x\n2,y,z\n3,\"x\n4,x\n" -c b --skip-invalid' 'x\t2\n' 'f: line 3: malformed record skipped (2 records'
assert_output 'count_csv "1,\"x\n2,y\n3,\"z\"\n" -F , -f 2 --skip-invalid' 'y\t1\nz\t1\n' '(1 record'
assert_output 'count_csv "1,\"x\ny\" z,\"a\nb\"\n2,c\n" -F , --skip-invalid' '2\t1\nc\t1\n' '(1 record'
assert_output 'count_csv "1\t\"Hi\n2\tsaid\n3\t5\"\n" -F "\t" -f 2 --skip-invalid' '5"\t1\nsaid\t1\n' '(1 record'

test_skipping_is_independent_of_chunking() {
    seq 100000 | sed 's/.*/1,"open\n2,"x\ny"\n3,"a"b/' >f
    for options in '-j 1' '-j 4' '-j 4 -S 16M'; do
        # shellcheck disable=SC2086
        wc-mr -l -F , -f 2 --skip-invalid $options f 2>&1
    done | sort | uniq -c | sed 's/^ *//'
}
assert_output test_skipping_is_independent_of_chunking \
    '3 wc-mr: f: line 1: malformed record skipped (200000 records in total)\n3 x y\t100000\n'

test_skipping_takes_linear_time() {
    for line in '"a' 'x","y' '"x","y' '"a"b'; do
        seq 300000 | sed "s/.*/$line/" | timeout 60 wc-mr -qt -F , --skip-invalid
    done
}
assert_output test_skipping_takes_linear_time '0\n0\n0\n0\n'

# Records without a value
assert_output 'count_csv "a,b\n1,x\n2,\n3,\"\"\n\n4\n" -q -c b --stats 2>&1 | grep -c "3 records"' '1\n'
