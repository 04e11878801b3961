#!/usr/bin/env bash
# --merge, spilling to disk, and the file descriptor limit.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

assert_output 'printf "\357\273\277b\t1\r\n\r\na\t4294967295\n\t\na\t1" | wc-mr -m' 'a\t4294967296\nb\t1\n'
assert_output 'printf " a\tb \t2\ne\314\201\t1\nnever\t0\n" | wc-mr -m' ' a\tb \t2\ne\314\201\t1\n'
assert_output 'printf "É\t1\ne\314\201\t2\nb\t2\n" | wc-mr -mi --min-count 3' 'é\t3\n'
assert_output 'printf "\377\376a\t1\n" | wc-mr -m --raw' '\377\376a\t1\n'
assert_output 'printf "\357\273\277a\t1\n" >f; cat f f | wc-mr -m' 'a\t2\n'
assert_output 'mkdir d; printf "a\0\t1\n" >d/part-0; touch d/_SUCCESS; wc-mr -mq d' 'a\0\t1\n'
assert_output 'printf "a\t18446744073709551614\nb\t1\n" | wc-mr -mt' '18446744073709551615\n'
assert_error 'printf "a\t18446744073709551615\n" >1; printf "b\t1\n" >2; wc-mr -m 1 2' 1 '2^64-1'
assert_error 'printf "a\t1\r\n\r\nb two\r\n" >f; wc-mr -m f' 1 'f: line 3: expected a word'
assert_error '{ seq -f "%.0f	1" 200000; seq 200000; } >f; wc-mr -m -j 8 f' 1 'f: line 200001:'
assert_error '{ seq -f "%.0f	1" 200000; seq 200000; } | wc-mr -m -j 8' 1 'input: line 200001:'

merge_malformed_files() {
    mkdir d
    for name in {a..z}; do
        seq -f '%.0f	1' 20000 >"d/$name"
        [[ $name < k ]] || echo bad >>"d/$name"
    done
    echo bad >early
    wc-mr -m -j "$1" d early
}
assert_error 'merge_malformed_files 1' 1 'd/k: line 20001:'
assert_error 'merge_malformed_files 8' 1 'd/k: line 20001:'

large_input=$temp_directory/large_input
large_counts=$temp_directory/large_counts.tsv
{ seq 700000; seq 1 3 700000; seq 1 1000 700000; } >"$large_input"
count_with_uniq <"$large_input" >"$large_counts"

# compare_with_and_without_spill OPTION...: the output for $large_input equals the file `expected`.
compare_with_and_without_spill() {
    mkdir tmp
    TMPDIR=tmp wc-mr -S 16M "$@" "$large_input" | cmp - expected
    rmdir tmp
    wc-mr "$@" "$large_input" | cmp - expected
}

test_spill_sorted_by_word() {
    cp "$large_counts" expected
    compare_with_and_without_spill
}
assert_success test_spill_sorted_by_word

test_spill_sorted_by_ascending_count() {
    sort_by_count <"$large_counts" | tac >expected
    compare_with_and_without_spill -rs count
}
assert_success test_spill_sorted_by_ascending_count

test_spill_with_top_k() {
    sort_by_count <"$large_counts" | sed -En '1,1000s/(.*)\t(.*)/{"word":"\1","count":\2}/p' >expected
    compare_with_and_without_spill -n 1000 --format json
}
assert_success test_spill_with_top_k

test_spill_with_filtered_total() {
    awk '$2 >= 2 { sum += $2 } END { print sum }' "$large_counts" >expected
    compare_with_and_without_spill -t --min-count 2
}
assert_success test_spill_with_filtered_total

# The merge takes a window of each run from a larger read buffer. Some words exceed each size.
test_spill_of_words_around_merge_buffer_sizes() {
    awk 'BEGIN {
        for (padding = "x"; length(padding) < 100000;) padding = padding padding
        for (i = 0; i < 600000; i++)
            print i * 7919 % 400000 substr(padding, 1, i % 2000 ? 0 : 1.04 ^ (i / 2000))
    }' >f
    count_with_uniq <f >expected
    wc-mr -S 16M f | cmp - expected
    FAULT_TINY=1 wc-mr-faulty -r f | tac | cmp - expected
}
assert_success test_spill_of_words_around_merge_buffer_sizes

write_long_word() { repeat_character 13000000 "$1"; }

test_spill_of_words_near_memory_limit() {
    local letter
    for letter in a b a; do
        write_long_word $letter
        echo ' x'
    done >f
    { printf 'x\t3\n'; write_long_word a; printf '\t2\n'; write_long_word b; printf '\t1\n'; } >expected
    wc-mr -S 16M -s count f | cmp - expected
    wc-mr -s count f | cmp - expected
}
assert_success test_spill_of_words_near_memory_limit

assert_success 'wc-mr -S 16M -n 1 --stats "$large_input" 2>err; grep -q "distinct words *700000" err'
assert_error 'TMPDIR=missing wc-mr -S 16M "$large_input"' 1 'missing (TMPDIR): No such file'
assert_error 'ulimit -f 100; wc-mr -S 16M "$large_input"' 1 '(TMPDIR): File too large'
if has_prerequisite 'test -w /var/tmp'; then
    assert_error 'unset TMPDIR; ulimit -f 100; wc-mr -S 16M "$large_input"' 1 'in /var/tmp (TMPDIR)'
fi
assert_output 'echo a | TMPDIR=missing wc-mr -S 16M' 'a\t1\n'

test_more_files_than_descriptors() {
    mkdir d
    seq 30000 | split -l 100 - d/x
    gzip d/xa*
    ulimit -n 16
    wc-mr -j 16 d -o out
    wc-mr -j 16 -t d/*
    wc -l <out
}
assert_output test_more_files_than_descriptors '30000\n30000\n'
assert_output 'seq 200000 >f; ulimit -n 16; FAULT_TINY=1 wc-mr-faulty -s count f | wc -l' '200000\n'
