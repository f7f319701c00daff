/* A device's controls, under the names that v4l2-ctl gives them. One thread a device. */
#pragma once

#include "capture/v4l2/device.h"

#define MAX_CONTROLS 64

struct device_control {
    char name[NAME_SIZE];
    struct v4l2_query_ext_ctrl query;
};

/* Steps to the next control that holds one number. Start with a zeroed struct. */
bool control_next(const struct device *device, struct device_control *control);

bool control_read(const struct device *device, const struct device_control *control,
                  int64_t *value);

/* The name of a menu's item; false if there is none at that index. */
bool control_item(const struct device *device, const struct device_control *control, int64_t index,
                  char name[NAME_SIZE]);

/* The last index at which control_item() may find one; below the minimum if it is no menu. */
int64_t control_last_item(const struct device_control *control);

/* What the device has, of the controls that were set. */
struct control_readings {
    size_t count;
    struct control_reading {
        char name[NAME_SIZE];
        int64_t value;
    } at[MAX_CONTROLS];
};

/* Sets every control that it can, and reads them back. Fails with the first that did not take. */
bool controls_apply(const struct device *device, struct named_values values,
                    struct control_readings *readings, struct error *error);
