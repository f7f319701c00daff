/* A reader's view of one ring: taking and releasing holds. Not installed. */
#pragma once

#include <stdbool.h>

#include "ipc/client/frisket.h"
#include "ipc/ring_layout.h"

/* Stays mapped until it has been left and its last frame released. */
struct ring_view {
    unsigned users;
    const struct ring_header *header;
    size_t size;
    struct reader_page *page;
    size_t page_size;
    uint64_t last_stamp; /* frames up to this one are not offered */
    bool counts_missed;  /* false until there is a frame to count from */
};

/* Borrows the descriptors. */
int ring_view_open(int ring_fd, int page_fd, struct ring_view **opened);
void ring_view_leave(struct ring_view *view);

/* False if there is no new frame. frisket_reader_release() ends the hold. */
bool ring_view_take(struct ring_view *view, enum frisket_mode mode, struct frisket_frame *frame);
