/* Errors for people. A function that can fail returns false or NULL and fills a struct error. */
#pragma once

#include <errno.h>
#include <stdbool.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

struct error {
    int code;       /* an errno value; EINVAL when the user's input is at fault */
    char path[256]; /* a JSON Pointer to the value at fault, or empty */
    char message[640];
};

void error_set(struct error *error, int code, const char *format, ...) PRINTF_LIKE(3);

/* Takes the code from errno, and appends its description. */
void error_set_errno(struct error *error, const char *format, ...) PRINTF_LIKE(2);

/* Puts a key or an index in front of the path, as the error passes outward. NULL adds nothing. */
void error_within(struct error *error, const char *key);
void error_within_index(struct error *error, unsigned long index);

/* Adds to the end of the message. */
void error_append(struct error *error, const char *format, ...) PRINTF_LIKE(2);

/* Puts the text, and then the path, in front of the message, and clears the path. */
void error_explain(struct error *error, const char *format, ...) PRINTF_LIKE(2);

/* The path, if there is one, and then the message. */
struct error_text {
    char text[sizeof(struct error)];
};

struct error_text error_describe(const struct error *error);

/* These are macros so that static analysis sees the false. */
#define fail(error, ...) (error_set(error, __VA_ARGS__), false)
#define fail_errno(error, ...) (error_set_errno(error, __VA_ARGS__), false)
#define fail_within(error, key) (error_within(error, key), false)
#define fail_within_index(error, index) (error_within_index(error, index), false)
#define fail_at(error, key, ...) (error_set(error, EINVAL, __VA_ARGS__), fail_within(error, key))

/* Like calloc(), for callers that have an error to fill. */
void *allocate(unsigned long count, unsigned long size, struct error *error);
