#include "daemon/copies.h"

#include <string.h>

#include "config/merge.h"
#include "core/file_copy.h"
#include "core/log.h"

struct copying {
    struct settings *settings;
    const struct settings *before;
    bool reads_all;

    /* The camera or pipeline at hand. */
    const struct param *map;
    const char *name;
    const struct item *predecessor; /* or NULL */
};

static bool take_if_same_path(void *context, const struct param *param, const char *const *path,
                              UNUSED struct error *error)
{
    struct named_file *wanted = context;
    if (param->is_copied && !wanted->copy && strcmp(*path, wanted->path) == 0)
        wanted->copy = ((const struct named_file *)path)->copy;
    return true;
}

static struct file_copy *copy_in_force(const struct copying *copying, const char *path)
{
    struct named_file wanted = {path};
    struct error unused;
    if (copying->predecessor)
        item_visit_paths(copying->map->family, copying->predecessor, take_if_same_path, &wanted,
                         &unused);
    return wanted.copy;
}

static const cJSON *json_at_hand(const struct copying *copying, const struct settings *settings)
{
    return json_get(json_get(settings->document, copying->map->name), copying->name);
}

static bool must_read(const struct copying *copying)
{
    return copying->reads_all || !copying->predecessor ||
           !json_equal(json_at_hand(copying, copying->settings),
                       json_at_hand(copying, copying->before));
}

/* A file that cannot be opened gets no copy. That is no fault until something needs it. */
static bool read_again(struct named_file *file, struct file_copy *old, struct error *error)
{
    struct error cause;
    struct file_copy *fresh = file_copy_read(file->path, &cause);
    if (!fresh && (cause.code == EFBIG || cause.code == ENOMEM))
        return fail(error, cause.code == EFBIG ? EINVAL : ENOMEM, "%s", cause.message);
    bool is_gone = old && !fresh && cause.code == ENOENT;
    if (is_gone)
        log_line(LEVEL_WARNING, "%s is gone; it stays in force, but the next start needs it",
                 file->path);
    file->copy = file_copy_keep(is_gone || file_copy_equal(fresh, old) ? old : fresh);
    file_copy_release(fresh);
    return true;
}

static bool make_copy(void *context, const struct param *param, const char *const *path,
                      struct error *error)
{
    struct copying *copying = context;
    if (!param->is_copied)
        return true;
    struct named_file *file = (struct named_file *)path;
    struct file_copy *old = copy_in_force(copying, file->path);
    if (!must_read(copying))
        file->copy = file_copy_keep(old);
    else if (!read_again(file, old, error))
        return false;
    if (file->copy)
        copying->settings->copied_bytes += sizeof *file->copy + file->copy->size;
    return true;
}

static struct items items_of(const struct settings *settings, const struct param *map)
{
    return settings ? *(const struct items *)((const char *)settings + map->offset)
                    : (struct items){0};
}

static bool copy_for_map(struct copying *copying, struct error *error)
{
    struct items items = items_of(copying->settings, copying->map);
    for (size_t index = 0; index < items.count; index++) {
        copying->name = items.at[index].key;
        copying->predecessor = items_find(items_of(copying->before, copying->map), copying->name);
        if (!item_visit_paths(copying->map->family, &items.at[index], make_copy, copying, error))
            return fail_within(error, copying->name);
    }
    return true;
}

bool copies_make(struct settings *settings, const struct settings *before, bool reads_all,
                 struct error *error)
{
    if (settings == before)
        return true;
    /* A reset brings back settings that were in force once. */
    copies_release(settings);
    struct copying copying = {settings, before, reads_all};
    for (copying.map = settings_params; copying.map->name; copying.map++)
        if (copying.map->type == PARAM_MAP && !copy_for_map(&copying, error))
            return fail_within(error, copying.map->name);
    return true;
}

static bool release_copy(UNUSED void *context, const struct param *param, const char *const *path,
                         UNUSED struct error *error)
{
    if (!param->is_copied)
        return true;
    struct named_file *file = (struct named_file *)path;
    file_copy_release(file->copy);
    file->copy = NULL;
    return true;
}

void copies_release(struct settings *settings)
{
    struct error unused;
    if (settings->copied_bytes > 0)
        params_visit_paths(settings_params, settings, release_copy, NULL, &unused);
    settings->copied_bytes = 0;
}
