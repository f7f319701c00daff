#include "core/params.h"

#include <stdlib.h>
#include <string.h>

#include "core/file_copy.h"

bool fail_within_item(struct error *error, const struct item *item, size_t index)
{
    if (item->key)
        error_within(error, item->key);
    else
        error_within_index(error, index);
    return false;
}

static bool text_equal(const char *first, const char *second)
{
    return first && second ? strcmp(first, second) == 0 : first == second;
}

static bool texts_equal(const struct texts *first, const struct texts *second)
{
    if (first->count != second->count)
        return false;
    for (size_t index = 0; index < first->count; index++)
        if (!text_equal(first->at[index], second->at[index]))
            return false;
    return true;
}

static bool numbers_equal(const struct numbers *first, const struct numbers *second)
{
    if (first->count != second->count)
        return false;
    for (size_t index = 0; index < first->count; index++)
        if (first->at[index] != second->at[index])
            return false;
    return true;
}

static bool named_values_equal(const struct named_values *first, const struct named_values *second)
{
    if (first->count != second->count)
        return false;
    for (size_t index = 0; index < first->count; index++)
        if (!text_equal(first->at[index].name, second->at[index].name) ||
            !text_equal(first->at[index].word, second->at[index].word) ||
            first->at[index].number != second->at[index].number)
            return false;
    return true;
}

static bool value_equal(const struct param *param, const void *first_struct,
                        const void *second_struct)
{
    const void *first = (const char *)first_struct + param->offset;
    const void *second = (const char *)second_struct + param->offset;
    switch (param->type) {
    case PARAM_BOOL:
        return *(const bool *)first == *(const bool *)second;
    case PARAM_INTEGER:
    case PARAM_CHOICE:
        return *(const int *)first == *(const int *)second;
    case PARAM_NUMBER:
        return *(const double *)first == *(const double *)second;
    case PARAM_FORMAT:
    case PARAM_JSON:
        return *(const void *const *)first == *(const void *const *)second;
    case PARAM_NAME:
    case PARAM_PATH:
        return text_equal(*(const char *const *)first, *(const char *const *)second) &&
               (!param->is_copied || ((const struct named_file *)first)->copy ==
                                         ((const struct named_file *)second)->copy);
    case PARAM_NAMES:
    case PARAM_PATHS:
        return texts_equal(first, second);
    case PARAM_COLOR:
    case PARAM_NUMBERS:
    case PARAM_POINTS:
        return numbers_equal(first, second);
    case PARAM_VALUES:
        return named_values_equal(first, second);
    case PARAM_GROUP:
        return params_equal(param->members, first_struct, second_struct);
    case PARAM_LIST:
    case PARAM_MAP:
        return items_equal(param->family, *(const struct items *)first,
                           *(const struct items *)second);
    }
    return false;
}

bool params_equal(const struct param *table, const void *first, const void *second)
{
    for (const struct param *param = table; param && param->name; param++)
        if (!value_equal(param, first, second))
            return false;
    return true;
}

bool item_same_params(const struct item *first, const struct item *second)
{
    return first->kind == second->kind &&
           (!first->kind || params_equal(first->kind->params, first->params, second->params));
}

bool item_same_fixed_params(const struct item *first, const struct item *second)
{
    if (first->kind != second->kind)
        return false;
    for (const struct param *param = first->kind->params; param && param->name; param++)
        if (!param->is_live && !value_equal(param, first->params, second->params))
            return false;
    return true;
}

bool items_equal(const struct family *family, struct items first, struct items second)
{
    if (first.count != second.count)
        return false;
    for (size_t index = 0; index < first.count; index++) {
        const struct item *one = &first.at[index];
        const struct item *other = &second.at[index];
        if (!text_equal(one->key, other->key) || !item_same_params(one, other) ||
            !params_equal(family->common, one->common, other->common))
            return false;
    }
    return true;
}

bool item_visit_paths(const struct family *family, const struct item *item, path_visitor *visit,
                      void *context, struct error *error)
{
    return params_visit_paths(family->common, item->common, visit, context, error) &&
           (!item->kind ||
            params_visit_paths(item->kind->params, item->params, visit, context, error));
}

static bool visit_items(const struct family *family, struct items items, path_visitor *visit,
                        void *context, struct error *error)
{
    for (size_t index = 0; index < items.count; index++) {
        const struct item *item = &items.at[index];
        if (!item_visit_paths(family, item, visit, context, error))
            return fail_within_item(error, item, index);
    }
    return true;
}

bool params_visit_paths(const struct param *table, const void *values, path_visitor *visit,
                        void *context, struct error *error)
{
    for (const struct param *param = table; param && param->name; param++) {
        const void *field = (const char *)values + param->offset;
        bool good = true;
        if (param->type == PARAM_PATH && *(const char *const *)field)
            good = visit(context, param, field, error);
        else if (param->type == PARAM_GROUP)
            good = params_visit_paths(param->members, values, visit, context, error);
        else if (param->type == PARAM_LIST || param->type == PARAM_MAP)
            good = visit_items(param->family, *(const struct items *)field, visit, context, error);
        if (!good)
            return fail_within(error, param->name);
    }
    return true;
}

int items_compare_keys(const void *first, const void *second)
{
    return strcmp(((const struct item *)first)->key, ((const struct item *)second)->key);
}

const struct item *items_find(struct items map, const char *key)
{
    if (map.count == 0)
        return NULL;
    return bsearch(&(struct item){.key = key}, map.at, map.count, sizeof *map.at,
                   items_compare_keys);
}
