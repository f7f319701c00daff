#include "capture/v4l2/modes.h"

#include <math.h>
#include <stdlib.h>

#include "capture/jpeg.h"

#define USUAL_WIDTH 1920
#define USUAL_HEIGHT 1080
#define FULL_RATE 24.0
#define MODES_IN_A_MESSAGE 6

/* Against a driver whose list has no end. */
#define MOST_ENTRIES 256

static void add_rate(struct mode *mode, struct v4l2_fract interval)
{
    if (interval.numerator == 0)
        return;
    double fps = (double)interval.denominator / interval.numerator;
    mode->fps = MAX(mode->fps, fps);
    if (mode->rate_count < MAX_RATES)
        mode->rates[mode->rate_count++] = fps;
}

static void list_rates(const struct device *device, struct mode *mode)
{
    struct v4l2_frmivalenum entry = {
        .pixel_format = mode->fourcc, .width = mode->width, .height = mode->height};
    for (; entry.index < MOST_ENTRIES && device_ask(device, VIDIOC_ENUM_FRAMEINTERVALS, &entry);
         entry.index++) {
        if (entry.type != V4L2_FRMIVAL_TYPE_DISCRETE) {
            add_rate(mode, entry.stepwise.min);
            add_rate(mode, entry.stepwise.max);
            return;
        }
        add_rate(mode, entry.discrete);
    }
}

/* Colour before grey before mosaics, and what needs no decoding before what does. */
static double format_rank(const struct format *format)
{
    static const double ranks[] = {
        [MODEL_YUV] = 0, [MODEL_RGB] = 1, [MODEL_GRAY] = 3, [MODEL_BAYER] = 4, [MODEL_COMPLEX] = 5};
    return format == &mjpeg_format ? 2 : ranks[format->model] + (double)(format - formats) / 100;
}

static double side_distance(uint32_t side, int wished, uint32_t usual)
{
    return fabs(log((double)side / (wished > 0 ? (uint32_t)wished : usual)));
}

/* The rate weighs most, then the size, then the format. */
static double distance(const struct mode *mode, const struct source_request *wish)
{
    double fps = wish->fps > 0 ? wish->fps : FULL_RATE;
    double shortfall = mode->fps > 0 && mode->fps < 0.99 * fps ? 1 - mode->fps / fps : 0;
    return 20 * shortfall + side_distance(mode->width, wish->width, USUAL_WIDTH) +
           side_distance(mode->height, wish->height, USUAL_HEIGHT) +
           (wish->format && wish->format != mode->format ? 0.5 : 0) +
           format_rank(mode->format) / 1000;
}

static bool add_mode(struct mode_list *list, const struct device *device, struct mode mode,
                     const struct source_request *wish, struct error *error)
{
    if (MIN(mode.width, mode.height) == 0 || MAX(mode.width, mode.height) > IMAGE_MAX_SIDE)
        return true;
    struct mode *longer = reallocarray(list->at, list->count + 1, sizeof mode);
    if (!longer)
        return fail(error, ENOMEM, "out of memory for the camera's modes");
    list_rates(device, &mode);
    mode.distance = distance(&mode, wish);
    list->at = longer;
    list->at[list->count++] = mode;
    return true;
}

static uint32_t nearest_side(int wished, uint32_t usual, uint32_t least, uint32_t most,
                             uint32_t step)
{
    uint32_t side = MAX(MIN(wished > 0 ? (uint32_t)wished : usual, most), least);
    return side - (side - least) % MAX(step, 1);
}

static bool add_sizes(struct mode_list *list, const struct device *device, struct mode mode,
                      const struct source_request *wish, struct error *error)
{
    struct v4l2_frmsizeenum entry = {.pixel_format = mode.fourcc};
    for (; entry.index < MOST_ENTRIES && device_ask(device, VIDIOC_ENUM_FRAMESIZES, &entry);
         entry.index++) {
        const struct v4l2_frmsize_stepwise *range = &entry.stepwise;
        mode.is_scalable = entry.type != V4L2_FRMSIZE_TYPE_DISCRETE;
        if (mode.is_scalable) {
            mode.width = nearest_side(wish->width, USUAL_WIDTH, range->min_width, range->max_width,
                                      range->step_width);
            mode.height = nearest_side(wish->height, USUAL_HEIGHT, range->min_height,
                                       range->max_height, range->step_height);
            return add_mode(list, device, mode, wish, error);
        }
        mode.width = entry.discrete.width;
        mode.height = entry.discrete.height;
        if (!add_mode(list, device, mode, wish, error))
            return false;
    }
    /* A driver that lists no sizes has at least its present one. */
    return entry.index > 0 || add_mode(list, device, mode, wish, error);
}

/* libv4l2 lists its formats even for a device that it cannot convert from. */
static bool is_obtainable(const struct device *device, const struct mode *mode)
{
    struct v4l2_format trial = {device->type, .fmt.pix = {mode->width, mode->height, mode->fourcc}};
    return !device->converts || (device_ask(device, VIDIOC_TRY_FMT, &trial) &&
                                 trial.fmt.pix.pixelformat == mode->fourcc);
}

static int compare_distances(const void *first, const void *second)
{
    const struct mode *one = first;
    const struct mode *other = second;
    if (one->distance != other->distance)
        return one->distance < other->distance ? -1 : 1;
    /* NV12 before NM12: one block of memory is simpler for every path. */
    return (one->fourcc != format_fourcc(one->format)) -
           (other->fourcc != format_fourcc(other->format));
}

bool modes_list(struct mode_list *list, const struct device *device,
                const struct source_request *wish, struct error *error)
{
    *list = (struct mode_list){0};
    /* Both APIs' structs begin with the width and the height. */
    struct v4l2_format present = {.type = device->type};
    if (!device_call(device, VIDIOC_G_FMT, &present, "report its format", error))
        return false;
    struct v4l2_fmtdesc entry = {.type = device->type};
    for (; entry.index < MOST_ENTRIES && device_ask(device, VIDIOC_ENUM_FMT, &entry);
         entry.index++) {
        struct mode mode = {device_format(entry.pixelformat), entry.pixelformat,
                            present.fmt.pix.width, present.fmt.pix.height};
        if (mode.format && is_obtainable(device, &mode) &&
            !add_sizes(list, device, mode, wish, error))
            return false;
    }
    if (list->count == 0)
        return fail(error, ENOTSUP,
                    "the camera offers no format that Frisket or libv4l2 can read; for H.264 and "
                    "the like, decode with FFmpeg into frisketctl feed");
    qsort(list->at, list->count, sizeof *list->at, compare_distances);
    return true;
}

void modes_finish(struct mode_list *list)
{
    free(list->at);
    *list = (struct mode_list){0};
}

const struct mode *modes_pick(const struct mode_list *list, const struct source_request *request)
{
    for (const struct mode *mode = list->at; mode < list->at + list->count; mode++)
        if ((!request->format || request->format == mode->format) &&
            (!request->width || (uint32_t)request->width == mode->width) &&
            (!request->height || (uint32_t)request->height == mode->height))
            return mode;
    return NULL;
}

/* In bytes a second. JPEG is taken to need half a byte a pixel. */
static double bandwidth(const struct mode *mode)
{
    struct image_shape shape = {mode->format, mode->width, mode->height};
    double bytes = mode->format == &mjpeg_format ? 0.5 * mode->width * mode->height
                                                 : (double)image_layout_strided(shape, 0).size;
    return bytes * MAX(mode->fps, 1);
}

void modes_append(const struct mode_list *list, const struct mode *ceiling, struct error *error)
{
    const struct mode *shown[MODES_IN_A_MESSAGE];
    size_t count = 0;
    for (size_t index = 0; index < list->count && count < COUNT_OF(shown); index++) {
        const struct mode *mode = &list->at[index];
        bool is_news = !ceiling || bandwidth(mode) < bandwidth(ceiling);
        for (size_t earlier = 0; earlier < count; earlier++)
            is_news &= shown[earlier]->width != mode->width ||
                       shown[earlier]->height != mode->height || shown[earlier]->fps < mode->fps;
        if (!is_news)
            continue;
        error_append(error, "%s%ux%u %s", count > 0 ? ", " : "", mode->width, mode->height,
                     mode->format->name);
        if (mode->fps > 0)
            error_append(error, " at %.4g fps", mode->fps);
        shown[count++] = mode;
    }
    if (count == 0)
        error_append(error, "none");
}
