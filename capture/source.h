/* Where frames come from. One thread opens, reads and closes a source. */
#pragma once

#include <stdatomic.h>

#include "core/image.h"
#include "core/memory.h"
#include "core/outline.h"
#include "core/params.h"

#define MAX_BUFFERS 64

/* What every kind of camera can be asked for. Zero or NULL leaves the choice to the source. */
struct source_request {
    int width;
    int height;
    const struct format *format;
    double fps;
    int buffers;
    int color_matrix; /* -1 for what the source reports */
    int color_range;
};

enum drop_cause {
    DROP_LATE,
    DROP_DRIVER,
    DROP_BROKEN,
    DROP_EMPTY,
    DROP_SHORT,
    DROP_FULL,
    DROP_CAUSES
};
extern const char *const drop_cause_names[DROP_CAUSES];

/* A source copies what it needs of this, but `allocator`, `dropped` and `lessons` must outlive it.
 */
struct source_setup {
    const struct source_request *request;
    const void *params;
    const struct allocator *allocator;
    _Atomic uint64_t *dropped; /* by cause */
    bool is_batch;             /* once to the end, as fast as frames are taken */
    struct lessons *lessons;
};

enum frame_clock {
    CLOCK_OF_HOST,
    CLOCK_OF_SOURCE
};

struct frame {
    uint32_t buffer;
    struct mapping memory; /* the pixels, in the source's layout; never written here */
    uint64_t driver_sequence;
    int64_t timestamp_us;
    enum frame_clock clock;
    uint64_t tag;
    const uint64_t *mask; /* a bitmask that came with the frame, not trimmed; or NULL */
    struct outline mask_outline;
    char mask_name[NAME_SIZE];
};

enum source_result {
    SOURCE_FRAME,
    SOURCE_NOT_YET,
    SOURCE_IDLE,    /* no frame is due, for the reason in the error; go on polling */
    SOURCE_ENDED,   /* there will be no more; the error's code is 0 if that is no fault */
    SOURCE_CHANGED, /* no fault, but close it and open it again at once */
    SOURCE_BROKEN,  /* close it, and open it again later */
};

/* The start of each class's own struct. Fixed once open, so any thread may read it. */
struct source {
    const struct source_class *class;
    _Atomic uint64_t *dropped;
    struct image_layout layout;
    double fps;
    int fd;               /* has POLLIN or POLLPRI when acquire() has news */
    unsigned capacity;    /* how many frames may be out at once */
    bool waits;           /* it loses no frame by being left unread */
    bool drops_when_full; /* its writer does, though it waits */
    int timeout_ms;       /* a longer silence is a fault; 0 if none is */
    const char *memory_path;
    char memory_reason[1024]; /* why the path is no better */
    size_t copied_bytes;      /* a frame, in user space */
    const char *encoding;     /* what the frames are decoded from, or NULL */

    /* What streams otherwise than was asked, or empty. This changes, so it is the owner's alone. */
    char warning[1024];
};

struct source_class {
    struct kind kind;
    bool decodes_mjpeg;

    /* Predicts the layout without side effects, or leaves its format NULL, and may then say why in
     * the error. Fails only if the settings can never work. Any thread. */
    bool (*probe)(const struct source_setup *setup, struct image_layout *layout,
                  struct error *error);

    size_t size; /* of the class's struct */

    /* Fills a zeroed struct. close() follows even if this fails. */
    bool (*open)(struct source *source, const struct source_setup *setup, struct error *error);
    void (*close)(struct source *source);

    /* Optional: takes new values of the live parameters. It may block. */
    void (*adjust)(struct source *source, const void *params);

    /* Never blocks. The frame is lent until release(); frames go back in any order. */
    enum source_result (*acquire)(struct source *source, struct frame *frame, struct error *error);
    void (*release)(struct source *source, const struct frame *frame);
};

extern const struct source_class v4l2_source, file_source, pattern_source, push_source;
extern const struct kind *const source_kinds[];

/* ENOENT, ENODEV and EBUSY mean that the source may yet turn up. */
struct source *source_open(const struct source_class *class, const struct source_setup *setup,
                           struct error *error);
void source_close(struct source *source);

/* For classes: the shape that was asked for, where `reported` fills the gaps. */
struct image_shape source_shape(const struct source_request *request, struct image_shape reported);

/* For classes: whether width, height and format were all asked for. */
bool source_request_is_complete(const struct source_request *request);
