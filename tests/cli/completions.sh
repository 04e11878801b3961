#!/usr/bin/env bash
# Tab completion in bash, zsh and fish. Each check runs the completed command line.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

export completions=$PROJECT/src/cli/completions

# run_interactively SHELL SETUP LINE: sends SETUP and LINE as keystrokes to SHELL on a pseudo-terminal.
run_interactively() {
    printf '%s\n' "$2" "$3" exit | HOME=$PWD TERM=xterm SHELL=$BASH script -qec "$1" /dev/null >screen
}
complete_in_bash() { run_interactively 'bash --norc' '. "$completions/wc-mr.bash"' "$1 >out"; }
complete_in_zsh() { run_interactively 'zsh -f' 'fpath+=("$completions"); autoload compinit; compinit -uD' "$1 >out"; }

# `complete -C` needs no terminal. As at fish's prompt, only a unique candidate replaces the word.
complete_in_fish() {
    local line=$1 prefix candidates
    while [[ $line == *$'\t'* ]]; do
        prefix=${line%%$'\t'*}
        mapfile -t candidates < <(HOME=$PWD fish -c 'source $completions/wc-mr.fish; complete -C $argv[1]' -- "$prefix")
        ((${#candidates[@]} != 1)) || prefix="${prefix% *} ${candidates[0]%%$'\t'*} "
        line=$prefix${line#*$'\t'}
    done
    HOME=$PWD fish -c "$line" >out
}

# complete_and_run LINE: ^ in LINE stands for the Tab key, which appends a space to a completed word.
complete_and_run() {
    mkdir files
    echo b b a | tee story.txt >files/1
    echo a >words
    touch 12
    "complete_in_$shell" "${1//^/$'\t'}"
    cat out
}

for shell in bash zsh fish; do
    has_prerequisite "command -v $shell && script -qec true /dev/null" || continue
    assert_output 'complete_and_run "wc-mr sto^ --tot^fil^"' '6\n'
    assert_output 'complete_and_run "wc-mr --form^j^ -x wo^ story.txt"' '{"word":"b","count":2}\n'
    assert_output 'complete_and_run "wc-mr --sort=c^ --exclude=wo^ story.txt"' 'b\t2\n'
    assert_output 'complete_and_run "wc-mr -wis c^ story.txt"' 'b\t2\na\t1\n'
    assert_output 'complete_and_run "wc-mr -n 1^ story.txt"' 'b\t2\n'
done
