/* Parameter tables. One table describes a struct, and feeds validation, defaults, the JSON schema
 * and the reference page. Tables are constant; what config/ reads from them is immutable. */
#pragma once

#include "core/base.h"
#include "core/error.h"

enum param_type {
    PARAM_BOOL,    /* bool */
    PARAM_INTEGER, /* int */
    PARAM_NUMBER,  /* double */
    PARAM_CHOICE,  /* int: an index into `choices` */
    PARAM_FORMAT,  /* const struct format * */
    PARAM_NAME,    /* const char * */
    PARAM_PATH,    /* const char *: absolute */
    PARAM_NAMES,   /* struct texts, sorted */
    PARAM_PATHS,   /* struct texts: absolute */
    PARAM_COLOR,   /* struct numbers: one number, or one a channel */
    PARAM_NUMBERS, /* struct numbers */
    PARAM_POINTS,  /* struct numbers: x, y, x, y... */
    PARAM_VALUES,  /* struct named_values */
    PARAM_JSON,    /* const cJSON *: any value, pointing into the input */
    PARAM_GROUP,   /* an object whose `members` lie in the same struct */
    PARAM_LIST,    /* struct items, of one `family` */
    PARAM_MAP,     /* struct items, each under a name, and sorted by it */
};

/* A table ends with a row whose name is NULL. */
struct param {
    const char *name;
    enum param_type type;
    size_t offset;
    const char *help;
    double min; /* of the value, or of the count for numbers, points, lists and maps */
    double max;
    double preset;     /* the value when the key is absent; pointers are then NULL */
    const char *unset; /* what absence means, where `preset` only marks it */
    bool required;
    bool is_live;   /* it can change without its owner being made anew */
    bool is_device; /* a path that may lie under /dev */
    bool is_copied; /* a path whose field is a struct named_file: its contents count too */
    unsigned trait; /* if not 0, only kinds with this trait have the parameter */
    const char *const *choices;
    const struct param *members;
    const struct family *family;
    const struct format *extra_format; /* allowed beside the table of formats */
};

/* One variant of an object: a source, a mask step or an op. Each class starts with one. */
struct kind {
    const char *name;
    const char *help;
    const struct param *params; /* may be NULL */
    size_t size;                /* of the struct that they describe */
    unsigned traits;
    bool (*check)(const void *params, struct error *error); /* optional: rules across fields */
};

struct family {
    const char *title;
    const char *selector; /* the key that names the kind; NULL if each kind is a key of its own */
    const struct kind *const *kinds; /* ending with NULL; NULL if there are no variants */
    const struct param *common;
    size_t common_size;
};

struct numbers {
    const double *at;
    size_t count;
};

struct texts {
    const char *const *at; /* NULL if the key is absent */
    size_t count;
};

/* A whole number or a word, under a name that no table lists. True and false are 1 and 0. */
struct named_value {
    const char *name;
    const char *word; /* NULL for a number */
    int64_t number;
};

struct named_values {
    const struct named_value *at;
    size_t count;
};

struct item {
    const char *key; /* in a map */
    const struct kind *kind;
    const void *common;
    const void *params;
};

struct items {
    const struct item *at;
    size_t count;
};

/* What every element of a list has. A list's common struct starts with it. */
struct element {
    const char *name; /* may be NULL */
    bool enabled;
};

#define ELEMENT_PARAMS                                                                       \
    {"name", PARAM_NAME, offsetof(struct element, name), "Stands for its index in a path"},  \
    {                                                                                        \
        "enabled", PARAM_BOOL, offsetof(struct element, enabled), "If false, it is skipped", \
            .preset = true                                                                   \
    }

static inline bool param_applies(const struct param *param, const struct kind *kind)
{
    return !param->trait || (kind && kind->traits & param->trait);
}

bool params_equal(const struct param *table, const void *first, const void *second);
bool items_equal(const struct family *family, struct items first, struct items second);

/* Compares the kind and its own parameters, and not those common to the family. */
bool item_same_params(const struct item *first, const struct item *second);

/* The same, but passing over live parameters. */
bool item_same_fixed_params(const struct item *first, const struct item *second);

/* `path` points at the field. */
typedef bool path_visitor(void *context, const struct param *param, const char *const *path,
                          struct error *error);

/* Visits each PARAM_PATH that is set, at any depth, until one fails. The error gets its place. */
bool params_visit_paths(const struct param *table, const void *values, path_visitor *visit,
                        void *context, struct error *error);
bool item_visit_paths(const struct family *family, const struct item *item, path_visitor *visit,
                      void *context, struct error *error);

int items_compare_keys(const void *first, const void *second);
const struct item *items_find(struct items map, const char *key);

/* Puts the item's key before the error's path, or in a list its index. Returns false. */
bool fail_within_item(struct error *error, const struct item *item, size_t index);
