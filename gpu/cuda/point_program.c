/* Point passes on the GPU; see point_launch.h. */
#include <stdlib.h>

#include "gpu/cuda/point_launch.h"
#include "gpu/cuda/queue.h"

struct program {
    struct point_launch launch;
    struct resident_cover cover;
    size_t mask_bytes;
    uint8_t *masks;          /* on the device: each slot's last mask that had a version */
    uint64_t *mask_versions; /* of those */
    cudaEvent_t last_job;    /* under `hold`, where each job needs the results of the last */
};

static void program_destroy(void *own)
{
    struct program *program = own;
    if (!program)
        return;
    if (program->last_job)
        cudaEventDestroy(program->last_job);
    cudaFree(program->launch.stale.flags);
    cudaFree(program->launch.held);
    cudaFree(program->masks);
    resident_cover_finish(&program->cover);
    free(program->mask_versions);
    free(program);
}

static bool prepare_hold(struct program *program, const struct image_layout *output,
                         struct error *error)
{
    uint8_t *black = allocate(output->size, 1, error);
    if (!black)
        return false;
    image_paint_black(output, black);
    program->launch.held = device_copy(black, output->size, 0, error);
    free(black);
    return program->launch.held &&
           cuda_check(cudaEventCreateWithFlags(&program->last_job, cudaEventDisableTiming),
                      "create an event", error);
}

static bool prepare_slots(struct program *program, uint32_t slots, struct error *error)
{
    struct stale_map *stale = &program->launch.stale;
    stale->slots = slots;
    stale->flags = device_filled(slots * stale->places, ALL_STALE, error);
    if (!stale->flags)
        return false;
    program->masks = device_filled(slots * program->mask_bytes, 0, error);
    if (!program->masks)
        return false;
    program->mask_versions = allocate(slots, sizeof(uint64_t), error);
    return program->mask_versions != NULL;
}

static void *program_create(const struct plan *plan, struct program_options options,
                            struct error *error)
{
    struct program *program = allocate(1, sizeof *program, error);
    if (!program)
        return NULL;
    point_launch_init(&program->launch, plan, !options.without_prefetch);
    program->mask_bytes = bitmask_bytes(plan->output.shape.width, plan->output.shape.height);
    if (prepare_slots(program, options.slots, error) &&
        (plan->point.outside != OUTSIDE_HOLD || prepare_hold(program, &plan->output, error)) &&
        resident_cover_init(&program->cover, plan->cover, options.slots, error))
        return program;
    program_destroy(program);
    return NULL;
}

static size_t outline_bytes(const struct point_launch *launch)
{
    const struct point_pass *pass = &launch->pass;
    uint32_t bands_a_row = (1u << launch->outline.shift) / pass->band_height;
    size_t columns = 0;
    for (uint32_t band = 0; band < pass->bands; band += bands_a_row)
        columns +=
            (size_t)__builtin_popcountll(outline_row(&launch->outline, band * pass->band_height)) *
            MIN(bands_a_row, pass->bands - band);
    return columns * OUTLINE_COLUMN_PIXELS / 8;
}

/* Returns how many of the mask's bytes will cross the bus. */
static size_t place_mask(struct program *program, const struct job *job)
{
    struct point_launch *launch = &program->launch;
    uint8_t *resident = program->masks + job->slot * program->mask_bytes;
    launch->outline = *job->outline;
    launch->mask = job->mask;
    launch->mask_copy = NULL;
    if (job->mask_version != 0) {
        if (program->mask_versions[job->slot] == job->mask_version) {
            launch->mask = resident;
            return 0;
        }
        program->mask_versions[job->slot] = job->mask_version;
        launch->mask_copy = resident;
    }
    return outline_bytes(launch);
}

static bool submit(void *queue, unsigned stream, void *own_program, const struct job *job,
                   struct error *error)
{
    struct program *program = own_program;
    struct lane *lane = queue_begin(queue, stream, job->is_slow);
    struct point_launch *launch = &program->launch;
    launch->input = job->input;
    launch->output = job->output;
    launch->slot = job->slot;
    launch->tally = lane->tally;
    launch->report = lane->device_report;
    lane->known_bytes.read = place_mask(program, job);

    cudaError_t status = resident_cover_send(&program->cover, job->slot, lane, &launch->cover);
    if (status == cudaSuccess && program->last_job)
        status = cudaStreamWaitEvent(lane->stream, program->last_job, 0);
    if (status == cudaSuccess)
        status = point_launch_start(launch, lane->stream, lane->priority);
    if (status == cudaSuccess && program->last_job)
        status = cudaEventRecord(program->last_job, lane->stream);
    return cuda_check(status, "start a kernel", error);
}

bool point_program_warm(void *queue, struct error *error)
{
    static const enum sample_type types[] = {SAMPLE_U8, SAMPLE_U16, SAMPLE_F32};
    bool good = true;
    for (size_t index = 0; good && index < COUNT_OF(types); index++) {
        struct program empty = {
            .launch = {.blocks = 1, .prefetches = true, .pass = {types[index], .band_height = 1}}};
        struct job job = {.outline = &empty.launch.outline};
        struct bus_bytes bytes;
        good = submit(queue, 0, &empty, &job, error) && cuda_engine.wait(queue, 0, &bytes, error);
    }
    return good;
}

const struct program_class cuda_point_program = {program_create, program_destroy, submit};
