#!/usr/bin/env bash
# Peak memory and size limits, which a sanitizer would distort.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

is_unsanitized_build() { ! grep -qaE '__(a|hwa|l|m|t)san_init' "$(command -v wc-mr)"; }
has_prerequisite is_unsanitized_build || exit 0

# check_peak_memory LIMIT_MB ARGUMENT...: succeeds if --stats reports a peak memory of at most LIMIT_MB.
check_peak_memory() {
    wc-mr --stats "${@:2}" 2>&1 >/dev/null | awk -v limit="$1" '
        /^peak/ { print; ok = $4 == "kB" || ($4 == "MB" && $3 <= limit) } END { exit !ok }'
}
write_letters() { repeat_character "$1" a; }

if has_prerequisite 'ulimit -v 100000'; then
    assert_success 'ulimit -v 400000; wc-mr -V | grep ^wc-mr'
    assert_output 'ulimit -v 100000; seq 3000000 | wc-mr -j 64 | wc -l' '3000000\n'
fi
assert_success 'big=$(write_letters 30000000); echo a >f; check_peak_memory 10 f'
assert_success 'seq 3000000 | check_peak_memory 33 -S 16M -j 16 -s count'
assert_success 'seq 30000000 | tr 1-9 1 | check_peak_memory 24 -j 2'
assert_success 'write_letters 30000000 >f; check_peak_memory 130 -S 64M -j 8 f f f f f f f f'

assert_output '{ write_letters $((256 << 20)); echo " b"; } | wc-mr | wc-mr -m | wc -c' "$(((256 << 20) + 7))\\n"
assert_error '{ echo b; write_letters $(((256 << 20) + 1)); echo; } >f; wc-mr f' 1 'f: holds over 256 MiB'
assert_error 'wc-mr /dev/zero' 1 '256 MiB without an ASCII delimiter'
assert_output 'seq 400000 >f; (ulimit -s 160; wc-mr -wi -S 16M -s count f) | wc -l' '400000\n'
assert_success 'seq -f %.0fA 8000000 | check_peak_memory 285 -i -S 256M -j 32'
assert_success 'seq 16000000 | check_peak_memory 553 -S 512M -j 64 -n 10'
assert_success 'big=$(write_letters 100000); for i in {1..2000}; do echo "$i$big"; done | check_peak_memory 285 -S 256M -j 1'

write_rows() { seq "$1" | sed 's/.*/1,"a b"/'; }
assert_success '{ echo \"Title; echo id,text; seq -f %.0f,a 8000000; } >f; check_peak_memory 24 -j 2 -c text f'
assert_success 'seq 3000000 | sed "s/.*/{\n\"a\":1}/" | check_peak_memory 24 -j 2 -k a'
assert_output '{ write_rows 2; printf 2,; write_letters $(((256 << 20) - 2)); echo; } | wc-mr -t -F , -f 1' '3\n'
assert_error '{ write_rows 99999; printf 2,; write_letters $(((256 << 20) - 1)); echo; } >f; wc-mr -F , -f 1 f' 1 \
    'f: line 100000: the record is over 256 MiB'
assert_error 'wc-mr -F , <(write_rows 2; echo \"; yes 2>&-)' 1 'line 3: the record is over 256 MiB, which is the limit; if its quotes'
assert_error 'wc-mr -F , <(echo \"a\"b; echo \"; yes 2>&-)' 1 'line 1: text follows'
assert_error 'wc-mr -k a <(echo; echo [; yes 1, 2>&-)' 1 'line 2: the record is over 256 MiB'
assert_error 'wc-mr -c a /dev/zero' 1 'line 1: the record is over 256 MiB'
