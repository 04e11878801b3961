/* Detection of trailing garbage in compressed files. BusyBox's decompressors exit with status 0 and
   no message at the first bytes that do not start a stream. So the program is fed the file followed
   by one more stream, the sentinel, whose text ends the output only if the whole file was
   decoded. */
#include "internal.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#define LITERAL_BYTES(literal) {(const uint8_t *)(literal), sizeof(literal) - 1}

static const Bytes sentinel_text = LITERAL_BYTES("\377\0wc-mr-end\0\376");

/* `sentinel_text`, compressed in each format. */
const Bytes gzip_sentinel =
    LITERAL_BYTES("\x1f\x8b\x08\x00\x00\x00\x00\x00\x02\x03\xfb\xcf\x50\x9e\xac\x9b\x5b\xa4\x9b\x9a"
                  "\x97\xc2\xf0\x0f\x00\xb9\xf1\x36\xb8\x0d\x00\x00\x00");
const Bytes bzip2_sentinel =
    LITERAL_BYTES("\x42\x5a\x68\x31\x31\x41\x59\x26\x53\x59\x38\x77\xf2\xf7\x00\x00\x06\x51\x80\xc0"
                  "\x00\x00\x02\x0e\x03\x10\x80\x00\x01\xa0\x00\x22\x00\x31\x08\x06\x9a\x68\x56\x30"
                  "\x9e\x60\x4b\x2f\x17\x72\x45\x38\x50\x90\x38\x77\xf2\xf7");
const Bytes xz_sentinel =
    LITERAL_BYTES("\xfd\x37\x7a\x58\x5a\x00\x00\x01\x69\x22\xde\x36\x02\x00\x21\x01\x0c\x00\x00\x00"
                  "\x8f\x98\x41\x9c\x01\x00\x0c\xff\x00\x77\x63\x2d\x6d\x72\x2d\x65\x6e\x64\x00\xfe"
                  "\x00\x00\x00\x00\xb9\xf1\x36\xb8\x00\x01\x21\x0d\x75\xdc\xa8\xd2\x90\x42\x99\x0d"
                  "\x01\x00\x00\x00\x00\x01\x59\x5a");

constexpr size_t TRANSFER_SIZE = 64 * KIB;

struct SentinelFilter {
    int source_fd; /* -1 after end of file */
    int feed_fd;   /* -1 after the suffix was sent, or the program stopped reading */
    int output_fd;
    Bytes suffix;
    Bytes unsent; /* the unsent part of `input` or of `suffix` */
    uint8_t input[TRANSFER_SIZE];
    Bytes unread; /* the part of `output` not yet returned */
    uint8_t output[TRANSFER_SIZE];
};

SentinelFilter *sentinel_filter_new(int source_fd, Bytes suffix, int feed_fd, int output_fd) {
    SentinelFilter *filter = memory_alloc(1, sizeof *filter);
    filter->source_fd = source_fd;
    filter->feed_fd = feed_fd;
    filter->output_fd = output_fd;
    filter->suffix = suffix;
    filter->unsent = source_fd < 0 ? suffix : (Bytes){};
    filter->unread = (Bytes){filter->output, 0};
    fcntl(feed_fd, F_SETFL, O_NONBLOCK);
    return filter;
}

void sentinel_filter_free(SentinelFilter *filter) {
    descriptor_close(&filter->source_fd);
    descriptor_close(&filter->feed_fd);
    free(filter);
}

/* Refills `unsent`. Returns false, with errno set, if the source cannot be read. */
static bool read_source(SentinelFilter *filter) {
    const ssize_t size = file_try_read(filter->source_fd, filter->input, TRANSFER_SIZE);
    if (size < 0)
        return false;
    filter->unsent = size > 0 ? (Bytes){filter->input, (size_t)size} : filter->suffix;
    if (size == 0)
        descriptor_close(&filter->source_fd);
    return true;
}

/* After a failed send the program sees no sentinel, so that error needs no report of its own. */
static void send_input(SentinelFilter *filter) {
    const ssize_t size =
        send(filter->feed_fd, filter->unsent.data, filter->unsent.size, MSG_NOSIGNAL);
    if (size > 0)
        filter->unsent = bytes_slice(filter->unsent, (size_t)size, filter->unsent.size);
    if (size < 0 ? errno != EAGAIN && errno != EINTR
                 : filter->unsent.size == 0 && filter->source_fd < 0)
        descriptor_close(&filter->feed_fd);
}

/* Sends input until output is ready or all is sent. Returns false and sets errno on an error. */
static bool feed_until_readable(SentinelFilter *filter) {
    while (filter->feed_fd >= 0) {
        if (filter->unsent.size == 0 && !read_source(filter))
            return false;
        struct pollfd events[] = {{.fd = filter->feed_fd, .events = POLLOUT},
                                  {.fd = filter->output_fd, .events = POLLIN}};
        if (poll(events, LENGTH_OF(events), -1) < 0 && errno != EINTR)
            return false;
        if (events[0].revents)
            send_input(filter);
        if (events[1].revents)
            break;
    }
    return true;
}

ssize_t sentinel_filter_read(SentinelFilter *filter, void *output, size_t capacity) {
    Bytes *unread = &filter->unread;
    while (unread->size <= sentinel_text.size) {
        unread->data = memmove(filter->output, unread->data, unread->size);
        if (!feed_until_readable(filter))
            return -1;
        const ssize_t size = file_try_read(filter->output_fd, filter->output + unread->size,
                                           TRANSFER_SIZE - unread->size);
        if (size <= 0)
            return size;
        unread->size += (size_t)size;
    }
    const size_t size = size_min(unread->size - sentinel_text.size, capacity);
    memcpy(output, unread->data, size);
    *unread = bytes_slice(*unread, size, unread->size);
    return (ssize_t)size;
}

bool sentinel_filter_is_complete(const SentinelFilter *filter) {
    return bytes_start_with(filter->unread, sentinel_text);
}
