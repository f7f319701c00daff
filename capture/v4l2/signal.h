/* Inputs such as HDMI, whose source decides the size and the rate. One thread a device. */
#pragma once

#include "capture/v4l2/device.h"

struct input_signal {
    bool has_timings; /* false for other kinds of input, and then the rest is zero */
    uint32_t width;
    uint32_t height;
    double fps;
};

/* Sets the device to the signal's timings. Fails with ENOLINK while there is no usable signal. */
bool signal_lock(const struct device *device, struct input_signal *input, struct error *error);

/* Whether the signal has gone or changed since it was locked. The descriptor then has POLLPRI. */
bool signal_has_changed(const struct device *device);
