#include "ipc/web/http.h"

#include <stdlib.h>
#include <string.h>

#include "ipc/web/access.h"
#include "ipc/web/assets.h"
#include "ipc/web/routes.h"

#define MOST_BODY_BYTES (4 << 20)
#define MOST_CONNECTIONS 256
#define IDLE_SECONDS 20

struct route {
    const char *path;
    bool is_post;
    enum right needs;
    route_function *serve;
};

/* The live stream is a POST so that browsers name its origin. */
static const struct route routes[] = {
    {"/metrics", false, RIGHT_METRICS, serve_metrics},
    {"/api/live", true, RIGHT_VIEW, serve_live},
    {"/api/change", true, RIGHT_CHANGE, serve_change},
};

struct request {
    const struct route *route; /* NULL for one of the page's files */
    size_t capacity;
    size_t length;
    char body[];
};

static const struct route *find_route(const char *path)
{
    for (size_t index = 0; index < COUNT_OF(routes); index++)
        if (strcmp(path, routes[index].path) == 0)
            return &routes[index];
    return NULL;
}

/* Judges a request by its headers, so that no body is read for one that is refused. */
static enum MHD_Result begin(const struct site *site, struct MHD_Connection *connection,
                             const char *path, const char *method, void **state)
{
    const struct route *route = find_route(path);
    struct refusal refusal = access_check(site, connection, route ? route->needs : RIGHT_NONE);
    if (refusal.status != 0)
        return reply_sentence(connection, refusal.status, refusal.reason);
    if (!route && !asset_find(path))
        return reply_sentence(connection, MHD_HTTP_NOT_FOUND, "There is no such page.");
    bool is_post = route && route->is_post;
    bool is_get = strcmp(method, "GET") == 0 || strcmp(method, "HEAD") == 0;
    if (is_post ? strcmp(method, "POST") != 0 : !is_get)
        return reply_sentence(connection, MHD_HTTP_METHOD_NOT_ALLOWED,
                              is_post ? "Use POST." : "Use GET.");
    const char *length = request_header(connection, "Content-Length");
    if (is_post && !length)
        return reply_sentence(connection, MHD_HTTP_LENGTH_REQUIRED,
                              "A POST needs a Content-Length.");
    size_t capacity = is_post ? strtoull(length, NULL, 10) : 0;
    if (capacity > MOST_BODY_BYTES)
        return reply_sentence(connection, MHD_HTTP_CONTENT_TOO_LARGE,
                              "A request is at most 4 MiB.");
    struct request *request = calloc(1, sizeof *request + capacity + 1);
    if (!request)
        return MHD_NO;
    request->route = route;
    request->capacity = capacity;
    *state = request;
    return MHD_YES;
}

static enum MHD_Result serve_asset(struct MHD_Connection *connection, const struct asset *asset)
{
    return reply_with(connection, MHD_HTTP_OK, asset->type,
                      MHD_create_response_from_buffer(strlen(asset->text), (void *)asset->text,
                                                      MHD_RESPMEM_PERSISTENT));
}

static enum MHD_Result serve_post(const struct site *site, struct MHD_Connection *connection,
                                  const struct request *request)
{
    struct error error;
    cJSON *body = json_parse(request->body, request->length, &error);
    if (!body)
        return reply_sentence(connection, MHD_HTTP_BAD_REQUEST, error.message);
    enum MHD_Result result = request->route->serve(site, connection, body);
    cJSON_Delete(body);
    return result;
}

/* Called for the headers, for each piece of the body, and then once more. */
static enum MHD_Result on_request(void *site, struct MHD_Connection *connection, const char *path,
                                  const char *method, UNUSED const char *version, const char *piece,
                                  size_t *piece_size, void **state)
{
    struct request *request = *state;
    if (!request)
        return begin(site, connection, path, method, state);
    if (*piece_size > request->capacity - request->length)
        return MHD_NO;
    if (*piece_size > 0) {
        memcpy(request->body + request->length, piece, *piece_size);
        request->length += *piece_size;
        *piece_size = 0;
        return MHD_YES;
    }
    if (!request->route)
        return serve_asset(connection, asset_find(path));
    if (request->route->is_post)
        return serve_post(site, connection, request);
    return request->route->serve(site, connection, NULL);
}

static void on_finish(UNUSED void *context, UNUSED struct MHD_Connection *connection, void **state,
                      UNUSED enum MHD_RequestTerminationCode cause)
{
    free(*state);
    *state = NULL;
}

struct MHD_Daemon *http_start(const struct site *site, int listening_fd,
                              const struct identity *identity, struct error *error)
{
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, listening_fd},
        {MHD_OPTION_CONNECTION_LIMIT, MOST_CONNECTIONS},
        {MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS},
        {identity->key ? MHD_OPTION_HTTPS_MEM_KEY : MHD_OPTION_END, 0, identity->key},
        {MHD_OPTION_HTTPS_MEM_CERT, 0, identity->certificate},
        {MHD_OPTION_END},
    };
    unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC |
                     (identity->key ? MHD_USE_TLS : 0);
    struct MHD_Daemon *server = MHD_start_daemon(flags, 0, NULL, NULL, on_request, (void *)site,
                                                 MHD_OPTION_NOTIFY_COMPLETED, on_finish, NULL,
                                                 MHD_OPTION_ARRAY, options, MHD_OPTION_END);
    if (!server)
        error_set(error, EINVAL, "cannot start the server%s",
                  identity->key ? "; --cert and --key must be a pair, in PEM, with no passphrase"
                                : "");
    return server;
}
