#include "ipc/web/reply.h"

#include <stdio.h>
#include <string.h>

#include "core/base.h"

static const char *const common_headers[][2] = {
    /* A cache would keep pixels that a later privacy area hides. */
    {"Cache-Control", "no-store"},
    {"Content-Security-Policy",
     "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"X-Content-Type-Options", "nosniff"},
};

const char *request_header(struct MHD_Connection *connection, const char *name)
{
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

int request_fd(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

enum MHD_Result reply_with(struct MHD_Connection *connection, unsigned status, const char *type,
                           struct MHD_Response *response)
{
    if (!response)
        return MHD_NO;
    MHD_add_response_header(response, "Content-Type", type);
    for (size_t index = 0; index < COUNT_OF(common_headers); index++)
        MHD_add_response_header(response, common_headers[index][0], common_headers[index][1]);
    if (status == MHD_HTTP_UNAUTHORIZED)
        MHD_add_response_header(response, "WWW-Authenticate", "Bearer");
    enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

enum MHD_Result reply_with_text(struct MHD_Connection *connection, unsigned status,
                                const char *type, char *text)
{
    return reply_with(connection, status, type,
                      MHD_create_response_from_buffer(strlen(text), text, MHD_RESPMEM_MUST_FREE));
}

enum MHD_Result reply_sentence(struct MHD_Connection *connection, unsigned status, const char *text)
{
    char *line = NULL;
    if (asprintf(&line, "%s\n", text) < 0)
        return MHD_NO;
    return reply_with_text(connection, status, "text/plain; charset=utf-8", line);
}
