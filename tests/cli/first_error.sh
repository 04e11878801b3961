#!/usr/bin/env bash
# With several errors, the first in input order is reported, without waiting for later inputs.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/cli/users.sh
. "$(dirname "$0")/users.sh"

# These fail only after megabytes of text, so a later file fails sooner.
write_late_gzip_error() { seq 1000000 | gzip -1 >"$1" && truncate -s -9 "$1"; }
write_late_conversion_error() { { seq 500000 | iconv -f ascii -t utf-16 && printf x; } >"$1"; }

# write_early_error KIND: creates an entry of directory d that fails immediately, and prints its path.
write_early_error() {
    case $1 in
    decompression) echo plain >d/z.gz ;;
    conversion) { seq 5000 | iconv -f ascii -t utf-16 && printf x; } >d/z ;;
    archive) printf 'PK\3\4' >d/z ;;
    open) install -m 0 /dev/null d/z ;;
    listing) mkdir -m 0 d/z ;;
    esac
    echo d/z*
}

# print_distinct_errors COMMAND...: runs COMMAND with several thread counts, and prints each
# distinct message.
print_distinct_errors() {
    local flags
    for flags in '-j 1' '-j 2' '-j 8' '-j 8 --per-file'; do
        # shellcheck disable=SC2086
        ! "$@" $flags 2>&1 || echo succeeded
    done | sort -u
}

race_operands() {
    mkdir d
    "write_late_$1_error" "$2"
    print_distinct_errors wc-mr -t "$2" "$(write_early_error "$3")" | cut -d : -f 2
}
for kind in decompression conversion archive; do
    assert_output "race_operands gzip late.gz $kind" ' late.gz\n'
    assert_output "race_operands conversion late $kind" ' late\n'
done

race_directory_entries() {
    mkdir d
    write_late_gzip_error d/a.gz
    write_early_error "$1" >/dev/null
    print_distinct_errors run_unprivileged wc-mr -t d | cut -d : -f 2
}
if has_prerequisite 'run_unprivileged true'; then
    for kind in decompression conversion open listing; do
        assert_output "race_directory_entries $kind" ' d/a.gz\n'
    done
    assert_output 'mkdir d; mkdir -m 0 d/{k..z}; print_distinct_errors run_unprivileged wc-mr d' \
        'wc-mr: d/k: Permission denied\n'
fi
assert_error 'write_late_gzip_error a.gz; wc-mr -j 2 a.gz - <.' 1 'a.gz: gzip failed'
assert_error 'seq 500000 | sed "\$!s/\$/\t1/" >a; echo plain >b.gz; wc-mr -j 2 -m a b.gz' 1 'a: line 500000'

# Within a file, the error at the lowest offset is reported. A record that a decompression error
# truncates is not reported as malformed.
# count_truncated_json FIRST_LINES
count_truncated_json() {
    { echo "$1" && seq 30000 | sed 's/.*/{\n"a": "&"\n}/'; } | gzip >f.gz
    truncate -s -20000 f.gz
    { print_distinct_errors wc-mr -k a f.gz; FAULT_TINY=1 print_distinct_errors wc-mr-faulty -k a f.gz; } |
        uniq | cut -d : -f 3
}
assert_output 'count_truncated_json "$(printf "{\n}")"' ' gzip failed\n'
assert_output 'count_truncated_json "$(printf "{\n}\n{]")"' ' line 3\n'
assert_error '{ seq 9000 | sed "s/\$/\t1/"; printf "a\377\t1\n"; } | wc-mr -m --encoding ascii' 1 'invalid ascii'
assert_error '{ seq 9000 | sed "s/\$/\t1/"; printf "a\n\377"; } | wc-mr -m --encoding ascii' 1 'line 9001'
assert_error 'printf "ci\377ty\n" | wc-mr -c city --encoding ascii' 1 'invalid ascii at byte offset 2'

# Nothing writes to the FIFO, and reading the sparse file would take minutes.
fail_before_slow_input() {
    echo bad >bad
    printf 'a\t1\n' >good
    mkfifo fifo
    truncate -s 500G sparse
    timeout 20 wc-mr -m -j 2 "$@"
}
for flags in '' --per-file; do
    assert_error "fail_before_slow_input $flags good bad fifo" 1 'bad: line 1'
    assert_error "fail_before_slow_input $flags good bad sparse" 1 'bad: line 1'
done

# pipe_file COMMAND...: runs COMMAND with a pipe from the file f as its standard input.
pipe_file() { "$@" < <(cat f); }

# Threads count the lines of a pipe's chunks concurrently. The header, CRLFs that span two chunks
# and quoted line terminators must each count once.
# count_piped_csv LINE_TERMINATOR
count_piped_csv() {
    awk -v ORS="$1" 'BEGIN {
        print "id,text"
        for (i = 1; i <= 200000; i++) print i (i % 10 ? ",a" : ",\"a" ORS "b\"")
        print "0,\"unclosed"
    }' >f
    { print_distinct_errors pipe_file wc-mr -c text; FAULT_TINY=1 print_distinct_errors pipe_file wc-mr-faulty -c text; } |
        uniq | cut -d : -f 3
}
for terminator in '\n' '\r\n' '\r'; do
    assert_output "count_piped_csv '$terminator'" ' line 220002\n'
done
