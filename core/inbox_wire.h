/* The messages between the daemon and a program that writes frames or masks, on a SOCK_SEQPACKET
 * socket. They alone say who owns each shared buffer, so the memory holds nothing to trust. */
#pragma once

#include "core/outline.h"

/* To the writer: this buffer is yours until you commit it. */
struct inbox_lend {
    uint32_t buffer;
};

enum {
    COMMIT_HAS_MASK = 1,
    COMMIT_HAS_TIMESTAMP = 2
};

/* To the daemon. */
struct inbox_commit {
    uint32_t buffer;
    uint32_t flags;
    uint64_t key; /* a frame's tag; or for a mask, the sequence of the frame that it is for */
    int64_t timestamp_us;
    uint64_t dropped; /* frames given up for want of a buffer since the last commit */
    uint64_t outline_rows[OUTLINE_ROWS]; /* of a frame's mask; bits outside it are ignored */
};
