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

size_t text_distance(const char *first, const char *second)
{
    enum {
        LONGEST = 64
    };
    size_t columns = strnlen(second, LONGEST);
    size_t row[LONGEST + 1];
    for (size_t column = 0; column <= columns; column++)
        row[column] = column;
    for (size_t at = 0; at < LONGEST && first[at]; at++) {
        size_t diagonal = row[0]++;
        for (size_t column = 1; column <= columns; column++) {
            int differs =
                tolower((unsigned char)first[at]) != tolower((unsigned char)second[column - 1]);
            size_t replaced = diagonal + (size_t)differs;
            diagonal = row[column];
            row[column] = MIN(replaced, MIN(row[column], row[column - 1]) + 1);
        }
    }
    return row[columns];
}
