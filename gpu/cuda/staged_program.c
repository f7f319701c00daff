/* Graphs on the GPU; see staged_launch.h. */
#include <stdlib.h>

#include "gpu/cuda/resident.h"
#include "gpu/cuda/staged_launch.h"
#include "gpu/graph/workspace.h"

#define FETCHES_IN_FLIGHT 64

struct program {
    struct staged_launch launch;
    const struct workspace *workspace;
    struct resident_cover cover;
    uint8_t *images[MAX_IMAGES];
    uint32_t *counters; /* two sets, taken in turn */
    struct resident_block list;
    struct resident_block earlier_masks;
    struct resident_block output_mask;
};

static void destroy(void *own)
{
    struct program *program = own;
    const struct graph *graph = program->workspace->graph;
    for (int index = 0; index < graph->image_count; index++)
        if (graph->images[index].role != IMAGE_FOUND)
            cudaFree(program->images[index]);
    cudaFree((void *)program->launch.stages);
    cudaFree((void *)program->launch.waits);
    cudaFree(program->counters);
    cudaFree(program->list.copy);
    cudaFree(program->earlier_masks.copy);
    cudaFree(program->output_mask.copy);
    resident_cover_finish(&program->cover);
    free(program);
}

static bool create_images(struct program *program, struct error *error)
{
    const struct workspace *workspace = program->workspace;
    for (int index = 0; index < workspace->graph->image_count; index++) {
        const struct image *image = &workspace->graph->images[index];
        program->images[index] =
            image->role == IMAGE_FOUND
                ? workspace->found[index].device
                : resident_image(image, workspace_image_bytes(workspace, index), error);
        if (!program->images[index])
            return false;
    }
    return true;
}

static bool create_tables(struct program *program, struct error *error)
{
    const struct workspace *workspace = program->workspace;
    const struct schedule *schedule = workspace->schedule;
    struct staged_launch *launch = &program->launch;
    struct bound_stage *stages = allocate(workspace->graph->stage_count, sizeof *stages, error);
    if (!stages)
        return false;
    schedule_bind(schedule, workspace->graph, program->images, stages);
    launch->stages = device_copy(stages, workspace->graph->stage_count * sizeof *stages, 0, error);
    free(stages);
    launch->waits =
        device_copy(schedule->waits, schedule->segment_count * sizeof *schedule->waits, 0, error);
    program->counters =
        device_filled(2 * staged_counter_words(launch) * sizeof(uint32_t), 0, error);
    return launch->stages && launch->waits && program->counters &&
           resident_block_init(&program->list, workspace->list.memory.size, error) &&
           resident_block_init(&program->earlier_masks, graph_mask_bytes(workspace->graph), error);
}

static void *create(const struct plan *plan, struct program_options options, struct error *error)
{
    struct program *program = allocate(1, sizeof *program, error);
    if (!program)
        return NULL;
    program->workspace = options.workspace;
    program->launch.segment_count = options.workspace->schedule->segment_count;
    program->launch.scratch_bytes = (uint32_t)options.workspace->schedule->scratch_bytes;
    program->launch.fetches_in_flight = FETCHES_IN_FLIGHT;
    if (create_images(program, error) && create_tables(program, error) &&
        resident_block_init(&program->output_mask,
                            bitmask_bytes(plan->output.shape.width, plan->output.shape.height),
                            error) &&
        resident_cover_init(&program->cover, plan->cover, 1, error))
        return program;
    destroy(program);
    return NULL;
}

static cudaError_t place_masks(struct program *program, const struct job *job, struct lane *lane)
{
    struct stage_frame *frame = &program->launch.frame;
    struct mapping earlier = program->workspace->levels->earlier;
    earlier.size = graph_mask_bytes(program->workspace->graph);
    cudaError_t status = resident_mask_place(&program->output_mask, job, lane, &frame->output_mask);
    if (status != cudaSuccess)
        return status;
    return resident_block_place(&program->earlier_masks, earlier, job->mask_version, lane,
                                &frame->earlier_masks);
}

static cudaError_t place_list(struct program *program, struct lane *lane)
{
    const struct worklist *list = &program->workspace->list;
    struct mapping used = {list->memory.host, list->memory.device,
                           worklist_bytes(list, list->count)};
    const uint8_t *block = NULL;
    cudaError_t status = resident_list_place(&program->list, used, list->edition, lane, &block);
    program->launch.totals = (const uint32_t *)block;
    program->launch.tasks = (const struct task *)(block + worklist_bytes(list, 0));
    program->launch.frame.outside_is_there = list->output_cells.outside_is_there;
    program->launch.task_count = (uint32_t)list->count;
    lane->known_bytes.read += list->bytes_fetched;
    lane->known_bytes.written += list->bytes_stored;
    return status;
}

static struct staged_counters *counters_of(const struct program *program, uint64_t frame)
{
    return (struct staged_counters *)(program->counters +
                                      frame % 2 * staged_counter_words(&program->launch));
}

static bool submit(void *queue, unsigned stream, void *own, const struct job *job,
                   struct error *error)
{
    struct program *program = own;
    struct staged_launch *launch = &program->launch;
    struct lane *lane = queue_begin(queue, stream);
    launch->frame.input = job->input;
    launch->frame.output = job->output;
    launch->report = lane->device_report;
    launch->counters = counters_of(program, launch->frame.number);
    launch->next_counters = counters_of(program, launch->frame.number + 1);
    cudaError_t status = resident_cover_send(&program->cover, 0, lane, &launch->cover);
    if (status == cudaSuccess)
        status = place_masks(program, job, lane);
    if (status == cudaSuccess)
        status = place_list(program, lane);
    if (status == cudaSuccess)
        status = staged_launch_start(launch, lane->stream);
    launch->frame.number += status == cudaSuccess;
    return cuda_check(status, "start a kernel", error);
}

bool staged_program_warm(void *queue, struct error *error)
{
    struct lane *lane = queue_begin(queue, 0);
    struct staged_launch empty = {.report = lane->device_report,
                                  .counters =
                                      device_filled(sizeof(struct staged_counters), 0, error)};
    empty.next_counters = empty.counters;
    struct bus_bytes bytes;
    bool good = empty.counters &&
                cuda_check(staged_launch_start(&empty, lane->stream), "start a kernel", error) &&
                cuda_engine.wait(queue, 0, &bytes, error);
    cudaFree(empty.counters);
    return good;
}

const struct program_class cuda_staged_program = {create, destroy, submit};
