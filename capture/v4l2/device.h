/* A V4L2 capture node: opening it, and agreeing on a mode. One thread a descriptor. */
#pragma once

#include <linux/videodev2.h>

#include "capture/source.h"

struct device_mode {
    struct image_layout layout;
    size_t buffer_bytes; /* the driver's, which may exceed the layout's */
    double fps;          /* 0 if the driver does not say */
};

/* Returns a non-blocking descriptor, or -1. */
int device_open(const char *path, struct error *error);
void device_close(int *fd);

/* An ioctl through libv4l2. An error names `action`, which completes "the driver refused to". */
bool device_call(int fd, unsigned long request, void *argument, const char *action,
                 struct error *error);

/* Fails rather than settle for a size or format that was not asked for. */
bool device_set_mode(int fd, const struct source_request *request, struct device_mode *mode,
                     struct error *error);
