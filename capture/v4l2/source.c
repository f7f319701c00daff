/* V4L2 cameras: their parameters, and opening them. */
#include <math.h>
#include <stdio.h>

#include "capture/v4l2/camera.h"
#include "core/clock.h"
#include "core/folders.h"
#include "core/text.h"

static const char *const memory_names[] = {"auto", "userptr", "mmap", NULL};

struct device_params {
    const char *path;
    int memory;
    int timeout_ms;
    struct named_values controls;
};

static const struct param params[] = {
    {"device", PARAM_PATH, offsetof(struct device_params, path),
     "The node; names under /dev/v4l/by-id stay the same across reboots", .required = true,
     .is_device = true},
    {"memory", PARAM_CHOICE, offsetof(struct device_params, memory),
     "Whose buffers the driver fills: ours (userptr), its own (mmap), or the best that works",
     .choices = memory_names},
    {"timeout_ms", PARAM_INTEGER, offsetof(struct device_params, timeout_ms),
     "A longer silence is a fault; 0 for triggered cameras", 0, 3600000, .preset = 1000},
    {"controls", PARAM_VALUES, offsetof(struct device_params, controls),
     "Whole numbers, true or false, or menu items, as `frisketctl cameras` names them", 0,
     MAX_CONTROLS, .is_live = true},
    {NULL},
};

static bool probe(const struct source_setup *setup, struct image_layout *layout,
                  struct error *error)
{
    const struct source_request *request = setup->request;
    if (request->format && format_fourcc(request->format) == 0)
        return fail_at(error, "format", "V4L2 has no %s; it is for file, pattern and push cameras",
                       request->format->name);
    if (source_request_is_complete(request) && request->format != &mjpeg_format)
        *layout = image_layout_strided(source_shape(request, (struct image_shape){0}), 0);
    return true;
}

static void adjust(struct source *source, const void *own)
{
    struct device_camera *camera = (struct device_camera *)source;
    struct control_readings readings;
    struct error error = {0};
    controls_apply(&camera->device, ((const struct device_params *)own)->controls, &readings,
                   &error);
    const char *rate = camera->rate_warning.message;
    snprintf(source->warning, sizeof source->warning, "%s%s%s", error.message,
             error.message[0] && rate[0] ? "; " : "", rate);
    pthread_mutex_lock(&camera->readings_lock);
    camera->readings = readings;
    pthread_mutex_unlock(&camera->readings_lock);
}

void device_camera_readings(struct source *source, struct control_readings *readings)
{
    struct device_camera *camera = (struct device_camera *)source;
    pthread_mutex_lock(&camera->readings_lock);
    *readings = camera->readings;
    pthread_mutex_unlock(&camera->readings_lock);
}

static void take_rate(struct device_camera *camera, double asked, const struct mode_list *modes)
{
    double fps = camera->grant.mode.fps > 0 ? camera->grant.mode.fps : camera->input.fps;
    if (fps > 0)
        camera->source.fps = fps;
    if (asked == 0 || fabs(fps - asked) <= 0.01 * asked)
        return;
    if (fps == 0) {
        error_set(&camera->rate_warning, ENOTSUP,
                  "the driver does not tell its rate, so it may not be %.4g fps", asked);
        return;
    }
    error_set(&camera->rate_warning, ENOTSUP,
              "the camera runs at %.4g fps, not %.4g; its nearest modes are ", fps, asked);
    modes_append(modes, NULL, &camera->rate_warning);
}

static bool take_layout(struct device_camera *camera, const struct source_request *request,
                        struct error *error)
{
    const struct mode *mode = &camera->grant.mode;
    camera->source.layout = camera->grant.layout;
    if (mode->format != &mjpeg_format)
        return true;
    struct jpeg_header header = camera->lessons->jpeg;
    if (header.width != mode->width || header.height != mode->height)
        header = jpeg_usual_header(mode->width, mode->height);
    bool good = jpeg_decoder_init(&camera->decoder, &header, request, error);
    camera->source.layout = camera->decoder.layout;
    camera->source.encoding = mjpeg_format.name;
    return good;
}

static bool start_streaming(struct device_camera *camera, const struct source_setup *setup,
                            const struct mode_list *modes, struct error *error)
{
    struct source *source = &camera->source;
    struct device_buffers *buffers = &camera->buffers;
    *buffers = (struct device_buffers){&camera->device, &camera->grant, setup->allocator,
                                       source->layout.size};
    struct error passed;
    if (!paths_start(buffers, ((const struct device_params *)setup->params)->memory, setup, &passed,
                     error)) {
        if (error->code != ENOSPC)
            return false;
        error_set(error, ENOSPC,
                  "the USB bus lacks the bandwidth for this mode; move the camera to another "
                  "controller, lower fps, or use a cheaper mode: ");
        modes_append(modes, &camera->grant.mode, error);
        return false;
    }
    source->memory_path = buffers->path->name;
    text_copy(source->memory_reason, sizeof source->memory_reason, passed.message);
    if (buffers->path->step == STEP_DECODE)
        source->copied_bytes = camera->decoder.repacked_bytes;
    else if (buffers->path->step != STEP_NONE)
        source->copied_bytes = source->layout.size;
    /* The driver keeps two: one to fill, and the next. */
    source->capacity = MAX(buffers->count - 2, 1);
    camera->is_on_trial = true;
    camera->started_us = clock_us();
    return true;
}

static bool start_in_best_mode(struct device_camera *camera, const struct source_setup *setup,
                               const struct mode_list *modes, struct error *error)
{
    const struct source_request *request = setup->request;
    if (!grant_obtain(&camera->grant, &camera->device, modes, request, camera->lessons->plane_shift,
                      error) ||
        !take_layout(camera, request, error))
        return false;
    take_rate(camera, request->fps, modes);
    /* Some controls cannot be set while streaming, and some cameras forget them at its start. */
    adjust(&camera->source, setup->params);
    if (!start_streaming(camera, setup, modes, error))
        return false;
    adjust(&camera->source, setup->params);
    return true;
}

static bool open_device(struct source *source, const struct source_setup *setup,
                        struct error *error)
{
    struct device_camera *camera = (struct device_camera *)source;
    const struct device_params *own = setup->params;
    pthread_mutex_init(&camera->readings_lock, NULL);
    camera->lessons = setup->lessons;
    source->timeout_ms = own->timeout_ms;
    camera->device.fd = -1;
    if (!folders_allow(own->path, true, error) || !device_open(&camera->device, own->path, error) ||
        !signal_lock(&camera->device, &camera->input, error))
        return false;
    source->fd = camera->device.fd;
    struct source_request wish = *setup->request;
    if (wish.width == 0)
        wish.width = (int)camera->input.width;
    if (wish.height == 0)
        wish.height = (int)camera->input.height;
    struct mode_list modes;
    bool good = modes_list(&modes, &camera->device, &wish, error) &&
                start_in_best_mode(camera, setup, &modes, error);
    modes_finish(&modes);
    return good;
}

static void close_device(struct source *source)
{
    struct device_camera *camera = (struct device_camera *)source;
    if (camera->is_on_trial && source->timeout_ms > 0 &&
        clock_us() - camera->started_us > (int64_t)source->timeout_ms * 1000) {
        struct error silence;
        error_set(&silence, ETIMEDOUT, "no frame came within timeout_ms");
        paths_doubt(camera->lessons, camera->buffers.path, &silence);
    }
    buffers_stop(&camera->buffers);
    jpeg_decoder_finish(&camera->decoder);
    device_close(&camera->device);
    source->fd = -1;
    pthread_mutex_destroy(&camera->readings_lock);
}

const struct source_class v4l2_source = {
    {"device", "A V4L2 camera. What is not asked for is chosen near 1080p at a full frame rate.",
     params, sizeof(struct device_params)},
    .decodes_mjpeg = true,
    .probe = probe,
    .size = sizeof(struct device_camera),
    .open = open_device,
    .close = close_device,
    .adjust = adjust,
    .acquire = intake_acquire,
    .release = intake_release,
};
