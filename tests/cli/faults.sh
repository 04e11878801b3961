#!/usr/bin/env bash
# Fault injection: wc-mr writes the correct counts, or prints one message and keeps the old output.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

# fail_each_call KIND OPTION...: for each N, makes the Nth call of KIND (see FAULT_CALLS) fail. A run
# that still succeeds must match the file `expected`.
fail_each_call() {
    local n status lines
    mkdir tmp out
    wc-mr "${@:2}" in | cmp - expected
    for ((n = 1; ; n++)); do
        echo old >out/file
        status=0
        TMPDIR=tmp FAULT_CALLS=$1 FAULT_AT=$n wc-mr-faulty "${@:2}" in -o out/file 2>err || status=$?
        mapfile -t lines <err
        echo "call $n: status $status: ${lines[*]}"
        if ((status == 0)); then
            ((${#lines[@]} == 0))
            cmp out/file expected
        else
            [[ $1 != thread && $status == 1 && ${#lines[@]} == 1 && ${lines[0]} == 'wc-mr: '* ]]
            [[ $(<out/file) == old ]]
        fi
        [[ $(find out tmp -mindepth 1) == out/file ]]
        rm fault-hit 2>/dev/null || break
    done
    ((n > 1))
}

# Creates the directory `in`, and prints its words, one per line.
write_inputs() {
    mkdir in
    seq 2500 >in/plain
    seq 0 2 300 | gzip >in/compressed.gz
    { seq 302 2 400 | gzip && seq 402 2 500 | gzip; } >in/multi_member.gz
    printf '\377\376\x2d\x4e \0E\0\1\3' >in/utf16
    seq 2500
    seq 0 2 500
    printf '%s\n' 中 É
}

test_faults_while_filtering() {
    echo 7 >stop
    write_inputs | sed '/^7$/d; s/É/é/' | count_with_uniq >expected
    fail_each_call "$1" -j 3 -wi -x stop
}

test_faults_while_spilling() {
    write_inputs | count_with_uniq | sort_by_count >expected
    FAULT_TINY=1 fail_each_call "$1" -s count
}

# The input is large enough for the buffered output to spill, and for in/plain to use all threads.
test_faults_per_file() {
    local file
    write_inputs >/dev/null
    seq 1500 | tee -a in/plain >in/short
    for file in in/*; do wc-mr -s count "$file" | sed "s|^|$file\t|"; done >expected
    FAULT_TINY=1 fail_each_call "$1" --per-file -s count
}

test_faults_without_o_tmpfile() {
    write_inputs | count_with_uniq >expected
    FAULT_TINY=1 FAULT_NAMED=1 fail_each_call open
}

# test_faults_while_selecting_fields KIND HEADER SED_SCRIPT OPTION...: SED_SCRIPT turns each number
# into a record.
test_faults_while_selecting_fields() {
    mkdir in
    { echo "$2" && seq 1500 | sed "$3"; } | tee in/plain | gzip >in/compressed.gz
    { seq 1500 && seq 1500; } | count_with_uniq >expected
    FAULT_TINY=1 fail_each_call "$1" "${@:4}"
}
for kind in alloc read thread; do
    assert_success "test_faults_while_selecting_fields $kind '' 's/^/a b c /' -f -1"
    assert_success "test_faults_while_selecting_fields $kind Text,ID 's/.*/\"a\nb\",&/' -c id"
    assert_success "test_faults_while_selecting_fields $kind '' 's/.*/{\n\"\\\\u0061\":[&]}/' -k a"
done

for kind in alloc open read write rename spawn thread; do
    assert_success "test_faults_while_filtering $kind"
    assert_success "test_faults_while_spilling $kind"
    assert_success "test_faults_per_file $kind"
done
assert_success test_faults_without_o_tmpfile

test_short_reads_and_writes() {
    seq 20000 | tee f >g
    FAULT_SHORT=1 FAULT_TINY=1 wc-mr-faulty f - <g >counts
    cat f g | count_with_uniq | cmp - counts
}
assert_success test_short_reads_and_writes

# count_changing_file N COMMAND: COMMAND modifies the file f just before the Nth read.
count_changing_file() {
    seq 50000 >f
    FAULT_TINY=1 FAULT_CALLS=read FAULT_AT=$1 FAULT_RUN=$2 wc-mr-faulty -t f
}
for call in 5 6 20; do
    assert_error "count_changing_file $call 'truncate -s 9 f'" 1 'f: the file shrank'
done
assert_error 'seq 5000 >f; FAULT_CALLS=read FAULT_AT=2 FAULT_RUN=": >f" wc-mr-faulty f' 1 shrank
assert_output 'count_changing_file 1 "seq 9000 >>f"' '59000\n'

for flags in '' --help --version -t --per-file '--format chart' '-o /dev/full'; do
    has_prerequisite 'test -c /dev/full' || break
    assert_error "echo a | wc-mr $flags >/dev/full" 1 'No space left'
done
assert_error 'wc-mr <&-' 1 'standard input: Bad file'
assert_error 'wc-mr >&-' 1 'standard output'
assert_output 'echo a >f; wc-mr f -o f <&- >&- 2>&-; cat f' 'a\t1\n'
assert_output 'printf "\377" >f; wc-mr f -o f 2>&-; cat f' '\377\t1\n'
for disposition in default ignore; do
    assert_output "seq 300000 >f; env --$disposition-signal=PIPE wc-mr f | head -n 1 || echo \$?" '1\t1\n141\n'
done
assert_output 'seq 9000 | tee f >g; (ulimit -f 8; wc-mr f -o f) || cmp f g; ls -A' 'f\ng\n' 'f: File too large'
