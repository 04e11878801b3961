#!/usr/bin/env bash
# Selecting values from JSON records.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

# Prints a count_lines command, with each argument quoted.
make_command() { printf '%q ' count_lines "$@"; }

test_values() {
    assert_output "$(make_command '{"m":{"t":"no"},"t":"f\u00fcr\nf\u00fcr \ud83d\ude00 \ud83d"}' -- -k t)" \
        'für\t2\n�\t1\n😀\t1\n'
    assert_output "$(make_command '{"a":[{"b":1.50},{"b":[true,null,"x\r\ny ",NaN]}]}' -- -l -k a.b)" \
        '1.50\t1\nNaN\t1\ntrue\t1\nx y\t1\n'
    assert_output "$(make_command '"a"' '["a",{"k":1}]' -- -k .)" '1\t1\na\t2\n'
    assert_output "$(make_command '{"t":null}' -- -t -k t)" '0\n'
    assert_output "$(make_command '{"x":[NaN,Infinity,-Infinity,1E-07,{ },[],"\q"],"t":1}{"t":1} 2' -- -k t)" '1\t2\n'
    assert_output "$(make_command $'\x1e{"t":1}' $'\x1e2' $'\x1e{"t":1}' -- -k t)" '1\t2\n'
    assert_output "$(make_command $'\x1e{' '"t":1}' $'\x1e{' '"t":1}' -- -k t)" '1\t2\n'
    assert_output "$(make_command '[' '{"t": 1},' '{"t"' ': 1}]{' '"t":2}' -- -k t)" '1\t2\n2\t1\n'
    assert_output "$(make_command null '{}' '{' '  "t": 1' '}' -- -k t)" '1\t1\n'
}

test_flat_keys() {
    local records=('{"a.b.c":1}' '{"a":{"b.c":2}}' '{"a.b":[{"c":3}]}' '{"a":{"b":{"c":4}}}')
    assert_output "$(make_command "${records[@]}" -- -k a.b.c)" '1\t1\n2\t1\n3\t1\n4\t1\n'
    assert_output "$(make_command "${records[@]}" -- -k 'a\.b.c')" '1\t1\n3\t1\n'
    assert_output "$(make_command "${records[@]}" -- -k 'a.b\.c')" '1\t1\n2\t1\n'
    assert_output "$(make_command "${records[@]}" -- -k 'a\.b\.c')" '1\t1\n'
    assert_output "$(make_command "${records[@]}" -- -k a -k a.b -k a.b.c -k 'a\.b.c')" '1\t1\n2\t1\n3\t1\n4\t1\n'
    assert_output "$(make_command '{"a\u002eb":1,"a.bc":2,"a.":3,"a.b":1}' -- -k a.b)" '1\t2\n'
    assert_output "$(make_command '{"\u00e9":{"x":2,"y":[2]}}' -- -k é -k .é.x)" '2\t2\n'
    assert_output "$(make_command '{"a.b":1,"\u00e9":{"x":2,"y":[2]},"a.b":1}' -- -k 'a\.b' -k é -k .é.x)" \
        '1\t2\n2\t2\n'
    assert_output "$(make_command '{"a":{"b":1}}' -- -k a.b -k 'a\.b')" '1\t1\n' "no record has 'a\\.b'"
}

test_malformed_records() {
    local line message
    while IFS='|' read -r line message; do
        assert_error "$(make_command '{"a":1}' "$line" '{"a":1}' -- -k a)" 1 "f: line 2: $message"
        assert_output "$(make_command '{"a":1}' "$line" '{"a":1}' -- -k a --skip-invalid)" '1\t2\n' \
            'f: line 2: malformed record skipped (1 record'
        assert_output "$(make_command "$line" '{"a":1}' '{"a":1}' -- -k a --skip-invalid)" '1\t2\n' \
            'f: line 1: malformed record skipped (1 record'
    done <<'LINES'
{'a': 1}|expected a key in double quotes
{a: 1}|expected a key in double quotes
{"a":2,}|expected a key in double quotes
{\"a\":2}|expected a key in double quotes
{"a" 2}|expected a key in double quotes and a colon
[INFO] started|expected a JSON value
[INFO started|expected a JSON value
[1] started|expected a JSON value
2024-01-01 started|expected a JSON value
// "a": 2|JSON allows no comments
# note|JSON allows no comments
{"a":2 /* note */}|JSON allows no comments
{"a":"x"} trailing|expected a JSON value
{"a":2,"b":None}|expected a JSON value
{"a":2,"b":[True]}|expected a JSON value
{"a":2,"b":007}|expected a JSON value
{"a":tru}|expected a JSON value
{"a":2},|a comma follows a record
{"a":1 000}|expected a comma
{"b":1 "a":2}|expected a comma
{"a":"say "hi""}|expected a comma
["a":2]|expected a comma
{"a":2,"b":[}]|a closing bracket
{"a":"b|a string is not closed
{"a":|a bracket is not closed on its line
{"a":2,"b":[|a bracket is not closed on its line
{"a":2,"a":"C:\dir"}|a string holds a backslash
LINES
    assert_error "$(make_command '{' '// "a": 1,' '"a": 2' '}' -- -k a)" 1 'line 1: JSON allows no comments'
    assert_error "$(make_command '[1]' '' $'[\r' $'2,\r3,' ']' -- -k a)" 1 'line 3: a bracket is not closed on its line'
    assert_error "$(make_command '' $'[\r' $'2,\r3,' ']' -- -k a)" 1 '(on line 4 of the record)'
    assert_error "$(make_command '{' '}' '' '[' '{]' -- -k a)" 1 'line 4: a closing bracket'
    assert_error "$(make_command '{"a":1}' started -- -k a)" 1 --skip-invalid
    assert_error "$(make_command '{}' '{"t":"b' '{}' -- -k t)" 1 'f: line 2: a string is not closed'
    assert_error "$(make_command '{' '}' '' '[' '{]' -- -k t)" 1 'line 4: a closing bracket'
    assert_error "$(make_command '{}' 'the end' -- -k t)" 1 'line 2: expected a JSON value'
    assert_error "$(make_command '{"t":tru}' -- -k t)" 1 'expected a JSON value'
    assert_error "$(make_command '{"t":"C:\dir"}' -- -k t)" 1 backslash
    assert_error "$(make_command '{"t":"say "hi""}' -- -k t)" 1 'expected a comma'
}

test_pretty_printed_recovery() {
    local record=('{' '  "a": 1' '}')
    assert_output "$(make_command "${record[@]}" '{' '  "a": 2,' '  "b": [' '    oops,' '    {"a": 3}' '  ]' '}' \
        "${record[@]}" -- -k a --skip-invalid)" '1\t2\n' 'line 4: malformed record skipped (1 record'
    assert_output "$(make_command '{' '  "a": 2,' "${record[@]}" -- -k a --skip-invalid)" '1\t1\n' '(1 record'
    assert_output "$(make_command started "${record[@]}" -- -k a --skip-invalid)" '1\t1\n' '(1 record'
    assert_output "$(make_command '  "a": 2' '}' "${record[@]}" '{' -- -k a --skip-invalid)" '1\t1\n' '(2 records'
}

test_missing_keys() {
    assert_output "$(make_command '{"id":{"x":1},"t\u00e9xt":1}' -- -k id -k txet)" '1\t1\n' \
        "no record has 'txet'; the first record's keys are 'id', 'téxt'"
    assert_output "$(make_command '{"text":1}' -- -k text -k txet)" '1\t1\n' "no record has 'txet'"
    assert_output "$(make_command '[' '{"id":1}]' -- -k a)" '' "keys are 'id'"
    assert_output "$(make_command "$(printf '{'; printf '"k%s":1,' {1..99}; printf '"z":1}')" -- -k a)" '' "'k19', 'k20', ..."
    assert_success "$(make_command '{"a":1,}' '{"b":1}' -- -k a --skip-invalid) 2>&1 | grep \"has 'a'.* are 'b'\$\""
}

test_values
test_flat_keys
test_malformed_records
test_pretty_printed_recovery
test_missing_keys

write_nested_arrays() {
    repeat_character "$1" '['
    printf 1
    repeat_character "$1" ']'
}
assert_output 'write_nested_arrays 1000 | wc-mr -k .' '1\t1\n'
assert_output 'write_nested_arrays 1000 | wc-mr -qt -k a' '0\n'
assert_error 'write_nested_arrays 1001 | wc-mr -k a' 1 'line 1: brackets nest over 1,000 deep'

# No colon follows a string here, so a backward search for one would take quadratic time.
write_escaped_records() {
    echo '{"text":1}'
    seq -f '{\"text\":%.0f}' 1000000
}
assert_output 'write_escaped_records | wc-mr -k text --skip-invalid' '1\t1\n' '(1000000 records'

# write_log FORMAT: a truncated first record, then 200,000 in FORMAT with a stack trace after every
# thousandth, then a truncated last one.
write_log() {
    awk -v format="$1" 'BEGIN {
        print "{\"a\":"
        for (i = 1; i <= 200000; i++) {
            printf format "\n", "\"a\": \"x\""
            if (i % 1000 == 0)
                print "Error: \"[\nat f (f.js:1)"
        }
        printf "{\"a\": \"y"
    }'
}
for format in '{%s}' '{\n  %s\n}'; do
    for input in '-j 1 f' '-j 4 f' '-j 4 <(cat f)'; do
        assert_output "write_log '$format' >f; wc-mr -k a --skip-invalid $input" 'x\t200000\n' \
            'line 1: malformed record skipped (402 records'
    done
done

# Every line opens a bracket that is still open at the next error. Parsing up to that error from each
# line again would exceed the timeout.
write_unclosed_brackets() {
    awk -v period="$1" 'BEGIN { for (i = 1; i <= 3000000; i++) print i % period ? "{\"a\":" : "x" }'
}
assert_output 'write_unclosed_brackets 1000 | timeout 20 wc-mr -t -k a --skip-invalid' '0\n' '(3000000 records'
assert_output 'write_unclosed_brackets 3000000 | timeout 20 wc-mr -t -k a --skip-invalid' '0\n' '(3000 records'

# The syntax error is reported, although the open bracket would make the record exceed the limit.
assert_error 'wc-mr -k a <(echo "{\"a\":"; yes "{\"a\":1}" 2>&-)' 1 'line 1: expected a comma'

# The first line is longer than the sample that determines the layout.
write_long_first_line() {
    printf '{"b":[%s0],%b"a":1}\n' "$(seq -s '' -f '%.0f,' 30000)" "$1"
}
assert_output 'write_long_first_line "\n" | wc-mr -k a' '1\t1\n'
assert_error '{ write_long_first_line ""; printf "{\n}"; } | wc-mr -k a' 1 'line 2: a bracket is not closed on its line'

# A conversion error that truncates the first record is the cause, and not the unclosed bracket.
assert_error 'printf "{\n\"a\": \"\377\"}" | wc-mr -k a --encoding ascii' 1 'invalid ascii at byte offset 8'
