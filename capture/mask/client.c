/* Masks from other programs: posted on the camera's board, or carried by a pushed frame. */
#include <stdlib.h>
#include <string.h>

#include "capture/mask/board.h"
#include "capture/mask/step.h"
#include "core/clock.h"
#include "core/text.h"

enum sync {
    SYNC_FRAME,
    SYNC_LATEST
};
enum missing {
    MISSING_DROP,
    MISSING_ALL,
    MISSING_NONE
};

static const char *const sync_names[] = {"frame", "latest", NULL};
static const char *const missing_names[] = {"drop", "all", "none", NULL};

struct client_params {
    int sync;
    int wait_ms;
    int max_age_ms;
    int missing;
};

static const struct param params[] = {
    {"sync", PARAM_CHOICE, offsetof(struct client_params, sync),
     "Whether a mask is for the one frame that it names, or for all until the next",
     .choices = sync_names},
    {"wait_ms", PARAM_INTEGER, offsetof(struct client_params, wait_ms),
     "With sync frame: how long a frame waits for its mask", 0, 60000, .preset = 100},
    {"max_age_ms", PARAM_INTEGER, offsetof(struct client_params, max_age_ms),
     "With sync latest: how long a mask stays good", 1, 2000000000, .preset = 1000},
    {"missing", PARAM_CHOICE, offsetof(struct client_params, missing),
     "Without a mask: publish nothing, use every pixel, or use none", .choices = missing_names},
    {NULL},
};

struct client {
    struct client_params params;
    char name[NAME_SIZE];
    struct channel *channel;
};

static void destroy(void *state)
{
    channel_leave(((struct client *)state)->channel);
    free(state);
}

static void *create(const struct step_setup *setup, struct error *error)
{
    struct client *client = allocate(1, sizeof *client, error);
    if (!client)
        return NULL;
    client->params = *(const struct client_params *)setup->params;
    text_copy(client->name, sizeof client->name, setup->name);
    client->channel =
        channel_join(setup->board, setup->name, setup->shape->width, setup->shape->height, error);
    if (client->channel)
        return client;
    free(client);
    return NULL;
}

static bool frame_has_mask(const struct client *client, const struct mask_input *input)
{
    return input->frame->mask && strcmp(input->frame->mask_name, client->name) == 0;
}

/* Age is taken at the frame's arrival, so that check() and run() agree. */
static const struct posted_mask *find_posted(const struct client *client,
                                             const struct mask_input *input)
{
    if (client->params.sync == SYNC_FRAME)
        return channel_find(client->channel, input->sequence);
    const struct posted_mask *newest = channel_newest(client->channel);
    int64_t oldest_us = input->dequeued_us - (int64_t)client->params.max_age_ms * 1000;
    return newest && newest->posted_us >= oldest_us ? newest : NULL;
}

static void explain(const struct client *client, const struct mask_input *input, struct error *why)
{
    const char *fault = channel_status(client->channel).fault;
    error_set(why, ENODATA, "the client mask%s%s is missing: ", client->name[0] ? " " : "",
              client->name);
    if (fault)
        error_append(why, "the writer %s", fault);
    else if (client->params.sync == SYNC_LATEST)
        error_append(why, "the writer has sent none in max_age_ms, %d", client->params.max_age_ms);
    else if (input->can_wait)
        error_append(why, "the writer took longer than wait_ms, %d", client->params.wait_ms);
    else
        error_append(why, "the writer is late, and the camera has no more buffers to wait with");
}

static enum mask_supply check(void *state, const struct mask_input *input,
                              struct mask_readiness *readiness)
{
    const struct client *client = state;
    if (frame_has_mask(client, input) || find_posted(client, input))
        return MASK_READY;
    int64_t deadline_us = input->dequeued_us + (int64_t)client->params.wait_ms * 1000;
    if (client->params.sync == SYNC_FRAME && input->can_wait && clock_us() < deadline_us) {
        readiness->deadline_us = MIN(readiness->deadline_us, deadline_us);
        return MASK_AWAITED;
    }
    explain(client, input, &readiness->why);
    return client->params.missing == MISSING_DROP ? MASK_MISSING : MASK_STAND_IN;
}

static void run(void *state, const struct mask_input *input, struct traced_mask canvas)
{
    struct client *client = state;
    struct bitmask *mask = &canvas.mask;
    struct outline *outline = canvas.outline;
    const struct posted_mask *posted = find_posted(client, input);
    if (frame_has_mask(client, input)) {
        struct bitmask carried =
            bitmask_view((void *)input->frame->mask, mask->width, mask->height);
        outline_copy(mask, outline, &carried, &input->frame->mask_outline);
        if (client->params.sync == SYNC_LATEST)
            channel_post(client->channel, mask, input->sequence);
    } else if (posted) {
        outline_copy(mask, outline, &posted->mask, &posted->outline);
    } else if (client->params.missing == MISSING_ALL) {
        bitmask_fill(mask);
        outline_fill(outline, mask->width, mask->height);
    } else {
        outline_clear(mask, outline);
    }
}

const struct step_class client_step = {
    {"client", "A mask that another program supplies, under this step's `name`.", params,
     sizeof(struct client_params), STEP_DRAWS | STEP_VARIES},
    .create = create,
    .destroy = destroy,
    .check = check,
    .run = run,
    .masks = POSTED_MASKS,
};
