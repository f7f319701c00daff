/* A V4L2 camera, as source.c opens it and intake.c takes its frames. */
#pragma once

#include <pthread.h>

#include "capture/v4l2/controls.h"
#include "capture/v4l2/paths.h"
#include "capture/v4l2/signal.h"

struct device_camera {
    struct source source;
    struct lessons *lessons;
    struct device device;
    struct input_signal input;
    struct grant grant;
    struct device_buffers buffers;
    struct jpeg_decoder decoder;
    struct error rate_warning; /* its message is empty if the rate is as asked */

    int64_t started_us;
    bool is_on_trial; /* see paths.h */
    unsigned bad_buffers;
    bool has_delivered;
    bool has_sequence;
    uint32_t next_sequence;
    struct error requeue_error; /* its code is 0 until a release fails */

    pthread_mutex_t readings_lock;
    struct control_readings readings;
};

enum source_result intake_acquire(struct source *source, struct frame *frame, struct error *error);
void intake_release(struct source *source, const struct frame *frame);

/* What the controls were last read back as. Any thread, while the source is open. */
void device_camera_readings(struct source *source, struct control_readings *readings);
