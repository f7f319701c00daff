/* Frames for the mask cases, in memory that the peer's script maps too, and the way both time work
 * on them: the frames are played back and forth, each pass after emptying the processor's caches.
 * A figure is the median over passes of the mean over frames, so occasional work counts. */
#pragma once

#include "core/image.h"

#define REEL_FRAMES 24
#define REEL_FPS 30

/* Frame 0 is a noisy street. Frames 1 to REEL_FRAMES add three things, one of which keeps still. */
struct reel {
    struct image_layout layout;
    int fd; /* children inherit it */
    uint8_t *frames;
    uint8_t *peer_output; /* follows the frames; a byte a pixel */
};

struct reel_work {
    void (*prepare)(void *context, const uint8_t *frame); /* optional; not timed */
    void (*run)(void *context, const uint8_t *frame);
    void *context;
};

/* Starts from a zeroed struct, and makes new frames unless it has that shape already. */
void reel_change(struct reel *reel, struct image_shape shape);

/* Finishing a zeroed struct is harmless. */
void reel_finish(struct reel *reel);

static inline uint8_t *reel_frame(const struct reel *reel, size_t index)
{
    return reel->frames + index * reel->layout.size;
}

bool reel_has_thing(const struct reel *reel, size_t frame, uint32_t x, uint32_t y);

/* These give microseconds a frame. Work ends on frame REEL_FRAMES. */
double reel_time(const struct reel *reel, struct reel_work work);
double reel_time_reading(const struct reel *reel);

/* `work` is the script's first argument. Its last result is left in `peer_output`. */
double reel_time_peer(const struct reel *reel, const char *script, const char *work);
