#include "ipc/web/preview.h"

#include <png.h>
#include <stdlib.h>
#include <string.h>

#include "core/picture.h"
#include "ipc/ctl/commands.h"

#define JPEG_QUALITY 80

/* The indices of a mask's PNG. */
enum tint {
    TINT_NONE,
    TINT_INSIDE,
    TINT_EDGE
};

static const uint8_t tints[][4] = {{0, 0, 0, 0}, {46, 230, 208, 64}, {46, 230, 208, 230}};

/* Every `step`th pixel of every `step`th row. */
struct reduction {
    uint32_t step;
    uint32_t width;
    uint32_t height;
};

/* The longer side decides, so that a tall frame costs no more than a wide one. */
static struct reduction choose_reduction(const struct frisket_picture *picture, uint32_t wanted)
{
    uint32_t step = MAX((MAX(picture->width, picture->height) + wanted / 2) / wanted, 1);
    return (struct reduction){step, divide_up(picture->width, step),
                              divide_up(picture->height, step)};
}

static struct bytes encode_picture(const struct frisket_picture *picture,
                                   struct reduction reduction)
{
    struct image_layout layout = layout_of_picture(picture);
    struct image_layout reduced = image_layout_strided(
        (struct image_shape){format_find("rgb24"), reduction.width, reduction.height}, 0);
    struct bytes jpeg = {0};
    uint8_t *rgb = layout.shape.format ? malloc(reduced.size) : NULL;
    if (!rgb)
        return jpeg;
    for (uint32_t y = 0; y < reduction.height; y++)
        picture_read_row(&layout, picture->plane[0].data, y * reduction.step, reduction.step,
                         rgb + image_row_offset(&reduced, 0, y));
    struct error error;
    struct picture_options options = {PICTURE_JPEG, JPEG_QUALITY};
    jpeg.data = picture_encode(&reduced, rgb, &options, &jpeg.size, &error);
    free(rgb);
    return jpeg.data ? jpeg : (struct bytes){0};
}

/* A pixel is marked if any that it stands for is set, so that no thin line vanishes. */
static void reduce_mask(const struct frisket_picture *picture, struct reduction reduction,
                        uint8_t *marks)
{
    for (uint32_t y = 0; y < picture->height; y++) {
        const uint64_t *bits = (const uint64_t *)(picture->mask.data + y * picture->mask.stride);
        uint8_t *row = marks + (size_t)(y / reduction.step) * reduction.width;
        uint32_t left = 0;
        uint32_t right = 0;
        while (bits_next_run(bits, picture->width, &left, &right))
            memset(row + left / reduction.step, TINT_INSIDE,
                   divide_up(right, reduction.step) - left / reduction.step);
    }
}

VECTORISED static void mark_edges(uint8_t *restrict row, const uint8_t *restrict marks,
                                  size_t width)
{
    const uint8_t *above = marks - width;
    const uint8_t *below = marks + width;
    for (size_t x = 1; x + 1 < width; x++)
        row[x] = marks[x] * (TINT_EDGE - (marks[x - 1] & marks[x + 1] & above[x] & below[x]));
}

/* The page lays this over any picture of the camera, so it is not drawn into the JPEG. */
static struct bytes encode_mask(const struct frisket_picture *picture, struct reduction reduction)
{
    png_image png = {.version = PNG_IMAGE_VERSION,
                     .width = reduction.width,
                     .height = reduction.height,
                     .format = PNG_FORMAT_RGBA_COLORMAP,
                     .flags = PNG_IMAGE_FLAG_FAST,
                     .colormap_entries = COUNT_OF(tints)};
    size_t width = reduction.width;
    size_t count = width * reduction.height;
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
    uint8_t *marks = calloc(2, MAX(count, 1));
    uint8_t *file = marks ? malloc(size) : NULL;
    if (file) {
        uint8_t *tinted = marks + count;
        reduce_mask(picture, reduction, marks);
        memcpy(tinted, marks, count);
        for (size_t y = 1; y + 1 < reduction.height; y++)
            mark_edges(tinted + y * width, marks + y * width, width);
        if (!png_image_write_to_memory(&png, file, &size, false, tinted, 0, tints))
            size = 0;
    }
    free(marks);
    return (struct bytes){file, file ? size : 0};
}

static cJSON *describe(const struct frisket_frame *frame, const char *pipeline)
{
    cJSON *head = cJSON_CreateObject();
    cJSON_AddStringToObject(head, "type", "frame");
    cJSON_AddStringToObject(head, "pipeline", pipeline);
    json_add_u64(head, "sequence", frame->sequence);
    json_add_u64(head, "width", frame->picture.width);
    json_add_u64(head, "height", frame->picture.height);
    cJSON *area = cJSON_AddObjectToObject(head, "area");
    cJSON_AddNumberToObject(area, "x", frame->map_offset[0]);
    cJSON_AddNumberToObject(area, "y", frame->map_offset[1]);
    cJSON_AddNumberToObject(area, "width", frame->picture.width * frame->map_scale[0]);
    cJSON_AddNumberToObject(area, "height", frame->picture.height * frame->map_scale[1]);
    return head;
}

struct bytes preview_take(struct frisket_reader *reader, const char *pipeline,
                          const struct preview_options *options)
{
    struct frisket_frame frame;
    if (frisket_reader_acquire(reader, 0, &frame) != FRISKET_OK)
        return (struct bytes){0};
    struct reduction reduction = choose_reduction(&frame.picture, options->width);
    cJSON *head = describe(&frame, pipeline);
    struct bytes picture = {0};
    struct bytes mask = {0};
    if (options->has_picture)
        picture = encode_picture(&frame.picture, reduction);
    if (options->has_mask) {
        mask = encode_mask(&frame.picture, reduction);
        char *results = strndup(frame.results, frame.results_length);
        cJSON_AddRawToObject(head, "results", results);
        free(results);
    }
    struct bytes message = message_pack(head, picture, mask);
    /* The hold ends last, so that a privacy area that came meanwhile discards all of this. */
    if (frisket_reader_release(&frame) == FRISKET_OK)
        return message;
    free(message.data);
    return (struct bytes){0};
}
