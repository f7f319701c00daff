/* The memory that a config needs, against what it may have. Any thread. */
#pragma once

#include "daemon/settings.h"

bool budget_allows(const struct settings *settings, size_t bytes, struct error *error);

/* `--check`: builds every mask and plan that it can without an engine, and prints the memory. */
bool budget_check(const struct settings *settings, struct error *error);
