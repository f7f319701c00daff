/* Small string helpers. Thread-safe. */
#pragma once

#include <stddef.h>

/* Copies as much as fits, and always terminates. */
void text_copy(char *destination, size_t size, const char *source);

/* The length of the longest prefix that is valid UTF-8. */
size_t text_valid_length(const char *text, size_t length);

/* Replaces with '?' what could forge a log line or break a JSON reply: control characters, and
 * bytes that are not UTF-8, as after a cut in mid-character. */
void text_repair(char *text);

/* How many single-character edits turn one word into the other, ignoring case. */
size_t text_distance(const char *first, const char *second);
