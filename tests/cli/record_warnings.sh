#!/usr/bin/env bash
# End-of-run reports on records: skipped ones, missing fields, and those without a value.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

# write_counts LINE...: prints a count file of 200,000 lines, of which those given are malformed.
write_counts() {
    seq 200000 | awk -v lines=" $* " '{ print index(lines, " " NR " ") ? "junk" : "a\t1" }'
}

assert_output 'printf "a\t1\nb\n\nc\t2\n" | wc-mr -m --skip-invalid' 'a\t1\nc\t2\n' \
    'standard input: line 2: malformed record skipped (1 record in total)'
assert_output 'printf "a\t1\nb\t99999999999999999999\n" | wc-mr -qm --skip-invalid' 'a\t1\n'
assert_error 'printf "a\t1\nb\n" | wc-mr -m' 1 'line 2: expected a word, a tab and a count; --skip-invalid'
for command in 'wc-mr -j 1 f' 'wc-mr -j 8 -S 16M f' 'FAULT_TINY=1 wc-mr-faulty f' \
    'FAULT_TINY=1 wc-mr-faulty <f' 'cat f | FAULT_TINY=1 wc-mr-faulty' 'gzip f; wc-mr f.gz'; do
    assert_output "write_counts 150001 150900 200000 | sed 's/\$/\r/' >f; $command -m --skip-invalid" \
        'a\t199997\n' 'line 150001: malformed record skipped (3 records in total)'
done

# The warning names the first file by operand and then by name, regardless of line numbers.
merge_malformed_files() {
    mkdir d
    write_counts 199999 >d/a
    write_counts 1 >d/b
    write_counts 2 >c
    wc-mr -mt --skip-invalid "$@"
}
assert_output 'merge_malformed_files d c' '599997\n' 'd/a: line 199999: malformed record skipped (3 records'
assert_output 'merge_malformed_files c d' '599997\n' 'c: line 2: '
assert_output 'merge_malformed_files --per-file d c' 'c\t199999\nd/a\t199999\nd/b\t199999\n' 'd/a: line 199999: '

# Only d/wide has a second field, in its last chunk. d/blank has no records.
count_files_of_mixed_width() {
    mkdir d
    echo >d/blank
    seq 3 | tee d/narrow1 d/narrow2 >narrow
    { seq 200000 && echo a b; } >d/wide
    wc-mr "$@"
}
assert_output 'count_files_of_mixed_width -f 2 d narrow' 'b\t1\n' 'd/narrow1: no line has field 2 in this file'
assert_output 'count_files_of_mixed_width -f 2 narrow d' 'b\t1\n' 'wc-mr: narrow: no line has field 2'
assert_output 'count_files_of_mixed_width -f 2 --per-file d' 'd/wide\tb\t1\n' 'd/narrow1: '
assert_output 'count_files_of_mixed_width -f 2 d/blank d/wide' 'b\t1\n'
assert_output 'count_files_of_mixed_width -tf 3 d' '0\n' '-f/--field: no line has field 3'
assert_output 'count_files_of_mixed_width -qf 2 d' 'b\t1\n'

assert_output 'printf "1 a\n2\n\n \n3\n" | COLUMNS=16 wc-mr -f 2 --format chart' \
    '1 100.0%% ██ a\n2 records had no value\n'
assert_output 'printf "1 a\n\n" | COLUMNS=16 wc-mr -f 2 --format chart' '1 100.0%% ██ a\n'
assert_output 'printf "1 a\n2\n" | wc-mr -f 2 --stats 2>&1 | grep value' 'no value        1 record\n'
assert_output 'echo 1 a | wc-mr -f 2 --stats 2>&1 | grep -e value -e ^words' 'words           1\n'

# Each kind of warning appears once, with the same line and total for any thread count or chunk size.
print_csv_warnings() {
    seq 200000 | sed 's/.*/&,"a\nb"/; 70000s/.*/7/; 80000,80001s/.*/8,\\N/; 90000s/.*/9,a,b/; 1s/.*/id,text/' >f
    {
        wc-mr -j 1 "$@" - <f
        wc-mr -j 8 -S 16M "$@" - <f
        FAULT_TINY=1 wc-mr-faulty "$@" < <(cat f)
    } 2>&1 >/dev/null | sort | uniq -c | sed -E 's/ *(.).*(line [0-9]+).*(\(.*\)).*/\1 \2 \3/'
}
assert_output 'print_csv_warnings -c text --skip-invalid' \
    '3 line 139998 (1 row in total)\n3 line 159997 (2 rows in total)\n3 line 179995 (1 record in total)\n'

assert_output 'echo "{\"id\":1,\"Text\":2}" >b; echo "{\"x\":1}" >a; wc-mr -tk text b a' '0\n' \
    "no record has 'text'; the first record's keys are 'id', 'Text'"
assert_output 'echo "{\"text\":1}" >a; echo "{\"Text\":2}" >b; wc-mr -j 1 -k text a b' '1\t1\n' \
    "b: no record has 'text' in this file"

# An error names --skip-invalid only if that option would avoid the error.
assert_output 'printf "a,b\n1,2\n" | wc-mr -c city 2>error || grep -e city -e --skip-invalid -o error | sort -u' 'city\n'
