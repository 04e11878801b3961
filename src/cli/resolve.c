/* Resolves combinations of command-line options into each module's options. */
#include "options.h"

#include "wcmr/unicode.h"

constexpr uint64_t DEFAULT_CHART_ROWS = 20;

static void add_chars(CharSet *set, const char *chars) {
    parse_charset(set, bytes_from_string(chars));
}

static const RecordFormat *select_record_format(OptionSet given) {
    if (was_given(given, "merge"))
        return &record_format_count_file;
    if (was_given(given, "key"))
        return &record_format_json;
    if (was_given(given, "separator") || was_given(given, "column"))
        return &record_format_csv;
    return was_given(given, "field") ? &record_format_whitespace : &record_format_text;
}

static void reject_csv_options(OptionSet given) {
    static const char *const flags[] = {"--header", "--no-quotes", "--backslash"};
    for (size_t i = 0; i < LENGTH_OF(flags); i++)
        if (was_given(given, flags[i] + strlen("--")))
            fail_usage(flags[i],
                       "applies only to a CSV/TSV file; add -F/--separator or -c/--column");
}

static void resolve_delimiters(TokenizerOptions *tokenizer, RecordOptions *records,
                               OptionSet given) {
    const bool counts_whole_fields = records->format->has_fields && was_given(given, "lines");
    if (counts_whole_fields)
        records->line_break = ' ';
    tokenizer->trims = (tokenizer->trims || counts_whole_fields) && !tokenizer->raw &&
                       !tokenizer->splits_at_word_breaks;

    const bool overrides_delimiters =
        was_given(given, "delimiters") || was_given(given, "lines") || was_given(given, "merge");
    if (tokenizer->splits_at_word_breaks || !overrides_delimiters) {
        add_chars(&tokenizer->delimiters, " \t\v\f");
        tokenizer->splits_at_white_space = !tokenizer->raw;
    }
    /* -w normalizes U+2019 to the ASCII apostrophe, so both must split. */
    if (tokenizer->splits_at_word_breaks && tokenizer->delimiters.ascii['\''])
        charset_add(&tokenizer->delimiters, U'’');
}

/* Extends the set of --keep with the characters that -w normalizes to its members: the other
   apostrophe, the full-width forms, and the other hyphens. */
static void resolve_kept_chars(TokenizerOptions *tokenizer) {
    static const char hyphens[] = "-\u2010\u2011";
    CharSet *kept = &tokenizer->kept;
    if (kept->ascii['\''] || charset_has(kept, U'’'))
        add_chars(kept, "'’");
    for (uint32_t code = '!'; code <= '~'; code++)
        if (kept->ascii[code] && code != '-' && !tokenizer->delimiters.ascii[code])
            charset_add(kept, code + FULLWIDTH_OFFSET);
    if (kept->ascii['-'] || charset_has(kept, U'\u2010') || charset_has(kept, U'\u2011'))
        add_chars(kept, hyphens);
    /* Kept hyphens are normalized to '-', so all must split if that one does. */
    if (kept->ascii['-'] && tokenizer->delimiters.ascii['-'])
        add_chars(&tokenizer->delimiters, hyphens);
}

/* Without -w, only a line terminator ends an n-gram. With it, the characters of -d do, which
   `ngram_terminators` holds on entry, and a single line terminator does not. */
static void resolve_ngram_terminators(TokenizerOptions *tokenizer, RecordOptions *records) {
    CharSet *terminators = &tokenizer->ngram_terminators;
    if (!tokenizer->splits_at_word_breaks) {
        charset_free(terminators);
        *terminators = charset_from_ascii("\n\r");
    } else if (terminators->ascii['\n'] || terminators->ascii['\r']) {
        add_chars(terminators, "\n\r");
    } else if (records->format->has_fields && tokenizer_has_ngrams(tokenizer)) {
        /* An LF follows each extracted field, so a line break inside a field becomes a CR. */
        charset_add(terminators, '\n');
        records->line_break = '\r';
    }
}

static void resolve_output(OutputOptions *output, SortOrder *order, OptionSet given) {
    const bool is_chart = output->format == FORMAT_CHART;
    output->is_format_given = was_given(given, "format");
    if (output->per_file && is_chart)
        fail_usage("--per-file", "cannot be used with --format chart");
    if (output->only_total && output->is_format_given && !output->per_file)
        fail_usage("-t/--total", "cannot be used with --format, except under --per-file");
    if (is_chart && !was_given(given, "top"))
        output->row_limit = DEFAULT_CHART_ROWS;
    if (!was_given(given, "sort"))
        order->by_count = was_given(given, "top") || is_chart;
}

void resolve_options(RunOptions *options, OptionSet given) {
    TokenizerOptions *tokenizer = &options->tokenizer;
    RecordOptions *records = &options->records;
    records->format = select_record_format(given);
    if (!records->format->accepts_csv_options)
        reject_csv_options(given);
    if (was_given(given, "keep") && !tokenizer->splits_at_word_breaks)
        fail_usage("--keep", "needs -w/--words; without it, only delimiters split a word");

    options->input.raw = records->raw = options->filter.raw = tokenizer->raw;
    tokenizer->is_count_file = records->format->is_count_file;
    tokenizer->size_limit = records->format->size_limit;
    resolve_delimiters(tokenizer, records, given);
    resolve_kept_chars(tokenizer);
    resolve_ngram_terminators(tokenizer, records);
    resolve_output(&options->output, &options->order, given);
}
