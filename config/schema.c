#include "config/schema.h"

#include <ctype.h>
#include <stdio.h>

#include "core/format.h"

static const char name_pattern[] = "^[A-Za-z0-9_][A-Za-z0-9_.-]{0,62}$";

static void describe_param(cJSON *schema, const struct param *param);

static void set_type(cJSON *schema, const char *type)
{
    cJSON_AddStringToObject(schema, "type", type);
}

static void begin_object(cJSON *schema)
{
    set_type(schema, "object");
    cJSON_AddObjectToObject(schema, "properties");
    cJSON_AddArrayToObject(schema, "required");
    cJSON_AddFalseToObject(schema, "additionalProperties");
}

static cJSON *add_property(cJSON *schema, const char *name, bool required)
{
    if (required)
        json_append_string(json_get(schema, "required"), name);
    return cJSON_AddObjectToObject(json_get(schema, "properties"), name);
}

static void add_table(cJSON *schema, const struct param *table, const struct kind *kind)
{
    for (const struct param *param = table; param && param->name; param++)
        if (param_applies(param, kind))
            describe_param(add_property(schema, param->name, param->required), param);
}

static void describe_family(cJSON *schema, const struct family *family)
{
    cJSON_AddStringToObject(schema, "title", family->title);
    if (!family->kinds) {
        begin_object(schema);
        add_table(schema, family->common, NULL);
        return;
    }
    cJSON *variants = cJSON_AddArrayToObject(schema, "oneOf");
    for (const struct kind *const *kind = family->kinds; *kind; kind++) {
        cJSON *variant = json_append_object(variants);
        cJSON_AddStringToObject(variant, "title", (*kind)->name);
        cJSON_AddStringToObject(variant, "description", (*kind)->help);
        begin_object(variant);
        if (family->selector)
            cJSON_AddStringToObject(add_property(variant, family->selector, true), "const",
                                    (*kind)->name);
        add_table(variant, (*kind)->params, *kind);
        add_table(variant, family->common, *kind);
    }
}

/* Returns the schema of the list's elements. */
static cJSON *describe_list(cJSON *schema, double least, double most)
{
    set_type(schema, "array");
    cJSON_AddNumberToObject(schema, "minItems", least);
    cJSON_AddNumberToObject(schema, "maxItems", most);
    return cJSON_AddObjectToObject(schema, "items");
}

/* Schema patterns have no flag to ignore case. */
static void write_caseless(FILE *pattern, const char *separator, const char *word)
{
    fputs(separator, pattern);
    for (; *word; word++)
        fprintf(pattern, isalpha((unsigned char)*word) ? "[%c%c]" : "%c", *word, toupper(*word));
}

static void add_format(cJSON *names, FILE *pattern, const struct format *format)
{
    write_caseless(pattern, names->child ? "|" : "^(", format->name);
    json_append_string(names, format->name);
    if (format->fourcc[0])
        write_caseless(pattern, "|", format->fourcc);
    for (const char *const *alias = format->aliases; *alias; alias++)
        write_caseless(pattern, "|", *alias);
}

static void describe_format(cJSON *schema, const struct format *extra)
{
    set_type(schema, "string");
    cJSON *names = cJSON_AddArrayToObject(schema, "examples");
    char text[16384] = "";
    FILE *pattern = names ? fmemopen(text, sizeof text, "w") : NULL;
    if (!pattern)
        return;
    for (const struct format *format = formats; format->name; format++)
        add_format(names, pattern, format);
    if (extra)
        add_format(names, pattern, extra);
    fputs(")$", pattern);
    fclose(pattern);
    cJSON_AddStringToObject(schema, "pattern", text);
}

/* Returns the schema of the map's values. */
static cJSON *describe_map(cJSON *schema, double most)
{
    set_type(schema, "object");
    cJSON_AddNumberToObject(schema, "maxProperties", most);
    cJSON_AddStringToObject(cJSON_AddObjectToObject(schema, "propertyNames"), "pattern",
                            name_pattern);
    return cJSON_AddObjectToObject(schema, "additionalProperties");
}

static void describe_named_value(cJSON *schema)
{
    static const char *const types[] = {"integer", "boolean", "string"};
    cJSON_AddItemToObject(schema, "type", cJSON_CreateStringArray(types, COUNT_OF(types)));
    cJSON_AddStringToObject(schema, "pattern", name_pattern);
}

static void describe_type(cJSON *schema, const struct param *param)
{
    cJSON *list = NULL;
    switch (param->type) {
    case PARAM_BOOL:
        set_type(schema, "boolean");
        break;
    case PARAM_INTEGER:
    case PARAM_NUMBER:
        set_type(schema, param->type == PARAM_INTEGER ? "integer" : "number");
        cJSON_AddNumberToObject(schema, "minimum", param->min);
        cJSON_AddNumberToObject(schema, "maximum", param->max);
        break;
    case PARAM_CHOICE:
        list = cJSON_AddArrayToObject(schema, "enum");
        for (const char *const *choice = param->choices; *choice; choice++)
            json_append_string(list, *choice);
        break;
    case PARAM_FORMAT:
        describe_format(schema, param->extra_format);
        break;
    case PARAM_NAME:
        set_type(schema, "string");
        cJSON_AddStringToObject(schema, "pattern", name_pattern);
        break;
    case PARAM_PATH:
        set_type(schema, "string");
        cJSON_AddNumberToObject(schema, "minLength", 1);
        break;
    case PARAM_NAMES:
    case PARAM_PATHS:
        describe_type(
            describe_list(schema, param->min, param->max),
            &(struct param){.type = param->type == PARAM_NAMES ? PARAM_NAME : PARAM_PATH});
        break;
    case PARAM_COLOR:
        list = cJSON_AddArrayToObject(schema, "anyOf");
        set_type(json_append_object(list), "number");
        set_type(describe_list(json_append_object(list), 1, MAX_CHANNELS), "number");
        break;
    case PARAM_NUMBERS:
        set_type(describe_list(schema, param->min, param->max), "number");
        break;
    case PARAM_POINTS:
        set_type(describe_list(describe_list(schema, param->min, param->max), 2, 2), "number");
        break;
    case PARAM_JSON:
        break;
    case PARAM_GROUP:
        begin_object(schema);
        add_table(schema, param->members, NULL);
        break;
    case PARAM_LIST:
        describe_family(describe_list(schema, param->min, param->max), param->family);
        break;
    case PARAM_VALUES:
        describe_named_value(describe_map(schema, param->max));
        break;
    case PARAM_MAP:
        describe_family(describe_map(schema, param->max), param->family);
        break;
    }
}

static void describe_param(cJSON *schema, const struct param *param)
{
    char description[512];
    snprintf(description, sizeof description, "%s%s%s.", param->help,
             param->unset ? ". Default: " : "", param->unset ? param->unset : "");
    cJSON_AddStringToObject(schema, "description", description);
    describe_type(schema, param);
    if (param->required || param->unset)
        return;
    if (param->type == PARAM_BOOL)
        cJSON_AddBoolToObject(schema, "default", param->preset != 0);
    else if (param->type == PARAM_INTEGER || param->type == PARAM_NUMBER)
        cJSON_AddNumberToObject(schema, "default", param->preset);
    else if (param->type == PARAM_CHOICE)
        cJSON_AddStringToObject(schema, "default", param->choices[(int)param->preset]);
}

cJSON *schema_create(const char *title, const struct param *table)
{
    cJSON *schema = cJSON_CreateObject();
    cJSON_AddStringToObject(schema, "$schema", "https://json-schema.org/draft/2020-12/schema");
    cJSON_AddStringToObject(schema, "title", title);
    begin_object(schema);
    add_table(schema, table, NULL);
    return schema;
}
