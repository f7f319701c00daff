#pragma once

#include "gpu/stages/crew.h"

/* Runs a task of any stage but a fetch or a store. Thread-safe. */
void stage_run(const struct work *work);

/* The parts of those two that do not depend on the engine; see pack.h. */
void stage_unpack(const struct work *work, int y, const uint8_t *packed);
void stage_pack(const struct work *work, int y, uint8_t *packed);
