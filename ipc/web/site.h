/* What the command line settles about the server. It does not change once that has started. */
#pragma once

#include "core/params.h"

struct site {
    const char *socket;  /* the daemon's; NULL for the default */
    char *token;         /* NULL if none is needed */
    char *metrics_token; /* opens /metrics alone; may be NULL */
    bool is_read_only;
    struct texts host_names;
};
