#include "ipc/web/access.h"

#include <string.h>
#include <strings.h>

#include "ipc/web/port.h"
#include "ipc/web/token.h"

#define BEARER "Bearer "

/* These hold through a tunnel too, where the port differs. */
static const char *const loopback_names[] = {"localhost", "127.0.0.1", "::1"};

static bool is_among(const char *name, const char *const *names, size_t count)
{
    for (size_t index = 0; index < count; index++)
        if (strcasecmp(name, names[index]) == 0)
            return true;
    return false;
}

/* Another site can point a name of its own at this address, and so pass for this origin. */
static bool is_own_host(const struct site *site, struct MHD_Connection *connection,
                        const char *host)
{
    struct address asked;
    struct address own;
    if (!host || !address_parse(host, &asked))
        return false;
    return is_among(asked.host, loopback_names, COUNT_OF(loopback_names)) ||
           is_among(asked.host, site->host_names.at, site->host_names.count) ||
           (local_address(request_fd(connection), &own) && strcasecmp(asked.host, own.host) == 0);
}

/* The scheme may be either, since a proxy in front may be what speaks TLS. */
static bool is_own_origin(struct MHD_Connection *connection, const char *host)
{
    const char *origin = request_header(connection, "Origin");
    if (!origin)
        return true;
    const char *separator = strstr(origin, "://");
    return separator && strcasecmp(separator + strlen("://"), host) == 0;
}

static const char *offered_token(struct MHD_Connection *connection)
{
    const char *value = request_header(connection, "Authorization");
    return value && strncasecmp(value, BEARER, strlen(BEARER)) == 0 ? value + strlen(BEARER) : NULL;
}

struct refusal access_check(const struct site *site, struct MHD_Connection *connection,
                            enum right needed)
{
    const char *host = request_header(connection, "Host");
    if (!is_own_host(site, connection, host))
        return (struct refusal){MHD_HTTP_FORBIDDEN,
                                "This server does not answer to that host "
                                "name. Start it with --host NAME to allow one."};
    if (!is_own_origin(connection, host))
        return (struct refusal){MHD_HTTP_FORBIDDEN, "Pages of other sites may not ask this one."};
    const char *offered = offered_token(connection);
    bool is_let_in = needed == RIGHT_NONE || !site->token || token_matches(site->token, offered) ||
                     (needed == RIGHT_METRICS && token_matches(site->metrics_token, offered));
    if (!is_let_in)
        return (struct refusal){MHD_HTTP_UNAUTHORIZED,
                                "This needs the token, in a header: Authorization: Bearer TOKEN"};
    if (needed == RIGHT_CHANGE && site->is_read_only)
        return (struct refusal){MHD_HTTP_FORBIDDEN, "This server was started with --read-only."};
    return (struct refusal){0};
}
