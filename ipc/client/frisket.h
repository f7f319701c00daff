/* libfrisket: read frames from a Frisket daemon, feed it frames and masks, and call its methods.
 *
 * Calls return FRISKET_OK or another enum frisket_result, and frisket_error() then has a sentence
 * for people. The library never prints, exits or raises a signal. One thread at a time uses each
 * object; different objects are independent. A negative timeout waits for ever, and 0 not at all.
 * Times are microseconds on CLOCK_MONOTONIC unless a field says otherwise. An object belongs to the
 * process that opened it: after fork(), the child opens its own.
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
    FRISKET_INTERRUPTED = -8, /* a signal arrived during the wait: call again */
    FRISKET_SYSTEM = -9,      /* out of memory or descriptors */
};

/* Describes this thread's last failure. */
const char *frisket_error(void);

/* If the daemon refused: its JSON-RPC code, and the JSON Pointer at fault. Otherwise 0 and "". */
int frisket_error_code(void);
const char *frisket_error_path(void);

/* Of the library, such as "0.1.0". */
const char *frisket_version(void);

/* ---- Methods and events ---- */

struct frisket;

/* `socket_path` NULL means $FRISKET_SOCKET, or else /run/frisket/control.sock. */
int frisket_connect(const char *socket_path, struct frisket **daemon);

/* Readers and writers opened through it live on, and any thread may open one at any time before.
 * Takes NULL, as every close does. */
void frisket_close(struct frisket *daemon);

/* `params` is a JSON object or NULL. Unless `result` is NULL, it gets JSON text to free().
 * It waits for up to a minute, through signals. After the daemon restarts, the next call connects
 * again; subscriptions are then gone. */
int frisket_call(struct frisket *daemon, const char *method, const char *params, char **result);

/* frisket_call() in halves, for a program that must not block. After FRISKET_TIMEOUT or
 * FRISKET_INTERRUPTED, ask for the reply again; or make another request, which discards it. */
int frisket_request(struct frisket *daemon, const char *method, const char *params);
int frisket_reply(struct frisket *daemon, int timeout_ms, char **result);

/* After a call to "subscribe": the next notification, as JSON text to free(). */
int frisket_next_event(struct frisket *daemon, int timeout_ms, char **event);

/* For poll(). Before each poll, take replies and events with a timeout of 0 until that fails.
 * It is -1 once the daemon has gone, and another when a call has connected again. */
int frisket_fd(const struct frisket *daemon);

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

/* No mode gives a frame twice, or one from settings that were replaced before the reader opened. */
enum frisket_mode {
    FRISKET_LATEST, /* the newest frame; at first, only if the pipeline is streaming */
    FRISKET_NEXT,   /* each frame published since the reader was opened, while it keeps up */

    /* As FRISKET_LATEST, but it also starts with the last frame of a file that has ended, or of a
     * push camera whose writer has left. */
    FRISKET_SNAPSHOT,
};

enum frisket_clock {
    FRISKET_MONOTONIC,
    FRISKET_SOURCE_CLOCK
};

struct frisket_frame {
    struct frisket_picture picture;
    const char *results; /* a JSON object, with a terminator. It lies in the slot, as pixels do */
    size_t results_length;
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
 * At the timeout, FRISKET_TIMEOUT means a silent camera and FRISKET_NO_DAEMON a dead daemon.
 * Reattaching to a daemon that is slow to answer can overrun the timeout by two seconds. */
int frisket_reader_acquire(struct frisket_reader *reader, int timeout_ms,
                           struct frisket_frame *frame);

/* FRISKET_OK promises that the frame did not change while it was held. Any thread may release. */
int frisket_reader_release(struct frisket_frame *frame);

/* The same promise for what has been read so far, without ending the hold. */
int frisket_reader_check(const struct frisket_frame *frame);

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

/* `buffer` may be a copy of the one that was acquired. */
int frisket_writer_commit(struct frisket_writer *writer, struct frisket_buffer *buffer);

/* For poll(): readable when acquire would not wait. It stays the same for the writer's life. */
int frisket_writer_fd(const struct frisket_writer *writer);

/* ---- For bindings to languages that collect garbage ---- */

struct frisket_memory {
    uint8_t *data;
    size_t size;
};

/* All the shared memory in which a held frame, or a writer's buffers, lie. It stays mapped until
 * frisket_memory_release(), which any thread may call, whatever is released or closed meanwhile.
 * This holds no frame: the daemon goes on writing there. NULL if the frame is not held. */
struct frisket_memory *frisket_frame_memory(const struct frisket_frame *frame);
struct frisket_memory *frisket_writer_memory(struct frisket_writer *writer);
void frisket_memory_release(struct frisket_memory *memory);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
