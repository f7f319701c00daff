/* One JPEG, or many in a row with anything between them. Bad ones are counted and passed over. */
#include <string.h>
#include <unistd.h>

#include "capture/clip/clip.h"

#define LEAST_READ_BYTES 4096

/* The window is only address space until it is read into. */
#define MOST_FRAME_BYTES ((size_t)1 << 30)

/* Fills the window from the file's position, and returns how much of `wanted` there was. */
static size_t peek(struct clip *clip, size_t wanted)
{
    ssize_t count =
        pread(fileno(clip->file), clip->window, MIN(wanted, clip->window_bytes), ftell(clip->file));
    return count > 0 ? (size_t)count : 0;
}

static void skip(struct clip *clip, size_t bytes)
{
    fseek(clip->file, (long)bytes, SEEK_CUR);
}

static bool find_start(struct clip *clip)
{
    const size_t magic_bytes = strlen(JPEG_MAGIC);
    for (size_t size; (size = peek(clip, LEAST_READ_BYTES)) >= magic_bytes;) {
        const uint8_t *start = memmem(clip->window, size, JPEG_MAGIC, magic_bytes);
        skip(clip, start ? (size_t)(start - clip->window) : size - magic_bytes + 1);
        if (start)
            return true;
    }
    return false;
}

/* Brings the frame at the file's position into the window. Returns its length, or 0 if it has no
 * end. */
static size_t load_frame(struct clip *clip)
{
    for (size_t wanted = clip->last_bytes * 5 / 4 + LEAST_READ_BYTES;; wanted *= 2) {
        size_t size = peek(clip, wanted);
        struct jpeg_extent extent = jpeg_measure(clip->window, size);
        if (extent.length > 0)
            clip->last_bytes = extent.length;
        if (!extent.may_go_on || size < wanted)
            return extent.length;
    }
}

static bool find_header(struct clip *clip, struct jpeg_header *header)
{
    for (; find_start(clip); skip(clip, 1)) {
        size_t length = load_frame(clip);
        if (length > 0 && jpeg_read_header(clip->window, length, header))
            return true;
    }
    return false;
}

static bool is_decoded_as(const struct format *asked, const struct format *found)
{
    return asked == found || asked == &mjpeg_format;
}

static bool describe(struct clip *clip, const struct clip_request *request, struct error *error)
{
    clip->window_bytes = MIN(clip->file_bytes, MOST_FRAME_BYTES);
    clip->window = allocate(1, clip->window_bytes, error);
    if (!clip->window)
        return false;
    struct jpeg_header header;
    if (!find_header(clip, &header))
        return fail(error, EINVAL, "the file has no whole JPEG of 8-bit grey or colour");
    rewind(clip->file);
    if (!jpeg_decoder_init(&clip->decoder, &header, request->mode, error) ||
        !clip_check_shape(request, clip->decoder.layout.shape, is_decoded_as, error))
        return false;
    clip->layout = clip->decoder.layout;
    clip->frames = clip->file_bytes / clip->last_bytes;
    return true;
}

static enum stream_result read_frame(struct clip *clip, uint8_t *pixels, UNUSED struct error *error)
{
    /* After a bad frame the search goes on within it, where the next may have begun. */
    for (; find_start(clip); skip(clip, 1)) {
        size_t length = load_frame(clip);
        enum jpeg_result result = jpeg_decode(&clip->decoder, clip->window, length, pixels);
        if (result == JPEG_DECODED) {
            skip(clip, length);
            return STREAM_FRAME;
        }
        clip->dropped[jpeg_drop_cause(result)]++;
    }
    return STREAM_END;
}

const struct container mjpeg_container = {"MJPEG", JPEG_MAGIC, describe, read_frame};
