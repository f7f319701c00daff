/* Calling methods, with parameters and results as text. */
#include <string.h>

#include "core/base.h"
#include "core/wait.h"
#include "ipc/client/connection.h"

#define CALL_TIMEOUT_MS 60000

const char *frisket_version(void)
{
    return FRISKET_VERSION;
}

int frisket_request(struct frisket *daemon, const char *method, const char *params)
{
    /* The text goes as it is, on one line, so that the daemon's strict reader judges it. */
    cJSON *parsed = params ? cJSON_ParseWithOpts(params, NULL, true) : NULL;
    bool is_object = cJSON_IsObject(parsed);
    cJSON_Delete(parsed);
    if (params && !is_object)
        return failure(FRISKET_REFUSED, "the parameters are not a JSON object");
    cJSON *raw = params ? cJSON_CreateRaw(params) : NULL;
    if (params && !raw)
        return failure(FRISKET_SYSTEM, "out of memory");
    for (char *at = raw ? raw->valuestring : NULL; at && (at = strchr(at, '\n'));)
        *at = '\r';
    int outcome = connection_send(daemon, method, raw, deadline_after(CALL_TIMEOUT_MS));
    cJSON_Delete(raw);
    return outcome;
}

static int reply_as_text(struct frisket *daemon, int64_t deadline_us, char **result)
{
    struct reply reply = {0};
    int outcome = connection_await(daemon, deadline_us, &reply);
    if (result) {
        const char *text = cJSON_GetStringValue(member(reply.message, RESULT_TEXT));
        *result = outcome == FRISKET_OK && text ? strdup(text) : NULL;
        if (outcome == FRISKET_OK && !*result)
            outcome = failure(FRISKET_SYSTEM, "out of memory");
    }
    reply_finish(&reply);
    return outcome;
}

int frisket_reply(struct frisket *daemon, int timeout_ms, char **result)
{
    return reply_as_text(daemon, deadline_after(timeout_ms), result);
}

int frisket_call(struct frisket *daemon, const char *method, const char *params, char **result)
{
    if (result)
        *result = NULL;
    int64_t deadline_us = deadline_after(CALL_TIMEOUT_MS);
    int outcome = frisket_request(daemon, method, params);
    if (outcome != FRISKET_OK)
        return outcome;
    do
        outcome = reply_as_text(daemon, deadline_us, result);
    while (outcome == FRISKET_INTERRUPTED);
    return outcome == FRISKET_TIMEOUT ? connection_give_up(daemon) : outcome;
}
