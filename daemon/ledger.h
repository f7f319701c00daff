/* The config in its three versions: as the file has it, as it is saved, and as it is in force.
 * A ledger is immutable; each function makes the next from the last, and changes nothing else.
 * Any thread. */
#pragma once

#include "daemon/settings.h"

/* Where the versions come from. It outlives every ledger. */
struct origins {
    const char *config_path;      /* as it was given */
    char config_file[PATH_MAX];   /* the same, but absolute */
    char config_folder[PATH_MAX]; /* absolute; relative paths start here */
    char state_folder[PATH_MAX];  /* absolute, or empty if nothing is saved */
};

struct ledger {
    const struct origins *origins;
    struct settings *file;  /* as it was last read */
    struct settings *saved; /* that, with the changes that outlive the process */
    struct settings *live;  /* that, with the rest */
    bool needs_saving;      /* before it is put in force */
};

/* A merge patch; or a path with its value; or a path to remove. */
struct config_edit {
    const cJSON *patch;
    const char *path;
    const cJSON *value;
    bool persists;
};

/* `state_folder` may be NULL. Errors of this and the next two name the file at fault. */
bool origins_init(struct origins *origins, const char *config_path, const char *state_folder,
                  struct error *error);

/* Each fills its first argument, which is to be finished even after a failure. */
bool ledger_load(struct ledger *ledger, const struct origins *origins, struct error *error);
bool ledger_reload(struct ledger *next, const struct ledger *last, struct error *error);
bool ledger_edit(struct ledger *next, const struct ledger *last, const struct config_edit *edit,
                 struct error *error);
void ledger_reset(struct ledger *next, const struct ledger *last);
void ledger_finish(struct ledger *ledger);

/* Names the files that a fault in `live` comes from. */
void ledger_explain(const struct ledger *ledger, struct error *error);

/* Writes the state, if that is needed and there is a folder for it. */
bool ledger_save(const struct ledger *ledger, struct error *error);

/* A list of where `live` differs from `file`, each with "path", "saved", and "file" and "value"
 * where those have one. It points into the ledger. */
cJSON *ledger_differences(const struct ledger *ledger);
