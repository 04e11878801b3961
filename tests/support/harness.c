/* Connects the pipeline's input and output to temporary files and pipes, through /dev/fd. */
#include "harness.h"

#include "wcmr/pipeline.h"
#include "wcmr/table.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_ARGUMENTS = 32 };

RunOptions harness_parse_options(const char *flags) {
    static char text[256];
    static char *argv[MAX_ARGUMENTS];
    snprintf(text, sizeof text, "wc-mr - %s", flags);
    int argc = 0;
    for (char *word = strtok(text, " "); word; word = strtok(nullptr, " "))
        argv[argc++] = word;
    argv[argc] = nullptr;
    return cli_parse(argc, argv);
}

bool harness_activate_kernel(Kernel kernel) {
    if (!kernel_is_supported(kernel))
        return false;
    active_kernel = kernel;
    return true;
}

Budget harness_get_tiny_budget(void) {
    return (Budget){.threads = 3,
                    .memory = MIB,
                    .table_size = 64 * KIB,
                    .partition_count = 5,
                    .fan_in = 3,
                    .chunk_size = 4096,
                    .oversize_threshold = 8192,
                    .pre_aggregator_size = PRE_AGGREGATOR_MIN_SIZE,
                    .range_words = 256,
                    .range_size = 4096,
                    .page_size = 4096};
}

static int create_temp_file(Bytes content) {
    const char *directory = getenv("TMPDIR");
    const int fd = file_open_unnamed(directory ? directory : "/tmp", "test file").fd;
    file_write((File){.fd = fd, .name = "test file"}, content);
    lseek(fd, 0, SEEK_SET); /* on macOS, opening /dev/fd/N shares the file offset of N */
    return fd;
}

static char *format_fd_path(int fd) {
    return format_string("/dev/fd/%d", fd);
}

char *harness_create_file(Bytes content, int *fd) {
    *fd = create_temp_file(content);
    return format_fd_path(*fd);
}

Buffer harness_read_file(int fd) {
    Buffer content = {};
    const size_t size = (size_t)lseek(fd, 0, SEEK_END);
    file_read_at((File){.fd = fd, .name = "test file"}, buffer_reserve(&content, size), size, 0);
    content.size = size;
    return content;
}

/* One input of a run. */
typedef struct {
    Bytes text;
    int read_fd;
    /* If it is a pipe: */
    int write_fd;
    pthread_t writer;
} TestInput;

static void *write_pipe(void *context) {
    const TestInput *input = context;
    file_write((File){.fd = input->write_fd, .name = "test pipe"}, input->text);
    close(input->write_fd);
    return nullptr;
}

/* Creates a pipe, and starts a thread that writes `input->text` to it. */
static void open_pipe(TestInput *input) {
    int fds[2];
    if (pipe(fds) < 0)
        abort();
    input->read_fd = fds[0];
    input->write_fd = fds[1];
    if (!thread_start(&input->writer, write_pipe, input))
        abort();
}

static void move_descriptor(int *fd, int new_fd) {
    if (dup2(*fd, new_fd) < 0)
        abort();
    close(*fd);
    *fd = new_fd;
}

HarnessResult harness_run(const RunOptions *options, const Budget *budget, const Bytes *texts,
                          size_t text_count, bool uses_pipes) {
    TestInput *inputs = memory_alloc(text_count, sizeof *inputs);
    char **paths = memory_alloc(text_count, sizeof *paths);
    for (size_t i = 0; i < text_count; i++) {
        inputs[i].text = texts[i];
        if (uses_pipes)
            open_pipe(&inputs[i]);
        else
            inputs[i].read_fd = create_temp_file(texts[i]);
        if (options->output.per_file)
            move_descriptor(&inputs[i].read_fd, harness_get_input_fd(i));
        paths[i] = format_fd_path(inputs[i].read_fd);
    }
    const int output_fd = create_temp_file(bytes_from_string(""));
    char *output_path = format_fd_path(dup(output_fd)); /* run_pipeline() closes the duplicate */

    RunOptions run_options = *options;
    run_options.input.operands = (const char *const *)paths;
    run_options.input.operand_count = text_count;
    run_options.output_path = output_path;
    const RunStats stats = run_pipeline(&run_options, budget);

    const Buffer output = harness_read_file(output_fd);
    close(output_fd);
    free(output_path);
    for (size_t i = 0; i < text_count; i++) {
        if (uses_pipes)
            pthread_join(inputs[i].writer, nullptr);
        close(inputs[i].read_fd);
        free(paths[i]);
    }
    free(paths);
    free(inputs);
    return (HarnessResult){output, stats.records};
}
