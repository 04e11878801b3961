#!/usr/bin/env bash
# Sort order, filters, output formats and --stats.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

count_sample() { echo c a a a b b dd dd | wc-mr "$@"; }
assert_output 'count_sample -s count' 'a\t3\nb\t2\ndd\t2\nc\t1\n'
assert_output 'count_sample -rn 2' 'c\t1\ndd\t2\n'
assert_output 'count_sample -rs word -n 1' 'dd\t2\n'
assert_output 'count_sample -n 0; count_sample -tn 0' '0\n'
assert_output 'count_sample -t' '8\n'
assert_output 'count_sample -tn 2' '5\n'
assert_output 'count_sample -t --min-count 2 --min-length 2' '2\n'
assert_output 'wc-mr -t --min-count 2' '0\n'
assert_output 'echo é ab | wc-mr --min-length 2' 'ab\t1\n'
assert_output 'echo é a | wc-mr --min-length 2 --raw' 'é\t1\n'

test_exclude_lists_are_decoded_and_normalized() {
    printf '\357\273\277 The\302\240\r\n\r\nE\314\201' >utf8
    printf '\377\376x\0' >utf16
    echo the É x y | wc-mr -i -x utf8 -x utf16
}
assert_output test_exclude_lists_are_decoded_and_normalized 'y\t1\n'
assert_output 'echo é >1; printf "\351 a" | wc-mr --encoding latin1 -x 1' 'a\t1\n'
assert_output 'printf "\351" >1; echo é | wc-mr -x 1' 'é\t1\n' 'save the list as UTF-8'
assert_output 'echo __init__ >1; echo __init__ a | wc-mr -w -x 1' 'a\t1\n'
assert_output 'printf "e\314\201" >1; printf "é\t1\ne\314\201\t1\nb\t1\n" | wc-mr -m -x 1' 'b\t1\n'
assert_output 'echo a b >f; echo a | wc-mr -x - f; wc-mr -x /dev/null' 'b\t1\n'
assert_output 'count_sample -n 2 >top; count_sample -x top' 'c\t1\ndd\t2\n'
assert_output 'printf " a\n a\nb\n" >f; wc-mr -ln 1 f >top; wc-mr -lx top f' 'b\t1\n'
assert_output 'printf "a\t1\n" >1; printf "a\t1\na\nb\n" | wc-mr -lx 1' 'b\t1\n'

test_multi_word_exclusion_warns() {
    printf 'don’t\n...\ne-mail\n中文\n' >list
    echo "don't mail" | wc-mr -w -x list
}
assert_output test_multi_word_exclusion_warns 'mail\t1\n' "list: line 3: 'e-mail' can never match"
assert_output 'echo the of >1; echo the | wc-mr -x 1' 'the\t1\n' '1: line 1:'
assert_output 'printf "a b\na，b\n" >1; echo a b，c | wc-mr -d ， -x 1' 'c\t1\n' '1: line 2:'
assert_output 'echo the of >1; echo the | wc-mr -q -x 1' 'the\t1\n'

print_csv_rows() { wc-mr -l --format csv | tail -n +2; }
assert_output 'wc-mr --format csv' '\357\273\277word,count\r\n'
assert_output 'printf "+1\n-1\n@a\n=a,b\n" | print_csv_rows' "'+1,1\r\n'-1,1\r\n\"'=a,b\",1\r\n'@a,1\r\n"
assert_output 'printf "\tx\na\t=1\na;=1\n" | print_csv_rows' "\"'\tx\",1\r\n\"a\t=1\",1\r\n\"a;=1\",1\r\n"
assert_output 'printf "＝1\n＋\n－\n＠\nＡ\n" | print_csv_rows' "'＋,1\r\n'－,1\r\n'＝1,1\r\n'＠,1\r\nＡ,1\r\n"
assert_output 'printf "a\t\0\n" | wc-mr -lq --format json' '{"word":"a\\t\\u0000","count":1}\n'
assert_output 'repeat_character 3000000 "\"" | wc-mr -S 16M --format json | wc -c' '6000022\n'

test_stats_go_to_stderr() {
    echo a b a | wc-mr -t --stats 2>err
    for row in 'files *1' 'bytes *6' 'words *3' 'distinct words *2' 'time.*' 'rate.*' 'peak memory.*B'; do
        grep -qx "$row" err
    done
}
assert_output test_stats_go_to_stderr '3\n'

# Fails each allocation in turn, in a run with many sort ranges, some of them with a long word.
test_allocation_failure_prints_no_rows() {
    local n status
    { seq 3000 && printf '%09000d\n' 7 && printf '%09000d\n' 8 | tr 0 9; } >f
    for ((n = 1; ; n++)); do
        status=0
        FAULT_CALLS=alloc FAULT_AT=$n FAULT_TINY=1 wc-mr-faulty "$@" f >out 2>/dev/null || status=$?
        (($(wc -l <out) == (status == 0 ? 3002 : 0)))
        rm fault-hit 2>/dev/null || break
    done
    ((n > 20))
}
assert_success test_allocation_failure_prints_no_rows
assert_success 'test_allocation_failure_prints_no_rows -s count'
