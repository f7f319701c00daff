#include "core/text.h"

#include <ctype.h>
#include <iconv.h>
#include <string.h>

#include "core/base.h"

void text_copy(char *destination, size_t size, const char *source)
{
    size_t length = strnlen(source, size - 1);
    memcpy(destination, source, length);
    destination[length] = '\0';
}

bool text_is_digits(const char *text)
{
    return text[0] && text[strspn(text, "0123456789")] == '\0';
}

int text_compare_pointed(const void *first, const void *second)
{
    return strcmp(*(const char *const *)first, *(const char *const *)second);
}

size_t text_valid_length(const char *text, size_t length)
{
    size_t ascii = 0;
    while (ascii < length && (unsigned char)text[ascii] < 0x80)
        ascii++;
    if (ascii == length)
        return length;

    iconv_t decoder = iconv_open("WCHAR_T", "UTF-8");
    if ((intptr_t)decoder == -1)
        return ascii;
    char *input = (char *)text + ascii;
    size_t left = length - ascii;
    size_t before = 0;
    while (left > 0 && left != before) {
        char discarded[4096];
        char *output = discarded;
        size_t room = sizeof discarded;
        before = left;
        iconv(decoder, &input, &left, &output, &room);
    }
    iconv_close(decoder);
    return length - left;
}

void text_repair(char *text)
{
    size_t length = strlen(text);
    for (size_t at = 0; at < length; at++)
        if (iscntrl((unsigned char)text[at]))
            text[at] = '?';
    size_t valid = text_valid_length(text, length);
    while (valid < length) {
        text[valid] = '?';
        valid += text_valid_length(text + valid, length - valid);
    }
}

static bool same_letter(char first, char second)
{
    return tolower((unsigned char)first) == tolower((unsigned char)second);
}

size_t text_distance(const char *first, const char *second)
{
    enum {
        LONGEST = 64
    };
    size_t rows = strnlen(first, LONGEST);
    size_t columns = strnlen(second, LONGEST);
    uint8_t edits[LONGEST + 1][LONGEST + 1] = {0}; /* between the words' starts of these lengths */
    for (size_t row = 0; row <= rows; row++) {
        for (size_t column = 0; column <= columns; column++) {
            size_t least = MAX(row, column);
            if (row > 0 && column > 0) {
                size_t replaced = edits[row - 1][column - 1];
                replaced += !same_letter(first[row - 1], second[column - 1]);
                least = MIN(replaced, MIN(edits[row - 1][column], edits[row][column - 1]) + 1u);
            }
            if (row > 1 && column > 1 && same_letter(first[row - 1], second[column - 2]) &&
                same_letter(first[row - 2], second[column - 1]))
                least = MIN(least, edits[row - 2][column - 2] + 1u);
            edits[row][column] = (uint8_t)least;
        }
    }
    return edits[rows][columns];
}
