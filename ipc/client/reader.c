/* Readers: waiting for frames, and following a pipeline from ring to ring. */
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/timerfd.h>

#include "core/clock.h"
#include "core/memory.h"
#include "core/wait.h"
#include "ipc/client/connection.h"
#include "ipc/client/ring_view.h"

#define ATTACH_TIMEOUT_MS 2000
#define RETRY_US 50000

/* A wait begins as a sleep on the ring, which costs both sides less than the wake socket. Only the
 * socket shows that the daemon has died, so the rest of a long wait is spent there. */
#define LONGEST_SLEEP_US 100000

struct frisket_reader {
    struct frisket *daemon;
    cJSON *params; /* of frames.open */
    enum frisket_mode mode;
    struct ring_view view; /* it has no ring while detached */
    ino_t ring_identity;   /* of the last ring */
    uint64_t left_behind;  /* frames of earlier rings, since the last that was taken */
    bool counts_missed;    /* false until there is a frame to count from */
    int wake_fd;
    int retry_fd; /* a timer that runs while detached */
    int epoll_fd; /* over those two */
    int64_t last_wait_us;
    bool is_opened; /* later rings are read from their start */
};

static void set_retry(struct frisket_reader *reader, int64_t after_us)
{
    struct itimerspec timer = {.it_value = timespec_from_us(after_us)};
    timerfd_settime(reader->retry_fd, 0, &timer, NULL);
}

static void detach(struct frisket_reader *reader)
{
    /* A forked child could otherwise keep the closed socket in the set. */
    if (reader->wake_fd >= 0)
        epoll_ctl(reader->epoll_fd, EPOLL_CTL_DEL, reader->wake_fd, NULL);
    close_fd(&reader->wake_fd);
    if (reader->view.ring) {
        uint64_t newest = ring_view_newest(&reader->view);
        reader->left_behind += newest - reader->view.last_stamp;
        reader->view.last_stamp = newest;
    }
    ring_view_finish(&reader->view);
}

/* The stamp after which a new reader starts. A camera that has stopped left its last frame in the
 * ring, and that is no news. */
static uint64_t first_place(enum frisket_mode mode, const cJSON *grant)
{
    uint64_t newest = reply_number(grant, "newest");
    bool is_streaming = cJSON_IsTrue(member(grant, "streaming"));
    bool is_at_rest = cJSON_IsTrue(member(grant, "at_rest"));
    bool offers_newest = mode == FRISKET_SNAPSHOT ? is_streaming || is_at_rest
                                                  : mode == FRISKET_LATEST && is_streaming;
    return newest - (newest > 0 && offers_newest);
}

static int adopt_ring(struct frisket_reader *reader, struct reply *reply)
{
    if (reply->fd_count != 3)
        return failure(FRISKET_SYSTEM, "the ring's descriptors did not arrive; too many are open");
    struct ring_view view;
    int result = ring_view_init(&view, reply->fds[0], reply->fds[1]);
    if (result != FRISKET_OK)
        return result;
    if (!reader->is_opened) {
        view.last_stamp = first_place(reader->mode, reply->result);
        view.least_generation = reply_number(reply->result, "generation");
    } else if (view.ring->identity == reader->ring_identity) {
        view.last_stamp = reader->view.last_stamp;
    }
    reader->view = view;
    reader->ring_identity = view.ring->identity;
    reader->wake_fd = reply->fds[2];
    reply->fds[2] = -1;
    if (epoll_ctl(reader->epoll_fd, EPOLL_CTL_ADD, reader->wake_fd,
                  &(struct epoll_event){.events = EPOLLIN}) < 0) {
        detach(reader);
        return failure(FRISKET_SYSTEM, "cannot watch the ring's socket");
    }
    return FRISKET_OK;
}

/* FRISKET_TIMEOUT if the pipeline has no ring yet. */
static int attach(struct frisket_reader *reader)
{
    struct reply reply;
    int result =
        connection_call(reader->daemon, "frames.open", reader->params, ATTACH_TIMEOUT_MS, &reply);
    if (result == FRISKET_OK)
        result = adopt_ring(reader, &reply);
    else if (reply.code == RPC_NOT_READY)
        result = FRISKET_TIMEOUT;
    else
        connection_drop(reader->daemon);
    reply_finish(&reply);
    set_retry(reader, result == FRISKET_OK ? 0 : RETRY_US);
    return result;
}

int frisket_reader_open(struct frisket *daemon, const char *pipeline, enum frisket_mode mode,
                        struct frisket_reader **opened)
{
    *opened = NULL;
    if ((unsigned)mode > FRISKET_SNAPSHOT)
        return failure(FRISKET_REFUSED, "%d is no mode of reading", (int)mode);
    struct frisket_reader *reader = malloc(sizeof *reader);
    if (!reader)
        return failure(FRISKET_SYSTEM, "out of memory");
    *reader = (struct frisket_reader){
        .daemon = connection_create(connection_path(daemon)),
        .params = cJSON_CreateObject(),
        .mode = mode,
        .counts_missed = mode == FRISKET_NEXT,
        .wake_fd = -1,
        .retry_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC),
        .epoll_fd = epoll_create1(EPOLL_CLOEXEC),
        .last_wait_us = NEVER,
    };
    int result = FRISKET_OK;
    if (!reader->daemon || !cJSON_AddStringToObject(reader->params, "pipeline", pipeline) ||
        epoll_ctl(reader->epoll_fd, EPOLL_CTL_ADD, reader->retry_fd,
                  &(struct epoll_event){.events = EPOLLIN}) < 0)
        result = failure(FRISKET_SYSTEM, "out of memory or descriptors");
    else
        result = attach(reader);
    if (result != FRISKET_OK && result != FRISKET_TIMEOUT) {
        frisket_reader_close(reader);
        return result;
    }
    reader->is_opened = true;
    *opened = reader;
    return FRISKET_OK;
}

void frisket_reader_close(struct frisket_reader *reader)
{
    if (!reader)
        return;
    detach(reader);
    close_fd(&reader->retry_fd);
    close_fd(&reader->epoll_fd);
    frisket_close(reader->daemon);
    cJSON_Delete(reader->params);
    free(reader);
}

int frisket_reader_fd(const struct frisket_reader *reader)
{
    return reader->epoll_fd;
}

static bool take_from_ring(struct frisket_reader *reader, struct frisket_frame *frame)
{
    if (!ring_view_take(&reader->view, reader->mode, frame))
        return false;
    frame->missed = reader->counts_missed ? frame->missed + reader->left_behind : 0;
    reader->left_behind = 0;
    reader->counts_missed = true;
    return true;
}

/* Returns whether the ring has ended. If poll() has just said that it has not, a short read is
 * enough to know that the socket is empty. */
static bool empty_socket(int wake_fd, short news)
{
    char wakes[256];
    ssize_t length = 0;
    while ((length = recv(wake_fd, wakes, sizeof wakes, MSG_DONTWAIT)) > 0)
        if (news == POLLIN && (size_t)length < sizeof wakes)
            return false;
    return length == 0 || errno != EAGAIN;
}

/* Empties the socket first, so that a frame published after the look always leaves it readable. */
static int take(struct frisket_reader *reader, short news, struct frisket_frame *frame)
{
    if (reader->view.ring) {
        bool has_ended = empty_socket(reader->wake_fd, news);
        if ((!has_ended || reader->mode == FRISKET_NEXT) && take_from_ring(reader, frame))
            return FRISKET_OK;
        if (!has_ended)
            return failure(FRISKET_TIMEOUT, "the pipeline published no frame in time; frisketctl "
                                            "status says why");
        detach(reader);
    }
    int result = attach(reader);
    return result == FRISKET_OK ? take(reader, 0, frame) : result;
}

/* FRISKET_TIMEOUT leaves whatever happened for take() to find. */
static int sleep_and_take(struct frisket_reader *reader, int64_t deadline_us,
                          struct frisket_frame *frame)
{
    int64_t started_us = clock_us();
    int64_t left_us = MAX(deadline_us - started_us, 0);
    enum sleep_end end = ring_view_sleep(&reader->view, MIN(left_us, LONGEST_SLEEP_US));
    if (end == SLEEP_DISMISSED)
        return FRISKET_TIMEOUT;
    if (!take_from_ring(reader, frame))
        return end == SLEEP_INTERRUPTED ? interrupted() : FRISKET_TIMEOUT;
    reader->last_wait_us = clock_us() - started_us;
    return FRISKET_OK;
}

int frisket_reader_acquire(struct frisket_reader *reader, int timeout_ms,
                           struct frisket_frame *frame)
{
    int64_t deadline_us = deadline_after(timeout_ms);
    frame->hold.ring = NULL;
    bool must_wait = timeout_ms != 0 && reader->view.ring &&
                     ring_view_newest(&reader->view) == reader->view.last_stamp;
    if (must_wait && reader->last_wait_us >= SPIN_US) {
        int result = sleep_and_take(reader, deadline_us, frame);
        if (result != FRISKET_TIMEOUT)
            return result;
        must_wait = false;
    }
    for (;; must_wait = true) {
        struct pollfd news = {reader->view.ring ? reader->wake_fd : reader->retry_fd, POLLIN, 0};
        if (must_wait && wait_for_frames(&news, 1, deadline_us, &reader->last_wait_us) < 0)
            return interrupted();
        int result = take(reader, news.revents, frame);
        bool may_pass = result == FRISKET_TIMEOUT || result == FRISKET_NO_DAEMON;
        if (!may_pass || clock_us() >= deadline_us)
            return result;
    }
}
