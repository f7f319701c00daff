#include "core/stream.h"

#include <string.h>
#include <unistd.h>

bool stream_starts_with(FILE *file, const char *magic)
{
    char start[16];
    size_t length = MIN(strlen(magic), sizeof start);
    return length == 0 || (pread(fileno(file), start, length, 0) == (ssize_t)length &&
                           memcmp(start, magic, length) == 0);
}

enum stream_result stream_short_read(FILE *file, struct error *error)
{
    if (ferror(file)) {
        error_set_errno(error, "cannot read a frame");
        return STREAM_ERROR;
    }
    error_set(error, EINVAL, "the data ends in the middle of a frame");
    return STREAM_CUT_OFF;
}

bool stream_at_end(FILE *file)
{
    return ungetc(getc(file), file) == EOF && !ferror(file);
}

/* Rows without padding go in one call, which stdio passes straight to the kernel. */
static uint32_t rows_at_once(const struct plane_layout *plane)
{
    return plane->stride == plane->row_bytes ? plane->rows : 1;
}

bool raw_read_plane(FILE *file, const struct plane_layout *plane, uint8_t *pixels)
{
    uint32_t rows = rows_at_once(plane);
    for (size_t row = 0; row < plane->rows; row += rows)
        if (fread(pixels + plane->offset + row * plane->stride, plane->row_bytes, rows, file) <
            rows)
            return false;
    return true;
}

bool raw_write_plane(FILE *file, const struct plane_layout *plane, const uint8_t *pixels)
{
    uint32_t rows = rows_at_once(plane);
    for (size_t row = 0; row < plane->rows; row += rows)
        if (fwrite(pixels + plane->offset + row * plane->stride, plane->row_bytes, rows, file) <
            rows)
            return false;
    return true;
}

enum stream_result raw_read_frame(FILE *file, const struct image_layout *layout, uint8_t *pixels,
                                  struct error *error)
{
    if (stream_at_end(file))
        return STREAM_END;
    for (unsigned plane = 0; plane < layout->shape.format->planes; plane++)
        if (!raw_read_plane(file, &layout->plane[plane], pixels))
            return stream_short_read(file, error);
    return STREAM_FRAME;
}

bool raw_write_frame(FILE *file, const struct image_layout *layout, const uint8_t *pixels)
{
    for (unsigned plane = 0; plane < layout->shape.format->planes; plane++)
        if (!raw_write_plane(file, &layout->plane[plane], pixels))
            return false;
    return true;
}
