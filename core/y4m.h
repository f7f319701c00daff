/* Frames in YUV4MPEG2 (Y4M) files and pipes. One thread a FILE. */
#pragma once

#include "core/stream.h"

#define Y4M_MAGIC "YUV4MPEG2"

struct y4m_header {
    struct image_shape shape; /* with the format that holds the stream's samples: 4:2:2 is yuyv */
    double fps;               /* 0 if not stated */
    bool states_range;        /* if not, it is taken to be limited */
};

bool y4m_read_header(FILE *file, struct y4m_header *header, struct error *error);
bool y4m_write_header(FILE *file, const struct image_shape *shape, double fps);

/* Whether Y4M can hold the format; and whether two formats differ only in packing. */
bool y4m_holds(const struct format *format);
bool y4m_same_samples(const struct format *first, const struct format *second);

/* These repack between Y4M's planes and the layout. */
enum stream_result y4m_read_frame(FILE *file, const struct image_layout *layout, uint8_t *pixels,
                                  struct error *error);
bool y4m_write_frame(FILE *file, const struct image_layout *layout, const uint8_t *pixels);
