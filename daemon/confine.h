/* The config's `folders`: paths that came over a socket stay within them. One thread at a time. */
#pragma once

#include "daemon/ledger.h"

/* Sets the process's bounds from the ledger's file, whose own paths may point anywhere. */
bool confine_to(const struct ledger *ledger, struct error *error);

/* Checks the paths that `before`, which may be NULL, did not have. Each is checked again whenever
 * it is opened, so one that has gone astray since need not block other changes. */
bool confine_check(const struct settings *settings, const struct settings *before,
                   struct error *error);
