#include "daemon/flow.h"

#include "core/clock.h"

enum start_result {
    JOB_STARTED,
    JOB_SKIPPED,
    JOB_MUST_WAIT
};

static struct held_frame *held_at(struct flow *flow, uint64_t sequence)
{
    return &flow->held[sequence % MAX_BUFFERS];
}

/* The stream that is `steps` round the ring from the oldest job's. */
static unsigned stream_after(const struct flow *flow, unsigned steps)
{
    unsigned stream = flow->first_flight + steps;
    return stream < flow->lineup->streams ? stream : stream - flow->lineup->streams;
}

bool flow_is_full(const struct flow *flow)
{
    return flow->next - flow->oldest >= flow->source->capacity;
}

bool flow_is_empty(const struct flow *flow)
{
    return flow->next == flow->oldest;
}

enum source_result flow_take(struct flow *flow, struct error *error)
{
    struct held_frame *held = held_at(flow, flow->next);
    *held = (struct held_frame){0};
    enum source_result result = flow->source->class->acquire(flow->source, &held->frame, error);
    if (result == SOURCE_FRAME) {
        held->dequeued_us = clock_us();
        flow->next++;
    }
    return result;
}

static void give_back_frames(struct flow *flow)
{
    uint64_t needed = flow->next;
    for (size_t index = 0; index < flow->lineup->count; index++)
        needed = MIN(needed, pipeline_track(lineup_pipeline(flow->lineup, index))->next_sequence);
    for (; flow->oldest < needed && held_at(flow, flow->oldest)->jobs == 0; flow->oldest++)
        if (flow->source->class->release)
            flow->source->class->release(flow->source, &held_at(flow, flow->oldest)->frame);
}

static void describe_frame(struct flow *flow, const struct flight *flight)
{
    const struct held_frame *held = held_at(flow, flight->sequence);
    const struct plan *plan = pipeline_plan(flight->pipeline);
    *flight->slot.header = (struct ring_slot){
        .sequence = flight->sequence,
        .generation = flow->generation,
        .driver_sequence = held->frame.driver_sequence,
        .tag = held->frame.tag,
        .timestamp_us = held->frame.timestamp_us,
        .clock = held->frame.clock,
        .dequeued_us = held->dequeued_us,
        .coverage = flight->coverage,
        .fps = flow->source->fps,
        .map_scale = {plan->map_scale[0], plan->map_scale[1]},
        .map_offset = {plan->map_offset[0], plan->map_offset[1]},
    };
}

bool flow_finish_job(struct flow *flow)
{
    if (flow->flight_count == 0)
        return false;
    struct flight *flight = &flow->flights[flow->first_flight];
    struct pipeline *pipeline = flight->pipeline;
    struct record *record = &pipeline_track(pipeline)->record;
    struct held_frame *held = held_at(flow, flight->sequence);
    struct bus_bytes bus;
    struct error error;
    describe_frame(flow, flight);
    if (!runner_collect(shared_object(pipeline->runner), &flight->job, &flight->slot.results, &bus,
                        &error))
        observer_fail(flow->observer, &error);
    int64_t done_ns = clock_ns();
    ring_publish(shared_object(pipeline->ring), &flight->slot, &pipeline->output.shape);

    int64_t published_us = flight->slot.header->published_us;
    struct frame_times times = {
        .at_us = published_us,
        .mask_us = (float)(flight->masked_ns - flight->started_ns) / 1000,
        .engine_us = (float)(done_ns - flight->masked_ns) / 1000,
        .latency_us = (float)(published_us - held->dequeued_us),
    };
    record_frame(record, times, flight->coverage, bus);
    observer_report(flow->observer, record, "pipeline", pipeline->name, STATE_STREAMING,
                    flight->readiness.supply == MASK_READY ? "" : flight->readiness.why.message);
    flow->observer->frame(flow->observer->context,
                          &(struct published){pipeline->name, &pipeline->output, &flight->slot});

    held->jobs--;
    flow->first_flight = stream_after(flow, 1);
    flow->flight_count--;
    give_back_frames(flow);
    return true;
}

void flow_finish_all_jobs(struct flow *flow)
{
    while (flow_finish_job(flow))
        continue;
}

static void launch(struct flow *flow, struct flight *flight, unsigned stream,
                   const struct mask_input *input)
{
    struct pipeline *pipeline = flight->pipeline;
    struct slot_view *slot = &flight->slot;
    struct cover *cover = shared_object(flow->lineup->cover);
    flight->started_ns = clock_ns();
    if (cover && flow->measured != input->sequence + 1) {
        cover_measure(cover, input->image.layout, input->image.pixels);
        flow->measured = input->sequence + 1;
    }

    struct runner *runner = shared_object(pipeline->runner);
    flight->job = (struct runner_job){
        .queue = shared_object(flow->lineup->queue),
        .stream = stream,
        .input = input->frame->memory.device,
        .slot = {slot->index, slot->mask, slot->device_mask, slot->device_pixels},
        .mask_version = mask_chain_version(pipeline->mask),
    };
    struct traced_mask canvas = runner_canvas(runner, &flight->job);
    if (canvas.mask.words && !mask_chain_run(pipeline->mask, input, &canvas.mask, canvas.outline))
        outline_trace(canvas.outline, &canvas.mask);
    flight->masked_ns = clock_ns();
    struct error error;
    if (!runner_submit(runner, &flight->job, &flight->coverage, &error))
        observer_fail(flow->observer, &error);
}

/* Tries the pipeline's next frame on the next stream, which must be free. */
static enum start_result start_job(struct flow *flow, struct pipeline *pipeline, bool can_wait,
                                   int64_t *deadline_us)
{
    if (!pipeline->runner)
        return JOB_SKIPPED;
    if (!runner_is_free(shared_object(pipeline->runner)))
        return JOB_MUST_WAIT;
    struct track *track = pipeline_track(pipeline);
    struct held_frame *held = held_at(flow, track->next_sequence);
    unsigned stream = stream_after(flow, flow->flight_count);
    struct flight *flight = &flow->flights[stream];
    struct mask_input input = {
        .image = {&pipeline->input, held->frame.memory.host, pipeline->cover},
        .frame = &held->frame,
        .sequence = track->next_sequence,
        .dequeued_us = held->dequeued_us,
        .fps = flow->source->fps,
        .can_wait = can_wait,
        .results = &flight->slot.results,
    };
    mask_chain_check(pipeline->mask, &input, &flight->readiness);
    if (flight->readiness.supply == MASK_AWAITED) {
        *deadline_us = MIN(*deadline_us, flight->readiness.deadline_us);
        return JOB_MUST_WAIT;
    }
    if (flight->readiness.supply == MASK_MISSING) {
        /* Its earlier frames are published first, or they would hide the news. */
        if (flow->flight_count > 0)
            return JOB_MUST_WAIT;
        record_missing_mask(&track->record, false);
        observer_report(flow->observer, &track->record, "pipeline", pipeline->name, STATE_WAITING,
                        flight->readiness.why.message);
        return JOB_SKIPPED;
    }
    /* A job in flight may free a slot, which is better than breaking a reader's hold. */
    if (!ring_claim(shared_object(pipeline->ring), flow->flight_count == 0, &flight->slot))
        return JOB_MUST_WAIT;
    if (flight->readiness.supply == MASK_STAND_IN)
        record_missing_mask(&track->record, true);
    flight->pipeline = pipeline;
    flight->sequence = track->next_sequence;
    launch(flow, flight, stream, &input);
    held->jobs++;
    flow->flight_count++;
    return JOB_STARTED;
}

static bool publish_what_is_done(struct flow *flow)
{
    bool published = false;
    while (flow->flight_count > 0 &&
           flow->engine->is_done(shared_object(flow->lineup->queue), flow->first_flight))
        published = flow_finish_job(flow);
    return published;
}

bool flow_advance(struct flow *flow, bool needs_buffer, int64_t *deadline_us)
{
    bool advanced = publish_what_is_done(flow);
    uint64_t oldest = flow->oldest;
    needs_buffer = needs_buffer && flow_is_full(flow);
    for (size_t index = 0; index < flow->lineup->count; index++) {
        struct pipeline *pipeline = lineup_pipeline(flow->lineup, index);
        struct track *track = pipeline_track(pipeline);
        if (track->next_sequence == flow->next)
            continue;
        if (flow->flight_count == flow->lineup->streams)
            advanced = flow_finish_job(flow);
        bool can_wait = !flow->is_batch && !(needs_buffer && track->next_sequence == oldest);
        if (start_job(flow, pipeline, can_wait, deadline_us) == JOB_MUST_WAIT)
            continue;
        track->next_sequence++;
        advanced = true;
        publish_what_is_done(flow);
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
    flow->oldest = flow->next;
}

void flow_set_lineup(struct flow *flow, struct lineup *lineup)
{
    flow->lineup = lineup;
    flow->first_flight = 0;
    flow->measured = 0;
    for (size_t index = 0; index < lineup->count; index++) {
        struct track *track = pipeline_track(lineup_pipeline(lineup, index));
        if (!track->has_started)
            track->next_sequence = flow->next;
        track->has_started = true;
    }
}
