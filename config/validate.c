#include "config/validate.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "core/format.h"
#include "core/text.h"

struct arena_block {
    struct arena_block *older;
    max_align_t data[];
};

struct reader {
    const char *folder;
    struct arena *arena;
    struct error *error;
};

static bool read_group(struct reader *reader, const cJSON *object, const struct param *table,
                       void *result);
static bool read_item(struct reader *reader, const cJSON *object, const struct family *family,
                      struct item *item);

void arena_finish(struct arena *arena)
{
    while (arena->newest) {
        struct arena_block *block = arena->newest;
        arena->newest = block->older;
        free(block);
    }
}

static void *take(struct reader *reader, size_t size)
{
    struct arena_block *block = allocate(1, sizeof *block + size, reader->error);
    if (!block)
        return NULL;
    block->older = reader->arena->newest;
    reader->arena->newest = block;
    return block->data;
}

static bool fail_type(struct reader *reader, const cJSON *value, const char *wanted)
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
static bool read_name(struct reader *reader, const char *name, const char **field)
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
    char *copy = take(reader, length + 1);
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
    char *whole = take(reader, size);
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
    double *numbers = take(reader, MAX_CHANNELS * sizeof *numbers);
    if (!numbers)
        return false;
    cJSON single = {.type = cJSON_Number, .valuedouble = value->valuedouble};
    cJSON wrapped = {.type = cJSON_Array, .child = &single};
    field->at = numbers;
    field->count = read_tuple(cJSON_IsNumber(value) ? &wrapped : value, 1, MAX_CHANNELS, numbers);
    return field->count > 0 || fail(reader->error, EINVAL,
                                    "must be a number, or a list with a number for each channel");
}

static bool check_count(struct reader *reader, size_t count, const struct param *param,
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

static bool read_numbers(struct reader *reader, const cJSON *list, const struct param *param,
                         struct numbers *field)
{
    if (!cJSON_IsArray(list))
        return fail_type(reader, list, "a list of numbers");
    size_t count = (size_t)cJSON_GetArraySize(list);
    double *numbers =
        check_count(reader, count, param, "numbers") ? take(reader, count * sizeof *numbers) : NULL;
    *field = (struct numbers){numbers, count};
    return numbers && (read_tuple(list, count, count, numbers) == count ||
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
    bool are_names = param->type == PARAM_NAMES;
    if (!cJSON_IsArray(list))
        return fail_type(reader, list, are_names ? "a list of names" : "a list of paths");
    size_t count = (size_t)cJSON_GetArraySize(list);
    const char **texts =
        check_count(reader, count, param, "entries") ? take(reader, count * sizeof *texts) : NULL;
    *field = (struct texts){texts, count};
    size_t index = 0;
    for (const cJSON *value = list->child; texts && value; value = value->next, index++) {
        if (!read_text(reader, value, are_names, &texts[index])) {
            error_within_index(reader->error, index);
            return false;
        }
    }
    if (texts && are_names)
        qsort(texts, count, sizeof *texts, text_compare_pointed);
    return texts != NULL;
}

static bool read_points(struct reader *reader, const cJSON *list, const struct param *param,
                        struct numbers *field)
{
    if (!cJSON_IsArray(list))
        return fail_type(reader, list, "a list of [x, y] points");
    size_t count = (size_t)cJSON_GetArraySize(list);
    if (!check_count(reader, count, param, "points"))
        return false;
    double *numbers = take(reader, 2 * count * sizeof *numbers);
    *field = (struct numbers){numbers, 2 * count};
    size_t index = 0;
    for (const cJSON *point = list->child; numbers && point; point = point->next, index++) {
        if (read_tuple(point, 2, 2, numbers + 2 * index) == 0) {
            error_set(reader->error, EINVAL, "a point is a list of two numbers, [x, y]");
            error_within_index(reader->error, index);
            return false;
        }
    }
    return numbers != NULL;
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
    if (!cJSON_IsObject(object))
        return fail_type(reader, object, "an object with a key for each name");
    size_t count = (size_t)cJSON_GetArraySize(object);
    struct named_value *next =
        check_count(reader, count, param, "entries") ? take(reader, count * sizeof *next) : NULL;
    *field = (struct named_values){next, count};
    for (const cJSON *value = object->child; next && value; value = value->next)
        if (!read_named_value(reader, value, next++))
            return fail_within(reader->error, value->string);
    return next != NULL;
}

/* In a path, a list's element goes by its index or its name, so a name must be neither. */
static bool check_element_name(struct reader *reader, const struct item *items, size_t index)
{
    const char *name = ((const struct element *)items[index].common)->name;
    if (!name)
        return true;
    if (text_is_digits(name))
        return fail_at(reader->error, "name",
                       "cannot be all digits, which a path takes as an index");
    for (size_t earlier = 0; earlier < index; earlier++) {
        const char *other = ((const struct element *)items[earlier].common)->name;
        if (other && strcmp(name, other) == 0)
            return fail_at(reader->error, "name", "element %zu of this list is already \"%s\"",
                           earlier, name);
    }
    return true;
}

static bool read_items(struct reader *reader, const cJSON *value, const struct param *param,
                       struct items *field)
{
    bool is_list = param->type == PARAM_LIST;
    if (is_list ? !cJSON_IsArray(value) : !cJSON_IsObject(value))
        return fail_type(reader, value, is_list ? "a list" : "an object with a key for each name");
    size_t count = (size_t)cJSON_GetArraySize(value);
    if (!check_count(reader, count, param, "entries"))
        return false;
    struct item *items = take(reader, count * sizeof *items);
    *field = (struct items){items, count};
    size_t index = 0;
    for (const cJSON *entry = value->child; items && entry; entry = entry->next, index++) {
        struct item *item = &items[index];
        if (!is_list) {
            if (!read_name(reader, entry->string, &item->key) ||
                !read_item(reader, entry, param->family, item))
                return fail_within(reader->error, entry->string);
        } else if (!read_item(reader, entry, param->family, item) ||
                   !check_element_name(reader, items, index)) {
            error_within_index(reader->error, index);
            return false;
        }
    }
    if (items && !is_list)
        qsort(items, count, sizeof *items, items_compare_keys);
    return items != NULL;
}

static bool read_value(struct reader *reader, const cJSON *value, const struct param *param,
                       void *result)
{
    void *field = (char *)result + param->offset;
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
        return read_group(reader, value, param->members, result);
    case PARAM_LIST:
    case PARAM_MAP:
        return read_items(reader, value, param, field);
    }
    return false;
}

static void set_preset(const struct param *param, void *result)
{
    void *field = (char *)result + param->offset;
    if (param->type == PARAM_BOOL)
        *(bool *)field = param->preset != 0;
    else if (param->type == PARAM_INTEGER || param->type == PARAM_CHOICE)
        *(int *)field = (int)param->preset;
    else if (param->type == PARAM_NUMBER)
        *(double *)field = param->preset;
    for (const struct param *member = param->members; member && member->name; member++)
        set_preset(member, result);
}

static bool read_table(struct reader *reader, const cJSON *object, const struct param *table,
                       void *result)
{
    for (const struct param *param = table; param && param->name; param++) {
        const cJSON *value = json_get(object, param->name);
        if (!value && param->required)
            return fail(reader->error, EINVAL, "needs \"%s\" (%s)", param->name, param->help);
        if (!value)
            set_preset(param, result);
        else if (!read_value(reader, value, param, result))
            return fail_within(reader->error, param->name);
    }
    return true;
}

static void add_keys(struct word_list *keys, const struct param *table, const struct kind *kind)
{
    for (const struct param *param = table; param && param->name; param++)
        if (param_applies(param, kind))
            word_list_add(keys, param->name);
}

static bool check_keys(struct reader *reader, const cJSON *object, const struct word_list *keys)
{
    for (const cJSON *member = object->child; member; member = member->next) {
        size_t index = 0;
        while (index < keys->count && strcmp(member->string, keys->words[index]) != 0)
            index++;
        if (index == keys->count) {
            fail_unknown(reader->error, "key", member->string, words_of(keys));
            return fail_within(reader->error, member->string);
        }
    }
    return true;
}

static bool read_group(struct reader *reader, const cJSON *object, const struct param *table,
                       void *result)
{
    if (!cJSON_IsObject(object))
        return fail_type(reader, object, "an object");
    struct word_list keys = {.count = 0};
    add_keys(&keys, table, NULL);
    return check_keys(reader, object, &keys) && read_table(reader, object, table, result);
}

static bool pick_kind(struct reader *reader, const cJSON *object, const struct family *family,
                      const struct kind **picked)
{
    struct word_list names = {.count = 0};
    size_t present = 0;
    for (const struct kind *const *kind = family->kinds; *kind; kind++) {
        word_list_add(&names, (*kind)->name);
        if (!family->selector && json_get(object, (*kind)->name)) {
            *picked = *kind;
            present++;
        }
    }
    if (present == 1)
        return true;
    const cJSON *selected = family->selector ? json_get(object, family->selector) : NULL;
    if (!selected) {
        if (family->selector)
            error_set(reader->error, EINVAL, "needs \"%s\", one of: ", family->selector);
        else
            error_set(reader->error, EINVAL, "needs exactly one of these keys: ");
        words_append(reader->error, words_of(&names));
        return false;
    }
    int index = 0;
    if (!words_pick(words_of(&names), selected, family->selector, &index, reader->error))
        return fail_within(reader->error, family->selector);
    *picked = family->kinds[index];
    return true;
}

static bool read_item(struct reader *reader, const cJSON *object, const struct family *family,
                      struct item *item)
{
    void *common = take(reader, family->common_size);
    item->common = common;
    if (!common)
        return false;
    if (!family->kinds)
        return read_group(reader, object, family->common, common);
    if (!cJSON_IsObject(object))
        return fail_type(reader, object, "an object");
    if (!pick_kind(reader, object, family, &item->kind))
        return false;

    const struct kind *kind = item->kind;
    struct word_list keys = {.count = 0};
    if (family->selector)
        word_list_add(&keys, family->selector);
    add_keys(&keys, kind->params, kind);
    add_keys(&keys, family->common, kind);
    void *params = take(reader, kind->size);
    item->params = params;
    return params && check_keys(reader, object, &keys) &&
           read_table(reader, object, family->common, common) &&
           read_table(reader, object, kind->params, params) &&
           (!kind->check || kind->check(params, reader->error));
}

bool validate(const cJSON *object, const struct param *table, void *result, const char *folder,
              struct arena *arena, struct error *error)
{
    struct reader reader = {folder, arena, error};
    return read_group(&reader, object, table, result);
}
