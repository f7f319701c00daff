/* Small string helpers. Thread-safe. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Copies as much as fits, and always terminates. */
void text_copy(char *destination, size_t size, const char *source);

/* Whether it is one or more decimal digits, and nothing else. */
bool text_is_digits(const char *text);

/* For qsort() and bsearch() over an array of strings. */
int text_compare_pointed(const void *first, const void *second);

/* The length of the longest prefix that is valid UTF-8. */
size_t text_valid_length(const char *text, size_t length);

/* Replaces with '?' what could forge a log line or break a JSON reply: control characters, and
 * bytes that are not UTF-8, as after a cut in mid-character. */
void text_repair(char *text);

/* How many edits of one character, or swaps of two, turn one word into the other, ignoring case. */
size_t text_distance(const char *first, const char *second);

/* Writes the digits, unterminated, and returns their end. It is several times as quick as
 * sprintf(), which matters for a frame's results. */
static inline char *text_put_number(char *text, uint64_t number)
{
    char *end = text + 1;
    for (uint64_t power = 10; number >= power && end - text < 19; power *= 10)
        end++;
    for (char *digit = end; digit > text; number /= 10)
        *--digit = (char)('0' + number % 10);
    return end;
}
