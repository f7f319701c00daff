#include "ipc/web/message.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>

struct bytes message_pack(cJSON *head, struct bytes picture, struct bytes mask)
{
    char *json = cJSON_PrintUnformatted(head);
    cJSON_Delete(head);
    struct bytes parts[] = {{(uint8_t *)json, json ? strlen(json) : 0}, picture, mask};
    uint32_t lengths[] = {htonl(parts[0].size), htonl(picture.size), htonl(mask.size)};
    struct bytes message = {.size = sizeof lengths + parts[0].size + picture.size + mask.size};
    message.data = json ? malloc(message.size) : NULL;
    uint8_t *end = message.data ? mempcpy(message.data, lengths, sizeof lengths) : NULL;
    for (size_t index = 0; index < COUNT_OF(parts); index++) {
        if (end && parts[index].data)
            end = mempcpy(end, parts[index].data, parts[index].size);
        free(parts[index].data);
    }
    return message;
}
