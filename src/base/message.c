/* Escaping for terminals, and messages on stderr. */
#include "wcmr/base.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

/* Messages use static buffers, because one of them reports that memory is exhausted. */
enum { SUBJECT_SIZE = 8192, TEXT_SIZE = 1024 };

/* A thread that fails never releases this, so no message follows the first failure. */
static pthread_mutex_t stderr_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_progress_shown;
static void (*failure_handler)(void);

static const char ellipsis[] = "...";
enum { ELLIPSIS_LENGTH = sizeof ellipsis - 1 };

bool needs_escape(uint32_t code) {
    if (code < 0xA0)
        return code < ' ' || code >= 0x7F;
    /* Unicode's Bidi_Control characters, and the line and paragraph separators U+2028 and
       U+2029. */
    return code == 0x061C || code == 0x200E || code == 0x200F ||
           (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069) ||
           is_surrogate(code);
}

size_t escape_char(uint32_t code, char output[ESCAPE_SIZE]) {
    if (!needs_escape(code))
        return 0;
    if (code >= '\t' && code <= '\r')
        return (size_t)snprintf(output, ESCAPE_SIZE, "\\%c", "tnvfr"[code - '\t']);
    if (code < 0x80 || is_surrogate(code))
        return (size_t)snprintf(output, ESCAPE_SIZE, "\\x%02x", code & 0xFF);
    return (size_t)snprintf(output, ESCAPE_SIZE, "\\u%04x", code & 0xFFFF);
}

void escape_text(Bytes text, char *output, size_t capacity) {
    assert(capacity > ELLIPSIS_LENGTH);
    size_t size = 0;
    size_t truncated_size = 0; /* the last character boundary at which the ellipsis still fits */
    for (size_t offset = 0; offset < text.size;) {
        const DecodedChar c = utf8_decode(text, offset);
        char escape[ESCAPE_SIZE];
        const Bytes escaped = escape_char(c.code, escape)
                                  ? bytes_from_string(escape)
                                  : bytes_slice(text, offset, offset + c.size);
        if (size + escaped.size >= capacity) {
            memcpy(output + truncated_size, ellipsis, sizeof ellipsis);
            return;
        }
        memcpy(output + size, escaped.data, escaped.size);
        size += escaped.size;
        offset += c.size;
        if (size + ELLIPSIS_LENGTH < capacity)
            truncated_size = size;
    }
    output[size] = '\0';
}

/* The caller holds `stderr_lock`, here and in print_message(). */
static void draw_progress(const char *line) {
    if (line)
        is_progress_shown = true;
    if (is_progress_shown)
        fprintf(stderr, "\r%s\033[K", line ? line : "");
    is_progress_shown = line != nullptr;
}

[[gnu::format(printf, 2, 0)]] static void print_message(const char *subject, const char *format,
                                                        va_list arguments) {
    static char text[TEXT_SIZE];
    static char escaped_text[TEXT_SIZE];
    static char escaped_subject[SUBJECT_SIZE];
    vsnprintf(text, sizeof text, format, arguments);
    escape_text(bytes_from_string(text), escaped_text, sizeof escaped_text);
    escape_text(bytes_from_string(*subject ? subject : "''"), escaped_subject,
                sizeof escaped_subject);
    draw_progress(nullptr);
    fprintf(stderr, "wc-mr: %s: %s\n", escaped_subject, escaped_text);
}

void fail_with_status(int status, const char *subject, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    pthread_mutex_lock(&stderr_lock);
    print_message(subject, format, arguments);
    va_end(arguments);
    if (failure_handler)
        failure_handler();
    _exit(status);
}

void fail_errno(const char *subject) {
    fail(subject, "%s", strerror(errno));
}

void print_warning(const char *subject, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    pthread_mutex_lock(&stderr_lock);
    print_message(subject, format, arguments);
    pthread_mutex_unlock(&stderr_lock);
    va_end(arguments);
}

void message_show_progress(const char *line) {
    pthread_mutex_lock(&stderr_lock);
    draw_progress(line);
    pthread_mutex_unlock(&stderr_lock);
}

void message_erase_progress_unlocked(void) {
    if (is_progress_shown)
        is_progress_shown = write(STDERR_FILENO, "\r\033[K", 4) < 0;
}

void message_set_failure_handler(void (*handler)(void)) {
    failure_handler = handler;
}
