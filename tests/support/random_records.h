/* Seeded generators of CSV, JSON and whitespace-separated files that are dense in the parsers' edge
   cases. */
#ifndef WCMR_TESTS_RANDOM_RECORDS_H
#define WCMR_TESTS_RANDOM_RECORDS_H

#include "random_text.h"

/* One kind of file, and the wc-mr options that parse it. */
typedef struct RecordGenerator RecordGenerator;
struct RecordGenerator {
    const char *flags;
    /* Appends about `size` bytes of records to `file`. */
    void (*write)(Random *random, const RecordGenerator *generator, size_t size, Buffer *file);
    const char *separators; /* CSV only: each file uses one of these bytes */
    const char *names;      /* CSV only: the comma-separated header, or nullptr for none */
};

extern const RecordGenerator csv_generators[], json_generators[];
extern const size_t csv_generator_count, json_generator_count;

/* These enumerate the generators of all formats. */
size_t count_record_generators(void);
const RecordGenerator *get_record_generator(size_t index);

/* Returns a file of about `size` bytes that wc-mr accepts under `generator->flags`. If
   `is_corrupted`, up to 4 of its bytes are then overwritten, which may make it malformed. */
Buffer generate_records(Random *random, const RecordGenerator *generator, size_t size,
                        bool is_corrupted);

#endif
