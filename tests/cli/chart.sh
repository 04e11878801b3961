#!/usr/bin/env bash
# --format chart: how the width is divided between bars and labels, and how labels are elided.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

# draw_chart COLUMNS LINE...
draw_chart() { printf '%s\n' "${@:2}" | COLUMNS=$1 wc-mr -lq --format chart; }
print_labels() { draw_chart "$@" | sed 's/.*█ //'; }

assert_output 'wc-mr --format chart; seq 100 | wc-mr --format chart | wc -l' '20\n'
assert_output 'draw_chart 16 a a a b b' '3  60.0%% ██ a\n2  40.0%% █▎ b\n'

url=https://example.com/reference/manuals/current/server
assert_output 'draw_chart 80 $url/backup' "1 100.0%% ███████████ $url/backup\\n"
assert_output 'draw_chart 50 $url/backup $url/restore' \
    '1  50.0%% ████████ https://exa...nt/server/backup\n1  50.0%% ████████ https://exa...nt/server/restore\n'
assert_output 'print_labels 50 $url/{a,b}/$url' \
    'https...ver/a/https:/...t/server\nhttps...ver/b/https:/...t/server\n'
assert_output 'print_labels 40 "it was the best of times, it was the "{worst,age}' 'it wa...the age\nit wa...the worst\n'
assert_output 'print_labels 40 中华人民共和国国务院办公厅的{指导,实施}意见' '中华...厅的实施意见\n中华...厅的指导意见\n'
assert_output 'print_labels 30 $url/{q̃,q̣,$(printf "\033")}' 'ht.../\\x1b\nhttps...ver/q̃\nhttps...ver/q̣\n'
assert_output 'draw_chart 1 $url' '1 100.0%% h...r\n'

# Paths that differ at their start, middle and end have distinct rows that fit, from 50 columns up.
test_elided_paths_stay_distinct() {
    local columns
    for columns in {50..130..5} 400; do
        draw_chart "$columns" {http,ftp}:$url/{cats,dogs}/$url/{1,2,3}/$url >rows
        (($(sort -u rows | wc -l) == 12))
        sed 's/█/#/g' rows | awk -v max_width="$columns" 'length > max_width { exit 1 }'
    done
}
assert_success test_elided_paths_stay_distinct
