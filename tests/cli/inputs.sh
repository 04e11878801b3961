#!/usr/bin/env bash
# Input sources: operands, stdin, FIFOs, directory walks and --files0-from.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/cli/users.sh
. "$(dirname "$0")/users.sh"

assert_output 'wc-mr; wc-mr -t' '0\n'
assert_output 'printf x >1; printf y >2; echo x | wc-mr 1 - 2 -' 'x\t2\ny\t1\n'
assert_output '(printf hel; sleep 0.1; echo lo hello) | wc-mr' 'hello\t2\n'
assert_output 'mkfifo f; echo a >f & wc-mr f <(echo a)' 'a\t2\n'
assert_output 'seq 300000 | wc-mr -j 4 -t - /dev/stdin -' '300000\n'
if has_prerequisite 'test -d /proc/sys -a -d /sys/devices'; then
    assert_output 'wc-mr /proc/sys/kernel/ostype' 'Linux\t1\n'
    assert_success 'wc-mr /sys/devices/system/cpu/online | grep -q ^0'
fi
assert_output 'seq 200000 >f; { read -r; wc-mr -s word -n 1; cat; } <f' '10\t1\n'
assert_output 'seq 200000 >f; { head -n 50000 >/dev/null; FAULT_DUP=1 wc-mr-faulty -t -j 4 /dev/stdin - /dev/fd/0; } <f' '150000\n'
assert_output '(sleep 0.1; echo a) | { dd iflag=nonblock count=0 status=none; wc-mr; }' 'a\t1\n'
assert_output 'seq 90000 | { dd oflag=nonblock count=0 status=none; wc-mr; } | { sleep 0.1; wc -l; }' '90000\n'
assert_error 'mkfifo idle_fifo; wc-mr idle_fifo missing' 1 'missing: No such file'
assert_error 'wc-mr "$(printf "a\n\033b")"' 1 'a\n\x1bb: No such'
assert_error 'wc-mr ""' 1 "'': No such"
assert_error 'wc-mr <.' 1 'standard input: Is a directory'

test_walk_skips_hidden_and_special_files() {
    mkdir -p d/s d/.git d/_temporary e
    echo a | tee d/1 d/s/2 >d/_temporary/3
    echo b | tee d/.git/3 d/.4 >e/5
    ln -s ../e d/dir
    ln -s nowhere d/dangling
    ln -s loop d/loop
    mkfifo d/fifo
    wc-mr d/
}
assert_output test_walk_skips_hidden_and_special_files 'a\t3\n'
assert_output 'mkdir -p d/s; echo a >d/1; echo b | tee d/_SUCCESS >d/s/_SUCCESS; wc-mr d' 'a\t1\n'
assert_output 'mkdir d; echo b >d/_SUCCESS; wc-mr d d/_SUCCESS' 'b\t1\n'
assert_output 'mkdir d; echo b >d/_SUCCESS; ln -s _SUCCESS d/link; wc-mr d' 'b\t1\n'
assert_output 'mkdir .d; echo a >.d/1; ln -s .d link; wc-mr .d link' 'a\t2\n'
assert_output 'echo a >1; echo old >out; wc-mr . -o out; wc-mr . >>out; cat out' 'a\t1\na\t1\n'

count_with_links() {
    mkdir -p d/s d/.store e
    echo near >d/s/file
    echo hidden >d/.store/file
    echo far >e/file
    ln -s s/file d/near
    ln -s "$PWD/d/near" d/s/chained
    ln -s .store/file d/hidden
    ln -s ../e/file d/far
    ln -s ../../e/file d/s/far
    wc-mr "$@"
}
assert_output 'count_with_links d' 'far\t1\nhidden\t1\nnear\t1\n'
assert_output 'count_with_links d e' 'far\t1\nhidden\t1\nnear\t1\n'
assert_output 'count_with_links e/file d d/.store' 'far\t1\nhidden\t1\nnear\t1\n'
assert_output 'count_with_links d d' 'far\t2\nhidden\t2\nnear\t2\n'
assert_output 'count_with_links d/near d/s/file' 'near\t2\n'

count_with_binary_files() {
    mkdir d
    echo a >d/t
    printf 'b\0' | tee d/z d/x >d/y
    printf '\377\376a\0' >d/u
    wc-mr "$@" d
}
assert_output count_with_binary_files 'a\t2\n' 'd/x: binary file skipped, and 2 more'
assert_output 'count_with_binary_files -t --raw' '5\n'
assert_output 'count_with_binary_files -d "\0"' 'a\t2\nb\t3\n'
assert_output 'mkdir d; printf "\211PNG\377\0" >d/i; printf "\326\320" >d/t; wc-mr --encoding gbk d' '中\t1\n' d/i
assert_output 'mkdir d; echo a >d/t; printf "\377\376\1\330\1\1" >d/mp3; wc-mr d' 'a\t1\n' 'd/mp3: binary'

count_utf16_with_late_error() {
    mkdir d
    { printf '\377\376' && seq 5000 | iconv -f ascii -t utf-16le && printf '\1\330\1\1'; } >d/t
    wc-mr d
}
assert_error count_utf16_with_late_error 1 'd/t: invalid UTF-16'

test_encoding_warning_names_first_file() {
    mkdir d
    for name in {a..z}; do
        seq 30000 >"d/$name"
        [[ $name < k ]] || printf 'caf\351%s\n' "$name" >>"d/$name"
    done
    for threads in 1 2 3 8; do wc-mr -j "$threads" d 2>&1 >/dev/null; done | uniq -c | cut -c 7-30
}
assert_output test_encoding_warning_names_first_file "4 wc-mr: d/k: 'caf\\\\xe9k'\\n"
assert_output 'printf "\351" >f; wc-mr -t f' '1\n' "f: '\\xe9' is not UTF-8"
assert_output 'printf "a\0é" >f; wc-mr -t -d "\0" f f' '4\n'

assert_output 'echo a >"x y"; printf "x y\0x y" | wc-mr --files0-from -' 'a\t2\n'
assert_output 'wc-mr -t --files0-from /dev/null <<<a' '0\n'
assert_error 'printf "\0" | wc-mr --files0-from -' 1 'name 1 is empty'
assert_error 'printf -- "-\0" | wc-mr --files0-from -' 1 "'-'"
assert_error 'wc-mr --files0-from <(yes)' 1 -print0
assert_error 'touch a b; printf "a\nb\n" | wc-mr --files0-from -' 1 -print0

write_tree() {
    mkdir -p d/e/f
    echo a | tee d/1 >d/e/f/2
}
if has_prerequisite 'run_unprivileged true'; then
    assert_error 'write_tree; chmod 0 d/e/f/2; run_unprivileged wc-mr d' 1 'd/e/f/2: Permission denied'
    assert_error 'write_tree; mkdir -m 0 d/e/g; run_unprivileged wc-mr d' 1 'd/e/g: Permission denied'
fi

test_capability_overrides_file_mode() {
    local capability=+dac_read_search
    echo a >f
    chmod 0 f
    run_as_nobody --inh-caps $capability --ambient-caps $capability wc-mr f
}
if has_prerequisite 'run_as_nobody true'; then
    assert_output test_capability_overrides_file_mode 'a\t1\n'
fi
