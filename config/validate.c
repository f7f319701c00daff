#include "config/validate.h"

#include <stdlib.h>
#include <string.h>

#include "config/values.h"
#include "core/text.h"

static bool read_group(struct reader *reader, const cJSON *object, const struct param *table,
                       void *result);
static bool read_item(struct reader *reader, const cJSON *object, const struct family *family,
                      struct item *item);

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

static bool read_list(struct reader *reader, const cJSON *list, const struct param *param,
                      struct items *field)
{
    struct item *items = reader_take_each(reader, list, param, sizeof *items, &field->count);
    if (!items)
        return false;
    field->at = items;
    size_t index = 0;
    for (const cJSON *entry = list->child; entry; entry = entry->next, index++)
        if (!read_item(reader, entry, param->family, &items[index]) ||
            !check_element_name(reader, items, index))
            return fail_within_index(reader->error, index);
    return true;
}

static bool read_map(struct reader *reader, const cJSON *object, const struct param *param,
                     struct items *field)
{
    struct item *items = reader_take_each(reader, object, param, sizeof *items, &field->count);
    if (!items)
        return false;
    field->at = items;
    struct item *item = items;
    for (const cJSON *entry = object->child; entry; entry = entry->next, item++)
        if (!read_name(reader, entry->string, &item->key) ||
            !read_item(reader, entry, param->family, item))
            return fail_within(reader->error, entry->string);
    qsort(items, field->count, sizeof *items, items_compare_keys);
    return true;
}

static bool read_value(struct reader *reader, const cJSON *value, const struct param *param,
                       void *result)
{
    void *field = (char *)result + param->offset;
    switch (param->type) {
    case PARAM_GROUP:
        return read_group(reader, value, param->members, result);
    case PARAM_LIST:
        return read_list(reader, value, param, field);
    case PARAM_MAP:
        return read_map(reader, value, param, field);
    default:
        return read_plain_value(reader, value, param, field);
    }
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
    void *common = arena_take(reader->arena, family->common_size, reader->error);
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
    void *params = arena_take(reader->arena, kind->size, reader->error);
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
