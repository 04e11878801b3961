#!/usr/bin/env bash
# After a signal at any point, the output is the old or the complete new file, and no temporary file
# or child process remains.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

# test_signal_at_each_call SIGNAL: raises SIGNAL in the Nth wrapped call of a run that spills, for
# increasing N.
test_signal_at_each_call() {
    local n status signal_number completed_count=0
    signal_number=$(kill -l "$1")
    mkdir tmp out
    seq 2500 >plain
    gzip -k plain
    cat plain plain | count_with_uniq >expected
    for ((n = 1; ; n += 1 + n / 40)); do
        echo old >out/file
        status=0
        TMPDIR=tmp FAULT_TINY=1 FAULT_CALLS=any FAULT_AT=$n FAULT_SIGNAL=$signal_number \
            wc-mr-faulty plain plain.gz -o out/file || status=$?
        echo "call $n: status $status"
        rm fault-hit 2>/dev/null || break
        if ((status == 0)); then # the run can end before another thread takes the signal
            completed_count=$((completed_count + 1))
            cmp out/file expected
        else
            ((status == 128 + signal_number))
            [[ $(<out/file) == old ]] || cmp out/file expected
        fi
        [[ $1 != KILL ]] || rm -f out/.wc-mr-*
        [[ $(find out tmp -mindepth 1) == out/file ]]
    done
    ((n > 100 && completed_count < 10 && status == 0))
    cmp out/file expected
}

# test_signal_terminates_children SIGNAL: a gzip stub sends SIGNAL to wc-mr and then sleeps.
test_signal_terminates_children() {
    local status=0
    write_stub gzip "echo \$\$ >pid; kill -$1 \$PPID; exec sleep 60"
    touch f.gz
    PATH=$PWD/bin:$PATH wc-mr f.gz || status=$?
    ((status == 128 + $(kill -l "$1")))
    test -s pid
    if kill -0 "$(<pid)"; then return 1; fi
}

for signal in INT TERM KILL; do
    assert_success "test_signal_at_each_call $signal"
done
for signal in INT TERM HUP VTALRM USR1; do
    assert_success "test_signal_terminates_children $signal"
done
assert_output 'echo a | FAULT_CALLS=write FAULT_AT=1 FAULT_SIGNAL=1 env --ignore-signal=HUP wc-mr-faulty' 'a\t1\n'
