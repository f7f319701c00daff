/* Push cameras: a client writes frames into the daemon's buffers.
 * Any thread may call these on an open source whose class is push_source. */
#pragma once

#include "capture/inbox.h"
#include "capture/source.h"

/* Each buffer has a frame in the source's layout, and then a bitmask of the same size. */
struct feed_grant {
    struct writer_grant writer;
    size_t mask_offset;
    bool drops_when_full;
};

/* The masks that commits carry go to the `client` steps called `mask_name`; "" is no name. */
bool push_connect(struct source *source, pid_t pid, const char *mask_name, struct feed_grant *grant,
                  struct error *error);

struct writer_status push_status(struct source *source);

/* The bytes that each buffer needs beyond its frame. */
size_t push_mask_bytes(const struct image_layout *layout);
