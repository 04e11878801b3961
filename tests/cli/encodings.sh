#!/usr/bin/env bash
# Encodings other than UTF-8, converted by the iconv implementation that the build links to.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

assert_output 'printf "\203\174\174\203\174" | wc-mr --encoding sjis -d "|"' 'ポ\t2\n'
assert_output 'printf "\377\376a\0" | wc-mr --raw --encoding latin1' 'a\t1\n'
assert_output 'printf "a" | wc-mr --encoding cp1258' 'a\t1\n'
assert_error '{ seq 100000; printf "\377"; } >f; wc-mr --encoding ascii f' 1 'f: invalid ascii at byte offset 588895'
assert_error 'printf "\377\376a\0b" >f; wc-mr f' 1 'f: ends inside a UTF-16LE character, at byte offset 4'
assert_error 'printf "\0a" | wc-mr --encoding UTF-16' 1 'UTF-16LE or UTF-16BE'
assert_error 'printf "a\0\0\0" | wc-mr --encoding utf-32' 1 'UTF-32LE or UTF-32BE'
assert_output 'printf "\376\377\0a" | wc-mr --encoding UTF-16 - /dev/null' 'a\t1\n'
assert_error 'printf "\357\273\277a\t1" | wc-mr -m --raw --encoding ascii' 1 'by --encoding'
assert_output 'printf "\0a" | wc-mr --encoding UTF-16BE' 'a\t1\n'
