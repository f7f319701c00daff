#include "capture/mask/board.h"

#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>

#include "capture/mask/scale.h"
#include "core/clock.h"
#include "core/memory.h"
#include "core/text.h"

/* Buffers go back to the writer at once, so few are needed. */
#define WRITER_BUFFERS 3

/* What one writer's connection needs. */
struct desk {
    struct mask_geometry geometry;
    struct shared_memory memory;
    size_t buffer_bytes;
    struct bitmask packed; /* a mask of bytes, as bits */
};

struct channel {
    struct channel *next;
    struct board *board;
    unsigned users; /* its steps, and a writer while it connects */
    char name[NAME_SIZE];
    struct inbox inbox;
    struct desk desk;
    struct posted_mask posted[POSTED_MASKS];
    unsigned newest;
};

struct board {
    pthread_mutex_t lock; /* over the list, and each channel's desk */
    struct channel *channels;
    int epoll_fd;
};

struct board *board_create(struct error *error)
{
    struct board *board = allocate(1, sizeof *board, error);
    if (!board)
        return NULL;
    pthread_mutex_init(&board->lock, NULL);
    board->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    if (board->epoll_fd >= 0)
        return board;
    error_set_errno(error, "cannot create an epoll descriptor");
    free(board);
    return NULL;
}

void board_destroy(struct board *board)
{
    if (board)
        close_fd(&board->epoll_fd);
    free(board);
}

int board_fd(const struct board *board)
{
    return board->epoll_fd;
}

static void desk_finish(struct desk *desk)
{
    shared_memory_finish(&desk->memory);
    bitmask_finish(&desk->packed);
}

static bool desk_init(struct desk *desk, struct mask_geometry *geometry, struct error *error)
{
    geometry->stride = geometry->is_bytes ? geometry->width : bitmask_bytes(geometry->width, 1);
    desk->geometry = *geometry;
    desk->buffer_bytes = round_to_pages((size_t)geometry->stride * geometry->height);
    return shared_memory_init(&desk->memory, "frisket-mask", WRITER_BUFFERS * desk->buffer_bytes,
                              SHARED_WRITABLE, &host_allocator, error) &&
           (!geometry->is_bytes ||
            bitmask_init(&desk->packed, geometry->width, geometry->height, error));
}

static struct bitmask desk_read(struct desk *desk, uint32_t buffer)
{
    uint8_t *start = desk->memory.mapping.host + buffer * desk->buffer_bytes;
    if (!desk->geometry.is_bytes)
        return bitmask_view(start, desk->geometry.width, desk->geometry.height);
    for (uint32_t y = 0; y < desk->geometry.height; y++)
        mask_pack_row(&desk->packed, y, start + (size_t)y * desk->geometry.stride, 1);
    return desk->packed;
}

void channel_post(struct channel *channel, const struct bitmask *mask, uint64_t sequence)
{
    channel->newest = (channel->newest + 1) % POSTED_MASKS;
    struct posted_mask *posted = &channel->posted[channel->newest];
    mask_scale(&posted->mask, mask);
    outline_trace(&posted->outline, &posted->mask);
    posted->sequence = sequence;
    posted->posted_us = clock_us();
}

void board_collect(struct board *board)
{
    pthread_mutex_lock(&board->lock);
    for (struct channel *channel = board->channels; channel; channel = channel->next) {
        /* One at a time, so that a writer that floods cannot keep the camera from its frames. */
        struct inbox_commit commit;
        if (inbox_take(&channel->inbox, &commit)) {
            struct bitmask mask = desk_read(&channel->desk, commit.buffer);
            channel_post(channel, &mask, commit.key);
            inbox_give_back(&channel->inbox, commit.buffer);
        }
    }
    pthread_mutex_unlock(&board->lock);
}

void board_forget(struct board *board)
{
    pthread_mutex_lock(&board->lock);
    for (struct channel *channel = board->channels; channel; channel = channel->next)
        for (unsigned index = 0; index < POSTED_MASKS; index++)
            channel->posted[index].posted_us = 0;
    pthread_mutex_unlock(&board->lock);
}

/* The newest channel of that name, and of that frame size unless `width` is 0. */
static struct channel *find_channel(const struct board *board, const char *name, uint32_t width,
                                    uint32_t height)
{
    for (struct channel *channel = board->channels; channel; channel = channel->next) {
        const struct bitmask *mask = &channel->posted[0].mask;
        if (strcmp(channel->name, name) == 0 &&
            (width == 0 || (mask->width == width && mask->height == height)))
            return channel;
    }
    return NULL;
}

/* As find_channel(), and the caller must leave what it finds. */
static struct channel *enter_channel(struct board *board, const char *name, uint32_t width,
                                     uint32_t height)
{
    pthread_mutex_lock(&board->lock);
    struct channel *channel = find_channel(board, name, width, height);
    if (channel)
        channel->users++;
    pthread_mutex_unlock(&board->lock);
    return channel;
}

bool board_connect(struct board *board, const char *name, pid_t pid, struct mask_geometry *geometry,
                   struct writer_grant *grant, struct error *error)
{
    struct channel *channel = enter_channel(board, name, 0, 0);
    if (!channel && name[0] == '\0')
        return fail(error, ENOENT, "no pipeline of this camera has a client step without a name");
    if (!channel)
        return fail(error, ENOENT, "no pipeline of this camera has a client step named %s", name);
    if (geometry->width == 0) {
        geometry->width = channel->posted[0].mask.width;
        geometry->height = channel->posted[0].mask.height;
    }
    /* Memory is made and freed outside the lock, which the camera's thread needs. */
    struct desk desk = {0};
    bool connected = desk_init(&desk, geometry, error);
    pthread_mutex_lock(&board->lock);
    connected = connected && inbox_connect(&channel->inbox, pid, desk.memory.fd, grant, error);
    if (connected) {
        struct desk earlier = channel->desk;
        grant->buffer_bytes = desk.buffer_bytes;
        channel->desk = desk;
        desk = earlier;
    }
    pthread_mutex_unlock(&board->lock);
    desk_finish(&desk);
    channel_leave(channel);
    return connected;
}

void board_visit(struct board *board,
                 void (*visit)(void *context, const char *name, struct writer_status status),
                 void *context)
{
    pthread_mutex_lock(&board->lock);
    for (struct channel *channel = board->channels; channel; channel = channel->next)
        if (find_channel(board, channel->name, 0, 0) == channel)
            visit(context, channel->name, channel_status(channel));
    pthread_mutex_unlock(&board->lock);
}

static void channel_destroy(struct channel *channel)
{
    inbox_finish(&channel->inbox);
    desk_finish(&channel->desk);
    for (unsigned index = 0; index < POSTED_MASKS; index++)
        bitmask_finish(&channel->posted[index].mask);
    free(channel);
}

struct channel *channel_join(struct board *board, const char *name, uint32_t width, uint32_t height,
                             struct error *error)
{
    struct channel *channel = enter_channel(board, name, width, height);
    if (channel)
        return channel;
    channel = allocate(1, sizeof *channel, error);
    if (!channel)
        return NULL;
    channel->board = board;
    channel->users = 1;
    text_copy(channel->name, sizeof channel->name, name);
    inbox_init(&channel->inbox, board->epoll_fd, WRITER_BUFFERS);
    for (unsigned index = 0; index < POSTED_MASKS; index++) {
        if (!bitmask_init(&channel->posted[index].mask, width, height, error)) {
            channel_destroy(channel);
            return NULL;
        }
    }
    pthread_mutex_lock(&board->lock);
    channel->next = board->channels;
    board->channels = channel;
    pthread_mutex_unlock(&board->lock);
    return channel;
}

void channel_leave(struct channel *channel)
{
    struct board *board = channel->board;
    pthread_mutex_lock(&board->lock);
    bool is_last = --channel->users == 0;
    if (is_last) {
        struct channel **link = &board->channels;
        while (*link != channel)
            link = &(*link)->next;
        *link = channel->next;
    }
    pthread_mutex_unlock(&board->lock);
    if (is_last)
        channel_destroy(channel);
}

const struct posted_mask *channel_newest(const struct channel *channel)
{
    const struct posted_mask *newest = &channel->posted[channel->newest];
    return newest->posted_us != 0 ? newest : NULL;
}

const struct posted_mask *channel_find(const struct channel *channel, uint64_t sequence)
{
    for (unsigned age = 0; age < POSTED_MASKS; age++) {
        const struct posted_mask *posted =
            &channel->posted[(channel->newest + POSTED_MASKS - age) % POSTED_MASKS];
        if (posted->posted_us != 0 && posted->sequence == sequence)
            return posted;
    }
    return NULL;
}

struct writer_status channel_status(struct channel *channel)
{
    return inbox_status(&channel->inbox);
}
