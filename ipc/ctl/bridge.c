#include "ipc/ctl/bridge.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/text.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define MOST_SECRET_BYTES 8192

bool is_page_pipeline(const char *name)
{
    size_t length = strlen(PAGE_PIPELINE_PREFIX);
    return strncmp(name, PAGE_PIPELINE_PREFIX, length) == 0 &&
           strspn(name + length, "0123456789abcdef") == PAGE_PIPELINE_DIGITS &&
           name[length + PAGE_PIPELINE_DIGITS] == '\0';
}

bool address_parse(const char *text, struct address *address)
{
    bool has_brackets = text[0] == '[';
    const char *host = text + has_brackets;
    size_t length = strcspn(host, has_brackets ? "]" : ":/@ ");
    if (length == 0 || length >= sizeof address->host || (has_brackets && host[length] != ']'))
        return false;
    text_copy(address->host, length + 1, host);
    const char *rest = host + length + has_brackets;
    if (rest[0] == '\0')
        return true;
    if (rest[0] != ':' || !text_is_digits(rest + 1))
        return false;
    long port = strtol(rest + 1, NULL, 10);
    address->port = (int)port;
    return port <= UINT16_MAX;
}

char *secret_read(const char *path, struct error *error)
{
    char text[MOST_SECRET_BYTES + 1];
    FILE *file = fopen(path, "re");
    size_t length = file ? fread(text, 1, sizeof text - 1, file) : 0;
    bool is_read = (file && !ferror(file)) || fail_errno(error, "cannot read %s", path);
    if (file)
        fclose(file);
    if (!is_read)
        return NULL;
    bool is_whole = length < MOST_SECRET_BYTES;
    while (length > 0 && (text[length - 1] == '\n' || text[length - 1] == '\r'))
        length--;
    text[length] = '\0';
    size_t mark = strlen(BYTE_ORDER_MARK);
    const char *line = strncmp(text, BYTE_ORDER_MARK, mark) == 0 ? text + mark : text;
    if (!is_whole || line[0] == '\0' || strcspn(text, "\r\n") < length) {
        error_set(error, EINVAL, "%s must hold one line of UTF-8 text, of under %d bytes", path,
                  MOST_SECRET_BYTES);
        return NULL;
    }
    char *secret = strdup(line);
    if (!secret)
        error_set(error, ENOMEM, "out of memory");
    return secret;
}
