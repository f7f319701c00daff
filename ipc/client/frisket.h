/* libfrisket: read frames from a Frisket daemon, feed it frames and masks, and call its methods.
 *
 * Calls return FRISKET_OK or another enum frisket_result, and frisket_error() then has a sentence
 * for people. The library never prints, exits or raises a signal. One thread at a time uses each
 * object; different objects are independent. A negative timeout waits for ever, and 0 not at all.
 * Times are microseconds on CLOCK_MONOTONIC unless a field says otherwise.
 *
 *     struct frisket *daemon;
 *     struct frisket_reader *reader;
 *     struct frisket_frame frame;
 *     frisket_connect(NULL, &daemon);
 *     frisket_reader_open(daemon, "visitors", FRISKET_LATEST, &reader);
 *     while (frisket_reader_acquire(reader, 1000, &frame) == FRISKET_OK) {
 *         int found = detect(frame.picture.plane[0].data);
 *         if (frisket_reader_release(&frame) == FRISKET_OK)
 *             report(found);
 *     }
 */
#ifndef FRISKET_H
#define FRISKET_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

enum frisket_result {
    FRISKET_OK = 0,
    FRISKET_TIMEOUT = -1,     /* the daemon is there, and had nothing in time */
    FRISKET_NO_DAEMON = -2,   /* it is not running, may not be reached, or has gone */
    FRISKET_NOT_FOUND = -3,   /* no such pipeline, camera or step */
    FRISKET_REFUSED = -4,     /* the daemon or the library refused the request */
    FRISKET_BROKEN = -5,      /* the frame was overwritten while it was held: discard the work */
    FRISKET_FULL = -6,        /* no buffer is free and the camera drops: skip this frame */
    FRISKET_CLOSED = -7,      /* the writer's camera or step changed or went away: open it again */
    FRISKET_INTERRUPTED = -8, /* a signal arrived during the wait */
    FRISKET_SYSTEM = -9,      /* out of memory or descriptors */
};

/* Describes this thread's last failure. */
const char *frisket_error(void);

/* ---- Methods and events ---- */

struct frisket;

/* `socket_path` NULL means $FRISKET_SOCKET, or else /run/frisket/control.sock. */
int frisket_connect(const char *socket_path, struct frisket **daemon);

/* Readers and writers opened through it live on. Takes NULL, as every close does. */
void frisket_close(struct frisket *daemon);

/* `params` is a JSON object or NULL. Unless `result` is NULL, it gets JSON text to free().
 * After the daemon restarts, the next call connects again; subscriptions are then gone. */
int frisket_call(struct frisket *daemon, const char *method, const char *params, char **result);

/* After a call to "subscribe": the next notification, as JSON text to free(). */
int frisket_next_event(struct frisket *daemon, int timeout_ms, char **event);

/* ---- Pictures ---- */

struct frisket_plane {
    uint8_t *data; /* read-only in a frame */
    size_t stride; /* in bytes */
    size_t row_bytes;
    size_t rows;
};

enum frisket_matrix {
    FRISKET_BT601,
    FRISKET_BT709
};
enum frisket_range {
    FRISKET_LIMITED_RANGE,
    FRISKET_FULL_RANGE
};

struct frisket_picture {
    char format[16];
    uint32_t width;
    uint32_t height;
    uint32_t color_matrix; /* enum frisket_matrix */
    uint32_t color_range;  /* enum frisket_range */
    uint32_t planes;       /* 0 in a mask writer's buffer */
    struct frisket_plane plane[3];

    /* A bit a pixel, least significant first: pixel x of a row is (row[x / 8] >> x % 8) & 1. */
    struct frisket_plane mask;
};

/* ---- Reading frames ---- */

enum frisket_mode {
    FRISKET_LATEST, /* the newest frame, and never the same one twice */
    FRISKET_NEXT,   /* each frame published since the reader was opened, while it keeps up */
};

enum frisket_clock {
    FRISKET_MONOTONIC,
    FRISKET_SOURCE_CLOCK
};

struct frisket_frame {
    struct frisket_picture picture;
    const char *results; /* a JSON object */
    uint64_t sequence;   /* the camera's, shared by its pipelines */
    uint64_t generation; /* of the settings that made it */
    uint64_t missed;     /* frames published since the last that this reader took */
    uint64_t driver_sequence;
    uint64_t tag;
    int64_t timestamp_us; /* of capture, on `clock` */
    int64_t dequeued_us;
    int64_t published_us;
    uint32_t clock; /* enum frisket_clock */
    double coverage;
    double fps;          /* the camera's nominal rate */
    double map_scale[2]; /* camera position = position here * scale + offset, for x and y */
    double map_offset[2];

    struct {
        void *ring;
        uint64_t slot;
        uint64_t stamp;
        uint64_t reserved[5];
    } hold; /* the library's own */
};

struct frisket_reader;

/* A reader has its own connection, and follows its pipeline through changes and restarts. */
int frisket_reader_open(struct frisket *daemon, const char *pipeline, enum frisket_mode mode,
                        struct frisket_reader **opened);

/* Frames that are still held stay mapped until they are released, but may be overwritten. */
void frisket_reader_close(struct frisket_reader *reader);

/* Holds a frame in place until it is released; several may be held. Any failure may be retried.
 * At the timeout, FRISKET_TIMEOUT means a silent camera and FRISKET_NO_DAEMON a dead daemon. */
int frisket_reader_acquire(struct frisket_reader *reader, int timeout_ms,
                           struct frisket_frame *frame);

/* FRISKET_OK promises that the frame did not change while it was held. Use the reader's thread. */
int frisket_reader_release(struct frisket_frame *frame);

/* For poll(). When it is readable, acquire with a timeout of 0 until that fails.
 * It stays the same for the reader's life. */
int frisket_reader_fd(const struct frisket_reader *reader);

/* ---- Writing frames and masks ---- */

struct frisket_buffer {
    struct frisket_picture picture; /* to write; the mask has what it had last time */
    uint32_t index;

    /* Zeroed by acquire, and read by commit. */
    uint32_t has_mask;    /* for a frame: picture.mask goes with it */
    uint64_t tag;         /* for a frame: comes back in its results' frames */
    int64_t timestamp_us; /* for a frame: on any clock; 0 means the time of arrival */
    uint64_t sequence;    /* for a mask with "sync": "frame": the frame that it is for */
};

struct frisket_mask_options {
    uint32_t width; /* both 0 for the frame's size; any other is stretched to it */
    uint32_t height;
    uint32_t is_bytes; /* a byte a pixel, set unless 0, instead of a bit */
};

struct frisket_writer;

/* Becomes the one writer of a push camera. The masks that its frames carry go to the camera's
 * `client` steps that are called `mask_name`, or have no name if that is NULL. */
int frisket_feed_open(struct frisket *daemon, const char *camera, const char *mask_name,
                      struct frisket_writer **writer);

/* Becomes the one writer for a camera's `client` steps of that name. `options` may be NULL. */
int frisket_mask_open(struct frisket *daemon, const char *camera, const char *name,
                      const struct frisket_mask_options *options, struct frisket_writer **writer);

/* What was committed is still processed. */
void frisket_writer_close(struct frisket_writer *writer);

/* Every buffer, so that they can be registered with a camera's SDK. NULL past the last. */
struct frisket_buffer *frisket_writer_buffer(struct frisket_writer *writer, uint32_t index);

/* Takes a buffer that is free to write until it is committed; several may be taken. */
int frisket_writer_acquire(struct frisket_writer *writer, int timeout_ms,
                           struct frisket_buffer **buffer);
int frisket_writer_commit(struct frisket_writer *writer, struct frisket_buffer *buffer);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
