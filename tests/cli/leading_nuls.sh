#!/usr/bin/env bash
# logrotate's copytruncate leaves a run of NULs at the start of a live log.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

# write_log NUL_COUNT FORMAT
write_log() {
    head -c "$1" /dev/zero
    # shellcheck disable=SC2059
    printf "$2"
}

for size in 1 8191 8192 300000; do
    assert_output "mkdir d; write_log $size 'a b\na\n' >d/log; wc-mr -f 1 d" 'a\t2\n'
    assert_output "write_log $size 'a\n' | gzip >f.gz; write_log $size a | wc-mr - f.gz" 'a\t2\n'
done
assert_output 'truncate -s 300M f; echo a >>f; wc-mr f' 'a\t1\n'
assert_output 'write_log 9000 "id,city\n1,Rome\n" | wc-mr -c id' '1\t1\n'
assert_output 'write_log 9000 "{\"a\":1}\n" | wc-mr -k a' '1\t1\n'
assert_output 'write_log 3 "a\n" >stop; echo a b | wc-mr -x stop' 'b\t1\n'
assert_error '{ write_log 9000 ""; seq 200000 | sed "\$!s/\$/\t1/"; } >f; wc-mr -m f' 1 'f: line 200000:'

# Only whole code units are skipped, and byte offsets in messages include them.
assert_output 'write_log 9000 "\0a" | wc-mr --encoding UTF-16BE' 'a\t1\n'
assert_output 'mkdir d; { printf "\376\377"; write_log 9000 "\0a"; } >d/f; wc-mr d' 'a\t1\n'
assert_output 'printf "\0\0\376\377\0\0\0\0\0\0\0a" | wc-mr' 'a\t1\n'
assert_error 'write_log 9000 "a\377" | wc-mr --encoding ascii' 1 'byte offset 9001'

# Binary file detection examines the bytes after the NULs.
assert_output 'mkdir d; echo a >d/t; write_log 90000 "b\0" >d/z; wc-mr d' 'a\t1\n' 'd/z: binary file'
assert_output 'mkdir d; write_log 9 "" >d/f; wc-mr --per-file -t d' 'd/f\t0\n'

assert_output 'write_log 2 "a\n" | wc-mr --raw' '\0\0a\t1\n'
assert_output 'write_log 1 "a\0b\n" | wc-mr -F "\0" -f 2' 'a\t1\n'
