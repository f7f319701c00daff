#include "daemon/flow.h"

#include <string.h>

#include "core/clock.h"
#include "daemon/offer.h"

/* A job that runs aside is looked at after an eighth of its age, within these bounds. */
#define LEAST_LOOK_US 100
#define MOST_LOOK_US 5000

/* Up to this age it is worth spinning for. */
#define YOUNG_JOB_US 300

/* After each start, this many of the pipelines before it are looked at, so that their frames do
 * not wait for every other's mask. */
#define RECENT_PIPELINES 4

static struct held_frame *held_at(struct flow *flow, uint64_t sequence)
{
    struct held_frame *held = flow->held;
    while (held->sequence != sequence)
        held++;
    return held;
}

bool flow_is_full(const struct flow *flow)
{
    return flow->held_count >= flow->source->capacity;
}

bool flow_is_empty(const struct flow *flow)
{
    return flow->held_count == 0;
}

enum source_result flow_take(struct flow *flow, struct error *error)
{
    struct held_frame *held = &flow->held[flow->held_count];
    *held = (struct held_frame){flow->next};
    enum source_result result = flow->source->class->acquire(flow->source, &held->frame, error);
    if (result != SOURCE_FRAME)
        return result;
    held->dequeued_us = clock_us();
    /* A source's own clock may stand still, so only a batch trusts it. */
    bool has_time = flow->is_batch || held->frame.clock == CLOCK_OF_HOST;
    int64_t time_us = has_time ? held->frame.timestamp_us : held->dequeued_us;
    flow->epoch_us = flow->has_epoch ? MIN(flow->epoch_us, time_us) : time_us;
    flow->has_epoch = true;
    held->time_us = time_us - flow->epoch_us;
    flow->held_count++;
    flow->next++;
    return result;
}

/* The oldest frame that some pipeline has yet to deal with. */
static uint64_t first_needed(const struct flow *flow)
{
    uint64_t needed = flow->next;
    for (size_t index = 0; index < flow->lineup->count; index++)
        needed = MIN(needed, pipeline_track(lineup_pipeline(flow->lineup, index))->next_sequence);
    return needed;
}

/* NULL if there is none of those that began at or after `since_ns`. */
static struct pipeline *with_oldest_job(const struct flow *flow, int64_t since_ns)
{
    struct pipeline *first = NULL;
    for (size_t index = 0; index < flow->lineup->count; index++) {
        struct pipeline *pipeline = lineup_pipeline(flow->lineup, index);
        const struct flight *flight = oldest_flight(pipeline);
        if (flight && flight->masked_ns >= since_ns &&
            (!first || flight->masked_ns < oldest_flight(first)->masked_ns))
            first = pipeline;
    }
    return first;
}

/* After jobs have been started or published. */
static void settle(struct flow *flow)
{
    const struct pipeline *oldest = with_oldest_job(flow, 0);
    flow->oldest_job_ns = oldest ? oldest_flight(oldest)->masked_ns : 0;
    uint64_t needed = first_needed(flow);
    struct held_frame *kept = flow->held;
    for (struct held_frame *held = kept; held < flow->held + flow->held_count; held++) {
        if (held->sequence < needed && held->jobs == 0)
            flow->source->class->release(flow->source, &held->frame);
        else
            memmove(kept++, held, sizeof *held);
    }
    flow->held_count = (unsigned)(kept - flow->held);
}

static void publish_oldest(struct flow *flow, struct pipeline *pipeline)
{
    job_finish(flow, pipeline, held_at(flow, oldest_flight(pipeline)->sequence));
}

static bool publish_what_is_done(struct flow *flow, struct pipeline *pipeline)
{
    bool published = false;
    for (const struct flight *flight = NULL;
         (flight = oldest_flight(pipeline)) &&
         flow->engine->is_done(flight->job.queue, flight->job.stream);
         published = true)
        publish_oldest(flow, pipeline);
    return published;
}

static bool has_ended(const struct flow *flow, const struct pipeline *pipeline, int64_t spin_us)
{
    const struct runner_job *job = &oldest_flight(pipeline)->job;
    return flow->engine->has_ended(job->queue, job->stream, spin_us);
}

/* For an engine that does not say when a job ends. NULL if none has. */
static struct pipeline *look_for_end(const struct flow *flow, int64_t *deadline_us)
{
    int64_t now_ns = clock_ns();
    struct pipeline *young = with_oldest_job(flow, now_ns - (int64_t)YOUNG_JOB_US * 1000);
    if (young && has_ended(flow, young, YOUNG_JOB_US))
        return young;
    for (size_t index = 0; index < flow->lineup->count; index++) {
        struct pipeline *pipeline = lineup_pipeline(flow->lineup, index);
        if (!oldest_flight(pipeline))
            continue;
        int64_t age_us = (now_ns - oldest_flight(pipeline)->masked_ns) / 1000;
        if (age_us > YOUNG_JOB_US && has_ended(flow, pipeline, 0))
            return pipeline;
        *deadline_us =
            MIN(*deadline_us, now_ns / 1000 + MIN(MAX(age_us / 8, LEAST_LOOK_US), MOST_LOOK_US));
    }
    return NULL;
}

bool flow_finish_job(struct flow *flow, int64_t *deadline_us)
{
    struct pipeline *ended = with_oldest_job(flow, 0);
    if (ended && oldest_flight(ended)->job.runs_aside)
        ended = flow->engine->has_ended ? look_for_end(flow, deadline_us) : NULL;
    if (!ended)
        return false;
    publish_oldest(flow, ended);
    settle(flow);
    return true;
}

void flow_finish_all_jobs(struct flow *flow)
{
    if (flow_is_empty(flow))
        return;
    for (size_t index = 0; index < flow->lineup->count; index++)
        while (oldest_flight(lineup_pipeline(flow->lineup, index)))
            publish_oldest(flow, lineup_pipeline(flow->lineup, index));
    settle(flow);
}

bool flow_advance(struct flow *flow, bool needs_buffer, int64_t *deadline_us)
{
    bool advanced = false;
    uint64_t needed = needs_buffer && flow_is_full(flow) ? first_needed(flow) : UINT64_MAX;
    for (size_t index = 0; index < flow->lineup->count; index++) {
        struct pipeline *pipeline = lineup_pipeline(flow->lineup, index);
        struct track *track = pipeline_track(pipeline);
        advanced |= publish_what_is_done(flow, pipeline);
        if (track->next_sequence == flow->next)
            continue;
        bool can_wait = !flow->is_batch && track->next_sequence != needed;
        if (!offer_frame(flow, (struct job_request){pipeline, held_at(flow, track->next_sequence),
                                                    can_wait, deadline_us}))
            continue;
        track->next_sequence++;
        advanced = true;
        for (size_t earlier = index - MIN(index, RECENT_PIPELINES); earlier <= index; earlier++)
            publish_what_is_done(flow, lineup_pipeline(flow->lineup, earlier));
    }
    settle(flow);
    return advanced;
}

void flow_abandon(struct flow *flow)
{
    flow_finish_all_jobs(flow);
    for (size_t index = 0; index < flow->lineup->count; index++) {
        const struct pipeline *pipeline = lineup_pipeline(flow->lineup, index);
        struct track *track = pipeline_track(pipeline);
        for (; track->next_sequence < flow->next; track->next_sequence++)
            offer_withdraw(flow, pipeline, held_at(flow, track->next_sequence));
        track->pace = (struct pace){0};
    }
    flow->held_count = 0;
    flow->has_epoch = false;
}

bool flow_retire(struct flow *flow, const struct lineup *next)
{
    bool has_jobs = false;
    for (size_t index = 0; flow->lineup && index < flow->lineup->count; index++) {
        const struct pipeline *pipeline = lineup_pipeline(flow->lineup, index);
        if (lineup_find(next, pipeline->name) == pipeline)
            continue;
        pipeline_track(pipeline)->is_paused = true;
        has_jobs |= oldest_flight(pipeline) != NULL;
    }
    return has_jobs;
}

void flow_set_lineup(struct flow *flow, struct lineup *lineup)
{
    flow->lineup = lineup;
    flow->measured = 0;
    for (size_t index = 0; index < lineup->count; index++) {
        struct track *track = pipeline_track(lineup_pipeline(lineup, index));
        if (!track->has_started)
            track->next_sequence = flow->next;
        track->has_started = true;
        if (track->is_paused)
            track->flights.first = 0;
        track->is_paused = false;
    }
}
