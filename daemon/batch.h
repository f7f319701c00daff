#pragma once

#include "daemon/settings.h"
#include "gpu/engine.h"

/* `--batch`: runs the file cameras once to their end, and writes each pipeline's frames, masks and
 * events into `output`. `folder` is where the config's relative paths start. */
bool batch_run(const struct settings *settings, const char *folder, const char *output,
               const struct engine_choice *choice, struct error *error);
