#!/usr/bin/env bash
# Compressed input and output: gzip, bzip2, xz and zstd.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/cli/users.sh
. "$(dirname "$0")/users.sh"

test_name_is_not_parsed_as_option() {
    printf '\377\376a\0' | "$program" >"./-; x.$suffix"
    wc-mr -- "-; x.$suffix" .
}

count_corrupt_second_member() {
    { echo a | "$program" && printf X && echo b | "$program" | tail -c +2; } >"f.$suffix"
    wc-mr "f.$suffix"
}

test_compressor_variables_are_ignored() {
    { echo a | "$program" && echo a | "$program"; } >"f.$suffix"
    GZIP=-v BZIP2=-v BZIP=-t XZ_OPT=--single-stream XZ_DEFAULTS=-t ZSTD_CLEVEL=x wc-mr "f.$suffix"
}

test_output_suffix_selects_compressor() {
    echo a | wc-mr -o "f.$suffix"
    wc-mr -m "f.$suffix" "f.$suffix" -o "f.$suffix"
    "$program" -dc <"f.$suffix"
}

for format in gz:gzip BZ2:bzip2 xz:xz zst:zstd; do
    suffix=${format%:*} program=${format#*:}
    has_prerequisite "command -v $program" || continue
    assert_output test_name_is_not_parsed_as_option 'a\t2\n'
    assert_error 'seq 100000 | $program >f.$suffix; truncate -s -9 f.$suffix; wc-mr f.$suffix' 1 "f.$suffix"
    assert_error 'echo plain >f.$suffix; wc-mr f.$suffix' 1 "$program failed: \""
    assert_error count_corrupt_second_member 1 "$program failed: \""
    assert_output test_compressor_variables_are_ignored 'a\t2\n'
    assert_output test_output_suffix_selects_compressor 'a\t2\n'
done
if has_prerequisite 'command -v zstd'; then
    assert_output 'echo a | zstd -q --long=31 >f.zst; wc-mr f.zst' 'a\t1\n'
fi
assert_error 'touch f.gz; binary=$(command -v wc-mr); PATH=/nowhere "$binary" f.gz' 1 'cannot run gzip'
assert_output 'echo a >f; gzip f; binary=$(command -v wc-mr); PATH=/nowhere "$binary" f.gz' 'a\t1\n'
assert_output 'seq 99999 | iconv -f ascii -t utf-16 | gzip >f.gz; wc-mr -t f.gz' '99999\n'
assert_output 'mkdir d; { seq 9999; printf "\0"; } | gzip >d/late.gz; wc-mr -qt d' '10000\n'
assert_error 'echo a | gzip >f.gz; printf X | dd of=f.gz bs=1 seek=14 conv=notrunc status=none; wc-mr f.gz' 1 'crc error'
assert_output '{ echo a | gzip; echo a | gzip; } >f.gz; env --ignore-signal=CHLD wc-mr f.gz' 'a\t2\n'
assert_output 'mkdir d; echo a >d/t; { echo b; head -c 9000000 /dev/zero; } | gzip -1 >d/z.gz; wc-mr d' 'a\t1\n' d/z.gz

# run_with_gzip_stub SCRIPT ARGUMENT...: runs wc-mr with a gzip that runs the sh code SCRIPT.
run_with_gzip_stub() {
    write_stub gzip "$1"
    touch f.gz
    PATH=$PWD/bin:$PATH wc-mr "${@:2}"
}
assert_error 'run_with_gzip_stub "echo a b; kill -9 \$\$" f.gz' 1 'gzip failed: Killed'
assert_error 'run_with_gzip_stub "echo a; exit 3" f.gz' 1 'gzip failed with status 3'
assert_error 'run_with_gzip_stub "seq 99999 >&2; echo a" f.gz' 1 'gzip failed: "1"'

# print_xz_arguments STATUS OPTION...: prints the arguments of an xz stub whose --version exits with STATUS.
print_xz_arguments() {
    write_stub xz "case \$* in *--version) exit $1 ;; esac; echo \"\$@\""
    seq 50000 >f.xz
    PATH=$PWD/bin:$PATH wc-mr -l "${@:2}" f.xz
}
assert_output 'print_xz_arguments 0 -j 3 -S 1G' '-dc -T3 --memlimit-mt-decompress=1073741824\t1\n'
assert_output 'print_xz_arguments 1 -j 3' '-dc\t1\n'
assert_output 'print_xz_arguments 0 -j 1' '-dc\t1\n'
if has_prerequisite 'command -v xz'; then
    assert_output 'seq -f %.0f1 400000 | xz -0 -T2 --block-size=200K >f.xz; wc-mr -t -j 3 -S 64M f.xz' '400000\n'
fi

test_compressor_failure_keeps_old_output() {
    seq 100000 | tee f.gz >old
    run_with_gzip_stub 'echo disk full >&2; exit 1' old -o f.gz || cmp f.gz old
    ls -A
}
assert_output test_compressor_failure_keeps_old_output 'bin\nf.gz\nold\n' 'gzip failed: "disk full"'

test_low_memory_serializes_decompressors() {
    touch {1..5}.gz
    run_with_gzip_stub 'mkdir lock; seq 30000; sleep 0.05; rmdir lock' -t -j 4 -S 64M {1..5}.gz
}
assert_output test_low_memory_serializes_decompressors '150000\n'

# The first process probes gzip, and the next two decompress.
test_failed_spawn_is_retried_after_child_exits() {
    write_stub gzip 'seq 200000; sleep 0.3'
    touch 1.gz 2.gz
    PATH=$PWD/bin:$PATH FAULT_CALLS=spawn FAULT_AT=3 wc-mr-faulty -t -j 2 -S 1G 1.gz 2.gz
    test -e fault-hit
}
assert_output test_failed_spawn_is_retried_after_child_exits '400000\n'

test_threads_leave_process_quota_for_children() {
    seq 300000 >plain
    { gzip </dev/null && gzip <plain; } >plain.gz
    run_as_nobody bash -c 'ulimit -u 6; exec wc-mr -t -j 16 plain plain plain plain.gz plain.gz'
}
if has_prerequisite 'run_as_nobody true && ! pgrep -u 65534'; then
    assert_output test_threads_leave_process_quota_for_children '1500000\n'
fi

# count_under_process_limit LIMIT PROCESS_COUNT: under `ulimit -u LIMIT`, with PROCESS_COUNT others running.
count_under_process_limit() {
    seq 300000 | zstd -q | tee {1..3}.zst >4.zst
    install -d -m 777 out
    # shellcheck disable=SC2016
    run_as_nobody bash -c '
        for ((i = 0; i < $1; i++)); do sleep 60 & done
        status=0
        (ulimit -u "$0" && exec wc-mr -t -j 16 -S 4G ?.zst -o out/total.zst) || status=$?
        for pid in $(jobs -p); do kill "$pid"; done
        wait
        exit $status' "$@"
    zstd -dc out/total.zst
}
if has_prerequisite 'run_as_nobody zstd --no-asyncio --version && ! pgrep -u 65534'; then
    for arguments in '4 0' '9 0' '20 0' '30 0' '44 40' '60 40'; do
        assert_output "count_under_process_limit $arguments" '1200000\n'
    done
fi

# run_with_busybox ARGUMENT...: runs wc-mr with BusyBox's applet as $program.
run_with_busybox() {
    mkdir -p bin
    ln -sf "$(command -v busybox)" "bin/$program"
    PATH=$PWD/bin:$PATH wc-mr "$@"
}
# join_streams TEXT: writes two streams, with TEXT between them.
join_streams() {
    { seq 300000 | "$program" -1 && printf %s "$1" && echo b | "$program"; } >"f.$suffix"
}
for format in gz:gzip bz2:bzip2 xz:xz; do
    suffix=${format%:*} program=${format#*:}
    has_prerequisite "command -v $program && busybox --list | grep -x $program" || continue
    assert_output 'join_streams ""; run_with_busybox -t f.$suffix' '300001\n'
    assert_output 'join_streams ""; mkfifo p.$suffix; cat f.$suffix >p.$suffix & run_with_busybox -t p.$suffix' '300001\n'
    assert_error 'join_streams "plain text between streams"; run_with_busybox f.$suffix' 1 \
        "f.$suffix: $program stopped before the end of the file"
    assert_error 'join_streams ""; echo plain text at the end >>f.$suffix; run_with_busybox f.$suffix' 1 "f.$suffix: $program"
    assert_error 'join_streams ""; truncate -s -9 f.$suffix; run_with_busybox f.$suffix' 1 "f.$suffix: $program"
    assert_error 'seq 300000 >f.$suffix; run_with_busybox f.$suffix' 1 "f.$suffix: $program"
done

assert_output 'ln -s f.gz link; echo a | wc-mr -o link; gzip -dc f.gz' 'a\t1\n'
assert_output 'ln -s f link.gz; echo a | wc-mr -o link.gz; gzip -dc <f' 'a\t1\n'
assert_output 'echo old | gzip >f.gz; ln -s f.gz inner; ln -s inner link; echo a | wc-mr -o link; gzip -dc f.gz' 'a\t1\n'
