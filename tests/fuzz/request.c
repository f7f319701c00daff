/* A line from a socket: the request, the edit that it asks for, and the answer. */
#include <string.h>

#include "daemon/ledger.h"
#include "ipc/rpc.h"
#include "tests/fuzz/example.h"

/* Takes the text. */
static void check_answer(char *text)
{
    struct error error;
    cJSON *answer = json_parse(text, strlen(text), &error);
    require(answer && !strchr(text, '\n'), "an answer is one line of JSON");
    cJSON_Delete(answer);
    free(text);
}

static void try_edit(const cJSON *id, const struct config_edit *edit)
{
    static const struct origins origins = {"/absent/frisket.json", "/absent", "/absent"};
    struct error error = {0};
    struct settings *file = settings_create(example_config(), "/absent", &error);
    struct ledger last = {&origins, file, settings_keep(file),
                          settings_create(example_config(), "/absent", &error)};
    struct ledger next;
    if (ledger_edit(&next, &last, edit, &error))
        cJSON_Delete(ledger_differences(&next));
    else
        check_answer(rpc_print_error(id, rpc_code_for(&error), &error));
    ledger_finish(&next);
    ledger_finish(&last);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *refusal = NULL;
    cJSON *request = rpc_parse_request((const char *)data, size, &refusal);
    if (refusal)
        check_answer(refusal);
    const cJSON *params = json_get(request, "params");
    struct config_edit edit = {json_get(params, "patch"),
                               cJSON_GetStringValue(json_get(params, "path")),
                               json_get(params, "value"), .persists = true};
    if (edit.patch || edit.path)
        try_edit(json_get(request, "id"), &edit);
    cJSON_Delete(request);
    return 0;
}
