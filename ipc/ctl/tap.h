/* Whole copies of a pipeline's frames. A frame is copied and released before it is used: only the
 * release tells that it was whole, and what has gone down a pipe cannot be taken back. */
#pragma once

#include "core/bitmask.h"
#include "ipc/ctl/commands.h"
#include "ipc/ctl/pipe.h"

/* A wait is made of polls this long, between which patience is checked. */
#define TAP_POLL_MS 100

struct frame_copy {
    struct frisket_frame details; /* its pointers are no longer good */
    struct image_layout layout;   /* with packed rows */
    struct pages pixels;
    struct bitmask mask; /* these two only in FRISKET_SNAPSHOT mode */
    char *results;
};

struct tap {
    struct frisket *daemon;
    const char *pipeline;
    enum frisket_mode mode;
    struct frisket_reader *reader;
    int64_t patience_us;    /* for a frame; NEVER to outwait a silent camera */
    int64_t frame_seen_us;  /* when it last had one */
    int64_t daemon_seen_us; /* and when the daemon was last there */
    bool has_told_of_silence;
    struct frame_copy frame; /* the last whole one; it has no pixels before the first */
    struct frame_copy spare;
    uint64_t missed;
};

/* These return the exit status, having complained. Finish the tap whatever init returns. */
int tap_init(struct tap *tap, const struct invocation *invocation, enum frisket_mode mode);
void tap_finish(struct tap *tap);

/* Takes a frame if one comes in time. None is a failure only when patience has run out. */
int tap_poll(struct tap *tap, int timeout_ms, bool *has_frame);
