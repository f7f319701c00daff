/* Where the process may open the paths of its config. Until folders_confine() that is anywhere.
 * Thread-safe. */
#pragma once

#include <stdio.h>

#include "core/params.h"

/* From now on a path must be one of `trusted`, or lead into one of `folders`. Both are copied. */
bool folders_confine(struct texts folders, struct texts trusted, struct error *error);

/* The path need not exist yet. A device may lie under /dev too. Fails with EINVAL. */
bool folders_allow(const char *path, bool is_device, struct error *error);

/* Opens a file for reading. What is not allowed is EACCES, even through a link that changes
 * meanwhile; what is not a regular file is EINVAL. `size` may be NULL. */
FILE *folders_open(const char *path, size_t *size, struct error *error);
