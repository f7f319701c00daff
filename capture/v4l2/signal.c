#include "capture/v4l2/signal.h"

static const char *explain(int code)
{
    switch (code) {
    case ENOLINK:
        return "has no signal; check the cable, and that the source is on";
    case ENOLCK:
        return "has an unstable signal; check the cable";
    case ERANGE:
        return "has a signal beyond its range; set the source to a lower resolution or rate";
    default:
        return NULL;
    }
}

bool signal_lock(const struct device *device, struct input_signal *input, struct error *error)
{
    *input = (struct input_signal){0};
    /* Subscribing comes first, so that no change falls between it and the query. */
    struct v4l2_event_subscription subscription = {.type = V4L2_EVENT_SOURCE_CHANGE};
    device_ask(device, VIDIOC_G_INPUT, &subscription.id);
    device_ask(device, VIDIOC_SUBSCRIBE_EVENT, &subscription);
    struct v4l2_dv_timings timings = {0};
    if (!device_ask(device, VIDIOC_QUERY_DV_TIMINGS, &timings)) {
        if (explain(errno))
            return fail(error, ENOLINK, "the input %s", explain(errno));
        device_ask(device, VIDIOC_UNSUBSCRIBE_EVENT, &subscription);
        return true;
    }
    if (!device_call(device, VIDIOC_S_DV_TIMINGS, &timings, "follow the signal", error))
        return false;
    const struct v4l2_bt_timings signal = timings.bt;
    double clocks = (double)V4L2_DV_BT_FRAME_WIDTH(&signal) * V4L2_DV_BT_FRAME_HEIGHT(&signal);
    *input = (struct input_signal){true, signal.width, signal.height,
                                   clocks > 0 ? (double)signal.pixelclock / clocks : 0};
    return true;
}

bool signal_has_changed(const struct device *device)
{
    struct v4l2_event event;
    return device_ask(device, VIDIOC_DQEVENT, &event);
}
