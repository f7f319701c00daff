#include "ipc/ctl/call.h"

int run_config(const struct invocation *invocation)
{
    cJSON *result = NULL;
    int status = call_method(invocation, "config.get", NULL, &result);
    if (status == EXIT_DONE)
        print_json(json_get(result, "config"));
    cJSON_Delete(result);
    return status;
}
