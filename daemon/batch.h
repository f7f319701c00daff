/* Running without sockets, from files into files. It blocks until every camera has ended. */
#pragma once

#include "daemon/output.h"
#include "daemon/settings.h"
#include "gpu/engine.h"

struct batch_target {
    const char *folder;
    const struct output_format *format;
};

/* `--batch`: runs the file cameras once to their end, and writes each pipeline's frames, masks and
 * events into the target. `folder` is where the config's relative paths start. */
bool batch_run(const struct settings *settings, const char *folder,
               const struct batch_target *target, const struct engine_choice *choice,
               struct error *error);
