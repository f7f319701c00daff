/* What the server does for each of its paths. Each runs on its connection's thread, once access
 * is granted, and has its own connection to the daemon. */
#pragma once

#include "config/json.h"
#include "ipc/web/reply.h"
#include "ipc/web/site.h"

/* `body` is that of a POST, and is only lent. */
typedef enum MHD_Result route_function(const struct site *site, struct MHD_Connection *connection,
                                       const cJSON *body);

route_function serve_metrics;
route_function serve_live;
route_function serve_change;
