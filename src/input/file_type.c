/* Detects binary formats by their magic numbers, and holds the rules for skipping a file. */
#include "file_type.h"

#include <inttypes.h>

/* ---- Binary formats ---- */

struct BinaryFormat {
    const char *description;
    const char *program; /* prints the text of FILE, given `arguments` */
    const char *arguments;
    bool has_printable_magic; /* so a valid count file may start with it */
};

static const BinaryFormat zip = {"a zip archive (or docx, xlsx or epub, which pandoc reads)",
                                 "unzip", "-p FILE", false};
static const BinaryFormat tar = {"a tar archive", "tar", "-xOf FILE", false};
static const BinaryFormat seven_zip = {"a 7z archive", "7z", "e -so FILE", false};
static const BinaryFormat rar = {"a rar archive", "unrar", "p -inul FILE", false};
static const BinaryFormat pdf = {"a PDF document", "pdftotext", "FILE -", true};
static const BinaryFormat office = {"an old Office document", "soffice", "--cat FILE", false};
static const BinaryFormat gzip = {"gzip data", "gzip", "-dc <FILE", false};
static const BinaryFormat bzip2 = {"bzip2 data", "bzip2", "-dc <FILE", false};
static const BinaryFormat xz = {"xz data", "xz", "-dc <FILE", false};
static const BinaryFormat zstd = {"zstd data", "zstd", "-dc <FILE", false};
static const BinaryFormat lz4 = {"lz4 data", "lz4", "-dc <FILE", false};

typedef struct {
    const BinaryFormat *format;
    size_t offset;
    const char *pattern; /* in which ? matches any byte */
    size_t size;
} MagicNumber;

#define PATTERN(literal) (literal), sizeof(literal) - 1

enum { MAGIC_PREFIX_SIZE = 512 }; /* covers every pattern */

/* Each pattern includes all the fixed bytes of its format, so that text does not match it. */
static const MagicNumber magic_numbers[] = {
    {&tar, 257, PATTERN("ustar\0")}, /* first, since a tar starts with any file's name */
    {&tar, 257, PATTERN("ustar  \0")},
    {&zip, 0, PATTERN("PK\3\4")},
    {&zip, 0, PATTERN("PK\5\6")},
    {&zip, 0, PATTERN("PK\7\10")},
    {&seven_zip, 0, PATTERN("7z\xBC\xAF\x27\x1C")},
    {&rar, 0, PATTERN("Rar!\x1A\7")},
    {&pdf, 0, PATTERN("%PDF-1.")},
    {&pdf, 0, PATTERN("%PDF-2.")},
    {&office, 0, PATTERN("\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1")},
    {&gzip, 0, PATTERN("\x1F\x8B\x08")},
    {&bzip2, 0, PATTERN("BZh?1AY&SY")},
    {&bzip2, 0, PATTERN("BZh?\x17rE8P\x90")}, /* an empty stream */
    {&xz, 0, PATTERN("\3757zXZ\0")},
    {&zstd, 0, PATTERN("\x28\xB5\x2F\xFD")},
    {&lz4, 0, PATTERN("\x04\x22\x4D\x18")},
};

static bool has_magic_number(Bytes prefix, const MagicNumber *magic) {
    if (prefix.size < magic->offset + magic->size)
        return false;
    for (size_t i = 0; i < magic->size; i++)
        if (magic->pattern[i] != '?' &&
            (uint8_t)magic->pattern[i] != prefix.data[magic->offset + i])
            return false;
    return true;
}

/* RFC 8878, 3.1.2: the little-endian magic numbers 0x184D2A50 to 0x184D2A5F. */
static bool is_zstd_skippable_frame(Bytes prefix) {
    return prefix.size >= 4 && (prefix.data[0] & 0xF0) == 0x50 &&
           memcmp(prefix.data + 1, "*M\x18", 3) == 0;
}

const BinaryFormat *binary_format_detect(Bytes prefix) {
    for (size_t i = 0; i < LENGTH_OF(magic_numbers); i++)
        if (has_magic_number(prefix, &magic_numbers[i]))
            return magic_numbers[i].format;
    return is_zstd_skippable_frame(prefix) ? &zstd : nullptr;
}

static char *describe_binary_format(const BinaryFormat *format, const Stream *stream) {
    /* tar decompresses by itself. */
    const bool needs_decompression = stream->compressor && format != &tar;
    return format_string("holds %s, not text; %srun: %s %s | wc-mr", format->description,
                         needs_decompression ? "decompress it, and " : "", format->program,
                         format->arguments);
}

char *describe_record_error(FileType type, const Stream *stream, uint64_t line,
                            const char *reason) {
    return type.format && !type.format->has_printable_magic
               ? describe_binary_format(type.format, stream)
               : format_string("line %" PRIu64 ": %s", line, reason);
}

/* ---- Classification ---- */

/* Whether a regular file has a compressor's suffix, but the magic number of another format. */
static bool has_misleading_suffix(Stream *stream) {
    if (!stream->compressor || !S_ISREG(stream->status.st_mode))
        return false;
    uint8_t prefix[MAGIC_PREFIX_SIZE];
    const BinaryFormat *format =
        binary_format_detect((Bytes){prefix, stream_read_at(stream, prefix, sizeof prefix, 0)});
    return format && strcmp(format->program, stream->compressor->program) != 0;
}

/* The output file is skipped, unless it is a count file whose old counts would thereby be lost. */
static FileAction classify_output_file(const FileClassifier *classifier, Stream *stream) {
    if (!classifier->options->is_count_file || !classifier->replaces_output ||
        stream->status.st_size == 0 ||
        operands_contain(classifier->operands, classifier->output_id))
        return FILE_ACTION_SKIP_OUTPUT;
    stream_set_error(
        stream, format_string("-o/--output would replace its counts: name it as an input too to "
                              "add to them, or remove it first"));
    return FILE_ACTION_FAIL;
}

/* Whether `prefix` is invalid in the encoding that its BOM names, or holds an unexpected NUL. */
static bool has_binary_content(const InputOptions *options, const Stream *stream, Bytes prefix) {
    const bool expects_nul = options->delimiters.ascii[0] || options->has_nul_separator;
    return (stream->is_encoding_from_bom && stream->conversion_error) ||
           (!expects_nul && encoding_has_nul(stream->encoding, prefix));
}

/* A count file may start with any word, so only a malformed line proves that it has `format`. But
   --skip-invalid would hide that line. */
static bool is_rejected_format(const InputOptions *options, const BinaryFormat *format) {
    return !options->raw &&
           (!options->is_count_file || (options->skips_invalid && !format->has_printable_magic));
}

FileType open_and_classify(const FileClassifier *classifier, const InputFile *file,
                           ResourceLimits decompressor_limits, Stream *stream) {
    if (file->error_number)
        stream_set_error(stream, format_string("%s", strerror(file->error_number)));
    else
        stream_open(stream, file->path, classifier->received_bytes);
    if (stream->error)
        return (FileType){.action = FILE_ACTION_FAIL};
    const FileId id = get_file_id(&stream->status);
    if (file->is_in_directory && compare_file_ids(&id, &classifier->output_id) == 0)
        return (FileType){.action = classify_output_file(classifier, stream)};

    const InputOptions *options = classifier->options;
    const bool expects_text = !options->raw && !options->is_count_file;
    if (expects_text && has_misleading_suffix(stream))
        stream->compressor = nullptr;
    const StreamOptions stream_options = {.encoding = classifier->encoding,
                                          .obeys_bom = !(options->raw && options->is_count_file),
                                          .drops_leading_nuls =
                                              !options->raw && !options->has_nul_separator,
                                          .decompressor_limits = decompressor_limits};
    const Bytes prefix = stream_start(stream, stream_options);
    if (stream->error)
        return (FileType){.action = FILE_ACTION_FAIL};

    const BinaryFormat *format = stream->has_bom ? nullptr : binary_format_detect(prefix);
    if (expects_text && file->is_in_directory &&
        (format || has_binary_content(options, stream, prefix)))
        return (FileType){FILE_ACTION_SKIP_BINARY, format};
    if (format && is_rejected_format(options, format))
        stream_set_error(stream, describe_binary_format(format, stream));
    return (FileType){stream->error ? FILE_ACTION_FAIL : FILE_ACTION_READ, format};
}
