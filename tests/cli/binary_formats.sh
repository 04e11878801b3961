#!/usr/bin/env bash
# Detection of archives, documents and compressed data by magic number.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

write_zip() { printf 'PK\3\4\24tea\n'; }
write_pdf() { printf '%%PDF-1.4\ntea\n'; }
write_office() { printf '\320\317\21\340\241\261\32\341tea'; }
write_tar() { printf 'tea\t1\n' >.t && tar --format "$1" -c .t; }
write_compressed() { echo tea | "$1"; }

# count_in_directory OPTION...: counts a directory with a text file and a copy of stdin.
count_in_directory() {
    mkdir d
    echo a >d/text
    cat >d/other
    wc-mr "$@" d
}

# assert_format_detected COMMAND HINT: the data that COMMAND prints is rejected as an operand, with
# HINT in the message, and on stdin. In a directory it is skipped.
assert_format_detected() {
    assert_error "$1 >f; wc-mr f" 1 "$2"
    assert_error "$1 >f; wc-mr -w - <f" 1 "standard input: holds"
    assert_output "$1 | count_in_directory -d '\\0'" 'a\t1\n' 'd/other: binary file skipped'
}
assert_format_detected write_zip 'run: unzip -p FILE | wc-mr'
assert_format_detected write_pdf pdftotext
assert_format_detected write_office Office
assert_format_detected 'write_tar gnu' 'tar -xOf'
assert_format_detected 'write_tar ustar' 'tar -xOf'
for program in gzip bzip2 xz zstd; do
    has_prerequisite "command -v $program" && assert_format_detected "write_compressed $program" "$program -dc"
done

assert_error 'write_tar gnu | gzip >f.tar.gz; wc-mr f.tar.gz' 1 'a tar archive'
assert_error 'write_zip >f.gz; wc-mr f.gz' 1 'a zip archive'
assert_error 'write_zip >list; echo a >f; wc-mr -x list f' 1 'list: holds a zip'
assert_output 'write_zip | wc-mr --raw' 'PK\3\4\24tea\t1\n'
assert_output 'write_pdf | count_in_directory --raw -t' '3\n'

assert_output 'echo BZh9 PK | wc-mr -t' '2\n'
assert_output 'echo %PDF- is its mark | wc-mr -t' '4\n'
assert_output 'printf "%256smustard\n" "" | wc-mr' 'mustard\t1\n'

# A count file may start with any word, so --merge reports a binary format only after a malformed line.
assert_output 'write_zip | wc-mr --raw | wc-mr -m' 'PK\3\4\24tea\t1\n'
assert_output 'write_pdf | wc-mr --raw | wc-mr -m' '%%PDF-1.4\t1\ntea\t1\n'
assert_error 'write_pdf | wc-mr -m' 1 'line 1:'
assert_error 'write_tar gnu >f; wc-mr -m f' 1 'a tar archive'
assert_error 'printf "a\t1\n" | gzip | wc-mr -m' 1 'gzip -dc'
assert_error 'printf "a\t1\n" | gzip | wc-mr -m --skip-invalid' 1 'gzip -dc'

# write_skippable_frame HEX_DIGIT: an empty zstd frame with the magic number 0x184D2A5<HEX_DIGIT>.
write_skippable_frame() { printf '%b*M\30\0\0\0\0' "\\x5$1"; }
for digit in 0 1 e f; do
    assert_error "write_skippable_frame $digit | wc-mr" 1 'zstd -dc'
done
assert_output 'printf "O*M\30 \`*M\30" | wc-mr -t; printf "\`*M\30" | wc-mr -t' '2\n1\n'
if has_prerequisite 'command -v zstd'; then
    assert_output '{ write_skippable_frame e; write_compressed zstd; } >f.zst; wc-mr f.zst' 'tea\t1\n'
fi
