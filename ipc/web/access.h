/* Who may ask for what. Thread-safe. */
#pragma once

#include "ipc/web/reply.h"
#include "ipc/web/site.h"

enum right {
    RIGHT_NONE, /* the page's own files, which hold nothing of this host */
    RIGHT_METRICS,
    RIGHT_VIEW,
    RIGHT_CHANGE
};

struct refusal {
    unsigned status; /* of HTTP; 0 if the request may go on */
    const char *reason;
};

struct refusal access_check(const struct site *site, struct MHD_Connection *connection,
                            enum right needed);
