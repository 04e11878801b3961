#!/usr/bin/env bash
# Selecting fields from whitespace-separated lines and CSV/TSV files, with -f, -F and -c.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

assert_output 'count_text " a  b\tc\nd b\n\nx\n" -f 2' 'b\t2\n'
assert_output 'count_text "a b c\r\nd\r" -f 1 -f -1 -f 1' 'a\t1\nc\t1\nd\t1\n'
assert_output 'count_text "1 a,b\n2 a\n" -f 2 -d ,' 'a\t2\nb\t1\n'
assert_output 'count_text "a,b\n" -f 2' '' 'no line has field 2; CSV/TSV needs -F'
assert_output 'count_text "a b\n" -f 1 -f -3' 'a\t1\n' 'no line has field -3'
assert_output 'count_text "a\n" -qt -f 2; count_text " \n" -f 2' '0\n'

assert_output 'count_text "GET \"/a\" \"Fox 1\"\n" -l -F \" -f 4' 'Fox 1\t1\n'
assert_output 'count_text "tea,\"A, B\",\"\"\n\"\"\"hi\"\"\",tea,5\" nail" -l -F ,' '"hi"\t1\n5" nail\t1\nA, B\t1\ntea\t2\n'
assert_output 'count_text "a  \"b c\"\n" -l -F " " -f 3' 'b c\t1\n'
assert_output 'count_text "a,\"b\" ,  \"c\"\n" -l -F ,' 'a\t1\nb\t1\nc\t1\n'
assert_output 'count_text "\" a\r\nb\rc\302\240\",x\n" -l -F , -f 1' 'a b c\t1\n'
assert_output 'count_text " a,a\n" -l --raw -F ,' ' a\t1\na\t1\n'
assert_output 'count_text "\"a\nb\",c\n" -d ";" -F ,' 'a\t1\nb\t1\nc\t1\n'
assert_output 'mkdir d; printf "a\0b\n" >d/f; wc-mr -F "\0" -f 2 d' 'b\t1\n'
assert_error 'count_text "a\n\"b\nc\n" -F ,' 1 'f: line 2: a quoted field is not closed'
assert_error 'count_text "a\r\n\"b\r\nc\" d\r\n" -F ,' 1 'line 2: text follows'
assert_error 'count_text "1\t\"Hi she\n2\tit was 5\"\n" -F "\t"' 1 --no-quotes
assert_output 'count_text "1\t\"Hi\n2\t5\"\n" -F "\t" -f 2 --no-quotes' '"Hi\t1\n5"\t1\n'

assert_output 'count_text "id,text\r\n1,\"Good, very\r\ngood.\"\r\n2\r\n" -wi -c text' 'good\t2\nvery\t1\n' 'line 4: the row'
assert_output 'count_text "\357\273\277sep=;\nCity\n\nPrice; CITY \n1,5;Rome\n;\n" -c city' 'Rome\t1\n'
assert_output 'count_text "\"Sales, 2024\n\"A\" list,,\nid,city\n1,\"Rome\"\n" -c city' 'Rome\t1\n'
assert_output 'count_text "a|b,c\nx|y,z\n" -c a; count_text "a|b,c\nx|y,z\n" -c c' 'x\t1\nz\t1\n'
assert_output 'count_text "a:b\nx:y\n" -F : -c b' 'y\t1\n'
assert_output 'count_text "Name,name\nx,y\n" -c name -c Name -c name' 'x\t1\ny\t1\n'
assert_output 'count_text "id,\"CAFE\314\201\n(EUR)\"\n1,x\n" -c "café (eur)"' 'x\t1\n'
assert_output 'count_text "drink\ntea, hot\n\"tea, hot\"\ndrink\n" -l -c drink' 'drink\t1\ntea, hot\t2\n'
assert_output 'printf "\357\273\277\"a,1\",b\nx,y\n" >f; cat f f | wc-mr -c a,1' 'x\t2\n'
assert_output 'printf "id\tcity\n1\tKöln\n" | iconv -f utf-8 -t utf-16 | wc-mr -c city' 'Köln\t1\n'
assert_output 'count_text "a,b,\n1,2,note\n1,2,,\"\", \n" -c b' '2\t2\n' 'line 3: the row'
assert_output 'count_text "" -t -c a; count_text "\n \n" -t -c a; count_text "a,b" -t -c a' '0\n0\n0\n'
assert_output 'count_text "a,b\n1\n" -c b 2>&1 | grep -c "no row reaches .b."' '1\n'
assert_output '{ seq 198; echo a,b; echo x,y; } | wc-mr -c b' 'y\t1\n'
assert_error '{ seq 200; echo a,b; echo x,y; } | wc-mr -c b' 1 'line 1: the header has no column'
assert_error 'count_text "\nid,text\n1,a\n" -c txet -c id' 1 "line 2: the header has no column 'txet'; its columns are: id,text"
assert_error 'count_text "id,kind\n1,text\n" -c text' 1 id,kind
assert_error 'count_text "title\nAB,Ab\n" -c ab' 1 "line 2: two columns match 'ab'"
assert_error 'count_text "\"id\" no.,text\n1,a\n" -c text' 1 --no-quotes
assert_error 'count_text "id,\"text\n1,a\n" -c text' 1 'line 1: a quoted field is not closed'
assert_error 'count_text "name,city\nAcme,Rome,\nAcme, Inc.,Oslo\n" -c city' 1 'line 3: the row has text past'
assert_output 'count_text "Currency,EUR,,\r\n,,,\r\ndate,payee,currency,sum\r\n1,Aldi,EUR,3\r\n" -c currency' 'EUR\t1\n'
assert_output 'count_text "date,currency,,\n1,EUR,3,\n" -c currency' 'EUR\t1\n'
assert_error 'count_text "name,city,\nAcme, Inc.,Oslo,\n" -c city' 1 'line 2: the row has text past'

test_header_is_per_file() {
    mkdir d
    printf 'a,b\nx,\377\n' >d/1.csv
    printf 'b;a\nz;x\n' | gzip >d/2.csv.gz
    : >d/3.csv
    wc-mr -c a d
}
assert_output test_header_is_per_file 'x\t2\n'
assert_output 'printf "a,b\n\377,y\n" | tee f >g; wc-mr -t -c a f g' '2\n' "f: '\\xff' is not UTF-8"

write_multiline_rows() {
    echo id,text
    seq 100000 | sed 's/.*/1,"x\n2,y"\n3,5" z/'
}
assert_output 'write_multiline_rows >f; wc-mr -j 4 -l -c text f' '5" z\t100000\nx 2,y\t100000\n'

write_two_malformed_rows() {
    write_multiline_rows
    echo '1,"a"b'
    write_multiline_rows | tr 2 '"'
}
assert_error 'write_two_malformed_rows >f; wc-mr -c text -j 1 f' 1 'line 300002:'
assert_error 'write_two_malformed_rows >f; wc-mr -c text -j 16 f' 1 'line 300002:'
assert_error 'write_two_malformed_rows >f; wc-mr -c text -j 4 <(cat f 2>&-)' 1 'line 300002:'

test_appended_rows_are_read() {
    write_multiline_rows >f
    FAULT_CALLS=read FAULT_AT=1 FAULT_RUN='echo 4,new >>f' wc-mr-faulty -l -c text -rn 1 f
}
assert_output test_appended_rows_are_read 'new\t1\n'

for value in 0 -0 1,2 2-3 x ''; do
    assert_error "wc-mr -f '$value'" 2 -f/--field
done
for value in '' tab é '\n' ',,'; do
    assert_error "wc-mr -F '$value'" 2 -F/--separator
done
assert_error 'wc-mr -F , -F ";"' 2 'only one separator'
assert_error 'wc-mr -k ""' 2 -k/--key
for flags in '-f 1 -k a' '-f 1 -c a' '-c a -k a' '-F , -k a' '-m -f 1' '-m -F ,' '-m -c a' '-m -k a'; do
    assert_error "wc-mr $flags" 2 'cannot be used with'
done
