/* How much memory the process may have. Linux grants more than there is and then kills the process
 * that touches it, so large blocks are weighed first. Thread-safe; too slow for the frame path. */
#pragma once

#include "core/base.h"
#include "core/error.h"

/* The least of the host's memory and the limits of the process's control groups, in bytes. */
uint64_t memory_ceiling(void);

/* Fails with ENOMEM, and the bytes that are needed, unless that much more is free under them all.
 */
bool memory_has_room(size_t bytes, struct error *error);
