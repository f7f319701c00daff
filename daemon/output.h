/* The files that `--batch` writes for one pipeline. One thread at a time. */
#pragma once

#include <limits.h>
#include <stdio.h>

#include "core/stream.h"
#include "daemon/observer.h"

enum output_file {
    FILE_FRAMES,
    FILE_MASKS,
    FILE_EVENTS,
    OUTPUT_FILES
};

/* The caller sets the first three, and zeroes the rest. */
struct output {
    const struct output_format *format;
    const char *folder;
    const char *pipeline;
    FILE *files[OUTPUT_FILES];
    char buffers[FILE_EVENTS][ROW_BUFFER_BYTES]; /* for the frames and the masks */
    struct image_shape shape;                    /* of the frames, once there is one */
    uint64_t frames;
    struct error error; /* its code is 0 until a write fails */
};

/* NULL, with the names that there are, if there is none of that name. */
const struct output_format *output_format_find(const char *name, struct error *error);

/* Fails, with the cure, unless the output's container can hold the format. */
bool output_check_format(const struct output *output, const struct format *format,
                         struct error *error);

/* Whether the output could write to the file of that name in its folder. */
bool output_claims(const struct output *output, const char *file_name);

/* Files are created at the first frame, so that a config that is refused overwrites nothing.
 * These return whether all has gone well so far. */
bool output_write(struct output *output, const struct published *frame);
bool output_close(struct output *output);
