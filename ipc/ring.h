/* The writing side of a pipeline's ring. One thread at a time writes frames; one other may
 * manage readers. Nothing that a reader does can make a call wait or fail. */
#pragma once

#include <sys/types.h>

#include "core/bitmask.h"
#include "core/image.h"
#include "core/memory.h"
#include "core/results.h"
#include "ipc/ring_layout.h"

#define RING_MAX_READERS 256

struct ring;

/* Where a claimed slot's parts lie. */
struct slot_view {
    uint32_t index;
    struct ring_slot *header;
    struct bitmask mask;
    struct results results;
    uint8_t *pixels;
    const uint8_t *device_mask;
    uint8_t *device_pixels;
};

/* What a new reader is handed. The receiver closes the descriptors. */
struct reader_grant {
    int fds[3]; /* the ring, the reader's page, and the socket that wakes it */
    uint64_t newest;
};

struct reader_status {
    pid_t pid;
    uint64_t lag; /* frames published since the last that it took */
    unsigned holds;
    uint64_t broken_holds;
};

struct ring_shape {
    struct image_layout layout;
    uint32_t slots;
    size_t results_bytes;
};

size_t ring_bytes(const struct ring_shape *shape);

struct ring *ring_create(const struct ring_shape *shape, const struct allocator *allocator,
                         struct error *error);

/* Its readers see their sockets close, and keep what they have mapped. The engine lets go of it,
 * and all that is left to do is to wipe it and remove readers. */
void ring_end(struct ring *ring);

/* Ends it too. */
void ring_destroy(struct ring *ring);

/* Whether frames of this layout could go on in this ring. */
bool ring_fits(const struct ring *ring, const struct ring_shape *shape);

/* Takes the oldest slot that is not held, nor the newest, nor claimed. If there is none, it breaks
 * a hold of the greediest reader if `may_break`; which always succeeds when nothing is claimed. */
bool ring_claim(struct ring *ring, bool may_break, struct slot_view *slot);

/* Publishes a claimed slot. The caller has filled in what varies by frame; this adds the layout
 * and the time. A caller that `is_busy` has many readers woken by another thread. */
void ring_publish(struct ring *ring, const struct slot_view *slot, const struct image_shape *shape,
                  bool is_busy);

/* Erases every frame, held or not. No slot may be claimed. */
void ring_wipe(struct ring *ring);

bool ring_add_reader(struct ring *ring, uint64_t client, pid_t pid, struct reader_grant *grant,
                     struct error *error);

/* Removes the client's; or if `spares_holders`, only those of them that hold no frame. */
void ring_remove_readers(struct ring *ring, uint64_t client, bool spares_holders);
size_t ring_count_readers(struct ring *ring);

/* Returns how many there are; `readers` has room for RING_MAX_READERS. */
size_t ring_list_readers(struct ring *ring, struct reader_status *readers);
