/* MJPEG frames, decoded by libjpeg-turbo. One thread a decoder. */
#pragma once

#include "capture/source.h"

#define JPEG_MAGIC "\xff\xd8\xff"

/* What a camera can be asked for. It is not in the table of formats, since no frame has it. */
extern const struct format mjpeg_format;

struct jpeg_header {
    uint32_t width;
    uint32_t height;
    int sampling; /* libjpeg-turbo's TJSAMP */
    bool is_rgb;
};

struct jpeg_decoder {
    struct jpeg_header header; /* of the frames that it takes */
    struct image_layout layout;
    size_t repacked_bytes; /* a frame */
    uint8_t *planes;       /* 4:2:2 on its way to yuyv, or NULL */
    void *handle;
};

enum jpeg_result {
    JPEG_DECODED,
    JPEG_CUT_OFF,
    JPEG_DAMAGED,
    JPEG_DIFFERENT, /* its header is not the decoder's */
};

/* What most webcams send. */
struct jpeg_header jpeg_usual_header(uint32_t width, uint32_t height);

/* Of the frame that starts the data. */
struct jpeg_extent {
    size_t length;  /* without what follows it; 0 if it has no end there */
    bool may_go_on; /* the data ran out before either its end or another frame */
};

struct jpeg_extent jpeg_measure(const uint8_t *data, size_t size);

bool jpeg_read_header(const uint8_t *data, size_t size, struct jpeg_header *header);

/* 4:2:0 gives yuv420, 4:2:2 yuyv, grey gray8, and the rest rgb24. Only the request's colour
 * overrides count. Finish the decoder even if this fails; finishing a zeroed one is harmless. */
bool jpeg_decoder_init(struct jpeg_decoder *decoder, const struct jpeg_header *header,
                       const struct source_request *request, struct error *error);
void jpeg_decoder_finish(struct jpeg_decoder *decoder);

/* `pixels` has the decoder's layout, and is spoilt by a failure. */
enum jpeg_result jpeg_decode(struct jpeg_decoder *decoder, const uint8_t *data, size_t size,
                             uint8_t *pixels);

static inline enum drop_cause jpeg_drop_cause(enum jpeg_result result)
{
    return result == JPEG_CUT_OFF ? DROP_SHORT : DROP_BROKEN;
}
