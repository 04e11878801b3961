/* The generator of CSV and TSV files. */
#include "random_records.h"

#include <ctype.h>

typedef struct {
    Random *random;
    const RecordGenerator *generator;
    Buffer *file;
    char separator;
    bool has_escapes;       /* --backslash */
    const char *name_quote; /* written around each column name; may be empty */
} CsvWriter;

static bool has_flag(const RecordGenerator *generator, const char *flag) {
    return strstr(generator->flags, flag) != nullptr;
}

static void write_separator(const CsvWriter *writer) {
    buffer_append(writer->file, &writer->separator, 1);
}

static void write_fragment(const CsvWriter *writer, bool is_quoted) {
    static const char *const unquoted[] = {
        "a", "b", "c", "É", " ", "7", "\\", "5\"", "x\"\"", "\uFEFF", "#", "longer-than-a-vector"};
    static const char *const quoted[] = {"a",  "b",    " ",    ",",
                                         ";",  "\"\"", "\"\"", ",\"\"",
                                         "\n", "\r\n", "\r",   "longer-than-a-vector"};
    static const char *const escapes[] = {"\\\\", "\\\\\\\\", "\\\"",     "\\n",    "\\r\\n",
                                          "\\t",  "\\N",      "\\\n",     "\\\r\n", "\\,",
                                          "\\\t", "\\É",      "\\, \\\"", "\\ "};
    Random *random = writer->random;
    const char *fragment =
        is_quoted ? RANDOM_CHOOSE(random, quoted) : RANDOM_CHOOSE(random, unquoted);
    if (writer->has_escapes && (*fragment == '\\' || random_is_one_in(random, 3)))
        fragment = RANDOM_CHOOSE(random, escapes);
    if (is_quoted || *fragment != writer->separator)
        append_string(writer->file, fragment);
}

static void write_field(const CsvWriter *writer) {
    Random *random = writer->random;
    const bool is_quoted = random_next_below(random, 2);
    const char *padding = writer->separator == ' ' ? "" : "  ";
    append_one_in(random, 12, writer->file, padding);
    append_string(writer->file, is_quoted ? "\"" : "");
    if (random_is_one_in(random, 10))
        append_string(writer->file, is_quoted ? "a\tb" : "\\N");
    else
        for (size_t count = random_choose_count(random); count > 0; count--)
            write_fragment(writer, is_quoted);
    append_string(writer->file, is_quoted ? "\"" : "");
    append_one_in(random, 12, writer->file, padding);
}

/* Writes the column names, and returns their number. */
static size_t write_header(const CsvWriter *writer, bool is_uppercase) {
    size_t column_count = 1;
    append_string(writer->file, writer->name_quote);
    for (const char *name = writer->generator->names; *name; name++) {
        if (*name != ',') {
            const uint8_t byte = (uint8_t)*name;
            buffer_append(writer->file, &(uint8_t){is_uppercase ? (uint8_t)toupper(byte) : byte},
                          1);
            continue;
        }
        append_string(writer->file, writer->name_quote);
        write_separator(writer);
        append_string(writer->file, writer->name_quote);
        column_count++;
    }
    append_string(writer->file, writer->name_quote);
    return column_count;
}

/* Writes a row, which occasionally has too few fields or a trailing separator. */
static void write_row(const CsvWriter *writer, size_t column_count) {
    Random *random = writer->random;
    for (size_t i = random_next_below(random, 8) ? 0 : random_next_below(random, column_count + 1);
         i < column_count; i++) {
        write_field(writer);
        if (i + 1 < column_count || (column_count > 1 && random_is_one_in(random, 9)))
            write_separator(writer);
    }
}

/* Writes a row that --skip-invalid skips, at least in part. */
static void write_malformed_row(const CsvWriter *writer, size_t column_count) {
    static const char *const fields[] = {"\"open", "\"a\"b", "\"a\nb\" c", "\"a\r\n\"\"", "\"a\tb"};
    Random *random = writer->random;
    for (size_t count = random_next_below(random, 3); count > 0; count--) {
        write_field(writer);
        write_separator(writer);
    }
    if (!random_is_one_in(random, 4))
        append_string(writer->file, RANDOM_CHOOSE(random, fields));
    write_separator(writer);
    write_row(writer, column_count);
}

/* Writes the header, and any directives, titles and blank lines above it. Returns the number of
   columns. */
static size_t write_preamble_and_header(const CsvWriter *writer) {
    static const char *const titles[] = {"\n", "Title\r\n", "\"A\" title\n", "# text, id\n", " \n"};
    Random *random = writer->random;
    const bool is_multi_column = strchr(writer->generator->names, ',') != nullptr;
    if (random_is_one_in(random, 8)) {
        append_string(writer->file, "sep=");
        write_separator(writer);
        append_random_newline(random, writer->file);
    }
    if (is_multi_column && random_is_one_in(random, 8)) {
        append_string(writer->file, "#path\n#fields");
        write_separator(writer);
        return write_header(writer, false);
    }
    for (size_t count = random_next_below(random, 3); count > 0; count--)
        append_string(writer->file, is_multi_column ? RANDOM_CHOOSE(random, titles) : " \n");
    append_one_in(random, 20, writer->file, UTF8_BOM);
    return write_header(writer, false);
}

/* Writes a row of numbers, so that the header is detectable even in a short file. */
static void write_numeric_row(const CsvWriter *writer, size_t column_count) {
    for (size_t i = 0; i < column_count; i++) {
        append_string(writer->file, "1");
        if (i + 1 < column_count)
            write_separator(writer);
    }
    append_random_newline(writer->random, writer->file);
}

static void write_csv_file(Random *random, const RecordGenerator *generator, size_t size,
                           Buffer *file) {
    const CsvWriter writer = {
        .random = random,
        .generator = generator,
        .file = file,
        .separator =
            generator->separators[random_next_below(random, strlen(generator->separators))],
        .has_escapes = has_flag(generator, "--backslash"),
        .name_quote =
            random_next_below(random, 2) && !has_flag(generator, "--no-quotes") ? "\"" : ""};
    const size_t column_count = generator->names ? write_preamble_and_header(&writer)
                                                 : 1 + random_choose_count(random) % 100;
    append_random_newline(random, file);
    /* The header is found only if most sampled rows are well formed. */
    for (size_t count = generator->names && has_flag(generator, "--skip-invalid") ? 60 : 1;
         count > 0; count--)
        write_numeric_row(&writer, column_count);
    for (const size_t end = file->size + size - 1; file->size < end;) {
        append_one_in(random, 20, file, UTF8_BOM);
        if (generator->names && random_is_one_in(random, 20))
            write_header(&writer, random_next_below(random, 2));
        else if (has_flag(generator, "--skip-invalid") && random_is_one_in(random, 6))
            write_malformed_row(&writer, column_count);
        else
            write_row(&writer, column_count);
        append_random_newline(random, file);
    }
}

const RecordGenerator csv_generators[] = {
    {"-F ,", write_csv_file, ",", nullptr},
    {"-F , -f 2", write_csv_file, ",", nullptr},
    {"-F \\t -f -1 -f 1 -f -2", write_csv_file, "\t", nullptr},
    {"-F \\x20", write_csv_file, " ", nullptr},
    {"-F \" -f 2", write_csv_file, ",", nullptr},
    {"-F ; --no-quotes", write_csv_file, ";", nullptr},
    {"-c text", write_csv_file, "\t;|,", "id,text,note"},
    {"-c text", write_csv_file, "\t;|,", "text,,Note"},
    {"-c é -c id -c ID", write_csv_file, "\t;|,", "id,x, E\u0301 ,y"},
    {"-F : -c q", write_csv_file, ":", "Ωp,q"},
    {"-c drink", write_csv_file, ",", "Drink"},
    {"-F , --header", write_csv_file, ",", "id,text,note"},
    {"-F \\t --header -f 2 -f -1 --skip-invalid", write_csv_file, "\t", "id,text,note"},
    {"-F , --backslash", write_csv_file, ",", nullptr},
    {"-F \\t --backslash --no-quotes -f 2", write_csv_file, "\t", nullptr},
    {"-c text --backslash", write_csv_file, "\t,", "id,text,note"},
    {"-F , --skip-invalid", write_csv_file, ",", nullptr},
    {"-c text --skip-invalid", write_csv_file, "\t;|,", "id,text,note"},
    {"-c text --backslash --skip-invalid", write_csv_file, "\t,", "id,text,note"},
};
const size_t csv_generator_count = LENGTH_OF(csv_generators);
