/* Parses count files, whose lines are a word, a tab and a decimal count. */
#include "parser.h"

#include "wcmr/tokenizer.h"
#include "wcmr/unicode.h"

#include <stdckdint.h>

size_t count_file_find_tab(Bytes line) {
    size_t count_start = line.size;
    while (count_start > 0 && line.data[count_start - 1] >= '0' &&
           line.data[count_start - 1] <= '9')
        count_start--;
    const bool has_count =
        count_start > 0 && count_start < line.size && line.data[count_start - 1] == '\t';
    return has_count ? count_start - 1 : line.size;
}

const char *count_file_parse_line(Bytes line, Word *word) {
    const size_t tab = count_file_find_tab(line);
    *word = (Word){};
    if (tab == line.size) {
        if (unicode_trim(line, true).size == 0)
            return nullptr;
        return memchr(line.data, '\t', line.size) ? "what follows the last tab is not a count"
                                                  : "expected a word, a tab and a count";
    }

    uint64_t count = 0;
    for (size_t i = tab + 1; i < line.size; i++)
        if (ckd_mul(&count, count, 10U) || ckd_add(&count, count, line.data[i] - '0'))
            return "the count is past 2^64-1";
    if (tab > 0)
        *word = word_make(bytes_slice(line, 0, tab), count);
    return nullptr;
}

/* Parses `lines` into `words`, and returns how many have a non-zero count. Stops at an error. */
static size_t parse_count_lines(RecordParser *parser, const Span *lines, size_t line_count,
                                Word *words) {
    const Bytes text = parser->text;
    const bool is_raw = parser->options->raw;
    size_t word_count = 0;
    for (size_t i = 0; i < line_count; i++) {
        const Bytes line = bytes_slice(text, lines[i].start, lines[i].end);
        /* `cat` leaves the BOM of each later file at the start of a line. */
        const char *error =
            count_file_parse_line(is_raw ? line : strip_utf8_bom(line), &words[word_count]);
        if (!error) {
            word_count += words[word_count].count > 0;
            continue;
        }
        parser_reject_record(parser, lines[i].start, error);
        if (parser->result.error)
            break;
    }
    return word_count;
}

void count_file_parse(RecordParser *parser) {
    const CharSet terminators = charset_from_ascii("\n\r");
    Scanner scanner = {.text = parser->text};
    Span lines[BATCH_SIZE];
    for (size_t line_count; (line_count = scanner_next(&terminators, &scanner, lines)) > 0;) {
        Word words[BATCH_SIZE];
        const size_t word_count = parse_count_lines(parser, lines, line_count, words);
        if (parser->result.error)
            return;
        parser->sink.consume_words(parser->sink.context, words, word_count);
    }
}
