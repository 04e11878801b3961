/* Errors, warnings and the progress line on stderr. A message is one line, `wc-mr: SUBJECT: text`,
   in which characters that are unsafe on a terminal are escaped. */
#ifndef WCMR_BASE_MESSAGE_H
#define WCMR_BASE_MESSAGE_H

#include "wcmr/base/bytes.h"

enum { STATUS_FAILURE = 1, STATUS_USAGE = 2 };

/* These print a message, call the failure handler and exit. Any thread may call them; only the
   first failure is printed. `format` is that of printf(), and fail_errno() prints strerror(). */
[[noreturn, gnu::format(printf, 3, 4)]]
void fail_with_status(int status, const char *subject, const char *format, ...);
[[noreturn]] void fail_errno(const char *subject);
#define fail(...) fail_with_status(STATUS_FAILURE, __VA_ARGS__)
#define fail_usage(...) fail_with_status(STATUS_USAGE, __VA_ARGS__)

[[gnu::format(printf, 2, 3)]] void print_warning(const char *subject, const char *format, ...);

/* Draws `line` as the progress line on stderr, or erases that if `line` is nullptr. Printing a
   message erases it too. */
void message_show_progress(const char *line);

/* Erases the progress line. Async-signal-safe. */
void message_erase_progress_unlocked(void);

/* Sets the cleanup function that fail() calls before the process exits. */
void message_set_failure_handler(void (*handler)(void));

/* ---- Backslash escapes. ---- */

enum { ESCAPE_SIZE = 8 }; /* holds any escape sequence and its NUL */

/* Whether `code` could corrupt a terminal: a control character, a bidirectional control, or an
   invalid byte as utf8_decode() returns it. */
bool needs_escape(uint32_t code);

/* Writes the NUL-terminated escape sequence of `code`, such as \t, \x1b or \u200f, and returns its
   length. Returns 0 if `code` needs none. */
size_t escape_char(uint32_t code, char output[ESCAPE_SIZE]);

/* Escapes `text` into a NUL-terminated string of at most `capacity` bytes, which must be at least
   4. Truncates it with "..." if it does not fit. */
void escape_text(Bytes text, char *output, size_t capacity);

#endif
