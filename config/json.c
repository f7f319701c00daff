#include "config/json.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/text.h"

static bool fail_near(const char *text, const char *place, const char *cause, struct error *error)
{
    unsigned line = 1;
    const char *line_start = text;
    for (const char *at = text; at < place; at++) {
        if (*at == '\n') {
            line++;
            line_start = at + 1;
        }
    }
    return fail(error, EINVAL, "line %u, column %ld: %s", line, (long)(place - line_start) + 1,
                cause);
}

static bool is_blank(char character)
{
    return character == ' ' || character == '\t' || character == '\r' || character == '\n';
}

/* Steps *at from a string's opening quote to its closing one, or to its fault. */
static const char *check_string(const char **at, const char *end)
{
    for ((*at)++; *at < end && **at != '"'; (*at)++) {
        if ((unsigned char)**at < ' ')
            return "a string is not closed, or has a raw control character";
        if (**at != '\\' || *at + 1 == end)
            continue;
        (*at)++;
        if (**at == '\0' || !strchr("\"\\/bfnrtu", **at))
            return "a backslash in a string must be written \\\\";
        /* cJSON would silently cut the string at either of these. */
        char digits[5] = {0};
        memcpy(digits, *at + 1, MIN(4, end - *at - 1));
        if (**at == 'u' &&
            (strspn(digits, "0123456789abcdefABCDEF") < 4 || !strcmp(digits, "0000")))
            return "\\u needs four hexadecimal digits, not all zero";
    }
    return *at == end ? "a string is not closed" : NULL;
}

/* Finds the faults that cJSON would miss, or would report without their cause. */
static bool check_text(const char *text, const char *end, struct error *error)
{
    const char *comma = NULL;
    int depth = 0;
    for (const char *at = text; at < end; at++) {
        const char *cause = NULL;
        if (is_blank(*at))
            continue;
        if (*at == '"')
            cause = check_string(&at, end);
        else if (*at == '/' || *at == '#')
            cause = "JSON has no comments";
        else if (*at == '\'' || (end - at >= 2 && memcmp(at, "\xe2\x80", 2) == 0))
            cause = "strings need plain double quotes";
        else if ((unsigned char)*at < ' ' || (unsigned char)*at > '~')
            cause = "this character cannot stand outside a string; it may be an invisible one";
        else if ((*at == '{' || *at == '[') && ++depth > JSON_MAX_DEPTH)
            cause = "objects and lists nest more than 32 deep";
        else if ((*at == '}' || *at == ']') && comma)
            return fail_near(text, comma, "JSON allows no comma after the last element", error);
        else if (*at == '}' || *at == ']')
            depth--;
        if (cause)
            return fail_near(text, at, cause, error);
        comma = *at == ',' ? at : NULL;
    }
    return true;
}

static bool check_keys(const cJSON *object, struct error *error)
{
    size_t count = 0;
    const char **keys = allocate((size_t)cJSON_GetArraySize(object), sizeof *keys, error);
    if (!keys)
        return false;
    for (const cJSON *member = object->child; member; member = member->next)
        keys[count++] = member->string;
    qsort(keys, count, sizeof *keys, text_compare_pointed);
    bool good = true;
    for (size_t index = 1; good && index < count; index++)
        if (strcmp(keys[index - 1], keys[index]) == 0)
            good = fail_at(error, keys[index], "this key appears twice; keep one");
    free(keys);
    return good;
}

static bool check_value(const cJSON *value, struct error *error)
{
    if (cJSON_IsNumber(value) && !isfinite(value->valuedouble))
        return fail(error, EINVAL, "this number is too large to hold");
    if (cJSON_IsObject(value) && !check_keys(value, error))
        return false;
    size_t index = 0;
    for (const cJSON *child = value->child; child; child = child->next, index++) {
        if (check_value(child, error))
            continue;
        if (child->string)
            error_within(error, child->string);
        else
            error_within_index(error, index);
        return false;
    }
    return true;
}

cJSON *json_parse(const char *text, size_t length, struct error *error)
{
    const char *end = text + length;
    if (length >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0)
        text += 3;
    const char *stop = text + text_valid_length(text, (size_t)(end - text));
    if (stop < end) {
        fail_near(text, stop, "the text is not UTF-8; save it in that encoding", error);
        return NULL;
    }
    if (!check_text(text, end, error))
        return NULL;
    cJSON *value = cJSON_ParseWithLengthOpts(text, (size_t)(end - text), &stop, false);
    while (value && stop < end && is_blank(*stop))
        stop++;
    if (!value)
        fail_near(text, stop, "this is not JSON; look for a missing comma, quote or bracket",
                  error);
    else if (stop < end)
        fail_near(text, stop, "there is more text after the end of the JSON", error);
    else if (check_value(value, error))
        return value;
    cJSON_Delete(value);
    return NULL;
}

cJSON *json_read(FILE *file, struct error *error)
{
    char *text = allocate(JSON_MAX_FILE_BYTES + 1, 1, error);
    if (!text)
        return NULL;
    cJSON *value = NULL;
    size_t length = fread(text, 1, JSON_MAX_FILE_BYTES + 1, file);
    if (ferror(file))
        error_set_errno(error, "cannot read the file");
    else if (length > JSON_MAX_FILE_BYTES)
        error_set(error, EINVAL, "the file is over the limit of %d bytes", JSON_MAX_FILE_BYTES);
    else if (strspn(text, " \t\r\n") == length)
        error_set(error, EINVAL, "the file is empty; JSON starts with {");
    else
        value = json_parse(text, length, error);
    free(text);
    return value;
}

cJSON *json_read_file(const char *path, struct error *error)
{
    FILE *file = fopen(path, "re");
    if (!file) {
        error_set_errno(error, "cannot open the file");
        return NULL;
    }
    cJSON *value = json_read(file, error);
    fclose(file);
    return value;
}

const char *json_type_name(const cJSON *value)
{
    if (cJSON_IsObject(value))
        return "an object";
    if (cJSON_IsArray(value))
        return "a list";
    if (cJSON_IsString(value))
        return "a string";
    if (cJSON_IsNumber(value))
        return "a number";
    if (cJSON_IsBool(value))
        return cJSON_IsTrue(value) ? "true" : "false";
    return "null";
}

bool json_is_collection(const cJSON *value)
{
    if (!cJSON_IsObject(value))
        return false;
    for (const cJSON *member = value->child; member; member = member->next)
        if (!cJSON_IsObject(member))
            return false;
    return true;
}

void json_add_u64(cJSON *object, const char *key, uint64_t value)
{
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRIu64, value);
    cJSON_AddRawToObject(object, key, digits);
}

void json_add_text(cJSON *object, const char *key, const char *text)
{
    cJSON *added = text && text[0] ? cJSON_AddStringToObject(object, key, text)
                                   : cJSON_AddNullToObject(object, key);
    if (cJSON_IsString(added))
        text_repair(added->valuestring);
}

cJSON *json_append_object(cJSON *list)
{
    cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToArray(list, object);
    return object;
}

void json_append_string(cJSON *list, const char *text)
{
    cJSON_AddItemToArray(list, cJSON_CreateString(text));
}
