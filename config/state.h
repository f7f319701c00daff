/* The saved state: one file in the state folder, replaced by a synced rename. One thread at a time.
 *
 *     {"version": 1, "file": the config file as it was last read, "config": that, as changed} */
#pragma once

#include "config/json.h"

/* What the service uses. */
#define DEFAULT_CONFIG "/etc/frisket/frisket.json"
#define SERVICE_STATE_DIR "/var/lib/frisket"

#define STATE_VERSION 1
#define STATE_FILE_NAME "state.json"

struct saved_state {
    cJSON *whole; /* the caller deletes it; NULL if nothing has been saved */
    const cJSON *file;
    const cJSON *config;
};

bool state_read(const char *folder, struct saved_state *state, struct error *error);

/* When this returns true, the state is on the disk. */
bool state_write(const char *folder, const cJSON *file, const cJSON *config, struct error *error);
