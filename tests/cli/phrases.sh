#!/usr/bin/env bash
# N-grams (-g), and the word options --keep and --no-numbers.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

assert_output 'printf "a  b\ta b\nc\rd e" | wc-mr -g 2' 'a b\t2\nb a\t1\nd e\t1\n'
assert_output 'printf "a \302\240 b\343\200\200c \357\273\277 d" | wc-mr -g 4' 'a b c d\t1\n'
assert_output 'echo "red wine, tea,, jam" | wc-mr -d , -g 2' 'red wine tea\t1\ntea jam\t1\n'
assert_output 'printf "a b,c\na,b c" | wc-mr -d , -g 2' 'a b c\t2\n'
assert_output 'echo a b a | wc-mr -g 1' 'a\t2\nb\t1\n'
assert_output 'echo a b c d | wc-mr -tg 2' '3\n'
assert_output 'printf "a b\nc d e" | wc-mr -g 3' 'c d e\t1\n'
assert_output 'printf "a b" >1; printf "c d" >2; wc-mr -wg 2 1 2' 'a b\t1\nc d\t1\n'
assert_output 'printf "a \377 b" | wc-mr -g 3' 'a \377 b\t1\n' --encoding

assert_output 'printf "The old\r\nman. A well-known man\n \nsat" | wc-mr -wig 2' \
    'a well\t1\nknown man\t1\nold man\t1\nthe old\t1\nwell known\t1\n'
assert_output 'printf "a--b c - d e- f g-\nh i\342\200\220j" | wc-mr -wg 2' 'b c\t1\nd e\t1\nf g\t1\nh i\t1\ni j\t1\n'
assert_output 'printf "_a_ \033[1mb\033[m \342\200\216 c\302\255 d _ e" | wc-mr -wg 4' 'a b c d\t1\n'
assert_output 'printf "a b\rc d\ne f\tg" | wc-mr -wg 2 -d "\n\t"' 'a b\t1\nc d\t1\ne f\t1\n'
assert_output 'echo 世界好，世界 | wc-mr -wg 2' '世 界\t2\n界 好\t1\n'

assert_output 'printf "t,u\n\"a\r\nb\n\nc\",d\ne f,g\n" | wc-mr -wg 2 -c t -c u' 'a b\t1\ne f\t1\n'
assert_output 'printf "%s\n" "{\"t\":[\"a\\nb\",\"c\"]}" | wc-mr -wg 2 -k t' 'a b\t1\n'
assert_output 'printf "%s\n" "{\"t\":\"a\\nb c\"}" | wc-mr -g 2 -k t' 'b c\t1\n'

assert_output 'printf "of\nBig Cat\n" >x; echo king of wild big cat | wc-mr -ig 2 -x x' 'wild big\t1\n'
assert_output 'echo a b c >x; echo a b | wc-mr -g 2 -x x' 'a b\t1\n' 'neither one word nor a phrase of 2'
assert_output 'echo ab c de fg 12 hi | wc-mr -g 2 --min-length 2 --no-numbers' 'de fg\t1\n'
assert_error 'wc-mr -g 0' 2 '1 to 16'
assert_error 'wc-mr -g 17' 2 '1 to 16'
assert_error 'wc-mr -g 2 -l' 2 --lines
assert_error 'wc-mr -g 2 --merge' 2 --merge

test_line_wrapping_does_not_change_ngrams() {
    for _ in $(seq 2000); do cat "$PROJECT/examples/story.txt" && echo; done >book
    wc-mr -wg 3 book >expected
    grep -q '^the .* .*	2000$' expected
    awk -v RS= '{ gsub(/\n/, " "); print $0 "\n" }' book >unwrapped
    wc-mr -wg 3 unwrapped | cmp - expected
    fold -s -w 23 unwrapped | sed 's/$/\r/' | wc-mr -wg 3 | cmp - expected
}
assert_success test_line_wrapping_does_not_change_ngrams

test_long_line_is_streamed() {
    awk 'BEGIN { for (i = 0; i < 3000000; i++) printf "a b " }' >line
    wc-mr -j 4 -S 32M -g 3 line
    wc-mr -j 4 -S 32M -tg 16 < <(cat line)
}
assert_output test_long_line_is_streamed 'a b a\t2999999\nb a b\t2999999\n5999985\n'

test_long_word_is_in_all_its_ngrams() {
    { seq 100000 && repeat_character 20000000 x && echo && seq 100000; } >words
    wc-mr -j 1 -wg 3 words | grep -c xxx
}
assert_output test_long_word_is_in_all_its_ngrams '3\n'

test_spilling_does_not_change_ngrams() {
    seq 500000 | paste -d ' ' - - - - - - - - - - >numbers
    awk '{ for (i = 3; i <= NF; i++) print $(i - 2), $(i - 1), $i }' numbers | count_with_uniq >expected
    wc-mr -g 3 -S 16M numbers | cmp - expected
}
assert_success test_spilling_does_not_change_ngrams

assert_output 'echo "well-known so--no - pre- 3-4 что‑то" | wc-mr -w --keep -' \
    '3-4\t1\nno\t1\npre\t1\nso\t1\nwell-known\t1\nчто-то\t1\n'
assert_output 'echo "#tea, @bo C++ # ++ __init__ C++-style" | wc-mr -w --keep "#@" --keep _+-' \
    '#tea\t1\n@bo\t1\nC++\t1\nC++-style\t1\n__init__\t1\n'
assert_output 'echo "T-シャツ X-射" | wc-mr -w --keep -' 'T-シャツ\t1\nX\t1\n射\t1\n'
assert_output 'echo "#カナ #ไทย カ_ナ ＃カナ Ｃ＋＋" | wc-mr -w --keep "#_+"' '#ไทย\t1\n#カナ\t2\nC++\t1\nカ_ナ\t1\n'
assert_output "echo \"’tis 'tis\" | wc-mr -w --keep ’" "'tis\t2\n"
assert_output 'echo "std::map a#b" | wc-mr -w --keep ":# " -d "#"' 'a\t1\nb\t1\nstd::map\t1\n'
assert_output "echo \"’tis 'tis\" | wc-mr -w --keep \"'\"" "'tis\t2\n"
assert_output 'echo "a‐b" >x; echo a-b c-d | wc-mr -w --keep - -x x' 'c-d\t1\n'
assert_error 'wc-mr --keep -' 2 --words
assert_error 'wc-mr -w --keep "[:punct:]"' 2 'letters are always kept'
assert_error 'wc-mr -w --keep -i' 2 'letters are always kept'

assert_output 'echo "tea 12 3.5 mp3 ٣ я #1 1-2" | wc-mr -w --keep "#-" --no-numbers' 'mp3\t1\ntea\t1\nя\t1\n'
assert_output 'printf "1\377 ٣ --" | wc-mr -q --no-numbers' '1\377\t1\n'
assert_output 'echo ٣ 3 | wc-mr --raw --no-numbers' '٣\t1\n'
assert_output 'printf "a\t2\n1\t3\n" | wc-mr --merge -t --no-numbers' '2\n'
