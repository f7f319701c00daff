/* A message of the live stream: three lengths, each a big-endian u32, and then that many bytes of
 * JSON, of a JPEG picture and of a PNG mask. page/api.js reads them. */
#pragma once

#include "config/json.h"

struct bytes {
    uint8_t *data;
    size_t size;
};

/* Takes `head` and both parts, which may be empty. The caller frees the result's data, which is
 * NULL for want of memory. */
struct bytes message_pack(cJSON *head, struct bytes picture, struct bytes mask);
