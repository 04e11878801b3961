#!/usr/bin/env bash
# Output to a terminal: escaping, hints and the progress line.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

has_prerequisite 'script -qec true /dev/null' || exit 0

# run_on_terminal COMMAND: runs COMMAND on a pseudo-terminal, and prints its stdout and stderr.
run_on_terminal() { TERM=xterm SHELL=$BASH script -qec "$1" /dev/null | sed 's/\r$//'; }

print_control_characters() {
    printf '\033[2J\302\233\377\t\n' >f
    run_on_terminal "wc-mr -l --raw $* f"
}
assert_output print_control_characters '\\x1b[2J\\u009b\\xff\\t\t1\n'
assert_output 'print_control_characters --format csv | tail -n 1' '"\\x1b[2J\\u009b\\xff\\t",1\r\n'
assert_output 'print_control_characters --format json' \
    '{"word":"\\u001b[2J\\u009b\357\277\275\\t","count":1,"hex":"1b5b324ac29bff09"}\n'
assert_output 'echo 很长很长很长很长很长的词 >f; run_on_terminal "stty cols 24; wc-mr --format chart f"' \
    '1 100.0%% ███ 很长...的词\n'

assert_output 'run_on_terminal "echo a | wc-mr"' 'a\t1\n'

# count_hints NAME OPTION...: prints the number of hints and of output lines for a file called NAME.
count_hints() {
    echo 1 | if [[ $1 == *.gz ]]; then gzip; else cat; fi >"$1"
    run_on_terminal "wc-mr ${*:2} $1" | awk '/plain text; -[ck] / { n++ } END { print n + 0, NR }'
}
assert_output 'count_hints a.csv a.csv; count_hints a.TSV -wi; count_hints a.json; count_hints a.jsonl.gz' '1 2\n1 2\n1 2\n1 2\n'
for flags in -q -l '-d ,' --raw '-f 1' '-F ,' '-k .'; do
    assert_output "count_hints a.csv $flags" '0 1\n'
done
assert_output 'count_hints acsv; echo 1 >a.csv; wc-mr a.csv' '0 1\n1\t1\n'

# The three runs are concurrent, so that their sleeps overlap.
test_progress_is_shown_and_erased() {
    local shown_pid quiet_pid status=0
    run_on_terminal '(echo a; sleep 2) | wc-mr' >shown &
    shown_pid=$!
    run_on_terminal '(echo a; sleep 2) | wc-mr -q' >quiet &
    quiet_pid=$!
    run_on_terminal '(echo a; sleep 2; echo é) | wc-mr --encoding ascii' >failed || status=$?
    wait "$shown_pid"
    wait "$quiet_pid"
    ((status == 1))
    grep -q B/s shown
    grep -qF $'\r\033[Ka\t1' shown
    grep -qF $'\r\033[Kwc-mr: ' failed
    [[ $(<quiet) == $'a\t1' ]]
}
assert_success test_progress_is_shown_and_erased

assert_success 'run_on_terminal "(echo abc; sleep 2) | wc-mr" | grep -F "4 B read"'
