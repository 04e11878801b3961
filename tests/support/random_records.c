/* The generator of whitespace-separated files, and the entry points for all formats. */
#include "random_records.h"

static void write_whitespace_file(Random *random, const RecordGenerator *, size_t size,
                                  Buffer *file) {
    static const char *const fragments[] = {
        " ", " ", "  ", "\t", "a", "b", "É", "\"", ",", "\v", "\u00A0", "longer-than-a-vector"};
    while (file->size < size) {
        for (size_t count = 3 * random_choose_count(random); count > 0; count--)
            append_string(file, RANDOM_CHOOSE(random, fragments));
        append_random_newline(random, file);
    }
}

static const RecordGenerator whitespace_generators[] = {
    {"-f 2", write_whitespace_file, nullptr, nullptr},
    {"-f -1 -f 1 -f 3 -f 1 -f 67", write_whitespace_file, nullptr, nullptr},
};
constexpr size_t whitespace_generator_count = LENGTH_OF(whitespace_generators);

size_t count_record_generators(void) {
    return whitespace_generator_count + csv_generator_count + json_generator_count;
}

const RecordGenerator *get_record_generator(size_t index) {
    if (index < whitespace_generator_count)
        return &whitespace_generators[index];
    index -= whitespace_generator_count;
    return index < csv_generator_count ? &csv_generators[index]
                                       : &json_generators[index - csv_generator_count];
}

Buffer generate_records(Random *random, const RecordGenerator *generator, size_t size,
                        bool is_corrupted) {
    static const char syntax_bytes[] = "\"\"\"\\\\\n\r\t ,;:{}[]x";
    Buffer file = {};
    buffer_reserve(&file, 0);
    generator->write(random, generator, size, &file);
    if (file.size > 0 && random_is_one_in(random, 3))
        file.size--; /* usually removes the final line terminator */
    for (size_t count = 1 + random_next_below(random, 4);
         is_corrupted && file.size > 0 && count > 0; count--)
        file.data[random_next_below(random, file.size)] =
            (uint8_t)syntax_bytes[random_next_below(random, sizeof syntax_bytes - 1)];
    return file;
}
