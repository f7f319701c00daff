#include "daemon/ledger.h"

#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "config/edit.h"
#include "config/merge.h"
#include "config/state.h"
#include "core/text.h"
#include "daemon/renames.h"

bool origins_init(struct origins *origins, const char *config_path, const char *state_folder,
                  struct error *error)
{
    *origins = (struct origins){.config_path = config_path};
    char copy[PATH_MAX];
    text_copy(copy, sizeof copy, config_path);
    if (!realpath(dirname(copy), origins->config_folder))
        return fail_errno(error, "%s: cannot open the file", config_path);
    const char *slash = strrchr(config_path, '/');
    snprintf(origins->config_file, sizeof origins->config_file, "%s/%s", origins->config_folder,
             slash ? slash + 1 : config_path);
    if (state_folder && !realpath(state_folder, origins->state_folder))
        return fail_errno(error, "cannot use the state folder %s", state_folder);
    return true;
}

/* Takes the document, which is NULL if memory ran out. Equal versions share their settings. */
static struct settings *settings_of(cJSON *document, const struct settings *before,
                                    struct settings *likely, const struct origins *origins,
                                    struct error *error)
{
    if (!document) {
        error_set(error, ENOMEM, "out of memory");
        return NULL;
    }
    if (!likely || !json_equal(document, likely->document))
        return settings_create_after(before, document, origins->config_folder, error);
    cJSON_Delete(document);
    return settings_keep(likely);
}

static bool read_file(struct ledger *ledger, struct error *error)
{
    cJSON *document = json_read_file(ledger->origins->config_path, error);
    ledger->file = document ? settings_of(document, NULL, NULL, ledger->origins, error) : NULL;
    if (ledger->file)
        return true;
    error_explain(error, "%s", ledger->origins->config_path);
    error->code = EINVAL;
    return false;
}

/* What `changed` made of the file `before`, with the file's edits since then. */
static struct settings *follow_file(const struct ledger *ledger, const cJSON *before,
                                    const cJSON *changed, struct error *error)
{
    cJSON *merged = merge_edits(before, ledger->file->document, changed);
    struct settings *settings = NULL;
    if (!merged || renames_keep_shapes(before, changed, merged, error))
        settings = settings_of(merged, NULL, ledger->file, ledger->origins, error);
    else
        cJSON_Delete(merged);
    if (!settings)
        error_explain(error, "%s does not fit with the changes made over the socket",
                      ledger->origins->config_path);
    return settings;
}

bool ledger_load(struct ledger *ledger, const struct origins *origins, struct error *error)
{
    *ledger = (struct ledger){origins};
    struct saved_state state = {0};
    if (!read_file(ledger, error))
        return false;
    if (origins->state_folder[0] && !state_read(origins->state_folder, &state, error)) {
        error_explain(error, "cannot read the saved changes in %s/" STATE_FILE_NAME,
                      origins->state_folder);
        error_append(error, ". They may include privacy shapes. Repair or restore that file; or "
                            "move it away to start from the config file alone");
        error->code = EINVAL;
        return false;
    }
    ledger->saved = state.whole ? follow_file(ledger, state.file, state.config, error)
                                : settings_keep(ledger->file);
    ledger->needs_saving = state.whole && !json_equal(state.file, ledger->file->document);
    cJSON_Delete(state.whole);
    if (!ledger->saved) {
        error_append(error, ". Undo the edit, or correct \"config\" in %s/" STATE_FILE_NAME,
                     origins->state_folder);
        return false;
    }
    ledger->live = settings_keep(ledger->saved);
    return true;
}

bool ledger_reload(struct ledger *next, const struct ledger *last, struct error *error)
{
    *next = (struct ledger){last->origins};
    if (!read_file(next, error))
        return false;
    const cJSON *before = last->file->document;
    next->needs_saving = !json_equal(before, next->file->document);
    next->saved = follow_file(next, before, last->saved->document, error);
    if (next->saved)
        next->live = last->live == last->saved
                         ? settings_keep(next->saved)
                         : follow_file(next, before, last->live->document, error);
    if (!next->live)
        error_append(error, ". Undo the edit, or change what `frisketctl config --diff` shows");
    return next->live != NULL;
}

static bool apply_edit(cJSON **document, const struct config_edit *edit, struct error *error)
{
    if (edit->patch)
        return edit_patch(document, edit->patch, error);
    if (edit->value)
        return edit_set(document, edit->path, edit->value, error);
    return edit_remove(document, edit->path, error);
}

static struct settings *edit_live(const struct ledger *last, const struct config_edit *edit,
                                  struct error *error)
{
    cJSON *document = cJSON_Duplicate(last->live->document, true);
    if (document && !apply_edit(&document, edit, error)) {
        cJSON_Delete(document);
        return NULL;
    }
    struct settings *settings = settings_of(document, last->live, NULL, last->origins, error);
    if (!settings || json_equal(json_get(settings->document, "folders"),
                                json_get(last->live->document, "folders")))
        return settings;
    settings_release(settings);
    error_set(error, EINVAL, "can be set only in the config file");
    error_within(error, "folders");
    return NULL;
}

/* Saves what the edit touched, and leaves the other unsaved changes unsaved. */
static struct settings *edit_saved(const struct ledger *last, struct settings *live,
                                   const struct config_edit *edit, struct error *error)
{
    if (last->saved == last->live)
        return settings_keep(live);
    cJSON *document = cJSON_Duplicate(last->saved->document, true);
    struct edited edited = {last->live->document, live->document};
    struct settings *settings = NULL;
    if (!document || (edit->patch ? edit_copy_patched(&document, edited, edit->patch, error)
                                  : edit_copy_path(&document, edited, edit->path, error)))
        settings = settings_of(document, last->saved, live, last->origins, error);
    else
        cJSON_Delete(document);
    if (!settings)
        error_explain(error, "it cannot be saved without a change that was made with \"persist\": "
                             "false, since then");
    return settings;
}

bool ledger_edit(struct ledger *next, const struct ledger *last, const struct config_edit *edit,
                 struct error *error)
{
    bool persists = edit->persists && last->origins->state_folder[0];
    *next = (struct ledger){last->origins, settings_keep(last->file), .needs_saving = persists};
    next->live = edit_live(last, edit, error);
    if (next->live)
        next->saved =
            persists ? edit_saved(last, next->live, edit, error) : settings_keep(last->saved);
    return next->saved != NULL;
}

void ledger_reset(struct ledger *next, const struct ledger *last)
{
    *next = (struct ledger){last->origins, settings_keep(last->file), settings_keep(last->file),
                            settings_keep(last->file), .needs_saving = true};
}

void ledger_finish(struct ledger *ledger)
{
    settings_release(ledger->file);
    settings_release(ledger->saved);
    settings_release(ledger->live);
    *ledger = (struct ledger){0};
}

void ledger_explain(const struct ledger *ledger, struct error *error)
{
    const struct origins *origins = ledger->origins;
    if (ledger->live == ledger->file)
        error_explain(error, "%s", origins->config_path);
    else
        error_explain(error, "%s, with the changes saved in %s/" STATE_FILE_NAME,
                      origins->config_path, origins->state_folder);
}

bool ledger_save(const struct ledger *ledger, struct error *error)
{
    const char *folder = ledger->origins->state_folder;
    return !ledger->needs_saving || !folder[0] ||
           state_write(folder, ledger->file->document, ledger->saved->document, error);
}

static void add_difference(void *list, const struct difference *difference)
{
    cJSON *entry = json_append_object(list);
    cJSON_AddStringToObject(entry, "path", difference->path);
    if (difference->before)
        cJSON_AddItemReferenceToObject(entry, "file", (cJSON *)difference->before);
    if (difference->after)
        cJSON_AddItemReferenceToObject(entry, "value", (cJSON *)difference->after);
    cJSON_AddBoolToObject(entry, "saved", json_equal(difference->after, difference->other));
}

cJSON *ledger_differences(const struct ledger *ledger)
{
    cJSON *list = cJSON_CreateArray();
    if (list && ledger->live != ledger->file)
        merge_visit_differences(ledger->file->document, ledger->live->document,
                                ledger->saved->document, add_difference, list);
    return list;
}
