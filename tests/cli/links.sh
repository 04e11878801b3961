#!/usr/bin/env bash
# A symbolic link in a directory is skipped if the run reads its target under another name.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

# count_with_hard_link PATH ARGUMENT...: d/link points to a file outside d, and PATH is a hard link
# to that file.
count_with_hard_link() {
    mkdir -p d/s d/.store e
    echo word >outside
    ln outside "$1"
    ln -s ../outside d/link
    wc-mr "${@:2}"
}
assert_output 'count_with_hard_link d/s/file d' 'word\t1\n'
assert_output 'count_with_hard_link e/file d e' 'word\t1\n'
assert_output 'count_with_hard_link e/file d' 'word\t1\n'
assert_output 'count_with_hard_link d/.store/file d' 'word\t1\n'
assert_output 'count_with_hard_link d/s/file d d' 'word\t2\n'

# As in a content-addressed cache, only a link's name has the compression suffix.
count_with_compressed_blob() {
    mkdir -p d/blobs d/named
    echo word | gzip >d/blobs/1
    ln -s ../blobs/1 d/named/a
    ln -s ../blobs/1 d/named/b.gz
    wc-mr -q "$@"
}
assert_output 'count_with_compressed_blob d' 'word\t1\n'
assert_output 'count_with_compressed_blob --per-file d/named' 'd/named/b.gz\tword\t1\n'
assert_output 'mkdir d; echo word | gzip >d/a.gz; ln -s a.gz d/b.gz; wc-mr d' 'word\t1\n'
