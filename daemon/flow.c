#include "daemon/flow.h"

#include <math.h>
#include <string.h>

#include "core/clock.h"
#include "daemon/job.h"

/* A job that runs aside is looked at after an eighth of its age, within these bounds. */
#define LEAST_LOOK_US 100
#define MOST_LOOK_US 5000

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
    if (result == SOURCE_FRAME) {
        held->dequeued_us = clock_us();
        flow->held_count++;
        flow->next++;
    }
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

static void give_back_frames(struct flow *flow)
{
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

bool flow_finish_job(struct flow *flow, int64_t *deadline_us)
{
    struct pipeline *first = NULL;
    int64_t left_running_ns = 0;
    for (size_t index = 0; index < flow->lineup->count; index++) {
        struct pipeline *pipeline = lineup_pipeline(flow->lineup, index);
        const struct flight *flight = oldest_flight(pipeline);
        if (!flight)
            continue;
        if (flight->job.runs_aside &&
            !flow->engine->has_ended(flight->job.queue, flight->job.stream)) {
            int64_t age_us = (clock_ns() - flight->masked_ns) / 1000;
            *deadline_us =
                MIN(*deadline_us, clock_us() + MIN(MAX(age_us / 8, LEAST_LOOK_US), MOST_LOOK_US));
            if (left_running_ns == 0 || flight->masked_ns < left_running_ns)
                left_running_ns = flight->masked_ns;
        } else if (!first || flight->started_ns < oldest_flight(first)->started_ns) {
            first = pipeline;
        }
    }
    flow->left_running_ns = left_running_ns;
    if (!first)
        return false;
    publish_oldest(flow, first);
    give_back_frames(flow);
    return true;
}

void flow_finish_all_jobs(struct flow *flow)
{
    if (flow_is_empty(flow))
        return;
    for (size_t index = 0; index < flow->lineup->count; index++)
        while (oldest_flight(lineup_pipeline(flow->lineup, index)))
            publish_oldest(flow, lineup_pipeline(flow->lineup, index));
    flow->left_running_ns = 0;
    give_back_frames(flow);
}

/* In a batch, the file's own time. Another clock than the host's may stand still. */
static int64_t time_of(const struct flow *flow, const struct held_frame *held)
{
    return flow->is_batch || held->frame.clock == CLOCK_OF_HOST ? held->frame.timestamp_us
                                                                : held->dequeued_us;
}

/* How far a frame may be from when it was due, and still keep the ceiling's rhythm. */
static int64_t leeway_us(const struct flow *flow, const struct pipeline *pipeline)
{
    return llround(1e6 / fmax(flow->source->fps, pipeline->most_fps));
}

static bool is_due(const struct flow *flow, const struct pipeline *pipeline,
                   const struct held_frame *held)
{
    return pipeline->most_fps == 0 ||
           time_of(flow, held) + leeway_us(flow, pipeline) / 4 >= pipeline_track(pipeline)->due_us;
}

static void note_taken(const struct flow *flow, const struct pipeline *pipeline,
                       const struct held_frame *held)
{
    struct track *track = pipeline_track(pipeline);
    if (pipeline->most_fps == 0)
        return;
    if (track->due_us < time_of(flow, held) - leeway_us(flow, pipeline) || track->due_us == 0)
        track->due_us = time_of(flow, held);
    track->due_us += llround(1e6 / pipeline->most_fps);
}

/* A slow pipeline gives up its oldest frames before the camera runs out of buffers. */
static bool shed_frames(struct flow *flow, const struct pipeline *pipeline)
{
    struct track *track = pipeline_track(pipeline);
    const struct source *source = flow->source;
    const struct flight *flight = oldest_flight(pipeline);
    bool sheds = flight && flight->job.runs_aside && (!source->waits || source->drops_when_full) &&
                 flow->held_count + 1 >= source->capacity && track->next_sequence + 1 < flow->next;
    if (sheds) {
        record_late(&track->record);
        note_taken(flow, pipeline, held_at(flow, track->next_sequence));
    }
    return sheds;
}

/* Returns whether the pipeline has dealt with its next frame. */
static bool offer_frame(struct flow *flow, struct pipeline *pipeline, bool needs_buffer,
                        int64_t *deadline_us)
{
    struct track *track = pipeline_track(pipeline);
    struct held_frame *held = held_at(flow, track->next_sequence);
    if (!pipeline->runner || !is_due(flow, pipeline, held) || shed_frames(flow, pipeline))
        return true;
    bool is_quick = track->least_us > 0 && track->least_us < SLOW_JOB_US;
    struct job_request request = {
        pipeline,
        held,
        .can_wait = !flow->is_batch && !needs_buffer,
        .runs_aside = !is_quick && flow->lineup->count > 1 && !flow->is_batch,
        .deadline_us = deadline_us,
    };
    if (job_start(flow, request) == JOB_MUST_WAIT)
        return false;
    note_taken(flow, pipeline, held);
    return true;
}

bool flow_advance(struct flow *flow, bool needs_buffer, int64_t *deadline_us)
{
    bool advanced = false;
    uint64_t needed = needs_buffer && flow_is_full(flow) ? first_needed(flow) : UINT64_MAX;
    for (size_t index = 0; index < flow->lineup->count; index++) {
        struct pipeline *pipeline = lineup_pipeline(flow->lineup, index);
        struct track *track = pipeline_track(pipeline);
        advanced |= publish_what_is_done(flow, pipeline);
        if (track->next_sequence == flow->next ||
            !offer_frame(flow, pipeline, track->next_sequence == needed, deadline_us))
            continue;
        track->next_sequence++;
        advanced = true;
        for (size_t earlier = index - MIN(index, RECENT_PIPELINES); earlier <= index; earlier++)
            publish_what_is_done(flow, lineup_pipeline(flow->lineup, earlier));
    }
    give_back_frames(flow);
    return advanced;
}

void flow_abandon(struct flow *flow)
{
    flow_finish_all_jobs(flow);
    for (size_t index = 0; index < flow->lineup->count; index++) {
        struct track *track = pipeline_track(lineup_pipeline(flow->lineup, index));
        for (; track->next_sequence < flow->next; track->next_sequence++)
            record_missing_mask(&track->record, false);
    }
    flow->held_count = 0;
}

void flow_set_lineup(struct flow *flow, struct lineup *lineup)
{
    flow->lineup = lineup;
    flow->measured = 0;
    for (size_t index = 0; index < lineup->count; index++) {
        const struct pipeline *pipeline = lineup_pipeline(lineup, index);
        struct track *track = pipeline_track(pipeline);
        if (!track->has_started)
            track->next_sequence = flow->next;
        track->has_started = true;
        track->flights.first = 0;
        /* A pipeline that has just been built may be nothing like the last of its name. */
        if (pipeline->generation == 0) {
            track->least_us = 0;
            track->due_us = 0;
        }
    }
}
