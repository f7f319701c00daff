/* What stands in the way of removing a camera or a pipeline. Any thread. */
#pragma once

#include "daemon/settings.h"

/* Fails if `settings` still use one that only `before` has, and names its users. */
bool removals_check(const struct settings *settings, const struct settings *before,
                    struct error *error);
