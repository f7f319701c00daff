#include "config/edit.h"

#include <stdlib.h>
#include <string.h>

#include "config/merge.h"
#include "core/text.h"

/* Above any object that a valid config has. Finding a key takes time in step with the count. */
#define MOST_PATCH_KEYS 2048

/* The last step of a path. */
struct place {
    cJSON *parent;
    cJSON *existing; /* NULL if nothing is there yet */
    char key[256];
};

static cJSON *copy_of(const cJSON *value, struct error *error)
{
    cJSON *copy = cJSON_Duplicate(value, true);
    if (!copy)
        error_set(error, ENOMEM, "out of memory");
    return copy;
}

/* Takes `value`. A replaced member keeps its position. */
static void put_member(cJSON *object, const char *key, cJSON *value)
{
    if (json_get(object, key))
        cJSON_ReplaceItemInObjectCaseSensitive(object, key, value);
    else
        cJSON_AddItemToObject(object, key, value);
}

static bool merge(cJSON *object, const cJSON *patch, struct error *error)
{
    if (cJSON_GetArraySize(patch) > MOST_PATCH_KEYS)
        return fail(error, EINVAL, "an object in a patch has at most %d keys", MOST_PATCH_KEYS);
    for (const cJSON *change = patch->child; change; change = change->next) {
        const char *key = change->string;
        if (cJSON_IsNull(change)) {
            cJSON_DeleteItemFromObjectCaseSensitive(object, key);
        } else if (cJSON_IsObject(change)) {
            if (!cJSON_IsObject(json_get(object, key)))
                put_member(object, key, cJSON_CreateObject());
            if (!merge(json_get(object, key), change, error))
                return fail_within(error, key);
        } else {
            cJSON *copy = copy_of(change, error);
            if (!copy)
                return false;
            put_member(object, key, copy);
        }
    }
    return true;
}

static bool replace_document(cJSON **document, const cJSON *value, struct error *error)
{
    cJSON_Delete(*document);
    *document = copy_of(value, error);
    return *document != NULL;
}

bool edit_patch(cJSON **document, const cJSON *patch, struct error *error)
{
    if (!cJSON_IsObject(patch))
        return replace_document(document, patch, error);
    return merge(*document, patch, error);
}

/* Unescapes the step that follows the '/' at *path, and moves past it. */
static bool read_step(const char **path, struct place *place, struct error *error)
{
    size_t length = 0;
    for ((*path)++; **path && **path != '/'; (*path)++) {
        char character = **path;
        if (character == '~') {
            (*path)++;
            if (**path != '0' && **path != '1')
                return fail(error, EINVAL, "in a path, '~' is followed by 0 or 1");
            character = **path == '0' ? '~' : '/';
        }
        if (length + 1 == sizeof place->key)
            return fail(error, EINVAL, "a step of a path is at most %zu bytes", length);
        place->key[length++] = character;
    }
    place->key[length] = '\0';
    return true;
}

static cJSON *find_element(cJSON *list, const char *key)
{
    if (text_is_digits(key))
        return strlen(key) < 9 ? cJSON_GetArrayItem(list, (int)strtol(key, NULL, 10)) : NULL;
    for (cJSON *element = list->child; element; element = element->next) {
        const char *name = cJSON_GetStringValue(json_get(element, "name"));
        if (name && strcmp(name, key) == 0)
            return element;
    }
    return NULL;
}

/* Looks the key up, and fails unless it is there or could be added. */
static bool look_up(struct place *place, bool creates, struct error *error)
{
    if (cJSON_IsArray(place->parent)) {
        place->existing = find_element(place->parent, place->key);
        if (place->existing || (creates && strcmp(place->key, "-") == 0))
            return true;
        return fail(error, EINVAL,
                    "the list has no element with this index or name (it has %d; \"-\" appends)",
                    cJSON_GetArraySize(place->parent));
    }
    if (!cJSON_IsObject(place->parent))
        return fail(error, EINVAL, "the path goes through %s, which has no parts",
                    json_type_name(place->parent));
    place->existing = json_get(place->parent, place->key);
    return place->existing || creates || fail(error, EINVAL, "nothing is set here");
}

static bool walk(cJSON *document, const char *whole, bool creates, struct place *place,
                 struct error *error)
{
    if (whole[0] != '/')
        return fail(error, EINVAL, "a path starts with '/', as in /pipelines/NAME/outside");
    place->parent = document;
    const char *path = whole;
    for (int depth = 0; depth < JSON_MAX_DEPTH; depth++) {
        if (!read_step(&path, place, error))
            return false;
        if (!look_up(place, creates, error)) {
            text_copy(error->path, MIN(sizeof error->path, (size_t)(path - whole) + 1), whole);
            text_repair(error->path);
            return false;
        }
        if (*path == '\0')
            return true;
        if (!place->existing) {
            place->existing = strcmp(path, "/-") == 0 ? cJSON_CreateArray() : cJSON_CreateObject();
            if (cJSON_IsArray(place->parent))
                cJSON_AddItemToArray(place->parent, place->existing);
            else
                cJSON_AddItemToObject(place->parent, place->key, place->existing);
        }
        place->parent = place->existing;
    }
    return fail(error, EINVAL, "a path has at most %d steps", JSON_MAX_DEPTH);
}

bool edit_set(cJSON **document, const char *path, const cJSON *value, struct error *error)
{
    if (path[0] == '\0')
        return replace_document(document, value, error);
    struct place place;
    if (!walk(*document, path, true, &place, error))
        return false;
    cJSON *copy = copy_of(value, error);
    if (!copy)
        return false;
    if (cJSON_IsObject(place.parent))
        put_member(place.parent, place.key, copy);
    else if (place.existing)
        cJSON_ReplaceItemViaPointer(place.parent, place.existing, copy);
    else
        cJSON_AddItemToArray(place.parent, copy);
    return true;
}

bool edit_remove(cJSON **document, const char *path, struct error *error)
{
    struct place place;
    if (!walk(*document, path, false, &place, error))
        return false;
    cJSON_Delete(cJSON_DetachItemViaPointer(place.parent, place.existing));
    return true;
}

static bool copy_member(cJSON *object, const cJSON *edited, const char *key, struct error *error)
{
    if (!json_get(edited, key)) {
        cJSON_DeleteItemFromObjectCaseSensitive(object, key);
        return true;
    }
    cJSON *copy = copy_of(json_get(edited, key), error);
    if (copy)
        put_member(object, key, copy);
    return copy != NULL;
}

/* The same object in the document and in the edited one. */
struct level {
    cJSON *object;
    struct edited edited;
    bool holds_names; /* its members are cameras, say, and no part of one stands alone */
};

/* Goes down to a member whose keys can be copied one by one. If it is to be copied whole instead,
 * `inner->object` is NULL. */
static bool enter(struct level outer, const char *key, struct level *inner, struct error *error)
{
    struct edited edited = {json_get(outer.edited.before, key), json_get(outer.edited.after, key)};
    cJSON *member = json_get(outer.object, key);
    if (!member && cJSON_IsObject(edited.before) && cJSON_IsObject(edited.after)) {
        if (outer.holds_names)
            return fail_at(
                error, key,
                "is temporary; set the whole of it to save it, or make this change temporary too");
        member = cJSON_AddObjectToObject(outer.object, key);
        if (!member)
            return fail(error, ENOMEM, "out of memory");
    }
    *inner = (struct level){cJSON_IsObject(member) && cJSON_IsObject(edited.after) ? member : NULL,
                            edited, json_is_collection(edited.after)};
    return true;
}

static bool copy_patched(struct level level, const cJSON *patch, struct error *error)
{
    for (const cJSON *change = patch->child; change; change = change->next) {
        const char *key = change->string;
        bool gives_whole =
            !json_get(level.object, key) && json_equal(change, json_get(level.edited.after, key));
        struct level inner = {0};
        if (cJSON_IsObject(change) && !gives_whole && !enter(level, key, &inner, error))
            return false;
        if (!(inner.object ? copy_patched(inner, change, error)
                           : copy_member(level.object, level.edited.after, key, error)))
            return fail_within(error, key);
    }
    return true;
}

bool edit_copy_patched(cJSON **document, struct edited edited, const cJSON *patch,
                       struct error *error)
{
    return copy_patched((struct level){*document, edited}, patch, error);
}

static bool copy_path(struct level level, const char *path, struct error *error)
{
    struct place place;
    struct level inner = {0};
    if (!read_step(&path, &place, error) || (path[0] && !enter(level, place.key, &inner, error)))
        return false;
    return (inner.object ? copy_path(inner, path, error)
                         : copy_member(level.object, level.edited.after, place.key, error)) ||
           fail_within(error, place.key);
}

bool edit_copy_path(cJSON **document, struct edited edited, const char *path, struct error *error)
{
    if (path[0] == '\0')
        return replace_document(document, edited.after, error);
    return copy_path((struct level){*document, edited}, path, error);
}
