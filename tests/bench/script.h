/* Runs the benchmark's Python scripts, with $PYTHON or else python3. */
#pragma once

#include "config/json.h"

/* If the scripts cannot import OpenCV, reports the case as skipped. */
bool script_offers_opencv(const char *name);

/* `arguments` start with the script's path in the source tree, and end with NULL. Returns the one
 * JSON value that it prints, which the caller deletes. A script that fails ends the run. */
cJSON *script_run(const char *const *arguments);
