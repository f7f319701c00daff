#include "ipc/rpc.h"

#include <ctype.h>
#include <string.h>

static char *print_answer(const cJSON *id, const char *key, const cJSON *body)
{
    cJSON *answer = cJSON_CreateObject();
    cJSON_AddStringToObject(answer, "jsonrpc", "2.0");
    cJSON_AddItemToObject(answer, "id", id ? cJSON_Duplicate(id, false) : cJSON_CreateNull());
    cJSON_AddItemReferenceToObject(answer, key, (cJSON *)body);
    char *text = body ? cJSON_PrintUnformatted(answer) : NULL;
    cJSON_Delete(answer);
    return text;
}

char *rpc_print_result(const cJSON *id, const cJSON *result)
{
    return print_answer(id, "result", result);
}

char *rpc_print_error(const cJSON *id, enum rpc_code code, const struct error *error)
{
    cJSON *body = cJSON_CreateObject();
    cJSON_AddNumberToObject(body, "code", code);
    cJSON_AddStringToObject(body, "message", error->message);
    if (error->path[0])
        cJSON_AddStringToObject(cJSON_AddObjectToObject(body, "data"), "path", error->path);
    char *text = print_answer(id, "error", body);
    cJSON_Delete(body);
    return text;
}

enum rpc_code rpc_code_for(const struct error *error)
{
    switch (error->code) {
    case EINVAL:
        return RPC_INVALID_PARAMS;
    case ENOSYS:
        return RPC_NO_SUCH_METHOD;
    case ENOENT:
        return RPC_NOT_FOUND;
    case ESTALE:
        return RPC_WRONG_GENERATION;
    case EAGAIN:
        return RPC_NOT_READY;
    case EBUSY:
        return RPC_BUSY;
    default:
        return RPC_FAILED;
    }
}

static bool is_id(const cJSON *id)
{
    return cJSON_IsString(id) || cJSON_IsNumber(id) || cJSON_IsNull(id);
}

static bool check_request(const cJSON *request, struct error *error)
{
    if (!cJSON_IsObject(request))
        return fail(error, EINVAL, "a request is one object on a line, not %s",
                    json_type_name(request));
    const char *version = cJSON_GetStringValue(json_get(request, "jsonrpc"));
    const cJSON *id = json_get(request, "id");
    const cJSON *params = json_get(request, "params");
    if (!version || strcmp(version, "2.0") != 0)
        return fail(error, EINVAL, "a request needs \"jsonrpc\": \"2.0\"");
    if (!cJSON_IsString(json_get(request, "method")))
        return fail(error, EINVAL, "a request needs \"method\", a string");
    if (id && !is_id(id))
        return fail(error, EINVAL, "\"id\" is a string or a number");
    /* Client libraries write "no parameters" as [] or null too. */
    if (params && !cJSON_IsObject(params) && !cJSON_IsNull(params) &&
        !(cJSON_IsArray(params) && !params->child))
        return fail(error, EINVAL, "\"params\" is an object: parameters go by name");
    return true;
}

cJSON *rpc_parse_request(const char *line, size_t length, char **refusal)
{
    while (length > 0 && isspace((unsigned char)line[length - 1]))
        length--;
    if (length == 0)
        return NULL;
    struct error error;
    cJSON *request = json_parse(line, length, &error);
    if (request && check_request(request, &error))
        return request;
    const cJSON *id = json_get(request, "id");
    *refusal = rpc_print_error(is_id(id) ? id : NULL,
                               request ? RPC_INVALID_REQUEST : RPC_PARSE_ERROR, &error);
    cJSON_Delete(request);
    return NULL;
}
