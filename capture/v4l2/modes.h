/* The modes that a device offers, and the choice among them. It changes nothing in the device. */
#pragma once

#include "capture/v4l2/device.h"

#define MAX_RATES 16

struct mode {
    const struct format *format;
    uint32_t fourcc;
    uint32_t width;
    uint32_t height;
    bool is_scalable; /* the size is the nearest to the wish, of a range */
    double fps;       /* the highest; 0 if the driver does not say */
    unsigned rate_count;
    double rates[MAX_RATES]; /* of a range, its two ends */
    double distance;         /* from the wish */
};

struct mode_list {
    struct mode *at; /* nearest first */
    size_t count;
};

/* Lists the modes with formats that we know. What the wish leaves out is taken as 1080p at a full
 * frame rate. Finish the list even if this fails; finishing a zeroed one is harmless. */
bool modes_list(struct mode_list *list, const struct device *device,
                const struct source_request *wish, struct error *error);
void modes_finish(struct mode_list *list);

/* The best with the format and size that were asked for; NULL if there is none. */
const struct mode *modes_pick(const struct mode_list *list, const struct source_request *request);

/* Adds the nearest few to a message. If `ceiling` is not NULL, only those with less bandwidth. */
void modes_append(const struct mode_list *list, const struct mode *ceiling, struct error *error);
