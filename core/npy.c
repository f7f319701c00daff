#include "core/npy.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/sample.h"

enum {
    MAX_DIMENSIONS = 4,
    MAX_HEADER_BYTES = 4096,
    WRITTEN_HEADER_BYTES = 128,
    CHUNK_SAMPLES = 3 * 1024,
};

struct dtype {
    const char *code;
    const char *formats[MAX_CHANNELS + 1]; /* by the length of the channel axis */
    bool is_double;
};

static const struct dtype dtypes[] = {
    {"u1", {[1] = "gray8", [3] = "rgb24", [4] = "rgba"}},
    {"u2", {[1] = "gray16"}},
    {"f4", {[1] = "f32", [3] = "rgbf32p"}},
    {"f8", {[1] = "f32", [3] = "rgbf32p"}, true},
    {"c8", {[1] = "c64"}},
    {"c16", {[1] = "c64"}, true},
};

struct header {
    const struct dtype *dtype;
    unsigned rank;
    uint64_t length[MAX_DIMENSIONS];
    char shape_text[96];
};

/* One way to take the dimensions: which axis is which, or -1. Width follows height. */
struct axes {
    unsigned rank;
    int frame, channel, height;
};

/* Of the ways with one rank, a last axis of channels comes first. */
static const struct axes readings[] = {
    {2, -1, -1, 0}, {3, -1, 2, 0}, {3, -1, 0, 1}, {3, 0, -1, 1}, {4, 0, 3, 1}, {4, 0, 1, 2},
};

/* What follows a key of the header's dictionary; empty if it lacks the key. */
static const char *value_of(const char *text, const char *key)
{
    const char *found = strstr(text, key);
    return found ? found + strlen(key) + strspn(found + strlen(key), "'\": ") : "";
}

static bool parse_dtype(const char *value, struct header *header, struct error *error)
{
    int length = (int)strcspn(value, "'\"");
    for (size_t index = 0; index < COUNT_OF(dtypes); index++)
        if (length == 1 + (int)strlen(dtypes[index].code) && strchr("<|=", value[0]) &&
            strncmp(value + 1, dtypes[index].code, (size_t)length - 1) == 0)
            header->dtype = &dtypes[index];
    return header->dtype ||
           fail(error, EINVAL,
                "the array's type is %.*s, but only little-endian uint8, uint16, floats of 32 or "
                "64 bits and their complex forms are read; convert it with astype()",
                MIN(length, 16), value);
}

static bool parse_shape(const char *value, struct header *header, struct error *error)
{
    snprintf(header->shape_text, sizeof header->shape_text, "%.*s)", (int)strcspn(value, ")"),
             value);
    const char *at = value + (value[0] == '(');
    while (header->rank < MAX_DIMENSIONS && *at >= '0' && *at <= '9') {
        char *end = NULL;
        header->length[header->rank++] = strtoull(at, &end, 10);
        at = end + strspn(end, "L, ");
    }
    return (*at == ')' && header->rank >= 2) ||
           fail(error, EINVAL, "the array's shape is %s, but frames need 2 to 4 dimensions",
                header->shape_text);
}

static bool parse_header(FILE *file, struct header *header, struct error *error)
{
    uint8_t lead[12] = {0};
    if (fread(lead, 10, 1, file) != 1 || memcmp(lead, NPY_MAGIC, strlen(NPY_MAGIC)) != 0 ||
        (lead[6] > 1 && fread(lead + 10, 2, 1, file) != 1))
        return fail(error, EINVAL, "the data does not start with a .npy header");
    size_t size = lead[8] | (size_t)lead[9] << 8 | (size_t)lead[10] << 16 | (size_t)lead[11] << 24;
    char text[MAX_HEADER_BYTES] = "";
    if (size >= sizeof text || fread(text, size, 1, file) != 1)
        return fail(error, EINVAL, "the .npy header is damaged or cut off");
    if (value_of(text, "fortran_order")[0] == 'T')
        return fail(error, EINVAL,
                    "the array is in Fortran order; save numpy.ascontiguousarray() of it");
    return parse_dtype(value_of(text, "descr"), header, error) &&
           parse_shape(value_of(text, "shape"), header, error);
}

/* Whether the array can be taken this way, and is then as asked. */
static bool take_as(const struct header *header, const struct axes *axes,
                    const struct image_shape *asked, struct npy_array *array)
{
    if (axes->rank != header->rank)
        return false;
    uint64_t channels = axes->channel < 0 ? 1 : header->length[axes->channel];
    uint64_t height = header->length[axes->height];
    uint64_t width = header->length[axes->height + 1];
    if (channels > MAX_CHANNELS || !header->dtype->formats[channels] || MIN(width, height) < 1 ||
        MAX(width, height) > IMAGE_MAX_SIDE)
        return false;
    const struct format *format = format_find(header->dtype->formats[channels]);
    bool is_planar = axes->channel >= 0 && axes->channel < axes->height;
    /* (1, H, W) is left to be a stack of one. */
    bool is_lone_plane = channels == 1 && axes->frame >= 0;
    if ((is_planar && format->planes == 1 && !is_lone_plane) ||
        (asked->format && !format_same_storage(format, asked->format)) ||
        (asked->width && asked->width != width) || (asked->height && asked->height != height))
        return false;
    struct image_shape shape = {asked->format ? asked->format : format, (uint32_t)width,
                                (uint32_t)height, asked->matrix};
    *array = (struct npy_array){
        .layout = image_layout_strided(shape, 0),
        .frames = axes->frame < 0 ? 1 : header->length[axes->frame],
        .is_double = header->dtype->is_double,
        .is_interleaved = !is_planar && format->planes > 1,
    };
    return array->frames > 0;
}

static void append_reading(struct error *error, const struct npy_array *array)
{
    const struct image_shape *shape = &array->layout.shape;
    error_append(error, "%" PRIu64 " frame%s of %ux%u %s", array->frames,
                 array->frames == 1 ? "" : "s", shape->width, shape->height, shape->format->name);
}

static bool fail_ambiguous(const struct header *header, const struct npy_array *first,
                           const struct npy_array *second, struct error *error)
{
    error_set(error, EINVAL, "the shape %s could be ", header->shape_text);
    append_reading(error, first);
    error_append(error, " or ");
    append_reading(error, second);
    error_append(error, "; a camera can say which by its format, width and height");
    return false;
}

/* Colour of a type that has no format, which would otherwise pass for a stack of narrow frames. */
static bool is_unread_color(const struct header *header)
{
    uint64_t last = header->length[2];
    return header->rank == 3 && (last == 3 || last == 4) && !header->dtype->formats[last] &&
           header->dtype->code[0] != 'c';
}

bool npy_read_header(FILE *file, const struct image_shape *asked, bool allows_stack,
                     struct npy_array *array, struct error *error)
{
    struct header header = {0};
    if (!parse_header(file, &header, error))
        return false;
    if (allows_stack && is_unread_color(&header) && !asked->format && !asked->width)
        return fail(error, EINVAL,
                    "an array of %s with the shape %s looks like a colour picture, but those are "
                    "uint8 (H, W, 3 or 4) or float (H, W, 3); convert it, or give the camera a "
                    "format if it is a stack of grey frames",
                    header.dtype->code, header.shape_text);
    const struct axes *taken = NULL;
    for (const struct axes *axes = readings; axes < readings + COUNT_OF(readings); axes++) {
        struct npy_array other;
        if (!take_as(&header, axes, asked, &other) || (other.frames > 1 && !allows_stack))
            continue;
        /* (H, W, 3) is a colour picture, and not a stack of frames three pixels wide. */
        if (taken && axes->channel < 0 && taken->channel > taken->height)
            continue;
        if (taken)
            return fail_ambiguous(&header, array, &other, error);
        taken = axes;
        *array = other;
    }
    if (taken)
        return true;
    error_set(error, EINVAL, "an array of %s with the shape %s is not %s", header.dtype->code,
              header.shape_text, allows_stack ? "a frame or a stack of frames" : "one frame");
    if (asked->format || asked->width || asked->height)
        error_append(error, " with the camera's format, width and height");
    error_append(error,
                 "; a frame is (H, W), uint8 (H, W, 3 or 4), or float (3, H, W) or (H, W, 3), "
                 "with sides of 1 to %d",
                 IMAGE_MAX_SIDE);
    return false;
}

enum stream_result npy_read_frame(FILE *file, const struct npy_array *array, uint8_t *pixels,
                                  struct error *error)
{
    if (!array->is_double && !array->is_interleaved)
        return fread(pixels, array->layout.size, 1, file) == 1 ? STREAM_FRAME
                                                               : stream_short_read(file, error);
    size_t samples = array->layout.size / sizeof(float);
    for (size_t done = 0; done < samples; done += CHUNK_SAMPLES) {
        union {
            double wide[CHUNK_SAMPLES];
            float narrow[CHUNK_SAMPLES];
        } chunk;
        size_t count = MIN(samples - done, CHUNK_SAMPLES);
        if (fread(&chunk, array->is_double ? sizeof(double) : sizeof(float), count, file) < count)
            return stream_short_read(file, error);
        for (size_t index = 0; index < count; index++) {
            size_t from = done + index;
            size_t to = array->is_interleaved ? from % 3 * (samples / 3) + from / 3 : from;
            sample_store(pixels, to, SAMPLE_F32,
                         array->is_double ? (float)chunk.wide[index] : chunk.narrow[index]);
        }
    }
    return STREAM_FRAME;
}

bool npy_holds(const struct format *format)
{
    return format->model != MODEL_YUV;
}

bool npy_write_header(FILE *file, const struct image_shape *shape, uint64_t frames)
{
    static const char *const codes[] = {
        [SAMPLE_U8] = "|u1", [SAMPLE_U16] = "<u2", [SAMPLE_F32] = "<f4"};
    const struct format *format = shape->format;
    char axis[8] = "";
    if (format->model == MODEL_RGB)
        snprintf(axis, sizeof axis, ", %u", format->channels);
    char text[WRITTEN_HEADER_BYTES];
    snprintf(text, sizeof text,
             "{'descr': '%s', 'fortran_order': False, 'shape': (%" PRIu64 "%s, %u, %u%s), }",
             format->model == MODEL_COMPLEX ? "<c8" : codes[format->sample], frames,
             format->planes > 1 ? axis : "", shape->height, shape->width,
             format->planes > 1 ? "" : axis);
    const int size = WRITTEN_HEADER_BYTES - 10;
    return fprintf(file, NPY_MAGIC "%c%c%c%c%-*s\n", 1, 0, size, 0, size - 1, text) > 0;
}
