#include "config/merge.h"

#include <stdio.h>
#include <string.h>

/* Finds an object's members at no cost while they are asked for in their own order, as they are
 * between versions of one document. */
struct finder {
    const cJSON *object; /* may be NULL */
    const cJSON *next;
};

static const cJSON *find(struct finder *finder, const char *key)
{
    const cJSON *found = finder->next && strcmp(finder->next->string, key) == 0
                             ? finder->next
                             : json_get(finder->object, key);
    if (found)
        finder->next = found->next;
    return found;
}

static struct finder finder_of(const cJSON *object)
{
    return object && cJSON_IsObject(object) ? (struct finder){object, object->child}
                                            : (struct finder){0};
}

bool json_equal(const cJSON *first, const cJSON *second)
{
    if (!first || !second || first == second)
        return first == second;
    if ((uint8_t)first->type != (uint8_t)second->type ||
        cJSON_GetArraySize(first) != cJSON_GetArraySize(second))
        return false;
    if (!first->child)
        return cJSON_Compare(first, second, true);
    struct finder finder = finder_of(second);
    const cJSON *element = second->child;
    for (const cJSON *child = first->child; child; child = child->next, element = element->next)
        if (!json_equal(child, finder.object ? find(&finder, child->string) : element))
            return false;
    return true;
}

/* Whether two objects are versions of one step, op or shape, so that their keys can be mixed. */
static bool are_alike(const cJSON *first, const cJSON *second)
{
    static const char *const keys[] = {"name", "type", "op"};
    if (!first || !second || !cJSON_IsObject(first) || !cJSON_IsObject(second))
        return false;
    for (size_t index = 0; index < COUNT_OF(keys); index++) {
        const cJSON *one = json_get(first, keys[index]);
        const cJSON *other = json_get(second, keys[index]);
        if ((cJSON_IsString(one) || cJSON_IsString(other)) && !json_equal(one, other))
            return false;
    }
    return true;
}

static bool lists_are_alike(const cJSON *first, const cJSON *second)
{
    if (!first || !second || !cJSON_IsArray(first) || !cJSON_IsArray(second))
        return false;
    const cJSON *one = first->child;
    const cJSON *other = second->child;
    for (; are_alike(one, other); other = other->next)
        one = one->next;
    return !one && !other;
}

static bool merge_members(const cJSON *before, const cJSON *after, cJSON *ours);

/* Our version of an element of the list `before`, or NULL. */
static cJSON *find_counterpart(const cJSON *before, const cJSON *element, int index, cJSON *ours)
{
    if (lists_are_alike(before, ours))
        return cJSON_GetArrayItem(ours, index);
    for (cJSON *own = ours->child; own && json_get(element, "name"); own = own->next)
        if (are_alike(own, element))
            return own;
    return NULL;
}

/* Returns false if an edited element is not to be found in our list. */
static bool merge_elements(const cJSON *before, const cJSON *after, cJSON *ours)
{
    int index = 0;
    const cJSON *edited = after->child;
    for (const cJSON *old = before->child; old; old = old->next, edited = edited->next, index++) {
        if (json_equal(old, edited))
            continue;
        cJSON *own = find_counterpart(before, old, index, ours);
        if (!own || !merge_members(old, edited, own))
            return false;
    }
    return true;
}

/* `before` and `after` differ, and either may be NULL. */
static bool merge_member(const char *key, const cJSON *before, const cJSON *after, cJSON *parent)
{
    cJSON *own = json_get(parent, key);
    if (!after) {
        if (json_is_collection(before) && cJSON_IsObject(own) && !merge_members(before, NULL, own))
            return false;
        if (!json_is_collection(before) || cJSON_GetArraySize(own) == 0)
            cJSON_DeleteItemFromObjectCaseSensitive(parent, key);
        return true;
    }
    if (are_alike(after, own) && (!before || are_alike(before, after)))
        return merge_members(before, after, own);
    if (lists_are_alike(before, after) && cJSON_IsArray(own) && merge_elements(before, after, own))
        return true;
    cJSON *copy = cJSON_Duplicate(after, true);
    return own ? cJSON_ReplaceItemInObjectCaseSensitive(parent, key, copy)
               : cJSON_AddItemToObject(parent, key, copy);
}

static bool merge_members(const cJSON *before, const cJSON *after, cJSON *ours)
{
    struct finder in_before = finder_of(before);
    struct finder in_after = finder_of(after);
    for (const cJSON *old = in_before.next; old; old = old->next)
        if (!find(&in_after, old->string) && !merge_member(old->string, old, NULL, ours))
            return false;
    for (const cJSON *edited = after ? after->child : NULL; edited; edited = edited->next) {
        const cJSON *old = find(&in_before, edited->string);
        if (!json_equal(old, edited) && !merge_member(edited->string, old, edited, ours))
            return false;
    }
    return true;
}

cJSON *merge_edits(const cJSON *before, const cJSON *after, const cJSON *ours)
{
    if (json_equal(before, ours))
        return cJSON_Duplicate(after, true);
    cJSON *merged = cJSON_Duplicate(ours, true);
    if (merged && merge_members(before, after, merged))
        return merged;
    cJSON_Delete(merged);
    return NULL;
}

struct visitor {
    void (*visit)(void *context, const struct difference *difference);
    void *context;
};

static void compare(const struct visitor *visitor, struct difference place);

/* Keys in a valid config are names, which need no escaping. */
static void compare_within(const struct visitor *visitor, const char *parent, const char *key,
                           struct difference place)
{
    if (json_equal(place.before, place.after))
        return;
    char path[512];
    snprintf(path, sizeof path, "%s/%s", parent, key);
    place.path = path;
    compare(visitor, place);
}

static void compare_members(const struct visitor *visitor, struct difference place)
{
    struct finder in_before = finder_of(place.before);
    struct finder in_after = finder_of(place.after);
    struct finder in_other = finder_of(place.other);
    for (const cJSON *old = in_before.next; old; old = old->next)
        if (!find(&in_after, old->string))
            compare_within(visitor, place.path, old->string,
                           (struct difference){NULL, old, NULL, find(&in_other, old->string)});
    for (const cJSON *now = place.after->child; now; now = now->next)
        compare_within(visitor, place.path, now->string,
                       (struct difference){NULL, find(&in_before, now->string), now,
                                           find(&in_other, now->string)});
}

static void compare_elements(const struct visitor *visitor, struct difference place)
{
    const cJSON *now = place.after->child;
    bool other_is_alike = lists_are_alike(place.after, place.other);
    int index = 0;
    for (const cJSON *old = place.before->child; old; old = old->next, now = now->next, index++) {
        const char *name = cJSON_GetStringValue(json_get(now, "name"));
        char digits[16];
        snprintf(digits, sizeof digits, "%d", index);
        const cJSON *other = other_is_alike ? cJSON_GetArrayItem(place.other, index) : NULL;
        compare_within(visitor, place.path, name ? name : digits,
                       (struct difference){NULL, old, now, other});
    }
}

static void compare(const struct visitor *visitor, struct difference place)
{
    bool has_both = place.before && place.after;
    if (has_both && are_alike(place.before, place.after))
        compare_members(visitor, place);
    else if (has_both && lists_are_alike(place.before, place.after))
        compare_elements(visitor, place);
    else
        visitor->visit(visitor->context, &place);
}

void merge_visit_differences(const cJSON *before, const cJSON *after, const cJSON *other,
                             void (*visit)(void *context, const struct difference *difference),
                             void *context)
{
    compare(&(struct visitor){visit, context}, (struct difference){"", before, after, other});
}
