#!/usr/bin/env bash
# Tokenization and normalization.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

assert_output 'printf "b a\t\v\fb\r\n\rB" | wc-mr' 'B\t1\na\t1\nb\t2\n'
assert_output 'printf ",a,,b c\na" | wc-mr -d ,' 'a\t2\nb c\t1\n'
assert_output 'printf "a,b;c\0d" | wc-mr -d , -d ";\0"' 'a\t1\nb\t1\nc\t1\nd\t1\n'
assert_output 'printf "a\tb \na\tb \n" | wc-mr -l' 'a\tb \t2\n'
assert_output 'printf "a b\n" | wc-mr -d ""' 'a b\t1\n'
assert_output 'printf "开，开。一\302\240二" | wc-mr -d "，\u3002"' '一\302\240二\t1\n开\t2\n'
assert_output 'printf "开，开" | wc-mr --raw -d ，' '开\t2\n'
assert_output 'printf "a\0 a a\0\0 a\0" | wc-mr --raw' 'a\t1\na\0\t2\na\0\0\t1\n'

assert_output 'printf "a\302\240a\343\200\200a\302\205a" | wc-mr' 'a\t4\n'
assert_output 'printf "a\357\273\277b \357\273\277ab \357\273\277" | wc-mr' 'ab\t2\n'
assert_output 'printf "caf\303\251 cafe\314\201" | wc-mr' 'café\t2\n'
assert_output 'printf "É E\314\201 Fuß FUSS ΟΔΟΣ οδος" | wc-mr -i' 'fuss\t1\nfuß\t1\né\t2\nοδος\t2\n'
assert_output 'printf "É E e\314\201" | wc-mr -i --raw' 'e\t1\ne\314\201\t1\nÉ\t1\n'

assert_output 'printf "A\377\302\240B ok" | wc-mr -i' 'A\377\302\240B\t1\nok\t1\n' --encoding
assert_output 'printf "a\033\0" | wc-mr' 'a\033\0\t1\n' "'a\\x1b\\x00'"
assert_output 'printf "a\377" | wc-mr -t' '1\n' "'a\\xff'"
assert_output 'printf "a\377" | wc-mr -q' 'a\377\t1\n'
assert_output 'printf "Caf\351, Caf\351. OK" | wc-mr -wiq' 'Caf\351\t2\nok\t1\n'

assert_output 'echo "don’t 3.14 foo_bar example.com. e-mail 😀 _x_" | wc-mr -w' \
    "3.14\t1\ndon't\t1\ne\t1\nexample.com\t1\nfoo_bar\t1\nmail\t1\nx\t1\n"
assert_output 'printf "a:a 1，1；1：1\342\200\2571" | wc-mr -w' '1\t5\na\t2\n'
assert_output 'printf "Sil\302\255be \342\200\217Silbe\342\200\216" | wc-mr -w' 'Silbe\t2\n'
assert_output 'echo "中文中のカタカナ、สวัสดีครับ" | wc-mr -w' 'สวัสดีครับ\t1\nの\t1\nカタカナ\t1\n中\t2\n文\t1\n'
assert_output "echo \"l’eau l'eau\" | wc-mr -w -d \"'\"" 'eau\t2\nl\t2\n'
assert_output 'echo "ปี๒๕๖๐นี้ ๑.๕" | wc-mr -w' 'ปี๒๕๖๐นี้\t1\n๑.๕\t1\n'
assert_output 'printf "a\0b\0" | wc-mr -w' 'a\t1\nb\t1\n' --encoding

# -i prints correctly spelled lowercase: it keeps ß and restores a final sigma.
assert_output 'echo "Weiß WEIẞ Maße Masse ﬁn" | wc-mr -i' 'masse\t1\nmaße\t1\nweiß\t2\nﬁn\t1\n'
assert_output 'printf "İzmir I\314\207zmir IZMIR ılık" | wc-mr -i' 'izmir\t3\nılık\t1\n'
assert_output 'echo "ΛΌΓΟΣ, λόγοσ, Σ ς ΩΣ-ΩΣ" | wc-mr -i' 'λόγος,\t2\nσ\t2\nως-ως\t1\n'
assert_output 'printf "J\314\214 ǰ ᾼ α\315\205" | wc-mr -i' 'ǰ\t2\nᾳ\t2\n'
assert_output 'printf "ΟΔΟΣ\t1\nοδοσ\t2\nWEIẞ\t4\n" | wc-mr -mi' 'weiß\t4\nοδος\t3\n'
assert_output 'echo ΟΔΟΣ >stop; echo οδος οδοί | wc-mr -i -x stop' 'οδοί\t1\n'

# Letters of Unicode 16 to 18. U+1DF95 case-folds into another plane.
assert_output 'echo "Ɤa ɤa" | wc-mr -wi' 'ɤa\t2\n'
assert_output 'printf "\360\256\257\260." | wc-mr -w' '\360\256\257\260\t1\n'
assert_output 'printf "Fu\360\235\276\225 Fuß" | wc-mr -i' 'fuß\t2\n'

# ANSI escape sequences are removed.
assert_output 'printf "\033[32mok\033[m o\033[?25lk \033[38:5:9mok \033[K" | wc-mr' 'ok\t3\n'
assert_output 'printf "\033[1;31mERROR\033[0m: ERROR" | wc-mr -w' 'ERROR\t2\n'
assert_output 'printf "a \033[1mb\033[m\n\033[K\na b" | wc-mr -l' 'a b\t2\n'
assert_output 'printf "\033[1mE\033[m\314\201 é" | wc-mr -i' 'é\t2\n'
assert_output 'printf "\033[1m a \033[m,\033[m \033[K,a" | wc-mr -d ,' 'a\t2\n'
assert_output 'printf "a\033[1 \033b \033[\033[mm\357\273\277" | wc-mr' '\033[m\t1\n\033b\t1\na\033[1\t1\n'
assert_output 'printf "\033[1mA\377" | wc-mr -iq' 'A\377\t1\n'
assert_output 'printf "\033[1ma" | wc-mr --raw -i' '\033[1ma\t1\n'
assert_output 'printf "\033[1mA\t1" | wc-mr -mi' '\033[1ma\t1\n'
assert_output 'printf "a \033[K b" | wc-mr -t' '2\n'
assert_output '(printf "\033[K "; seq 1000) | wc-mr -t' '1000\n'
assert_output 'printf "\033[1m the\033[m" >stop; echo the cat | wc-mr -x stop' 'cat\t1\n'

# -d trims whitespace around each word.
assert_output 'printf "red wine, tea\n\ttea , red wine\n   \n" | wc-mr -d ,' 'red wine\t2\ntea\t2\n'
assert_output 'printf "a\302\240，\357\273\277 a \357\273\277，\343\200\200" | wc-mr -d ，' 'a\t2\n'
assert_output 'printf " \377\302\240 " | wc-mr -qd ,' '\377\302\240\t1\n'
assert_output 'printf " a\na " | wc-mr -d "\n"' 'a\t2\n'
assert_output 'printf " a\na " | wc-mr -d ""' ' a\t1\na \t1\n'
assert_output 'printf " a,a" | wc-mr --raw -d ,' ' a\t1\na\t1\n'
assert_output 'printf "a, ,\t\n b ,\1" | wc-mr -td ,' '3\n'
assert_output 'printf "a, ,\t\n b " | wc-mr --raw -td ,' '4\n'
assert_output 'printf "\377\302\240" >stop; printf "\377\302\240,\377" | wc-mr -qd , -x stop' '\377\t1\n'

# Under -w, compatibility forms and invisible characters are normalized, so variants share a row.
assert_output 'echo "ﬁg fig ﬅ st ＰＣ PC ３．５ 3.5 ＿x＿" | wc-mr -w' '3.5\t2\nPC\t2\nfig\t2\nst\t2\nx\t1\n'
assert_output 'echo "ﬁ ＰＣ" | wc-mr' 'ﬁ\t1\nＰＣ\t1\n'
assert_output 'echo "ｶﾞｽ ガス ﾞ ﾡ ㄱ x² ™" | wc-mr -w' 'x\t1\n²\t1\nガス\t2\nㄱ\t2\n'
assert_output 'echo "ﻛﺘﺎﺏ كتـــاب كتاب.ـ ـــ ـَ ﹷ ﷲ ﷺ" | wc-mr -w' 'الله\t1\nكتاب\t3\nﷺ\t1\n'
assert_output 'printf "a\342\201\240b ab\357\270\217 葛\363\240\204\200葛" | wc-mr -w' 'ab\t2\n葛\t2\n'
assert_output 'printf "a\342\200\214 _\342\200\215a\342\200\215_ a\342\200\214b" | wc-mr -w' \
    'a\t2\na\342\200\214b\t1\n'
assert_output 'printf "ന്\342\200\215\342\200\215 ന്\342\200\214" | wc-mr -w' 'ന്\t1\nന്\342\200\215\t1\n'
assert_output 'printf "é\342\200\215 e\314\201\342\200\215" | wc-mr -w' 'é\t2\n'
assert_output 'printf "мʼя м’я x\314\201ʼy ʼa aʼ 1ʼa" | wc-mr -w' \
    "1ʼa\t1\naʼ\t1\nx\314\201'y\t1\nʼa\t1\nм'я\t2\n"
assert_output "echo мʼя ʼя | wc-mr -w -d \"'\"" 'ʼя\t1\nм\t1\nя\t1\n'
assert_output 'printf "1;20 1\315\27620" | wc-mr -w' '1\t2\n20\t2\n'
assert_output 'echo a_b ａ＿ｂ | wc-mr -w -d _' 'a\t1\na_b\t1\nb\t1\n'
assert_output 'echo ＴＨＥ >stop; echo the cat | wc-mr -wi -x stop' 'cat\t1\n'

test_many_non_ascii_delimiters() {
    local han
    han=$(printf '\\u%04x' {19968..39967})
    seq -f "%g$(printf 'я%.0s' {1..50})" 2000 | wc-mr -td "$han" -d я
}
assert_output test_many_non_ascii_delimiters '2000\n'

# The argument is a filter that changes the sample's encoding, normalization or line terminators.
test_encoding_and_locale_independence() {
    mkdir 资料
    printf 'Ça va?\nПривет 世界 😀\nÇa va, Ça\n' | bash -o pipefail -c "$1" >资料/файл
    for locale in C C.UTF-8 tr_TR.ISO-8859-9; do
        env LC_ALL=$locale wc-mr 资料 |
            cmp - <(printf 'va,\t1\nva?\t1\nÇa\t3\nПривет\t1\n世界\t1\n😀\t1\n')
        env LC_ALL=$locale wc-mr -wi 资料 | cmp - <(printf 'va\t2\nça\t3\nпривет\t1\n世\t1\n界\t1\n')
    done
}
for filter in cat 'sed "s/$/\r/"' 'tr "\n" "\r"' 'sed "1s/^/\xef\xbb\xbf/"' 'sed "s/Ç/C\xcc\xa7/g"' \
    'sed "s/ /\xc2\xa0/g"' 'sed "1s/^/\xef\xbb\xbf/" | iconv -f utf-8 -t utf-16le' \
    'sed "1s/^/\xef\xbb\xbf/" | iconv -f utf-8 -t utf-16be' 'iconv -f utf-8 -t utf-32'; do
    assert_success "test_encoding_and_locale_independence '$filter'"
done
