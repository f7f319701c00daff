/* Privacy shapes that were set over the socket must not be lost when the file renames a camera.
 * Any thread. */
#pragma once

#include "config/json.h"

/* `before` is the old file, `changed` what the socket made of it, and `merged` that with the
 * file's edits. Gives such shapes to each new camera with the same source. Fails if there are new
 * cameras and none has it, since one of them may be the same camera all the same. */
bool renames_keep_shapes(const cJSON *before, const cJSON *changed, cJSON *merged,
                         struct error *error);
