/* POST /api/change: sets one of the values that the editor owns, if it still is what the editor
 * last saw. So an edit never undoes another person's, and changes elsewhere do not hold it up. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "ipc/ctl/call.h"
#include "ipc/protocol.h"
#include "ipc/web/routes.h"

/* Each attempt is lost only to a change that lands between its two calls. */
#define ATTEMPTS 20

static const char *const editable_paths[] = {"/pipelines/*/mask", "/pipelines/*/outside",
                                             "/cameras/*/privacy"};

struct change {
    const char *path;
    const cJSON *was;   /* NULL if there was none */
    const cJSON *value; /* NULL to remove it */
};

/* A result beside those of enum frisket_result. */
#define OVERTAKEN 1

static bool is_editable(const char *path)
{
    for (size_t index = 0; index < COUNT_OF(editable_paths); index++)
        if (fnmatch(editable_paths[index], path, FNM_PATHNAME) == 0)
            return !strchr(path, '~');
    return false;
}

static bool is_as_it_was(const cJSON *config, const struct change *change)
{
    const cJSON *value = config;
    char *steps = strdup(change->path + 1);
    for (char *rest = steps; rest;)
        value = json_get(value, strsep(&rest, "/"));
    free(steps);
    return value ? cJSON_Compare(value, change->was, true) : !change->was;
}

static int attempt(struct frisket *daemon, const struct change *change, cJSON **answer)
{
    cJSON *now = ask_daemon(daemon, "config.get");
    if (!now)
        return FRISKET_NO_DAEMON;
    int result = OVERTAKEN;
    if (is_as_it_was(json_get(now, "config"), change)) {
        cJSON *params = cJSON_CreateObject();
        cJSON_AddStringToObject(params, "path", change->path);
        cJSON_AddNumberToObject(params, "generation", number_at(now, "generation"));
        if (change->value)
            cJSON_AddItemReferenceToObject(params, "value", (cJSON *)change->value);
        result =
            call_daemon(daemon, change->value ? "config.set" : "config.remove", params, answer);
    }
    cJSON_Delete(now);
    return result;
}

static int apply(const char *socket, const struct change *change, cJSON **answer)
{
    struct frisket *daemon = NULL;
    int result = frisket_connect(socket, &daemon);
    if (result != FRISKET_OK)
        return result;
    for (int count = 0; count < ATTEMPTS; count++) {
        result = attempt(daemon, change, answer);
        if (result != FRISKET_REFUSED || frisket_error_code() != RPC_WRONG_GENERATION)
            break;
    }
    frisket_close(daemon);
    return result;
}

enum MHD_Result serve_change(const struct site *site, struct MHD_Connection *connection,
                             const cJSON *body)
{
    struct change change = {text_at(body, "path"), json_get(body, "was"), json_get(body, "value")};
    if (!is_editable(change.path))
        return reply_sentence(
            connection, MHD_HTTP_FORBIDDEN,
            "The page changes only a pipeline's mask and outside, and a camera's privacy.");
    cJSON *answer = NULL;
    int result = apply(site->socket, &change, &answer);
    if (result == OVERTAKEN)
        return reply_sentence(connection, MHD_HTTP_CONFLICT,
                              "Someone else has just changed this, so your change was not made.");
    if (result != FRISKET_OK)
        return reply_sentence(connection,
                              result == FRISKET_NO_DAEMON ? MHD_HTTP_SERVICE_UNAVAILABLE
                                                          : MHD_HTTP_BAD_REQUEST,
                              frisket_error());
    char *text = cJSON_PrintUnformatted(answer);
    cJSON_Delete(answer);
    return text ? reply_with_text(connection, MHD_HTTP_OK, "application/json", text) : MHD_NO;
}
