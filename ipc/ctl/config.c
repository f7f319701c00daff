#include <stdio.h>
#include <stdlib.h>

#include "ipc/ctl/call.h"

static void print_side(const char *mark, const cJSON *value)
{
    char *text = value ? cJSON_PrintUnformatted(value) : NULL;
    if (text)
        printf("%s %s\n", mark, text);
    free(text);
}

static void print_changes(const cJSON *changes)
{
    if (cJSON_GetArraySize(changes) == 0)
        puts("The config in force is the file's, as it was last read.");
    const cJSON *change = NULL;
    cJSON_ArrayForEach (change, changes) {
        printf("%s%s\n", text_at(change, "path"),
               cJSON_IsTrue(json_get(change, "saved")) ? "" : " (not saved)");
        print_side("-", json_get(change, "file"));
        print_side("+", json_get(change, "value"));
    }
}

int run_config(const struct invocation *invocation)
{
    cJSON *result = NULL;
    int status =
        call_method(invocation, invocation->diff ? "config.diff" : "config.get", NULL, &result);
    if (status == EXIT_DONE && invocation->diff && !invocation->json)
        print_changes(json_get(result, "changes"));
    else if (status == EXIT_DONE)
        print_json(invocation->diff ? result : json_get(result, "config"));
    cJSON_Delete(result);
    return status;
}
