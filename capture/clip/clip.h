/* A file of frames, in any of the containers that a file camera reads. One thread a clip. */
#pragma once

#include "capture/jpeg.h"
#include "core/npy.h"

struct clip {
    const struct container *container;
    FILE *file;
    size_t file_bytes;
    long start;        /* of the first frame */
    uint64_t position; /* the next frame's index */
    uint64_t frames;   /* in all; an estimate where their sizes vary */
    struct image_layout layout;
    double fps;                /* 0 if the file does not say */
    _Atomic uint64_t *dropped; /* by cause; to be set before reading */

    char *rows; /* for stdio, where rows are read one by one */
    struct npy_array npy;

    struct jpeg_decoder decoder;
    uint8_t *window; /* onto the file, for one JPEG */
    size_t window_bytes;
    size_t last_bytes; /* of the last whole JPEG */
};

struct clip_request {
    const char *path;
    const struct source_request *mode;
    uint32_t stride; /* 0 for packed rows */
};

struct container {
    const char *name;
    const char *magic;

    /* Sets the layout, and leaves the file at the first frame. */
    bool (*describe)(struct clip *clip, const struct clip_request *request, struct error *error);
    enum stream_result (*read)(struct clip *clip, uint8_t *pixels, struct error *error);
};

extern const struct container y4m_container, npy_container, png_container, mjpeg_container,
    raw_container;

/* Fills a zeroed struct, which must be closed even if this fails. With EINVAL, the error's path is
 * the camera's key at fault. */
bool clip_open(struct clip *clip, const struct clip_request *request, struct error *error);
void clip_close(struct clip *clip);

enum stream_result clip_read(struct clip *clip, uint8_t *pixels, struct error *error);
void clip_rewind(struct clip *clip);

/* For containers: fails unless what was asked for only renames what was `found`. */
bool clip_check_shape(const struct clip_request *request, struct image_shape found,
                      bool (*can_rename)(const struct format *asked, const struct format *found),
                      struct error *error);
