#!/usr/bin/env bash
# Option parsing and usage errors.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

assert_success 'wc-mr --help | grep -q ^Examples:'
assert_success 'wc-mr -V | grep -qE "^wc-mr [0-9.]+ \(Unicode 18.0, kernel \w+\)$"'
assert_success 'WCMR_KERNEL=portable wc-mr --version | grep -q portable'
assert_error 'WCMR_KERNEL=abacus wc-mr' 2 abacus

assert_error 'wc-mr --nonsense' 2 '--nonsense: unknown'
assert_error 'wc-mr -iZw' 2 '-Z: unknown'
assert_error 'wc-mr --min 1' 2 ambiguous
assert_error 'wc-mr --top' 2 '--top: needs a value'
assert_error 'wc-mr --raw=yes' 2 '--raw: takes no value'
assert_error 'wc-mr -s size' 2 "'size'"
assert_error 'wc-mr --format xml' 2 "'xml'"
assert_error 'wc-mr --encoding klingon' 2 "'klingon'"
assert_error 'wc-mr -d "\q"' 2 'unknown escape'
assert_error 'wc-mr -d "\xff"' 2 '7f'
assert_error 'wc-mr -d "$(printf "\377")"' 2 "'\\xff': not valid UTF-8"
assert_error 'wc-mr -d tab' 2 "-d/--delimiters: 'tab': write -d '\\t'"
assert_error 'wc-mr -d SPACE' 2 "write -d ' '"
assert_error 'wc-mr -d comma' 2 'write -d ,'
assert_error 'wc-mr -d ",[[:punct:]]"' 2 'list the characters'
assert_output 'echo "a[b:c]d" | wc-mr -d "[:]" -t' '4\n'
assert_error 'wc-mr -s "$(printf %05000d 0)"' 2 'expected word or count'
assert_output 'echo a | wc-mr --format jsonl' '{"word":"a","count":1}\n'
assert_error 'wc-mr --files0-from list a' 2 operand
assert_error 'mkdir d; wc-mr --exclude d' 2 "--exclude: 'd' is a directory"
assert_error 'wc-mr -x missing' 1 '--exclude: missing: No such'
assert_error 'wc-mr --files0-from missing' 1 '--files0-from missing: No such'
assert_error 'wc-mr -x -' 2 'standard input'
assert_error 'wc-mr -x /dev/stdin < <(echo a)' 2 'standard input'
assert_error 'wc-mr -x - --files0-from -' 2 'standard input'
assert_error 'wc-mr -o a -o b' 2 'only one output'
assert_error 'wc-mr --encoding //' 2 'unknown encoding'

for option in -n -j -S --min-count --min-length; do
    for value in '' -1 +1 ' 1' 1.5 1x 0x10 18446744073709551616; do
        assert_error "wc-mr $option '$value'" 2 "'$value'"
    done
done
assert_error 'wc-mr -j 0' 2 '1 or more'
assert_error 'wc-mr -S 16383K' 2 16M
assert_error 'wc-mr -S 16777216T' 2 'too large'
for size in 64MM 64Mi 99999999iB 64MBB; do
    assert_error "wc-mr -S $size" 2 '64M or 2G'
done
for size in 16MB 16MiB 16mb 1GB 16384KiB 16777216B; do
    assert_output "echo a | wc-mr -S $size" 'a\t1\n'
done
assert_error 'wc-mr -S 15MB' 2 16M
assert_output 'echo a | wc-mr -j 18446744073709551615 -n 18446744073709551614 -S 16777215T' 'a\t1\n'

for pair in '-l -d,' '-l -w' '-w --raw' '-t --format=tsv' '-m -d,' '-m -l' '-m -w'; do
    assert_error "wc-mr $pair" 2 'cannot be used with'
done
assert_error 'wc-mr --raw -w' 2 '-w/--words: cannot be used with --raw'

run_with_terminal_stdin() { printf 'a\n\4' | script -qec "$1 >out 2>err" /dev/null >/dev/null; }

test_missing_operand_prints_hint() {
    run_with_terminal_stdin wc-mr
    cat out
    cat err >&2
}

test_missing_operand_keeps_output_file() {
    echo book >f
    run_with_terminal_stdin 'wc-mr -o f' || cat f - <<<$?
    cat err >&2
}

test_explicit_stdin_prints_no_hint() {
    run_with_terminal_stdin 'wc-mr - -o f'
    cat f err
}

if has_prerequisite 'script -qec true /dev/null'; then
    assert_output test_missing_operand_prints_hint 'a\t1\n' 'reading the terminal'
    assert_output test_missing_operand_keeps_output_file 'book\n2\n' "--output: 'f' would be replaced"
    assert_output test_explicit_stdin_prints_no_hint 'a\t1\n'
fi
