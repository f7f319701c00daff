/* Frames in NumPy's .npy files. One thread a FILE. */
#pragma once

#include "core/stream.h"

#define NPY_MAGIC "\x93NUMPY"

struct npy_array {
    struct image_layout layout; /* of one frame once it is read, with packed rows */
    uint64_t frames;
    bool is_double;      /* the file's floats have 64 bits */
    bool is_interleaved; /* the file has (H, W, 3) floats, and the layout has planes */
};

/* Reads up to the first frame. What is set in `asked` settles how the dimensions are taken, and its
 * format replaces one with the same samples. Errors are EINVAL. */
bool npy_read_header(FILE *file, const struct image_shape *asked, bool allows_stack,
                     struct npy_array *array, struct error *error);

/* The caller counts the frames. */
enum stream_result npy_read_frame(FILE *file, const struct npy_array *array, uint8_t *pixels,
                                  struct error *error);

bool npy_holds(const struct format *format);

/* For a stack, whose frames raw_write_frame() adds. The header's size is fixed, so it can be
 * written again once the count is known. */
bool npy_write_header(FILE *file, const struct image_shape *shape, uint64_t frames);
