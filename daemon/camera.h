/* A camera at run time: a thread that opens the source, opens it again after a fault, and drives
 * the flow. See service.h for the locks. */
#pragma once

#include "capture/lessons.h"
#include "capture/mask/board.h"
#include "daemon/flow.h"
#include "daemon/service.h"

struct camera {
    char name[NAME_SIZE];
    struct service *service;
    struct board *board;
    struct record record;
    _Atomic uint64_t dropped[DROP_CAUSES];

    struct lessons lessons; /* the thread's alone */

    pthread_t thread;
    bool is_joinable;
    int wake_fd;
    _Atomic bool must_stop;
    bool has_lent_buffers; /* the open source's, through a limited socket; under the view lock */

    _Atomic uint64_t turns; /* of the thread's loop; none may hold the frame lock for long */
    struct {
        uint64_t turns;
        int64_t oldest_job_ns;
        int64_t stuck_ms;
    } watched; /* the watchdog's alone */

    pthread_mutex_t frame_lock;
    pthread_cond_t lock_returned;
    _Atomic bool lock_is_wanted; /* the thread then lets go */

    /* Under the frame lock. The flow's `source` and `lineup` change under the view lock too. */
    struct flow flow;
    const struct lineup *successor;  /* while a change waits for the jobs of what it replaces */
    _Atomic bool source_is_outdated; /* the loop reads and sets it too */
    bool source_needs_adjusting;
    bool source_has_ended;
    _Atomic bool is_at_rest; /* it has ended with no fault; the loop reads it too */
    int64_t reopen_us;
    uint64_t failed_tries; /* since the last frame */
    int64_t last_frame_us;
    int64_t last_wait_us;
    struct error outcome; /* in a batch, why it stopped; its code is 0 at the file's end */
};

/* Under the build lock. The thread does nothing until the camera is in the service's settings. */
struct camera *camera_create(struct service *service, const char *name, struct error *error);

/* Any thread. The source is opened as if for the first time. */
void camera_ask_to_reopen(struct camera *camera);

/* With no lock held. Destroying waits for the thread, which must have been asked to stop or, in a
 * batch, have an end. */
void camera_ask_to_stop(struct camera *camera);
void camera_join(struct camera *camera);
void camera_destroy(struct camera *camera);
