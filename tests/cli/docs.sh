#!/usr/bin/env bash
# Runs the examples in the READMEs, in --help and in the man page.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

# run_example SCRIPT: runs SCRIPT next to a copy of examples/, without pipefail as in a user's shell.
run_example() {
    cp -r "$PROJECT/examples" .
    set +o pipefail
    eval "$1"
}

has_required_programs() {
    local program
    for program in git zip unzip; do
        [[ $1 != *$'\n'"$program "* && $1 != "$program "* ]] || has_prerequisite "command -v $program" || return
    done
}

# In a `console` block, each line that starts with `$ ` must print the lines that follow it. The
# commands of one block share a directory.
check_console_blocks() {
    local line script='' expected='' in_block=false
    while IFS= read -r line; do
        if [[ $line == '```console' ]]; then
            in_block=true script='' expected=''
        elif $in_block && [[ $line == '```' ]]; then
            in_block=false
            has_required_programs "$script" || continue
            assert_output "run_example ${script@Q}" "$expected"
        elif $in_block && [[ $line == '$ '* ]]; then
            script+=${line#'$ '}$'\n'
        elif $in_block; then
            line=${line//\\/\\\\}
            expected+=${line//%/%%}'\n'
        fi
    done <"$1"
}
check_console_blocks "$PROJECT/README.md"
check_console_blocks "$PROJECT/examples/README.md"

list_help_examples() { wc-mr --help | sed -n '/^Examples:/,/^$/s/^  //p'; }
list_man_examples() { sed -n '/^\.EX/,/^\.EE/{/^\./d; s/\\-/-/g; p}' "$PROJECT/src/cli/wc-mr.1"; }

# test_listed_examples FUNCTION: the commands that FUNCTION prints succeed and write counts.tsv.
test_listed_examples() {
    cp -r "$PROJECT/examples" .
    cp examples/story.txt book.txt
    cp examples/access.log examples/reviews.* .
    mkdir notes
    cp book.txt notes
    eval "$("$1")"
    test -s counts.tsv
}
assert_success 'test_listed_examples list_help_examples'
assert_success 'test_listed_examples list_man_examples'

# Hadoop Streaming runs no shell: it splits a command at unquoted spaces.
run_streaming_task() {
    local words
    mapfile -t words < <(grep -oE "'[^']*'|\"[^\"]*\"|[^ ]+" <<<"$1" | sed -E "s/^(['\"])(.*)\\1$/\\2/")
    "${words[@]}"
}

# A fake of Hadoop's mapred command, with three splits of story.txt and one reducer.
mapred() {
    local -A options
    local split_index
    while (($# > 1)); do
        [[ $1 != -* ]] || options[$1]=$2
        shift
    done
    for split_index in 1 2 3; do
        split -n "l/$split_index/3" story.txt | run_streaming_task "${options[-mapper]}" |
            run_streaming_task "${options[-combiner]}"
    done | sort | run_streaming_task "${options[-reducer]}"
}

test_streaming_example() {
    cp "$PROJECT/examples/story.txt" .
    eval "$(sed -n '/^mapred streaming/,/[^\\]$/p' "$PROJECT/examples/README.md")" >counts
    tr ' ' '\n' <story.txt | grep . | count_with_uniq | cmp - counts
}
assert_success test_streaming_example
