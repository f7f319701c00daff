#include "daemon/offer.h"

#include "core/clock.h"

/* 0 if it takes every frame. A writer's rate is not known to be the camera's `fps`. */
static int64_t turn_of(const struct flow *flow, const struct pipeline *pipeline,
                       const struct held_frame *held)
{
    const struct source *source = flow->source;
    bool keeps_time = !source->waits || flow->is_batch;
    if (pipeline->most_fps == 0 || (keeps_time && pipeline->most_fps >= source->fps))
        return 0;
    return pace_turn(pipeline->most_fps, source->fps, held->time_us);
}

static bool is_due(const struct pipeline *pipeline, int64_t turn)
{
    return turn == 0 || turn != pipeline_track(pipeline)->pace.taken_turn;
}

static bool may_drop(const struct flow *flow)
{
    return flow_is_shared(flow) && (!flow->source->waits || flow->source->drops_when_full);
}

/* The most frames that may be held while another can still come. A writer keeps a buffer too. */
static unsigned most_to_keep(const struct source *source)
{
    return MAX(source->capacity - 1 - source->drops_when_full, 1);
}

/* Long jobs must leave a buffer for the quick ones. */
static bool would_take_last_buffer(const struct flow *flow, const struct pipeline *pipeline,
                                   const struct held_frame *held)
{
    if (!may_drop(flow) || held->lingering_jobs > 0 ||
        !pace_may_linger(&pipeline_track(pipeline)->pace, flow->source->fps))
        return false;
    unsigned lingering = 0;
    for (unsigned index = 0; index < flow->held_count; index++)
        lingering += flow->held[index].lingering_jobs > 0;
    return lingering >= most_to_keep(flow->source);
}

/* One whose job has only just begun may yet catch up, unless a writer would drop meanwhile. */
static bool must_shed(const struct flow *flow, const struct pipeline *pipeline,
                      int64_t *deadline_us)
{
    if (!may_drop(flow) || flow->held_count <= most_to_keep(flow->source))
        return false;
    const struct flight *flight = oldest_flight(pipeline);
    if (!flight || flow->source->drops_when_full ||
        (flight->may_linger && pipeline_track(pipeline)->pace.last_us > 0))
        return true;
    int64_t overdue_us = flight->masked_ns / 1000 + (int64_t)(1e6 / flow->source->fps);
    *deadline_us = MIN(*deadline_us, overdue_us);
    return clock_us() >= overdue_us;
}

void offer_withdraw(const struct flow *flow, const struct pipeline *pipeline,
                    const struct held_frame *held)
{
    struct track *track = pipeline_track(pipeline);
    int64_t turn = turn_of(flow, pipeline, held);
    if (!is_due(pipeline, turn) || (turn != 0 && turn == track->pace.shed_turn))
        return;
    track->pace.shed_turn = turn;
    if (track->awaits_mask)
        record_missing_mask(&track->record, false);
    else
        record_late(&track->record);
}

bool offer_frame(struct flow *flow, struct job_request request)
{
    const struct pipeline *pipeline = request.pipeline;
    struct track *track = pipeline_track(pipeline);
    int64_t turn = turn_of(flow, pipeline, request.held);
    if (!pipeline->runner || !is_due(pipeline, turn))
        return true;
    enum start_result result = JOB_MUST_WAIT;
    if (!track->is_paused && !would_take_last_buffer(flow, pipeline, request.held))
        result = job_start(flow, request);
    track->awaits_mask = result == JOB_AWAITS_MASK;
    if (result == JOB_STARTED || result == JOB_SKIPPED) {
        track->pace.taken_turn = turn;
        return true;
    }
    if (track->awaits_mask || !must_shed(flow, pipeline, request.deadline_us))
        return false;
    offer_withdraw(flow, pipeline, request.held);
    return true;
}
