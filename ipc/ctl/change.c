/* The commands that change the config, and `call`. Each is one method. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "ipc/ctl/call.h"

/* Takes `value`; either it or `path` may be NULL. */
static int change(const struct invocation *invocation, const char *method, const char *path,
                  const char *key, cJSON *value)
{
    cJSON *params = cJSON_CreateObject();
    if (path)
        cJSON_AddStringToObject(params, "path", path);
    if (value)
        cJSON_AddItemToObject(params, key, value);
    if (invocation->is_temporary)
        cJSON_AddFalseToObject(params, "persist");
    if (invocation->generation > 0)
        json_add_u64(params, "generation", (uint64_t)invocation->generation);
    cJSON *result = NULL;
    int status = call_method(invocation, method, params, &result);
    if (status == EXIT_DONE && invocation->json)
        print_json(result);
    else if (status == EXIT_DONE)
        printf("generation %.0f\n", number_at(result, "generation"));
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
    if (!word && isatty(STDIN_FILENO))
        complain(EXIT_DONE, "type the patch, and end it with Ctrl-D");
    struct error error;
    const char *origin = word;
    cJSON *patch = NULL;
    if (!word || strcmp(word, "-") == 0) {
        origin = "standard input";
        patch = json_read(stdin, &error);
    } else if (starts_as_json(word)) {
        origin = "the patch";
        patch = json_parse(word, strlen(word), &error);
    } else {
        patch = json_read_file(word, &error);
    }
    if (!patch)
        return complain_of_error(EXIT_USAGE, origin, &error);
    return change(invocation, "config.patch", NULL, "patch", patch);
}

int run_reload(const struct invocation *invocation)
{
    return change(invocation, "config.reload", NULL, NULL, NULL);
}

int run_reset(const struct invocation *invocation)
{
    return change(invocation, "config.reset", NULL, NULL, NULL);
}

int run_call(const struct invocation *invocation)
{
    const char *text = invocation->words[1];
    struct error error;
    cJSON *params = text ? json_parse(text, strlen(text), &error) : NULL;
    if (text && !params)
        return complain_of_error(EXIT_USAGE, "the parameters", &error);
    if (params && !cJSON_IsObject(params)) {
        cJSON_Delete(params);
        return complain(EXIT_USAGE, "the parameters go by name, in a JSON object");
    }
    cJSON *result = NULL;
    int status = call_method(invocation, invocation->words[0], params, &result);
    if (status == EXIT_DONE)
        print_json(result);
    cJSON_Delete(result);
    return status;
}
