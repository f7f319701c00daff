/* Reading a request's headers, and answering it. For the connection's own thread. */
#pragma once

#include <microhttpd.h>

#include "core/error.h"

/* NULL if the request has none. */
const char *request_header(struct MHD_Connection *connection, const char *name);
int request_fd(struct MHD_Connection *connection);

/* Takes `response`, which may be NULL for want of memory, and adds what every answer carries. */
enum MHD_Result reply_with(struct MHD_Connection *connection, unsigned status, const char *type,
                           struct MHD_Response *response);

/* Takes `text`, and frees it. */
enum MHD_Result reply_with_text(struct MHD_Connection *connection, unsigned status,
                                const char *type, char *text);

/* A sentence for people, as plain text. */
enum MHD_Result reply_sentence(struct MHD_Connection *connection, unsigned status,
                               const char *text);
