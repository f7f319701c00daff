/* The stages, compiled for the host. Thread-safe. */
#pragma once

#include "gpu/stages/crew.h"

/* Runs a task, or some rows of one that goes by rows. */
typedef void stage_function(const struct work *work);

/* For any stage but a fetch or a store, for which it is NULL. */
stage_function *stage_function_for(enum stage_kind kind);

/* Those two, for one row of the plane. `packed` is the tile's part of it. */
void stage_unpack(const struct work *work, int y, const uint8_t *packed);
void stage_pack(const struct work *work, int y, uint8_t *packed);
