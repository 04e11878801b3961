#!/usr/bin/env bash
# --per-file reports on each file as if it were the only input.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

# count_files_separately OPTION...: prints the expected --per-file output for the directory d.
count_files_separately() {
    local file
    find d -type f | sort | while read -r file; do
        wc-mr -q "$@" "$file" | sed "s|^|$file\t|"
    done
}

# Under FAULT_TINY, these sizes cover every strategy: aggregation by sorting, a single-threaded hash
# table with and without spilled runs, and all threads on one file.
write_files_of_all_sizes() {
    local size
    mkdir -p d/s
    : >d/empty
    for size in 1 30 200 900 20000; do
        seq "$size" | sed 's/.*/Tea & tea-cup &0 É中&, a-word-that-is-longer-than-a-key-&/' >"d/$size"
        seq 7 3 $((9 * size)) | tee "d/s/$size" | gzip >"d/s/$size.gz"
    done
    seq 3000 | sed 's/.*/the same line/' | gzip >d/same.gz
    seq 9000 | sed 's/.*/a b c d &/' | xz >d/dense.xz
}

compare_with_separate_runs() {
    write_files_of_all_sizes
    count_files_separately "$@" >expected
    [[ -s expected ]]
    wc-mr --per-file "$@" d | cmp - expected
    wc-mr --per-file -j 5 "$@" d | cmp - expected
    FAULT_TINY=1 wc-mr-faulty --per-file "$@" d | cmp - expected
}
for flags in '' -r -wi -l '-rs count' '-n 3' '-n 700' '-s word -rn 5' -t -wt '-tn 2' '-f -1' \
    '-t --min-count 2' '--min-length 4' '-w --no-numbers' '-l -s count' '-g 2' '-wig 3' '-tg 2'; do
    assert_success "compare_with_separate_runs $flags"
done

assert_output 'echo b >b; echo a >B; echo c >é; echo x | wc-mr --per-file é b - B' '-\tx\t1\nB\ta\t1\nb\tb\t1\né\tc\t1\n'
assert_output 'mkdir -p d/a; echo 1 >d/a/z; echo 2 >d/a.b; wc-mr --per-file d' 'd/a.b\t2\t1\nd/a/z\t1\t1\n'
assert_output 'echo a >1; echo b >2; printf "2\0001\0" | wc-mr --per-file --files0-from -' '1\ta\t1\n2\tb\t1\n'
assert_output 'echo a b >1; echo a >stop; wc-mr --per-file -x stop 1 stop -o out.gz; zcat out.gz' '1\tb\t1\n'
assert_output 'printf "x,y\n1,2\n" >1; printf "y;x\n3;4\n" >2; wc-mr --per-file -c y 1 2' '1\t2\t1\n2\t3\t1\n'
assert_output 'mkdir d; : >d/1; echo a >d/2; wc-mr --per-file -tn 0 d' 'd/1\t0\nd/2\t0\n'
assert_output 'mkdir d; wc-mr --per-file --format csv d' '\357\273\277file,word,count\r\n'
assert_output 'mkfifo a b; { seq 30000 >b && echo 1 >a; } & wc-mr --per-file -t b a' 'a\t1\nb\t30000\n'

# One writer feeds the FIFOs in operand order, and waits for the reader of each.
read_interleaved_fifos() {
    mkfifo p q
    echo f >f
    { seq 30000 >p && seq 2 30001 >q && seq 30000 >p && echo 30001 >q; } &
    FAULT_TINY=1 timeout 20 wc-mr-faulty --per-file "$@" p q f p q
}
assert_output 'read_interleaved_fifos -t' 'f\t1\np\t60000\nq\t30001\n'
assert_output 'read_interleaved_fifos --min-count 2 -n 1' 'p\t1\t2\nq\t30001\t2\n'

# The counts of a repeated name are summed before the filters apply.
assert_output 'mkdir d; echo a b b >d/1; wc-mr --per-file --min-count 4 d d/1 d/' 'd/1\tb\t6\n'
assert_output 'seq 300000 >f; wc-mr --per-file -t f - f - <<<"a b"' '-\t2\nf\t600000\n'
assert_output 'echo a b >f; wc-mr --per-file -g 2 f f' 'f\ta b\t2\n'
assert_output 'mkdir d; echo a >f; ln -s ../f d/y; ln -s ../f d/x; wc-mr --per-file d' 'd/x\ta\t1\n'

# The 64-bit limit on the sum of counts applies to each file separately.
max_count=18446744073709551615
assert_output "printf 'a\t$max_count\n' | tee 1 >2; wc-mr --per-file --merge -j 1 1 2" "1\ta\t$max_count\n2\ta\t$max_count\n"
assert_error "printf 'a\t$max_count\n' >1; wc-mr --per-file --merge 1 1" 1 'sum to more'

# A skipped file has no row, and each warning is printed once.
assert_output 'mkdir d; echo a >d/1; wc-mr --per-file -t d >d/out; cat d/out' 'd/1\t1\n'
assert_output 'mkdir d; echo a >d/1; printf "b\0" | tee d/3 >d/2; wc-mr --per-file -t d' 'd/1\t1\n' \
    'd/2: binary file skipped, and 1 more'
assert_output 'printf "\377" | tee 2 >1; wc-mr --per-file -t 2 1' '1\t1\n2\t1\n' '1: '
assert_output 'printf "\377" >1; wc-mr --per-file -t 1' '1\t1\n' 'is not UTF-8'
assert_output 'echo a | tee 1 >2; wc-mr --per-file -t -f 2 1 2' '1\t0\n2\t0\n' 'no line has field 2'
assert_output 'echo a >1; echo a b >2; wc-mr --per-file -f 2 1 2' '2\tb\t1\n' '1: no line has field 2 in this file'
assert_output 'echo a a b >1; echo a >2; wc-mr --per-file --stats 1 2 2>&1 >/dev/null | head -n 4 | tr -s " "' \
    'files 2\nbytes 8\nwords 4\ndistinct words 3\n'

# count_named_file NAME OPTION...: NAME is a printf format.
count_named_file() {
    local name
    # shellcheck disable=SC2059
    printf -v name -- "$1"
    echo a >"./$name"
    wc-mr --per-file "${@:2}" -- "$name"
}
header='\357\273\277file,word,count\r\n'
assert_output 'count_named_file "=a,\"b" --format csv' "$header\"'=a,\"\"b\",a,1\r\n"
assert_output 'count_named_file "\ra\nb" --format csv' "$header\"'\ra\nb\",a,1\r\n"
assert_output 'count_named_file "\"\t\n\r" --format json' '{"file":"\\"\\t\\n\\r","word":"a","count":1}\n'
if has_prerequisite 'touch "$temp_directory/$(printf "\377")"'; then # macOS requires UTF-8 names
    assert_output 'count_named_file "x\377" --format json' '{"file":"x\357\277\275","file_hex":"78ff","word":"a","count":1}\n'
    assert_output 'count_named_file "x\377\033"' 'x\377\033\ta\t1\n'
fi
for name in 'a\tb' 'a\nb' 'a\r'; do
    assert_error "count_named_file '$name'" 1 'a tab or line terminator in a name'
done
assert_error 'count_named_file "a\tb" -t' 1 'a tab or line terminator in a name'
assert_output 'count_named_file "a\tb" -t --format json' '{"file":"a\\tb","total":1}\n'
assert_output 'count_named_file "=a" -t --format csv' "\357\273\277file,total\r\n'=a,1\r\n"
assert_output 'mkdir d; echo a >d/a; printf "b\0" >"d/Icon$(printf "\r")"; wc-mr -q --per-file d' 'd/a\ta\t1\n'
if has_prerequisite 'script -V'; then
    assert_output 'echo a >"$(printf "x\033")"; script -qec "wc-mr --per-file x*" /dev/null' 'x\\x1b\ta\t1\r\n'
fi

test_row_larger_than_output_buffer() {
    local path
    path=$(printf '%0200d/' $(seq 18) | tr 0 '\001')
    mkdir -p "$path"
    printf 'a %09000d z' 7 >"$path/f"
    wc-mr --format json "$path/f" | cut -c 2- >rows
    FAULT_TINY=1 wc-mr-faulty --per-file --format json "$path/f" >named
    sed 's/^[^,]*,//' named | cmp - rows
    [[ $(cut -d , -f 1 named | uniq) == "{\"file\":\"${path//$'\001'/\\u0001}/f\"" ]]
}
assert_success test_row_larger_than_output_buffer

# The first file by operand and then by name is reported.
merge_malformed_files() {
    mkdir d
    printf 'a\t1\n' >d/0
    echo bad | tee d/1 d/3 >d/4
    seq 200000 | sed 's/$/\t1/; $s/.*/bad/' >d/2
    wc-mr --per-file --merge "$@"
}
assert_error 'merge_malformed_files d' 1 'd/1: line 1'
assert_error 'merge_malformed_files d/4 d' 1 'd/4: line 1'
assert_error 'merge_malformed_files d/2 d' 1 'd/2: line 200000'
assert_error 'echo a >a; seq 99999 | gzip | head -c 5000 >z.gz || true; wc-mr --per-file a z.gz' 1 z.gz

test_low_descriptor_limit() {
    local i
    mkdir d
    for i in $(seq 20); do seq "$i" 3000 | xz >"d/$i.xz"; done
    count_files_separately >expected
    [[ -s expected ]]
    (ulimit -n 16 && FAULT_TINY=1 wc-mr-faulty --per-file d) | cmp - expected
}
assert_success test_low_descriptor_limit

# Threads print the spool's pages concurrently. Long names overflow the pages, the long words are
# continuations, and under -S 16M most rows come from the temporary file.
test_parallel_printing_keeps_the_order() {
    local i
    mkdir d
    for i in $(seq 40); do seq "$i" 12000 >"d/$(printf "%0$((5 * i))d" "$i")"; done
    for i in 1 2; do { seq 100; repeat_character $((i * 200000)) 5; } >"d/long$i"; done
    { echo file,word,count; count_files_separately | tr '\t' ,; } >expected
    wc-mr --per-file --format csv -j 8 d | tr -d '\r\357\273\277' | cmp - expected
    wc-mr --per-file --format csv -j 2 -S 16M d | tr -d '\r\357\273\277' | cmp - expected
}
assert_success test_parallel_printing_keeps_the_order
