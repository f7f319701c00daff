#include "core/y4m.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    LINE_SIZE = 1024
};

/* Y4M's C tags. A writer takes the first that fits. */
static const struct {
    const char *tag;
    const char *format;
} samplings[] = {
    {"420jpeg", "yuv420"}, {"420mpeg2", "yuv420"}, {"420paldv", "yuv420"},
    {"420", "yuv420"},     {"422", "yuyv"},        {"mono", "gray8"},
    {"mono16", "gray16"},  {"mono10", "y10"},      {"mono12", "y12"},
};

bool y4m_same_samples(const struct format *first, const struct format *second)
{
    return first->model == second->model && first->channels == second->channels &&
           first->full_scale == second->full_scale && first->group_width == second->group_width &&
           first->group_height == second->group_height;
}

static const char *sampling_tag(const struct format *format)
{
    for (size_t index = 0; index < COUNT_OF(samplings); index++)
        if (y4m_same_samples(format, format_find(samplings[index].format)))
            return samplings[index].tag;
    return NULL;
}

bool y4m_holds(const struct format *format)
{
    return sampling_tag(format) != NULL;
}

static bool read_side(const char *field, uint32_t *side, struct error *error)
{
    char *end = NULL;
    unsigned long value = strtoul(field + 1, &end, 10);
    if (*end != '\0' || value < 1 || value > IMAGE_MAX_SIDE)
        return fail(error, EINVAL, "the Y4M header has %.32s, but a side is 1 to %d pixels", field,
                    IMAGE_MAX_SIDE);
    *side = (uint32_t)value;
    return true;
}

static bool read_sampling(const char *tag, struct image_shape *shape, struct error *error)
{
    for (size_t index = 0; index < COUNT_OF(samplings); index++) {
        if (strcmp(tag, samplings[index].tag) == 0) {
            shape->format = format_find(samplings[index].format);
            return true;
        }
    }
    return fail(error, EINVAL,
                "the Y4M stream is C%.32s, but only 8-bit 420 and 422, and mono, are read; "
                "with FFmpeg, add -pix_fmt yuv420p",
                tag);
}

static double read_rate(const char *ratio)
{
    char *end = NULL;
    double frames = (double)strtoul(ratio, &end, 10);
    double seconds = *end == ':' ? (double)strtoul(end + 1, NULL, 10) : 0;
    return seconds > 0 ? frames / seconds : 0;
}

bool y4m_read_header(FILE *file, struct y4m_header *header, struct error *error)
{
    struct image_shape *shape = &header->shape;
    char line[LINE_SIZE];
    if (!fgets(line, sizeof line, file) || strncmp(line, Y4M_MAGIC " ", sizeof Y4M_MAGIC) != 0)
        return fail(error, EINVAL, "the data does not start with a Y4M header");
    if (!strchr(line, '\n'))
        return fail(error, EINVAL, "the Y4M header does not end within %d bytes", LINE_SIZE);
    *header = (struct y4m_header){.shape.format = format_find("yuv420")};
    char *rest = line + sizeof Y4M_MAGIC;
    for (char *field; (field = strtok_r(rest, " \r\n", &rest));) {
        if ((field[0] == 'W' && !read_side(field, &shape->width, error)) ||
            (field[0] == 'H' && !read_side(field, &shape->height, error)) ||
            (field[0] == 'C' && !read_sampling(field + 1, shape, error)))
            return false;
        if (field[0] == 'F')
            header->fps = read_rate(field + 1);
        if (strcmp(field, "XCOLORRANGE=FULL") == 0)
            shape->range = RANGE_FULL;
        header->states_range |= strncmp(field, "XCOLORRANGE=", strlen("XCOLORRANGE=")) == 0;
    }
    if (shape->width == 0 || shape->height == 0)
        return fail(error, EINVAL, "the Y4M header lacks a width or a height");
    return true;
}

/* The fewest seconds that hold a whole number of frames. */
static long whole_seconds(double fps)
{
    /* The NTSC rates are often written short, as 29.97. */
    double ntsc = fps * 1.001;
    if (fps > 1 && fabs(fps - round(fps)) > 1e-4 && fabs(ntsc - round(ntsc)) < 1e-3)
        return 1001;
    long seconds = 1;
    for (; seconds < 1000; seconds++) {
        double frames = fps * (double)seconds;
        if (fabs(frames - round(frames)) <= 1e-6 * frames)
            break;
    }
    return seconds;
}

bool y4m_write_header(FILE *file, const struct image_shape *shape, double fps)
{
    long seconds = whole_seconds(fps);
    return fprintf(file, Y4M_MAGIC " W%u H%u F%ld:%ld Ip A1:1 C%s XCOLORRANGE=%s\n", shape->width,
                   shape->height, lround(fps * (double)seconds), seconds,
                   sampling_tag(shape->format),
                   shape->range == RANGE_FULL ? "FULL" : "LIMITED") > 0;
}

/* Only 8-bit formats interleave their channels. Constant steps let the loop vectorise. */
PORTABLE void copy_stepped(uint8_t *restrict to, const uint8_t *restrict from, size_t step,
                           size_t count)
{
    for (size_t index = 0; index < count; index++)
        to[index] = from[index * step];
}

/* The other way. Stores to single bytes do not vectorise, so it rewrites whole groups. */
#define MERGE_STEPPED(Group, row, first, samples, count)                               \
    for (size_t index = 0; index < (count); index++) {                                 \
        Group group;                                                                   \
        memcpy(&group, (row) + index * sizeof group, sizeof group);                    \
        group = (Group)((group & ~(0xffu << 8 * (first))) | (uint32_t)(samples)[index] \
                                                                << 8 * (first));       \
        memcpy((row) + index * sizeof group, &group, sizeof group);                    \
    }

VECTORISED static bool read_channel(FILE *file, const struct image_layout *layout, unsigned channel,
                                    uint8_t *pixels)
{
    struct channel_view view = image_view_channel(&layout->shape, channel);
    const struct plane_layout *plane = &layout->plane[view.plane];
    if (view.step == 1)
        return raw_read_plane(file, plane, pixels);
    for (uint32_t row = 0; row < plane->rows; row++) {
        uint8_t samples[IMAGE_MAX_SIDE + 1];
        if (fread(samples, view.samples, 1, file) != 1)
            return false;
        /* At an odd width the last unit has one luma sample more than Y4M does. */
        samples[view.samples] = samples[view.samples - 1];
        uint8_t *packed = pixels + image_row_offset(layout, view.plane, row);
        const size_t count = plane->row_bytes / view.step;
        if (view.step == 2) {
            MERGE_STEPPED(uint16_t, packed, view.first, samples, count)
        } else {
            MERGE_STEPPED(uint32_t, packed, view.first, samples, count)
        }
    }
    return true;
}

VECTORISED static bool write_channel(FILE *file, const struct image_layout *layout,
                                     unsigned channel, const uint8_t *pixels)
{
    struct channel_view view = image_view_channel(&layout->shape, channel);
    const struct plane_layout *plane = &layout->plane[view.plane];
    if (view.step == 1)
        return raw_write_plane(file, plane, pixels);
    for (uint32_t row = 0; row < plane->rows; row++) {
        uint8_t samples[IMAGE_MAX_SIDE];
        const uint8_t *first = pixels + image_row_offset(layout, view.plane, row) + view.first;
        if (view.step == 2)
            copy_stepped(samples, first, 2, view.samples);
        else
            copy_stepped(samples, first, 4, view.samples);
        if (fwrite(samples, view.samples, 1, file) != 1)
            return false;
    }
    return true;
}

enum stream_result y4m_read_frame(FILE *file, const struct image_layout *layout, uint8_t *pixels,
                                  struct error *error)
{
    if (stream_at_end(file))
        return STREAM_END;
    char line[LINE_SIZE];
    if (!fgets(line, sizeof line, file) || feof(file))
        return stream_short_read(file, error);
    if (strncmp(line, "FRAME", 5) != 0 || !strchr(line, '\n')) {
        error_set(error, EINVAL, "the Y4M stream is damaged: a frame does not start with FRAME");
        return STREAM_ERROR;
    }
    for (unsigned channel = 0; channel < layout->shape.format->channels; channel++)
        if (!read_channel(file, layout, channel, pixels))
            return stream_short_read(file, error);
    return STREAM_FRAME;
}

bool y4m_write_frame(FILE *file, const struct image_layout *layout, const uint8_t *pixels)
{
    if (fputs("FRAME\n", file) < 0)
        return false;
    for (unsigned channel = 0; channel < layout->shape.format->channels; channel++)
        if (!write_channel(file, layout, channel, pixels))
            return false;
    return true;
}
