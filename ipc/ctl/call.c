/* The commands that are one method each. */
#include "ipc/ctl/call.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int call_method(const struct invocation *invocation, const char *method, cJSON *params,
                cJSON **result)
{
    char *request = params ? cJSON_PrintUnformatted(params) : NULL;
    char *answer = NULL;
    int outcome = frisket_call(invocation->daemon, method, request, &answer);
    *result = answer ? cJSON_Parse(answer) : NULL;
    free(answer);
    free(request);
    cJSON_Delete(params);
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

/* Prints the result's member `key`, or all of it. */
static int call_and_print(const struct invocation *invocation, const char *method, cJSON *params,
                          const char *key)
{
    cJSON *result = NULL;
    int status = call_method(invocation, method, params, &result);
    if (status == EXIT_DONE)
        print_json(key ? json_get(result, key) : result);
    cJSON_Delete(result);
    return status;
}

/* Takes `value`; either it or `path` may be NULL. */
static int change(const struct invocation *invocation, const char *method, const char *path,
                  const char *key, cJSON *value)
{
    cJSON *params = cJSON_CreateObject();
    if (path)
        cJSON_AddStringToObject(params, "path", path);
    if (value)
        cJSON_AddItemToObject(params, key, value);
    cJSON *result = NULL;
    int status = call_method(invocation, method, params, &result);
    if (status == EXIT_DONE)
        printf("generation %.0f\n", cJSON_GetNumberValue(json_get(result, "generation")));
    cJSON_Delete(result);
    return status;
}

static bool starts_as_json(const char *text)
{
    char first = text[strspn(text, " \t\r\n")];
    return first == '{' || first == '[' || first == '"';
}

int run_set(const struct invocation *invocation)
{
    const char *text = invocation->words[1];
    struct error error;
    cJSON *value = json_parse(text, strlen(text), &error);
    if (!value && starts_as_json(text))
        return complain_of_error(EXIT_USAGE, "the value", &error);
    return change(invocation, "config.set", invocation->words[0], "value",
                  value ? value : cJSON_CreateString(text));
}

int run_remove(const struct invocation *invocation)
{
    return change(invocation, "config.remove", invocation->words[0], NULL, NULL);
}

int run_patch(const struct invocation *invocation)
{
    const char *word = invocation->words[0];
    if (!word || strcmp(word, "-") == 0)
        word = "/dev/stdin";
    struct error error;
    cJSON *patch = starts_as_json(word) ? json_parse(word, strlen(word), &error)
                                        : json_read_file(word, &error);
    if (!patch)
        return complain_of_error(EXIT_USAGE, starts_as_json(word) ? "the patch" : word, &error);
    return change(invocation, "config.patch", NULL, "patch", patch);
}

int run_call(const struct invocation *invocation)
{
    const char *text = invocation->words[1];
    struct error error;
    cJSON *params = text ? json_parse(text, strlen(text), &error) : NULL;
    if (text && !params)
        return complain_of_error(EXIT_USAGE, "the parameters", &error);
    return call_and_print(invocation, invocation->words[0], params, NULL);
}

int run_watch(const struct invocation *invocation)
{
    cJSON *params = cJSON_CreateObject();
    cJSON *events = invocation->words[0] ? cJSON_AddArrayToObject(params, "events") : NULL;
    for (char **word = invocation->words; *word; word++)
        cJSON_AddItemToArray(events, cJSON_CreateString(*word));
    cJSON *result = NULL;
    int status = call_method(invocation, "subscribe", params, &result);
    cJSON_Delete(result);
    for (long frames = 0; status == EXIT_DONE && !ferror(stdout);) {
        char *event = NULL;
        int outcome = frisket_next_event(invocation->daemon, -1, &event);
        if (outcome != FRISKET_OK)
            return complain_of_result(outcome);
        puts(event);
        fflush(stdout);
        frames += strstr(event, "\"method\":\"frame\"") != NULL;
        free(event);
        if (invocation->frames > 0 && frames == invocation->frames)
            break;
    }
    return status;
}
