#include "daemon/confine.h"

#include <stdlib.h>

#include "core/folders.h"
#include "core/text.h"

struct path_list {
    const char **at; /* NULL only counts */
    size_t count;
};

static bool add_path(void *context, UNUSED const struct param *param, const char *const *path,
                     UNUSED struct error *error)
{
    struct path_list *list = context;
    if (list->at)
        list->at[list->count] = *path;
    list->count++;
    return true;
}

/* Sorted. The caller frees `at`, which is NULL if memory ran out. */
static struct path_list paths_of(const struct settings *settings, struct error *error)
{
    struct path_list counted = {0};
    if (settings)
        params_visit_paths(settings_params, settings, add_path, &counted, error);
    struct path_list list = {allocate(counted.count, sizeof *list.at, error)};
    if (settings && list.at) {
        params_visit_paths(settings_params, settings, add_path, &list, error);
        qsort(list.at, list.count, sizeof *list.at, text_compare_pointed);
    }
    return list;
}

bool confine_to(const struct ledger *ledger, struct error *error)
{
    const char *usual[] = {ledger->origins->config_folder, ledger->origins->state_folder};
    struct texts folders = ledger->file->folders;
    if (!folders.at)
        folders = (struct texts){usual, usual[1][0] ? 2 : 1};
    struct path_list trusted = paths_of(ledger->file, error);
    bool confined =
        trusted.at && folders_confine(folders, (struct texts){trusted.at, trusted.count}, error);
    free(trusted.at);
    return confined;
}

static bool check_path(void *context, const struct param *param, const char *const *path,
                       struct error *error)
{
    const struct path_list *known = context;
    return bsearch(path, known->at, known->count, sizeof *known->at, text_compare_pointed) ||
           folders_allow(*path, param->is_device, error);
}

bool confine_check(const struct settings *settings, const struct settings *before,
                   struct error *error)
{
    struct path_list known = paths_of(before, error);
    bool good =
        known.at && params_visit_paths(settings_params, settings, check_path, &known, error);
    free(known.at);
    return good;
}
