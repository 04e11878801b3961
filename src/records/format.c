/* The five record formats, and the driver that parses a chunk in any of them. */
#include "json_path.h"
#include "parser.h"

constexpr size_t MAX_RECORD_SIZE = 256 * MIB;

const RecordFormat record_format_text = {.size_limit = MAX_RECORD_SIZE};

/* Case folding or normalization can triple a word's size, and all output must be readable again. */
const RecordFormat record_format_count_file = {.size_limit = 4 * MAX_RECORD_SIZE,
                                               .has_line_records = true,
                                               .is_count_file = true,
                                               .parse = count_file_parse};

const RecordFormat record_format_whitespace = {.size_limit = MAX_RECORD_SIZE,
                                               .has_line_records = true,
                                               .has_fields = true,
                                               .parse = whitespace_parse,
                                               .missing_number_advice =
                                                   "; CSV/TSV needs -F/--separator"};

const RecordFormat record_format_csv = {.size_limit = MAX_RECORD_SIZE,
                                        .has_line_records = true,
                                        .has_fields = true,
                                        .accepts_csv_options = true,
                                        .detect_layout = csv_detect_layout,
                                        .parse = csv_parse,
                                        .name_option = "-c/--column",
                                        .missing_name_prefix = "no row reaches"};

const RecordFormat record_format_json = {.size_limit = MAX_RECORD_SIZE,
                                         .has_line_records = true,
                                         .has_fields = true,
                                         .detect_layout = json_detect_layout,
                                         .parse = json_parse,
                                         .name_option = "-k/--key",
                                         .missing_name_prefix = "no record has"};

void records_configure_input(const RecordOptions *options, InputOptions *input) {
    const RecordFormat *format = options->format;
    input->size_limit = format->size_limit;
    input->has_line_records = format->has_line_records;
    input->is_count_file = format->is_count_file;
    input->skips_invalid = options->skips_invalid;
    input->has_nul_separator = options->has_separator && options->separator == '\0';
    input->detect_layout = format->detect_layout;
    input->detector_context = options;
}

RecordParser *record_parser_new(const RecordOptions *options, RecordSink sink) {
    RecordParser *parser = memory_alloc(1, sizeof *parser);
    parser->options = options;
    parser->sink = sink;
    parser->process_batch = row_batch_process;
    parser->result.presence.has_column =
        memory_alloc(count_requested_columns(options), sizeof(bool));
    return parser;
}

ParseResult record_parser_run(RecordParser *parser, const Chunk *chunk) {
    const RecordFormat *format = parser->options->format;
    ParseResult *result = &parser->result;
    bool *has_column = result->presence.has_column;
    memset(has_column, false, count_requested_columns(parser->options));
    *result = (ParseResult){.text = chunk->text, .presence.has_column = has_column};
    parser->text = chunk->text;
    parser->layout = chunk->layout;

    if (format->has_fields)
        row_batch_begin_chunk(&parser->batch, chunk->text.size);
    if (format->parse && chunk->text.size > 0)
        format->parse(parser);
    if (result->error)
        return *result;
    if (format->has_fields) {
        parser_flush_batch(parser);
        result->text = buffer_as_bytes(&parser->batch.text);
        assert(result->text.size <= chunk->text.size + 1);
    }
    if (!format->is_count_file)
        parser->sink.consume_text(parser->sink.context, result->text);
    return *result;
}

void record_parser_shrink(RecordParser *parser) {
    row_batch_free(&parser->batch);
    structural_index_free(&parser->index);
    buffer_free(&parser->scratch);
}

void record_parser_free(RecordParser *parser) {
    record_parser_shrink(parser);
    if (parser->paths)
        path_trie_free(parser->paths);
    free(parser->error_message);
    free(parser->result.presence.has_column);
    free(parser);
}
