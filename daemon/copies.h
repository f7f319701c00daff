/* The settings' copies of the pictures that privacy shapes, mask steps and ops name. For the
 * thread that applies changes, but for the release, which comes with the settings' end. */
#pragma once

#include "daemon/settings.h"

/* Gives the settings their copies, once the process is confined and before they are put in force.
 * `before` is what is in force, or NULL. A camera or pipeline that is as it was there keeps its
 * copies, unless `reads_all`. So does a file that is unchanged or gone. */
bool copies_make(struct settings *settings, const struct settings *before, bool reads_all,
                 struct error *error);

void copies_release(struct settings *settings);
