/* A reader's place in one ring: taking and releasing holds. Not installed. */
#pragma once

#include <stdbool.h>

#include "ipc/client/region.h"
#include "ipc/ring_layout.h"

struct ring_view {
    struct region *ring; /* with the reader's page as its companion; held frames keep it too */
    uint64_t last_stamp; /* frames up to this one are not offered */
    uint64_t least_generation; /* nor are those from older settings */
};

/* Borrows the descriptors. After a failure, or a finish, `ring` is NULL. */
int ring_view_init(struct ring_view *view, int ring_fd, int page_fd);
void ring_view_finish(struct ring_view *view);

uint64_t ring_view_newest(const struct ring_view *view);

/* False if there is no new frame. frisket_reader_release() ends the hold. */
bool ring_view_take(struct ring_view *view, enum frisket_mode mode, struct frisket_frame *frame);

enum sleep_end {
    SLEEP_OVER,
    SLEEP_INTERRUPTED,
    SLEEP_DISMISSED, /* the wake socket has closed */
};

/* Sleeps until there may be a new frame. One that is published meanwhile sends no byte to the wake
 * socket, so look at the ring afterwards. A daemon that dies ends no sleep. */
enum sleep_end ring_view_sleep(const struct ring_view *view, int64_t longest_us);
