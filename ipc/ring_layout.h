/* The shared ring, version 1, as the daemon and readers both see it. docs/ring.md explains it.
 * Fields have fixed widths and the host's byte order. A change here needs a new version. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#define RING_MAGIC "FRISKET"
#define RING_VERSION 1
#define RING_MAX_SLOTS 64

/* A stamp numbers a publication in its ring, from 1. A slot whose stamp is 0 has no frame. */
struct ring_header {
    char magic[8];
    uint32_t version;
    uint32_t slots;
    uint64_t first_slot; /* its offset in the ring */
    uint64_t slot_bytes;
    _Atomic uint64_t newest;  /* stamp */
    _Atomic uint64_t claimed; /* 1 + the slot that the daemon is about to take, or 0 */
    uint64_t reserved[2];
    _Atomic uint64_t stamps[RING_MAX_SLOTS];
};

struct ring_plane {
    uint64_t offset; /* from the slot's start, as all offsets here */
    uint32_t stride;
    uint32_t row_bytes;
    uint32_t rows;
    uint32_t reserved;
};

/* The start of each slot. */
struct ring_slot {
    uint64_t sequence;
    uint64_t generation;
    uint64_t driver_sequence;
    uint64_t tag;
    int64_t timestamp_us;
    int64_t dequeued_us;
    int64_t published_us;
    double coverage;
    double fps;
    double map_scale[2]; /* camera position = output position * scale + offset, for x and y */
    double map_offset[2];
    char format[16];
    uint32_t width;
    uint32_t height;
    uint32_t color_matrix;
    uint32_t color_range;
    uint32_t clock;
    uint32_t planes;
    struct ring_plane plane[3];
    uint64_t mask_offset;
    uint64_t results_offset;
    uint32_t mask_stride;
    uint32_t results_length;
};

/* How a reader is woken. The daemon ends a sleep, and sends a byte to a reader that is awake. */
enum reader_state {
    READER_AWAKE,
    READER_ASLEEP,    /* on this word, as a futex */
    READER_DISMISSED, /* its socket has closed */
};

/* Each reader's own page. The daemon changes only `state`. */
struct reader_page {
    _Atomic uint64_t last_read; /* stamp */
    _Atomic uint32_t state;     /* enum reader_state */
    uint32_t reserved[13];
    _Atomic uint64_t held[RING_MAX_SLOTS]; /* the stamp that it holds in each slot, or 0 */
};

_Static_assert(sizeof(struct ring_header) == 576, "the layout is an interface");
_Static_assert(sizeof(struct ring_slot) == 240, "the layout is an interface");
_Static_assert(sizeof(struct reader_page) == 576, "the layout is an interface");
