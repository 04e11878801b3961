/* The generator of JSON files, with records on one line each or pretty-printed. */
#include "random_records.h"

static void write_string(Random *random, Buffer *file) {
    static const char *const fragments[] = {"a",          "b",
                                            " ",          "É",
                                            ":",          "{",
                                            "]",          "\\\"",
                                            "\\\\",       "\\\\",
                                            "\\n",        "\\r",
                                            "\\r\\n",     "\\t",
                                            "\\/",        "\\b",
                                            "\\f",        "\\u00e9",
                                            "\\u4E2d",    "\\u000a",
                                            "\\u0022",    "\\ud83d\\ude00",
                                            "\\ud83d",    "\\uDE00",
                                            "\\\"a\\\":", "longer-than-a-vector"};
    append_string(file, "\"");
    for (size_t count = random_choose_count(random); count > 0; count--)
        append_string(file, RANDOM_CHOOSE(random, fragments));
    append_string(file, "\"");
}

#define LONG_KEY "a-key-that-is-longer-than-a-vector"
#define QUOTE(text) ("\"" text "\"")

typedef struct {
    Random *random;
    Buffer *file;
    const char *space; /* the white space between tokens */
    bool is_malformed; /* tokens are occasionally dropped, repeated or replaced */
} JsonWriter;

static void write_token(JsonWriter *writer, const char *token) {
    static const char *const replacements[] = {
        "",        "",          ",",   ":",     "{",    "}",    "[",      "]",     "\"",  "\"a\"",
        "'a'",     "a",         "1",   "1 000", "01",   "-",    "-01",    "1.",    ".5",  "1.2.3",
        "1e",      "+1",        "0x1", "None",  "True", "nul",  "truex",  "-NaN",  "1-2", "\\",
        "\"\\q\"", "\"\\u12\"", "//",  "\n",    "\v",   "\x1E", UTF8_BOM, "\"a\":"};
    if (writer->is_malformed && random_is_one_in(writer->random, 12)) {
        append_one_in(writer->random, 3, writer->file, token);
        token = RANDOM_CHOOSE(writer->random, replacements);
    }
    append_string(writer->file, token);
}

/* Writes white space with probability 1 / `n`, occasionally more than a block of it. */
static void write_space(JsonWriter *writer, size_t n) {
    if (!random_is_one_in(writer->random, n))
        return;
    for (size_t count = random_is_one_in(writer->random, 100) ? 70 : 1; count > 0; count--)
        append_string(writer->file, writer->space);
}

/* Writes a random value. The probability of a container falls to 0 at `depth` 4. */
/* NOLINTNEXTLINE(misc-no-recursion): the grammar is recursive */
static void write_value(JsonWriter *writer, size_t depth) {
    static const char *const literals[] = {"0",     "7",        "100",
                                           "-0",    "-1.50",    "0.001",
                                           "2E+10", "1e-07",    "12345678901234567890",
                                           "true",  "false",    "null",
                                           "NaN",   "-Infinity"};
    static const char *const keys[] = {"\"a\"",
                                       "\"a\"",
                                       "\"a\"",
                                       "\"b\"",
                                       "\"b\"",
                                       "\"b\"",
                                       "\"\\u0061\"",
                                       "\"a.b\"",
                                       "\"a.a\"",
                                       "\"b.a\"",
                                       "\"a.b.a\"",
                                       "\"a\\u002eb\"",
                                       "\"a.\"",
                                       "\"é\"",
                                       "\"\\u00E9\"",
                                       "\"b\\\"a\"",
                                       "\"\\\\\"",
                                       "\"\"",
                                       QUOTE(LONG_KEY),
                                       QUOTE(LONG_KEY "!"),
                                       QUOTE(LONG_KEY LONG_KEY)};
    Random *random = writer->random;
    const size_t kind = random_next_below(random, 6) + depth;
    write_space(writer, 4);
    if (kind > 3 && random_is_one_in(random, 3)) {
        write_token(writer, RANDOM_CHOOSE(random, literals));
    } else if (kind > 3) {
        write_string(random, writer->file);
    } else {
        const bool is_object = !random_is_one_in(random, 3);
        write_token(writer, is_object ? "{" : "[");
        write_space(writer, depth == 0 ? 1 : 4);
        for (size_t count = random_next_below(random, 5); count > 0; count--) {
            if (is_object) {
                write_token(writer, RANDOM_CHOOSE(random, keys));
                write_space(writer, 8);
                write_token(writer, ":");
            }
            write_value(writer, depth + 1);
            write_token(writer, count > 1 ? "," : "");
        }
        write_token(writer, is_object ? "}" : "]");
    }
    write_space(writer, 4);
}

/* Writes an object of many short members, so that some blocks hold no bracket. */
static void write_flat_object(JsonWriter *writer) {
    static const char *const values[] = {"0", "10", "908", "\"\"", "\"b a\"", "\"\\\\\""};
    write_token(writer, "{");
    for (size_t count = random_next_below(writer->random, 30); count > 0; count--) {
        const bool was_malformed = writer->is_malformed;
        writer->is_malformed &= count % 8 == 0;
        write_token(writer, "\"unused\"");
        write_token(writer, ": ");
        write_token(writer, RANDOM_CHOOSE(writer->random, values));
        write_token(writer, ",");
        writer->is_malformed = was_malformed;
    }
    append_string(writer->file, "\"a\":1}");
}

/* Writes what logs hold besides JSON: a plain message, a stack trace, or a truncated record. */
static void write_non_json_text(JsonWriter *writer) {
    static const char *const lines[] = {"started",
                                        "[INFO] started",
                                        "[INFO started",
                                        "[1] started",
                                        "2024-01-01 started",
                                        "{\"a\":",
                                        "{\"a\":[",
                                        "[",
                                        "}",
                                        "panic: \"x",
                                        "{'a': 1}",
                                        "// \"a\": 1",
                                        "{\"a\":1},",
                                        "Error: x\n\tat f(F.java:1)\n\n  {\"a\":2}"};
    Buffer *file = writer->file;
    const size_t start = file->size;
    if (!random_is_one_in(writer->random, 2)) {
        append_string(file, RANDOM_CHOOSE(writer->random, lines));
    } else {
        write_value(writer, 0);
        file->size = start + random_next_below(writer->random, file->size - start + 1);
    }
    append_random_newline(writer->random, file);
}

static void write_json_file(Random *random, const RecordGenerator *generator, size_t size,
                            Buffer *file) {
    static const char *const spaces[] = {"", " ", " \t", "\n  ", "\r\n"};
    const bool has_errors = strstr(generator->flags, "--skip-invalid");
    JsonWriter writer = {.random = random, .file = file, .space = RANDOM_CHOOSE(random, spaces)};
    if (has_errors && random_next_below(random, 2))
        write_non_json_text(&writer);
    /* A first record that spans lines permits all others to. */
    if (strchr(writer.space, '\n'))
        append_string(file, "\n[\n]");
    while (file->size < size) {
        if (has_errors && random_is_one_in(random, 8))
            write_non_json_text(&writer);
        append_one_in(random, 20, file, UTF8_BOM);
        append_one_in(random, 20, file, "\x1E");
        writer.is_malformed = has_errors && random_is_one_in(random, 3);
        if (random_is_one_in(random, 8))
            write_flat_object(&writer);
        else
            write_value(&writer, 0);
        if (random_is_one_in(random, 20))
            append_string(file, " ");
        else
            append_random_newline(random, file);
        append_one_in(random, 20, file, " \n");
    }
}

const RecordGenerator json_generators[] = {
    {.flags = "-k a", .write = write_json_file},
    {.flags = "-k a.b", .write = write_json_file},
    {.flags = "-k .", .write = write_json_file},
    {.flags = "-k b.a -k b -k a\\.b -k é -k a.a.a", .write = write_json_file},
    {.flags = "-k a\\.b.a -k a.b\\.a -k a\\.a -k a.a.b -k a..b", .write = write_json_file},
    {.flags = "-k " LONG_KEY " -k " LONG_KEY LONG_KEY " -k b\"a -k .\\", .write = write_json_file},
    {.flags = "--skip-invalid -k a", .write = write_json_file},
    {.flags = "--skip-invalid -k a.b.a -k b", .write = write_json_file},
    {.flags = "--skip-invalid -k " LONG_KEY, .write = write_json_file},
    {.flags = "--skip-invalid -k .", .write = write_json_file},
};
const size_t json_generator_count = LENGTH_OF(json_generators);
