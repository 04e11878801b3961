/* Input and InputReader, which connect the parts of the module. A reader gets a source from the
   scheduler, opens it if it is the first, and takes chunks from its chunker until none remain. */
#include "scheduler.h"

struct Input {
    const InputOptions *options;
    Operands operands;
    FileClassifier classifier;
    ChunkerContext context;
    Scheduler scheduler;
    FileList file_list; /* empty until input_list_files() */

    /* The state of input_measure_size(): */
    Walk measuring_walk;
    size_t measured_size;

    /* See InputTotals. */
    atomic_uint_least64_t file_count;
    atomic_uint_least64_t text_bytes;
    atomic_uint_least64_t received_bytes;
};

struct InputReader {
    Input *input;
    Walk *queue; /* the scheduler's shared queue, or `private_queue` */
    Walk private_queue;
    Source *source; /* of the current chunk, or nullptr */
    ChunkClaim claim;
};

/* ---- The input ---- */

Input *input_new(const InputOptions *options) {
    Input *input = memory_alloc(1, sizeof(Input));
    input->options = options;
    input->operands = operands_new(options);
    input->classifier = (FileClassifier){
        .options = options, .operands = &input->operands, .received_bytes = &input->received_bytes};
    if (options->encoding)
        encoding_find(options->encoding, &input->classifier.encoding);
    input->context.options = options;
    input->context.terminators =
        options->has_line_records ? charset_from_ascii("\n\r") : options->delimiters;
    pthread_mutex_init(&input->context.oversize_lock, nullptr);
    scheduler_init(&input->scheduler, &input->context, walk_new(options, &input->operands));
    input->measuring_walk = walk_new(options, &input->operands);
    return input;
}

void input_free(Input *input) {
    scheduler_free(&input->scheduler);
    pthread_mutex_destroy(&input->context.oversize_lock);
    walk_free(&input->measuring_walk);
    file_list_free(&input->file_list);
    operands_free(&input->operands);
    free(input);
}

void input_start(Input *input, const InputBudget *budget, const struct stat *output,
                 bool replaces_output) {
    assert(budget->chunk_size >= MIN_CHUNK_SIZE);
    input->context.budget = budget;
    input->classifier.output_id = get_file_id(output);
    input->classifier.replaces_output = replaces_output;
}

void input_set_file_hooks(Input *input, FileHooks hooks) {
    input->scheduler.hooks = hooks;
}

size_t input_get_size(const Input *input) {
    return input->operands.total_size;
}

size_t input_measure_size(Input *input, double seconds) {
    const double deadline = clock_get_seconds() + seconds;
    for (InputFile file;
         input->measured_size < SIZE_MAX && walk_next_file(&input->measuring_walk, &file);) {
        struct stat status;
        const size_t size =
            get_file_status(file.path, &status) ? get_text_size(file.path, &status) : SIZE_MAX;
        free(file.path);
        input->measured_size += size_min(size, SIZE_MAX - input->measured_size);
        if (clock_get_seconds() > deadline)
            return 0;
    }
    return input->measured_size;
}

bool input_is_terminal(const Input *input) {
    for (size_t i = 0; i < input->operands.count; i++)
        if (is_standard_input(input->operands.items[i].path))
            return isatty(STDIN_FILENO);
    return false;
}

bool input_consumes_stream(const Input *input, const char *path) {
    return operands_contain_stream(&input->operands, path);
}

size_t input_get_max_open_files(const Input *input) {
    return input->scheduler.max_source_count;
}

InputTotals input_get_totals(Input *input) {
    InputTotals totals = scheduler_get_totals(&input->scheduler);
    totals.file_count = input->file_count;
    totals.text_bytes = input->text_bytes;
    totals.received_bytes = input->received_bytes;
    return totals;
}

const NamedFile *input_list_files(Input *input, ThreadPool *pool, size_t *count) {
    input->file_list = file_list_new(input->options, &input->operands, pool);
    scheduler_enter_per_file_mode(&input->scheduler, input->file_list.files.count);
    *count = input->file_list.entries.count;
    return input->file_list.entries.items;
}

void input_share_file(Input *input, const NamedFile *file) {
    scheduler_share_file(&input->scheduler, file);
}

void input_fail_on_error(const Input *input) {
    scheduler_fail_on_error(&input->scheduler);
}

/* ---- Readers ---- */

InputReader *input_reader_new(Input *input) {
    InputReader *reader = memory_alloc(1, sizeof(InputReader));
    reader->input = input;
    reader->queue = &input->scheduler.shared_queue;
    reader->claim.chunk.reader = reader;
    window_init(&reader->claim.window, &input->context);
    return reader;
}

void input_reader_free(InputReader *reader) {
    assert(!reader->source);
    window_free(&reader->claim.window);
    walk_free(&reader->private_queue);
    free(reader);
}

void input_reader_assign_file(InputReader *reader, const NamedFile *file) {
    assert(!reader->source);
    reader->queue = &reader->private_queue;
    walk_push(reader->queue, file);
}

/* Cancels `source` if its file is skipped or has an error. The caller holds `source->lock`. */
static void open_source(Input *input, Source *source) {
    source->is_open = true;
    source->type = open_and_classify(&input->classifier, &source->file, source->decompressor_limits,
                                     &source->chunker.stream);
    if (source->type.action != FILE_ACTION_READ) {
        source->is_canceled = true;
        return;
    }
    const FileHooks *hooks = &input->scheduler.hooks;
    if (hooks->open)
        source->file_state = hooks->open(hooks->context);
    input->file_count++;
}

/* Reads the next chunk of `source` into `claim`, and returns false if there is none. A sequential
   chunk is read under the source's lock, and its lines are counted outside it. A slice is read
   outside it. A directory has no chunks. */
static bool read_source(Input *input, Source *source, ChunkClaim *claim) {
    if (source->file.is_directory) {
        scheduler_add_listing(&input->scheduler, list_directory(input->options, &source->file));
        return false;
    }
    Chunker *chunker = &source->chunker;
    pthread_mutex_lock(&source->lock);
    if (!source->is_open)
        open_source(input, source);
    const bool has_chunk = !source->is_canceled && chunker_claim(chunker, claim);
    if (has_chunk && claim->slice_size == 0 && !chunker_apply_stream_error(chunker, claim))
        source->is_canceled = true;
    pthread_mutex_unlock(&source->lock);

    if (has_chunk && claim->slice_size > 0) {
        chunker_load_slice(chunker, claim);
        input->received_bytes += claim->slice_size;
        if (!chunker_apply_stream_error(chunker, claim))
            source->is_canceled = true;
    } else if (has_chunk) {
        chunker_count_lines(chunker, claim);
    }
    return has_chunk;
}

const Chunk *input_reader_next(InputReader *reader) {
    Input *input = reader->input;
    ChunkClaim *claim = &reader->claim;
    assert(input->context.budget);
    window_release(&claim->window); /* the lock order requires this before any source's lock */
    while (!reader->source || !read_source(input, reader->source, claim)) {
        reader->source = scheduler_next_source(&input->scheduler, reader->queue, reader->source);
        if (!reader->source)
            return nullptr;
    }
    Chunk *chunk = &claim->chunk;
    chunk->name = reader->source->chunker.stream.file.name;
    chunk->file_state = reader->source->file_state;
    input->text_bytes += chunk->text.size;
    if (claim->error) {
        input_reject_record(input, chunk, chunk->text.size, claim->error);
        free(claim->error);
        claim->error = nullptr;
    }
    return chunk;
}

bool chunk_is_oversized(const Chunk *chunk) {
    return chunk->reader->claim.window.holds_oversize_lock;
}

void input_reject_record(Input *input, const Chunk *chunk, size_t offset, const char *message) {
    Source *source = chunk->reader->source;
    source->is_canceled = true;
    scheduler_report_record_error(&input->scheduler, source, chunk_find_line(chunk, offset),
                                  message);
}

/* ---- Line numbers. In a seekable file they are computed on demand, by re-reading it. ---- */

static LineCounter recount_lines(const Chunker *chunker, uint64_t end_offset) {
    LineCounter counter = {};
    line_counter_add_file(&counter, chunker->stream.file, chunker->text_offset, end_offset);
    return counter;
}

uint64_t chunk_find_line(const Chunk *chunk, size_t offset) {
    assert(offset <= chunk->text.size);
    const Chunker *chunker = &chunk->reader->source->chunker;
    const ChunkClaim *claim = &chunk->reader->claim;
    LineCounter counter = stream_is_seekable(&chunker->stream)
                              ? recount_lines(chunker, claim->file_offset)
                              : claim->line_counter;
    line_counter_add(&counter, bytes_slice(chunk->text, 0, offset));
    return counter.terminator_count + 1;
}

FilePosition chunk_get_position(const Chunk *chunk, size_t offset) {
    const bool is_seekable = stream_is_seekable(&chunk->reader->source->chunker.stream);
    return (FilePosition){.chunk_index = chunk->index,
                          .line = is_seekable ? 0 : chunk_find_line(chunk, offset),
                          .file_offset = chunk->reader->claim.file_offset + offset};
}

uint64_t closing_file_find_line(const ClosingFile *file, FilePosition position) {
    return position.line > 0
               ? position.line
               : recount_lines(file->chunker, position.file_offset).terminator_count + 1;
}
