/* Pixel formats, as rows of a table. Code reads these descriptors and never tests a name. */
#pragma once

#include "core/base.h"

#define MAX_PLANES 3
#define MAX_CHANNELS 4

/* The value is the sample's size in bytes. */
enum sample_type {
    SAMPLE_U8 = 1,
    SAMPLE_U16 = 2,
    SAMPLE_F32 = 4
};

/* Channels are numbered Y; Y, Cb, Cr; R, G, B, A; or real, imaginary, whatever their order in
 * memory. A Bayer mosaic is one channel. */
enum color_model {
    MODEL_GRAY,
    MODEL_YUV,
    MODEL_RGB,
    MODEL_BAYER,
    MODEL_COMPLEX
};

#define ALPHA_CHANNEL 3

/* A plane's row is a series of units: the fewest samples after which the pattern repeats. */
struct plane_format {
    uint8_t unit_samples;
    uint8_t unit_width; /* in pixels */
    uint8_t unit_height;
    uint8_t channel[MAX_CHANNELS]; /* of each sample in the unit */
};

struct format {
    const char *name;
    const char *aliases[5]; /* from V4L2, FFmpeg and GenICam */
    char fourcc[5];         /* V4L2's; empty if it has none */
    enum color_model model;
    enum sample_type sample;
    float full_scale;
    uint8_t channels;
    uint8_t group_width; /* the pixels that share their chroma */
    uint8_t group_height;
    uint8_t planes;
    struct plane_format plane[MAX_PLANES];
    uint8_t red_x; /* in a Bayer quad */
    uint8_t red_y;
};

/* Ends with a row whose name is NULL. */
extern const struct format formats[];

/* By name, alias or V4L2 code, in any letter case; NULL if there is none. */
const struct format *format_find(const char *name);

/* The format's V4L2 code, or 0. */
uint32_t format_fourcc(const struct format *format);
const struct format *format_from_fourcc(uint32_t fourcc);

/* Whether a file of the one's samples could as well hold the other's, as gray16 could y12. */
bool format_same_storage(const struct format *first, const struct format *second);

static inline bool format_is_chroma(const struct format *format, unsigned channel)
{
    return format->model == MODEL_YUV && channel > 0;
}

/* Whether the channel holds light, unlike chroma and alpha. */
static inline bool format_is_light(const struct format *format, unsigned channel)
{
    return !format_is_chroma(format, channel) && channel != ALPHA_CHANNEL;
}
