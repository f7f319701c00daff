#include "config/values.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "config/words.h"
#include "core/format.h"
#include "core/text.h"

static const struct collection {
    cJSON_bool (*is_of_type)(const cJSON *value);
    const char *description;
    const char *noun; /* of what it holds */
} collections[] = {
    [PARAM_NAMES] = {cJSON_IsArray, "a list of names", "entries"},
    [PARAM_PATHS] = {cJSON_IsArray, "a list of paths", "entries"},
    [PARAM_NUMBERS] = {cJSON_IsArray, "a list of numbers", "numbers"},
    [PARAM_POINTS] = {cJSON_IsArray, "a list of [x, y] points", "points"},
    [PARAM_VALUES] = {cJSON_IsObject, "an object with a key for each name", "entries"},
    [PARAM_LIST] = {cJSON_IsArray, "a list", "entries"},
    [PARAM_MAP] = {cJSON_IsObject, "an object with a key for each name", "entries"},
};

bool fail_type(struct reader *reader, const cJSON *value, const char *wanted)
{
    return fail(reader->error, EINVAL, "must be %s, not %s", wanted, json_type_name(value));
}

static bool read_number(struct reader *reader, const cJSON *value, const struct param *param,
                        void *field)
{
    bool whole = param->type == PARAM_INTEGER;
    double number = value->valuedouble;
    if (!cJSON_IsNumber(value) || number < param->min || number > param->max ||
        (whole && number != floor(number))) {
        error_set(reader->error, EINVAL, "must be a %snumber from %.10g to %.10g, not ",
                  whole ? "whole " : "", param->min, param->max);
        if (cJSON_IsNumber(value))
            error_append(reader->error, "%.10g", number);
        else
            error_append(reader->error, "%s", json_type_name(value));
        return false;
    }
    if (whole)
        *(int *)field = (int)number;
    else
        *(double *)field = number;
    return true;
}

static bool read_choice(struct reader *reader, const cJSON *value, const struct param *param,
                        int *field)
{
    struct word_list allowed = {.count = 0};
    for (const char *const *choice = param->choices; *choice; choice++)
        word_list_add(&allowed, *choice);
    return words_pick(words_of(&allowed), value, "value", field, reader->error);
}

static bool read_format(struct reader *reader, const cJSON *value, const struct format *extra,
                        const struct format **field)
{
    const char *name = cJSON_IsString(value) ? value->valuestring : "";
    bool is_extra =
        extra && (strcasecmp(name, extra->name) == 0 || strcasecmp(name, extra->fourcc) == 0);
    *field = is_extra ? extra : format_find(name);
    if (*field)
        return true;
    struct word_list allowed = {.count = 0};
    for (const struct format *format = formats; format->name; format++)
        word_list_add(&allowed, format->name);
    if (extra)
        word_list_add(&allowed, extra->name);
    int unused;
    return words_pick(words_of(&allowed), value, "format", &unused, reader->error);
}

/* Names become file names, and stand unescaped in results and in paths. */
bool read_name(struct reader *reader, const char *name, const char **field)
{
    static const char letters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.";
    size_t length = strlen(name);
    if (length == 0 || length >= NAME_SIZE || strspn(name, letters) < length || name[0] == '.' ||
        name[0] == '-')
        return fail(reader->error, EINVAL,
                    "a name is 1 to %d of A-Z, a-z, 0-9, '_', '-' and '.', and does not start "
                    "with the last two",
                    NAME_SIZE - 1);
    char *copy = arena_take(reader->arena, length + 1, reader->error);
    if (copy)
        text_copy(copy, length + 1, name);
    *field = copy;
    return copy != NULL;
}

static bool read_path(struct reader *reader, const char *path, const char **field)
{
    bool relative = path[0] != '/';
    size_t size = (relative ? strlen(reader->folder) + 1 : 0) + strlen(path) + 1;
    if (path[0] == '\0' || size > PATH_MAX)
        return fail(reader->error, EINVAL, "a path is 1 to %d bytes", PATH_MAX - 1);
    char *whole = arena_take(reader->arena, size, reader->error);
    if (whole)
        snprintf(whole, size, "%s%s%s", relative ? reader->folder : "", relative ? "/" : "", path);
    *field = whole;
    return whole != NULL;
}

/* Reads a list of `least` to `most` numbers; returns how many, or 0 if it is anything else. */
static size_t read_tuple(const cJSON *list, size_t least, size_t most, double *numbers)
{
    size_t count = 0;
    for (const cJSON *value = list->child; cJSON_IsArray(list) && value; value = value->next) {
        if (!cJSON_IsNumber(value) || count == most || fabs(value->valuedouble) > 1e30)
            return 0;
        numbers[count++] = value->valuedouble;
    }
    return count >= least ? count : 0;
}

static bool read_color(struct reader *reader, const cJSON *value, struct numbers *field)
{
    double *numbers = arena_take(reader->arena, MAX_CHANNELS * sizeof *numbers, reader->error);
    if (!numbers)
        return false;
    cJSON single = {.type = cJSON_Number, .valuedouble = value->valuedouble};
    cJSON wrapped = {.type = cJSON_Array, .child = &single};
    field->at = numbers;
    field->count = read_tuple(cJSON_IsNumber(value) ? &wrapped : value, 1, MAX_CHANNELS, numbers);
    return field->count > 0 || fail(reader->error, EINVAL,
                                    "must be a number, or a list with a number for each channel");
}

static bool has_allowed_count(struct reader *reader, size_t count, const struct param *param,
                              const char *noun)
{
    if ((double)count >= param->min && (double)count <= param->max)
        return true;
    error_set(reader->error, EINVAL, "must have %g to %g %s, not %zu", param->min, param->max, noun,
              count);
    if (count == 0 && param->unset)
        error_append(reader->error, "; leave the key out for %s", param->unset);
    return false;
}

void *reader_take_each(struct reader *reader, const cJSON *value, const struct param *param,
                       size_t size, size_t *count)
{
    const struct collection *collection = &collections[param->type];
    *count = (size_t)cJSON_GetArraySize(value);
    bool good = collection->is_of_type(value)
                    ? has_allowed_count(reader, *count, param, collection->noun)
                    : fail_type(reader, value, collection->description);
    return good ? arena_take(reader->arena, *count * size, reader->error) : NULL;
}

static bool read_numbers(struct reader *reader, const cJSON *list, const struct param *param,
                         struct numbers *field)
{
    double *numbers = reader_take_each(reader, list, param, sizeof *numbers, &field->count);
    field->at = numbers;
    return numbers && (read_tuple(list, field->count, field->count, numbers) == field->count ||
                       fail(reader->error, EINVAL, "must have only numbers, from -1e30 to 1e30"));
}

static bool read_text(struct reader *reader, const cJSON *value, bool is_name, const char **field)
{
    if (!cJSON_IsString(value))
        return fail_type(reader, value, "a string");
    return (is_name ? read_name : read_path)(reader, value->valuestring, field);
}

static bool read_texts(struct reader *reader, const cJSON *list, const struct param *param,
                       struct texts *field)
{
    const char **texts = reader_take_each(reader, list, param, sizeof *texts, &field->count);
    if (!texts)
        return false;
    field->at = texts;
    bool are_names = param->type == PARAM_NAMES;
    size_t index = 0;
    for (const cJSON *value = list->child; value; value = value->next, index++)
        if (!read_text(reader, value, are_names, &texts[index]))
            return fail_within_index(reader->error, index);
    if (are_names)
        qsort(texts, field->count, sizeof *texts, text_compare_pointed);
    return true;
}

static bool read_points(struct reader *reader, const cJSON *list, const struct param *param,
                        struct numbers *field)
{
    size_t count = 0;
    double *numbers = reader_take_each(reader, list, param, 2 * sizeof *numbers, &count);
    if (!numbers)
        return false;
    *field = (struct numbers){numbers, 2 * count};
    size_t index = 0;
    for (const cJSON *point = list->child; point; point = point->next, index++) {
        if (read_tuple(point, 2, 2, numbers + 2 * index) == 0) {
            error_set(reader->error, EINVAL, "a point is a list of two numbers, [x, y]");
            return fail_within_index(reader->error, index);
        }
    }
    return true;
}

static bool read_named_value(struct reader *reader, const cJSON *value, struct named_value *named)
{
    if (!read_name(reader, value->string, &named->name))
        return false;
    if (cJSON_IsString(value))
        return read_name(reader, value->valuestring, &named->word);
    double number = cJSON_IsBool(value) ? cJSON_IsTrue(value) : cJSON_GetNumberValue(value);
    if (number != floor(number) || fabs(number) > 9e15)
        return fail(reader->error, EINVAL, "must be a whole number, true, false or a name");
    named->number = (int64_t)number;
    return true;
}

static bool read_named_values(struct reader *reader, const cJSON *object, const struct param *param,
                              struct named_values *field)
{
    struct named_value *next = reader_take_each(reader, object, param, sizeof *next, &field->count);
    if (!next)
        return false;
    field->at = next;
    for (const cJSON *value = object->child; value; value = value->next)
        if (!read_named_value(reader, value, next++))
            return fail_within(reader->error, value->string);
    return true;
}

bool read_plain_value(struct reader *reader, const cJSON *value, const struct param *param,
                      void *field)
{
    switch (param->type) {
    case PARAM_BOOL:
        *(bool *)field = cJSON_IsTrue(value);
        return cJSON_IsBool(value) || fail_type(reader, value, "true or false");
    case PARAM_INTEGER:
    case PARAM_NUMBER:
        return read_number(reader, value, param, field);
    case PARAM_CHOICE:
        return read_choice(reader, value, param, field);
    case PARAM_FORMAT:
        return read_format(reader, value, param->extra_format, field);
    case PARAM_NAME:
    case PARAM_PATH:
        return read_text(reader, value, param->type == PARAM_NAME, field);
    case PARAM_NAMES:
    case PARAM_PATHS:
        return read_texts(reader, value, param, field);
    case PARAM_COLOR:
        return read_color(reader, value, field);
    case PARAM_NUMBERS:
        return read_numbers(reader, value, param, field);
    case PARAM_POINTS:
        return read_points(reader, value, param, field);
    case PARAM_VALUES:
        return read_named_values(reader, value, param, field);
    case PARAM_JSON:
        *(const cJSON **)field = value;
        return true;
    case PARAM_GROUP:
    case PARAM_LIST:
    case PARAM_MAP:
        break;
    }
    return false;
}
