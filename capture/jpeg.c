#include "capture/jpeg.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <turbojpeg.h>

enum marker {
    MARKER_FIRST_SEGMENT = 0xc0,
    MARKER_FIRST_RESTART = 0xd0,
    MARKER_START = 0xd8,
    MARKER_END = 0xd9,
    MARKER_PREFIX = 0xff,
};

/* Many webcams leave a few bytes before a marker. More than this means that data was lost. */
#define MOST_STRAY_BYTES 16

const struct format mjpeg_format = {"mjpeg", {NULL}, "MJPG", MODEL_YUV};

struct jpeg_header jpeg_usual_header(uint32_t width, uint32_t height)
{
    return (struct jpeg_header){width, height, TJSAMP_422};
}

struct jpeg_extent jpeg_measure(const uint8_t *data, size_t size)
{
    for (size_t at = 2; at + 2 <= size;) {
        const uint8_t *prefix = memchr(data + at, MARKER_PREFIX, size - at - 1);
        if (!prefix)
            break;
        at = (size_t)(prefix - data) + 1;
        uint8_t marker = prefix[1];
        if (marker == MARKER_START || marker == MARKER_END)
            return (struct jpeg_extent){.length = marker == MARKER_END ? at + 1 : 0};
        /* A segment is skipped whole, since it may hold a thumbnail with an end of its own. */
        bool has_length = marker >= MARKER_FIRST_SEGMENT && marker != MARKER_PREFIX &&
                          (marker < MARKER_FIRST_RESTART || marker > MARKER_END);
        if (has_length && at + 2 < size)
            at += 1 + (size_t)(data[at + 1] << 8 | data[at + 2]);
    }
    return (struct jpeg_extent){.may_go_on = true};
}

static bool read_header(tjhandle handle, const uint8_t *data, size_t size,
                        struct jpeg_header *header)
{
    int width = 0;
    int height = 0;
    int sampling = -1;
    int space = -1;
    /* A warning counts as a failure too, so what was filled in is the better judge. */
    if (handle)
        tjDecompressHeader3(handle, data, size, &width, &height, &sampling, &space);
    *header = (struct jpeg_header){(uint32_t)width, (uint32_t)height, sampling, space == TJCS_RGB};
    return MIN(width, height) > 0 && sampling >= 0 && sampling < TJ_NUMSAMP &&
           (space == TJCS_RGB || space == TJCS_YCbCr || space == TJCS_GRAY);
}

bool jpeg_read_header(const uint8_t *data, size_t size, struct jpeg_header *header)
{
    tjhandle handle = tjInitDecompress();
    bool good = read_header(handle, data, size, header);
    if (handle)
        tjDestroy(handle);
    return good;
}

static const struct format *decoded_format(const struct jpeg_header *header)
{
    static const char *const names[TJ_NUMSAMP] = {
        [TJSAMP_420] = "yuv420", [TJSAMP_422] = "yuyv", [TJSAMP_GRAY] = "gray8"};
    const char *name = header->is_rgb ? NULL : names[header->sampling];
    return format_find(name ? name : "rgb24");
}

static struct image_layout decoded_layout(const struct jpeg_header *header,
                                          const struct source_request *request)
{
    struct source_request colors = {.color_matrix = request->color_matrix,
                                    .color_range = request->color_range};
    struct image_shape shape =
        source_shape(&colors, (struct image_shape){decoded_format(header), header->width,
                                                   header->height, MATRIX_BT601, RANGE_FULL});
    struct image_layout layout = image_layout_aligned(shape);
    /* At an odd height, libjpeg-turbo writes a row of luma more. */
    size_t spare = header->height % shape.format->group_height * layout.plane[0].stride;
    for (unsigned plane = 1; plane < shape.format->planes; plane++)
        layout.plane[plane].offset += spare;
    layout.size += spare;
    layout.block_width = (uint8_t)tjMCUWidth[header->sampling];
    layout.block_height = (uint8_t)tjMCUHeight[header->sampling];
    return layout;
}

bool jpeg_decoder_init(struct jpeg_decoder *decoder, const struct jpeg_header *header,
                       const struct source_request *request, struct error *error)
{
    if (MAX(header->width, header->height) > IMAGE_MAX_SIDE)
        return fail(error, EINVAL, "the JPEG is %ux%u, and the limit is %d a side", header->width,
                    header->height, IMAGE_MAX_SIDE);
    *decoder = (struct jpeg_decoder){*header, decoded_layout(header, request)};
    const struct format *format = decoder->layout.shape.format;
    if (format->model != MODEL_YUV || format->planes > 1)
        return true;
    decoder->repacked_bytes = (size_t)decoder->layout.plane[0].row_bytes * header->height;
    decoder->planes = allocate(1, decoder->repacked_bytes, error);
    return decoder->planes != NULL;
}

static void drop_handle(struct jpeg_decoder *decoder)
{
    if (decoder->handle)
        tjDestroy(decoder->handle);
    decoder->handle = NULL;
}

void jpeg_decoder_finish(struct jpeg_decoder *decoder)
{
    drop_handle(decoder);
    free(decoder->planes);
    decoder->planes = NULL;
}

VECTORISED static void weave_row(uint8_t *restrict yuyv, const uint8_t *restrict luma,
                                 const uint8_t *restrict blue, const uint8_t *restrict red,
                                 size_t pairs)
{
    for (size_t pair = 0; pair < pairs; pair++) {
        yuyv[4 * pair] = luma[2 * pair];
        yuyv[4 * pair + 1] = blue[pair];
        yuyv[4 * pair + 2] = luma[2 * pair + 1];
        yuyv[4 * pair + 3] = red[pair];
    }
}

/* Each row's three parts lie side by side, so that weaving reads memory in order. */
static int decode_and_weave(struct jpeg_decoder *decoder, const uint8_t *data, size_t size,
                            uint8_t *pixels)
{
    const struct plane_layout *plane = &decoder->layout.plane[0];
    size_t pairs = plane->row_bytes / 4;
    int stride = (int)plane->row_bytes;
    uint8_t *parts[] = {decoder->planes, decoder->planes + 2 * pairs, decoder->planes + 3 * pairs};
    int status = tjDecompressToYUVPlanes(decoder->handle, data, size, parts, 0,
                                         (int[]){stride, stride, stride}, 0, 0);
    for (size_t row = 0; row < plane->rows; row++) {
        size_t start = row * plane->row_bytes;
        weave_row(pixels + row * plane->stride, parts[0] + start, parts[1] + start,
                  parts[2] + start, pairs);
    }
    return status;
}

static int decode(struct jpeg_decoder *decoder, const uint8_t *data, size_t size, uint8_t *pixels)
{
    const struct image_layout *layout = &decoder->layout;
    if (decoder->planes)
        return decode_and_weave(decoder, data, size, pixels);
    /* Smooth upsampling would carry a hidden block's chroma into its neighbours. */
    if (layout->shape.format->model == MODEL_RGB)
        return tjDecompress2(decoder->handle, data, size, pixels, 0, (int)layout->plane[0].stride,
                             0, TJPF_RGB, TJFLAG_FASTUPSAMPLE);
    uint8_t *planes[MAX_PLANES];
    int strides[MAX_PLANES];
    for (unsigned plane = 0; plane < MAX_PLANES; plane++) {
        planes[plane] = pixels + layout->plane[plane].offset;
        strides[plane] = (int)layout->plane[plane].stride;
    }
    return tjDecompressToYUVPlanes(decoder->handle, data, size, planes, 0, strides, 0, 0);
}

/* libjpeg-turbo tells its warnings apart by their text alone. */
static enum jpeg_result judge_complaint(const char *text, const uint8_t *end_marker)
{
    unsigned stray = 0;
    unsigned marker = 0;
    if (sscanf(text, "Corrupt JPEG data: %u extraneous bytes before marker %x", &stray, &marker) <
        2)
        return strcasestr(text, "premature end") ? JPEG_CUT_OFF : JPEG_DAMAGED;
    bool is_padding = marker == MARKER_END && end_marker[-1] == 0 && end_marker[-2] == 0;
    return stray <= MOST_STRAY_BYTES || is_padding ? JPEG_DECODED : JPEG_DAMAGED;
}

static enum jpeg_result decode_whole(struct jpeg_decoder *decoder, const uint8_t *data, size_t size,
                                     uint8_t *pixels)
{
    const struct jpeg_header *expected = &decoder->header;
    struct jpeg_header header;
    if (!read_header(decoder->handle, data, size, &header))
        return JPEG_DAMAGED;
    if (header.width != expected->width || header.height != expected->height ||
        header.sampling != expected->sampling || header.is_rgb != expected->is_rgb)
        return JPEG_DIFFERENT;
    if (decode(decoder, data, size, pixels) == 0)
        return JPEG_DECODED;
    return judge_complaint(tjGetErrorStr2(decoder->handle), data + size - 2);
}

enum jpeg_result jpeg_decode(struct jpeg_decoder *decoder, const uint8_t *data, size_t size,
                             uint8_t *pixels)
{
    size_t length = jpeg_measure(data, size).length;
    if (length == 0)
        return JPEG_CUT_OFF;
    if (!decoder->handle)
        decoder->handle = tjInitDecompress();
    enum jpeg_result result = decode_whole(decoder, data, length, pixels);
    /* A handle that has failed keeps some of that frame's state, which would spoil the next. */
    if (result != JPEG_DECODED)
        drop_handle(decoder);
    return result;
}
