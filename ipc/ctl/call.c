#include "ipc/ctl/call.h"

#include <stdio.h>
#include <stdlib.h>

int call_daemon(struct frisket *daemon, const char *method, cJSON *params, cJSON **result)
{
    char *request = params ? cJSON_PrintUnformatted(params) : NULL;
    char *answer = NULL;
    int outcome = frisket_call(daemon, method, request, &answer);
    if (result)
        *result = cJSON_Parse(answer);
    free(answer);
    free(request);
    cJSON_Delete(params);
    return outcome;
}

cJSON *ask_daemon(struct frisket *daemon, const char *method)
{
    cJSON *result = NULL;
    call_daemon(daemon, method, NULL, &result);
    return result;
}

int call_method(const struct invocation *invocation, const char *method, cJSON *params,
                cJSON **result)
{
    int outcome = call_daemon(invocation->daemon, method, params, result);
    return outcome == FRISKET_OK ? EXIT_DONE : complain_of_result(outcome);
}

const char *text_at(const cJSON *object, const char *key)
{
    const char *text = cJSON_GetStringValue(json_get(object, key));
    return text ? text : "-";
}

double number_at(const cJSON *object, const char *key)
{
    const cJSON *value = json_get(object, key);
    return cJSON_IsNumber(value) ? value->valuedouble : 0;
}

void print_json(const cJSON *value)
{
    char *text = cJSON_Print(value);
    if (text)
        puts(text);
    free(text);
}
