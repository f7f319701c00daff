#include "daemon/job.h"

#include <math.h>

#include "core/clock.h"

static void describe_frame(struct flow *flow, const struct pipeline *pipeline,
                           const struct flight *flight, const struct held_frame *held)
{
    const struct plan *plan = pipeline_plan(pipeline);
    *flight->slot.header = (struct ring_slot){
        .sequence = flight->sequence,
        .generation = flow->generation,
        .driver_sequence = held->frame.driver_sequence,
        .tag = held->frame.tag,
        .timestamp_us = held->frame.timestamp_us,
        .clock = held->frame.clock,
        .dequeued_us = held->dequeued_us,
        .coverage = flight->coverage,
        .fps = pipeline->most_fps > 0 ? fmin(flow->source->fps, pipeline->most_fps)
                                      : flow->source->fps,
        .map_scale = {plan->map_scale[0], plan->map_scale[1]},
        .map_offset = {plan->map_offset[0], plan->map_offset[1]},
    };
}

void job_finish(struct flow *flow, struct pipeline *pipeline, struct held_frame *held)
{
    struct track *track = pipeline_track(pipeline);
    struct flight *flight = oldest_flight(pipeline);
    struct bus_bytes bus;
    struct error error;
    describe_frame(flow, pipeline, flight, held);
    if (!runner_collect(shared_object(pipeline->runner), &flight->job, &flight->slot.results, &bus,
                        &error))
        observer_fail(flow->observer, &error);
    int64_t done_ns = clock_ns();
    ring_publish(shared_object(pipeline->ring), &flight->slot, &pipeline->output.shape,
                 flow->lineup->count > 1 || flow->held_count > 1);

    int64_t published_us = flight->slot.header->published_us;
    struct frame_times times = {
        .at_us = published_us,
        .mask_us = (float)(flight->masked_ns - flight->started_ns) / 1000,
        .engine_us = (float)(done_ns - flight->masked_ns) / 1000,
        .latency_us = (float)(published_us - held->dequeued_us),
    };
    record_frame(&track->record, times, flight->coverage, bus);
    observer_report(flow->observer, &track->record, "pipeline", pipeline->name, STATE_STREAMING,
                    flight->readiness.supply == MASK_READY ? "" : flight->readiness.why.message);
    flow->observer->frame(flow->observer->context,
                          &(struct published){pipeline->name, &pipeline->output, &flight->slot});

    pace_note_job(&track->pace, times.engine_us);
    track->flights.first = (track->flights.first + 1) % pipeline->streams;
    track->flights.count--;
    held->jobs--;
    held->lingering_jobs -= flight->may_linger;
}

static void launch(struct flow *flow, const struct pipeline *pipeline, struct flight *flight,
                   const struct mask_input *input)
{
    struct cover *cover = shared_object(flow->lineup->cover);
    flight->started_ns = clock_ns();
    if (cover && flow->measured != input->sequence + 1) {
        cover_measure(cover, input->image.layout, input->image.pixels);
        flow->measured = input->sequence + 1;
    }
    struct runner *runner = shared_object(pipeline->runner);
    struct traced_mask canvas = runner_canvas(runner, &flight->job);
    if (canvas.mask.words)
        mask_chain_run(pipeline->mask, input, canvas);
    flight->masked_ns = clock_ns();
    struct error error;
    if (!runner_submit(runner, &flight->job, &flight->coverage, &error))
        observer_fail(flow->observer, &error);
}

static enum start_result check_mask(struct flow *flow, struct job_request request,
                                    const struct mask_input *input,
                                    struct mask_readiness *readiness)
{
    struct track *track = pipeline_track(request.pipeline);
    mask_chain_check(request.pipeline->mask, input, readiness);
    if (readiness->supply == MASK_AWAITED) {
        *request.deadline_us = MIN(*request.deadline_us, readiness->deadline_us);
        return JOB_AWAITS_MASK;
    }
    if (readiness->supply != MASK_MISSING)
        return JOB_STARTED;
    /* Its earlier frames are published first, or they would hide the news. */
    if (track->flights.count > 0)
        return JOB_MUST_WAIT;
    record_missing_mask(&track->record, false);
    observer_report(flow->observer, &track->record, "pipeline", request.pipeline->name,
                    STATE_WAITING, readiness->why.message);
    return JOB_SKIPPED;
}

static bool has_room(const struct flow *flow, const struct pipeline *pipeline)
{
    const struct flight *oldest = oldest_flight(pipeline);
    if (!oldest)
        return true;
    bool takes_one = !flow->engine->has_ended && (flow_is_shared(flow) || oldest->job.runs_aside);
    return !takes_one && pipeline_track(pipeline)->flights.count < pipeline->streams &&
           runner_is_free(shared_object(pipeline->runner));
}

enum start_result job_start(struct flow *flow, struct job_request request)
{
    struct pipeline *pipeline = request.pipeline;
    struct track *track = pipeline_track(pipeline);
    struct held_frame *held = request.held;
    if (!has_room(flow, pipeline))
        return JOB_MUST_WAIT;
    unsigned stream = (track->flights.first + track->flights.count) % pipeline->streams;
    struct flight *flight = &track->flights.at[stream];
    struct slot_view *slot = &flight->slot;
    struct mask_input input = {
        .image = {&pipeline->input, held->frame.memory.host, pipeline->cover},
        .frame = &held->frame,
        .sequence = held->sequence,
        .dequeued_us = held->dequeued_us,
        .fps = flow->source->fps,
        .can_wait = request.can_wait,
        .results = &slot->results,
    };
    enum start_result result = check_mask(flow, request, &input, &flight->readiness);
    if (result != JOB_STARTED)
        return result;
    /* A job in flight may free a slot, which is better than breaking a reader's hold. */
    if (!ring_claim(shared_object(pipeline->ring), track->flights.count == 0, slot))
        return JOB_MUST_WAIT;
    if (flight->readiness.supply == MASK_STAND_IN)
        record_missing_mask(&track->record, true);
    flight->sequence = held->sequence;
    flight->job = (struct runner_job){
        .queue = shared_object(pipeline->queue),
        .stream = stream,
        .input = held->frame.memory.device,
        .slot = {slot->index, slot->mask, slot->device_mask, slot->device_pixels},
        .mask_version = mask_chain_version(pipeline->mask),
        .is_slow = pace_is_slow(&track->pace),
        .runs_aside = flow_is_shared(flow),
        .wake_fd = flow->wake_fd,
    };
    launch(flow, pipeline, flight, &input);
    flight->may_linger = pace_may_linger(&track->pace, flow->source->fps);
    held->lingering_jobs += flight->may_linger;
    held->jobs++;
    track->flights.count++;
    return JOB_STARTED;
}
