/* A pipeline's newest frame, as a message for the page. */
#pragma once

#include "ipc/client/frisket.h"
#include "ipc/web/message.h"

struct preview_options {
    uint32_t width; /* that it will be shown at; a frame much wider is reduced */
    bool has_picture;
    bool has_mask;
};

/* Never waits for a frame. The message's data is NULL if there is no new one, or it was
 * overwritten or wiped while it was read. */
struct bytes preview_take(struct frisket_reader *reader, const char *pipeline,
                          const struct preview_options *options);
