/* Loads the word lists of -x/--exclude. Each entry is normalized as the input's words are. */
#include "wcmr/filter.h"

#include "wcmr/records.h"
#include "wcmr/unicode.h"

#include <errno.h>
#include <inttypes.h>

constexpr size_t MAX_QUOTED_ENTRY_SIZE = 80;

typedef struct {
    WordListOptions options;
    TokenizerOptions line_options; /* as `options.tokenizer`, but splits only at line terminators */
    TokenAnalyzer *analyzer;       /* with `line_options` */
    bool has_warned_of_split;
    WordList list; /* the `bytes` of its words are set at the end, once its text stops moving */
} Loader;

static void check_list_file(const Input *input, const char *path) {
    static const char option[] = "-x/--exclude";
    struct stat status;
    if (!input_can_read(path, &status))
        fail(option, "%s: %s", path, strerror(errno));
    if (S_ISDIR(status.st_mode))
        fail_usage(option,
                   "'%s' is a directory, not a list of words; to exclude files, use "
                   "find with --files0-from",
                   path);
    if (input_consumes_stream(input, path))
        fail_usage(option, "'%s' is a pipe or standard input that the input needs", path);
}

static void add_word(WordList *list, Bytes text) {
    buffer_append(&list->text, text.data, text.size);
    if (text.size > 0)
        array_append(&list->words, word_make(text, 1));
}

/* Adds the normalized form of `entry`, and returns it. That is valid until the next call. */
static Bytes add_entry(Loader *loader, Bytes entry) {
    const TokenizerOptions *tokenizer = loader->options.tokenizer;
    const Bytes normalized = analyzer_normalize(loader->analyzer, entry);
    add_word(&loader->list, normalized);
    /* --merge does not normalize, and a count file from --raw may hold the original form. */
    if (tokenizer->is_count_file)
        add_word(&loader->list, unicode_trim(entry, tokenizer->raw));
    return normalized;
}

/* Whether the normalized `entry` is `ngram_length` words, separated by single spaces. */
static bool is_ngram(const TokenizerOptions *tokenizer, Bytes entry) {
    size_t word_count = 0;
    for (size_t start = 0, end = 0; end <= entry.size; end++) {
        if (end < entry.size && entry.data[end] != ' ')
            continue;
        if (start == end || tokenizer_would_split(tokenizer, bytes_slice(entry, start, end)))
            return false;
        word_count++;
        start = end + 1;
    }
    return word_count == tokenizer->ngram_length;
}

static void warn_of_split(const TokenizerOptions *tokenizer, const char *path, uint64_t line_number,
                          Bytes entry) {
    char *reason = tokenizer_has_ngrams(tokenizer)
                       ? format_string("it is neither one word nor a phrase of %" PRIu64
                                       " as this run prints them",
                                       tokenizer->ngram_length)
                       : format_string("this run splits it; -x/--exclude takes one word per line");
    print_warning(path, "line %" PRIu64 ": '%.*s' can never match, since %s", line_number,
                  (int)size_min(entry.size, MAX_QUOTED_ENTRY_SIZE), entry.data, reason);
    free(reason);
}

/* A line of the form `word<TAB>count` adds both the whole line and the word. */
static void add_line(Loader *loader, const Chunk *chunk, Span span) {
    const TokenizerOptions *tokenizer = loader->options.tokenizer;
    const Bytes line = bytes_slice(chunk->text, span.start, span.end);
    const size_t tab_offset = count_file_find_tab(line);
    const Bytes word = tab_offset > 0 ? bytes_slice(line, 0, tab_offset) : line;
    if (word.size < line.size) {
        add_entry(loader, line);
        add_word(&loader->list, word); /* untrimmed, since spaces are part of a word under -l */
    }
    const Bytes entry = add_entry(loader, word);
    if (!loader->options.quiet && !loader->has_warned_of_split &&
        tokenizer_would_split(tokenizer, entry) && !is_ngram(tokenizer, entry)) {
        loader->has_warned_of_split = true;
        warn_of_split(tokenizer, chunk->name, chunk_find_line(chunk, span.start), entry);
    }
}

static void add_file(Loader *loader, const char *path) {
    const TokenizerOptions *options = &loader->line_options;
    const InputOptions input_options = {.operands = &path,
                                        .operand_count = 1,
                                        .raw = options->raw,
                                        .delimiters = options->delimiters,
                                        .size_limit = options->size_limit,
                                        .has_line_records = true};
    Input *input = input_new(&input_options);
    input_start(input, loader->options.budget, &(struct stat){}, false);
    InputReader *reader = input_reader_new(input);
    char excerpt[EXCERPT_SIZE];
    bool is_malformed = false;
    for (const Chunk *chunk; (chunk = input_reader_next(reader));) {
        is_malformed =
            is_malformed || find_malformed_token(chunk->text, &options->delimiters, excerpt);
        Scanner scanner = scanner_new(chunk->text);
        Span lines[BATCH_SIZE];
        for (size_t count; (count = scanner_next(&options->delimiters, &scanner, lines)) > 0;)
            for (size_t i = 0; i < count; i++)
                add_line(loader, chunk, lines[i]);
    }
    if (is_malformed && !loader->options.quiet && !options->raw)
        print_warning(path, "'%s' is not UTF-8 text; save the list as UTF-8", excerpt);
    input_reader_free(reader);
    input_free(input);
}

WordList word_list_load(const StringArray *paths, const Input *input, WordListOptions options) {
    if (paths->count == 0)
        return (WordList){};
    for (size_t i = 0; i < paths->count; i++)
        check_list_file(input, paths->items[i]);

    Loader loader = {.options = options, .line_options = *options.tokenizer};
    loader.line_options.delimiters = charset_from_ascii("\n\r");
    loader.line_options.splits_at_white_space = false;
    loader.line_options.is_count_file = false;
    loader.analyzer = analyzer_new(&loader.line_options, nullptr, nullptr);
    for (size_t i = 0; i < paths->count; i++)
        add_file(&loader, paths->items[i]);
    analyzer_free(loader.analyzer);

    WordList list = loader.list;
    for (size_t i = 0, offset = 0; i < list.words.count; offset += list.words.items[i++].length)
        list.words.items[i].bytes = list.text.data + offset;
    return list;
}

void word_list_free(WordList *list) {
    array_free(&list->words);
    buffer_free(&list->text);
}
