/* What the daemon needs to know of a file camera. Any thread. */
#pragma once

#include "capture/source.h"

/* About how many frames the file has; 0 if it cannot be read. */
uint64_t file_source_frames(const struct source_setup *setup);

/* Whether it is a file camera that has given its one frame, and will give no more. Takes NULL. */
bool file_source_has_shown_still(const struct source *source);
