#include "daemon/renames.h"

#include "capture/source.h"
#include "config/merge.h"

static bool has_same_source(const cJSON *first, const cJSON *second)
{
    bool same = true;
    for (const struct kind *const *kind = source_kinds; *kind; kind++)
        same &= json_equal(json_get(first, (*kind)->name), json_get(second, (*kind)->name));
    return same;
}

static bool is_from_socket(const cJSON *shape, const cJSON *filed)
{
    return !json_equal(shape, json_get(json_get(filed, "privacy"), shape->string));
}

static bool has_own_shapes(const cJSON *camera, const cJSON *filed)
{
    const cJSON *shape = NULL;
    cJSON_ArrayForEach (shape, json_get(camera, "privacy"))
        if (shape->string && is_from_socket(shape, filed))
            return true;
    return false;
}

/* A shape that the same edit changed in the file is the file's, as under the old name. */
static bool hand_on_shapes(const cJSON *camera, const cJSON *filed, cJSON *heir)
{
    cJSON *shapes = merge_edits(json_get(filed, "privacy"), json_get(heir, "privacy"),
                                json_get(camera, "privacy"));
    cJSON_DeleteItemFromObjectCaseSensitive(heir, "privacy");
    return cJSON_AddItemToObject(heir, "privacy", shapes);
}

static bool follow_camera(const cJSON *camera, const cJSON *filed, const cJSON *old_cameras,
                          const cJSON *cameras, struct error *error)
{
    const char *newcomer = NULL;
    bool has_heir = false;
    cJSON *other = NULL;
    cJSON_ArrayForEach (other, cameras) {
        if (json_get(old_cameras, other->string))
            continue;
        newcomer = other->string;
        if (!has_same_source(camera, other))
            continue;
        if (!hand_on_shapes(camera, filed, other))
            return fail(error, ENOMEM, "out of memory");
        has_heir = true;
    }
    return has_heir || !newcomer ||
           fail(
               error, EINVAL,
               "camera %s has privacy shapes that were set over the socket, and the edit replaces "
               "it by %s, with another source. If that is the same camera, change its name and its "
               "source one at a time; if not, remove the one before you add the other",
               camera->string, newcomer);
}

bool renames_keep_shapes(const cJSON *before, const cJSON *changed, cJSON *merged,
                         struct error *error)
{
    const cJSON *old_cameras = json_get(changed, "cameras");
    const cJSON *cameras = json_get(merged, "cameras");
    const cJSON *camera = NULL;
    cJSON_ArrayForEach (camera, old_cameras) {
        const cJSON *filed =
            camera->string ? json_get(json_get(before, "cameras"), camera->string) : NULL;
        if (filed && !json_get(cameras, camera->string) && has_own_shapes(camera, filed) &&
            !follow_camera(camera, filed, old_cameras, cameras, error))
            return false;
    }
    return true;
}
