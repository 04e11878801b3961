# shellcheck shell=bash
# Sourced by each test script, whose only argument is the build directory. Each assert_* function is
# one check: it runs a shell command in a new, empty directory, with wc-mr and wc-mr-faulty on PATH.
#   CHECK_SECONDS   the timeout of one check
#   MUTE_PROGRAM    set if wc-mr is a stub that prints nothing; a check then passes only by failing
# tests/support/fault_injector.c documents the FAULT_* variables that control wc-mr-faulty.
set -uo pipefail
if ((BASH_VERSINFO[0] < 5)) || ! env --default-signal true 2>/dev/null; then
    echo "skipped what needs: bash 5 and GNU's tools, which tests/run finds on macOS and FreeBSD"
    exit 77
fi
build_directory=$(realpath "${1:?usage: $0 BUILD_DIRECTORY}")
PROJECT=$(realpath "$(dirname "$0")/../..")
export PROJECT PATH="$build_directory:$build_directory/tests:$PATH" LC_ALL=C
unset COLUMNS

temp_directory=$(mktemp -d)
passed_count=0 failed_count=0 skipped_count=0

# Exits with 1 if a check or the script failed, and with 77 (skipped, to ctest) if no check ran.
report_totals() {
    local status=$?
    rm -rf "$temp_directory"
    echo "$passed_count passed, $failed_count failed, $skipped_count skipped"
    ((status == 0 && failed_count == 0)) || exit 1
    ((passed_count > 0)) || exit 77
}
trap report_totals EXIT

# Apple's linker cannot build wc-mr-faulty. This stub marks each check that calls it as skipped.
if [[ $(uname) == Darwin ]]; then
    mkdir "$temp_directory/stubs"
    printf '#!/bin/sh\ntouch "%s/skip"\nexit 1\n' "$temp_directory" >"$temp_directory/stubs/wc-mr-faulty"
    chmod +x "$temp_directory/stubs/wc-mr-faulty"
    PATH=$temp_directory/stubs:$PATH
fi

# record_skip PREREQUISITE
record_skip() {
    echo "skipped what needs: $1"
    skipped_count=$((skipped_count + 1))
}

# run_check COMMAND: sets `status`, and writes the files stdout and stderr in $temp_directory.
run_check() {
    rm -rf "$temp_directory/cwd" && mkdir "$temp_directory/cwd"
    timeout -k 5 "${CHECK_SECONDS:-200}" env -C "$temp_directory/cwd" --default-signal bash -o pipefail -ec "$1" \
        </dev/null >"$temp_directory/stdout" 2>"$temp_directory/stderr" &
    wait $!
    status=$?
    # A failed check can leave a writer blocked on a FIFO, in the process group that timeout created.
    kill -KILL -- -$! 2>/dev/null
}

# record_result RESULT COMMAND EXPECTED: RESULT is 0 for a pass. The others describe a failure.
record_result() {
    local result=$1 expected=$3
    [[ ! -v MUTE_PROGRAM ]] || result=$((!result)) expected='a failure, since wc-mr prints nothing'
    if [[ -e $temp_directory/skip ]]; then
        rm "$temp_directory/skip"
        record_skip 'a linker with --wrap'
    elif ((result == 0)); then
        passed_count=$((passed_count + 1))
    else
        failed_count=$((failed_count + 1))
        printf 'FAILED: %s\nexpected: %s\nstatus: %s\n' "$2" "$expected" "$status"
        tail -c 1500 "$temp_directory/stdout" "$temp_directory/stderr" | cat -v
    fi
}

# has_one_message TEXT: the check's stderr is a single wc-mr message, which contains TEXT.
has_one_message() {
    (($(wc -l <"$temp_directory/stderr") == 1)) && grep -q '^wc-mr: .*: ' "$temp_directory/stderr" &&
        grep -qF -- "$1" "$temp_directory/stderr"
}

# assert_success COMMAND: COMMAND exits with 0, under `set -e -o pipefail` like every check.
assert_success() {
    run_check "$1"
    record_result "$status" "$1" success
}

# assert_output COMMAND FORMAT [TEXT]: COMMAND succeeds, and its stdout equals `printf FORMAT`. Its
# stderr is empty or, given TEXT, a single message that contains TEXT.
assert_output() {
    run_check "$1"
    # shellcheck disable=SC2059
    ((status == 0)) && printf -- "$2" | cmp -s - "$temp_directory/stdout" &&
        if (($# > 2)); then has_one_message "$3"; else [[ ! -s $temp_directory/stderr ]]; fi
    record_result $? "$1" "$2 ${3:-}"
}

# assert_error COMMAND STATUS TEXT: COMMAND exits with STATUS, its stdout is empty, and its stderr is
# a single message that contains TEXT.
assert_error() {
    run_check "$1"
    ((status == $2)) && [[ ! -s $temp_directory/stdout ]] && has_one_message "$3"
    record_result $? "$1" "status $2 and '$3'"
}

# has_prerequisite COMMAND: succeeds if COMMAND does. Otherwise records a skip and fails.
has_prerequisite() {
    bash -o pipefail -c "$1" </dev/null &>/dev/null && return
    record_skip "$1"
    return 1
}

# Each check runs in a child shell, so export all functions and variables defined from here on.
set -a

# The reference counter: reads one word per line, and prints the rows expected of wc-mr.
count_with_uniq() { sort | uniq -c | sed -E 's/^ *([0-9]+) (.*)/\2\t\1/'; }

# Reorders rows that are sorted by word into the order of `--sort count`.
sort_by_count() { sort -s -t $'\t' -k 2,2nr; }

# count_text FORMAT OPTION...: writes `printf FORMAT` to the file f, and runs wc-mr on it.
count_text() {
    # shellcheck disable=SC2059
    printf -- "$1" >f
    wc-mr "${@:2}" f
}

# count_lines LINE... -- OPTION...: writes each LINE literally to the file f, and runs wc-mr on it.
count_lines() {
    while [[ $1 != -- ]]; do
        printf '%s\n' "$1"
        shift
    done >f
    wc-mr "${@:2}" f
}

# write_stub PROGRAM SCRIPT: creates bin/PROGRAM, which runs the sh code SCRIPT.
write_stub() {
    mkdir bin
    printf '#!/bin/sh\n%s\n' "$2" >"bin/$1"
    chmod +x "bin/$1"
}

# repeat_character COUNT CHARACTER
repeat_character() { head -c "$1" /dev/zero | tr '\0' "$2"; }
