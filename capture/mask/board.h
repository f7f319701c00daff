/* Where clients post masks for one camera. It has a channel for each name that a `client` step
 * uses. Masks are copied out as they are committed, so a writer cannot change one later.
 * Thread-safe, but what channel_find() returns is for the camera's thread alone. */
#pragma once

#include "capture/inbox.h"
#include "core/bitmask.h"

/* A channel keeps this many of its newest masks, so a writer may be that far ahead. */
#define POSTED_MASKS 8

struct board;
struct channel;

struct posted_mask {
    struct bitmask mask; /* of the frame's size */
    struct outline outline;
    uint64_t sequence;
    int64_t posted_us; /* 0 if there is none */
};

/* The masks that a writer sends. */
struct mask_geometry {
    uint32_t width; /* 0 for the frame's */
    uint32_t height;
    bool is_bytes;   /* a byte a pixel, where any but 0 is set; else a bitmask */
    uint32_t stride; /* in bytes; board_connect() sets it */
};

/* Destroy it after its channels have been left. */
struct board *board_create(struct error *error);
void board_destroy(struct board *board);

/* Readable when board_collect() has work. */
int board_fd(const struct board *board);
void board_collect(struct board *board);

/* Drops every posted mask: they may be traces of pixels that are now hidden. */
void board_forget(struct board *board);

/* ENOENT if no step uses the name. */
bool board_connect(struct board *board, const char *name, pid_t pid, struct mask_geometry *geometry,
                   struct writer_grant *grant, struct error *error);

void board_visit(struct board *board,
                 void (*visit)(void *context, const char *name, struct writer_status status),
                 void *context);

/* Steps of one name and frame size share a channel, which ends when the last one leaves. */
struct channel *channel_join(struct board *board, const char *name, uint32_t width, uint32_t height,
                             struct error *error);
void channel_leave(struct channel *channel);

/* The newest mask, or the newest for one frame; NULL if there is none. */
const struct posted_mask *channel_newest(const struct channel *channel);
const struct posted_mask *channel_find(const struct channel *channel, uint64_t sequence);

/* Posts a mask that came by another way. The camera's thread. */
void channel_post(struct channel *channel, const struct bitmask *mask, uint64_t sequence);

struct writer_status channel_status(struct channel *channel);
