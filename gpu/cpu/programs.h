/* The CPU engine's programs. They run a job inside submit(), so they ignore its queue. */
#pragma once

#include "gpu/engine.h"

extern const struct program_class cpu_point_program;
extern const struct program_class cpu_staged_program;
