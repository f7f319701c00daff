/* Graphs on the GPU, a patch at a time; see patched_launch.h. */
#include <stdlib.h>

#include "gpu/cuda/patched_launch.h"
#include "gpu/cuda/resident.h"
#include "gpu/graph/patch_list.h"

#define MOST_BLOCKS 2048 /* a report counts up to 4095 */
#define FETCHES_IN_FLIGHT 64

struct program {
    struct patched_launch launch;
    const struct graph *graph;
    struct patch_list list;
    uint64_t mask_version; /* that the list was made for */
    struct resident_cover cover;
    struct resident_block patches;
    struct resident_block mask;
    uint8_t *images[]; /* those that are kept */
};

static void destroy(void *own)
{
    struct program *program = own;
    for (int index = 0; index < program->graph->image_count; index++)
        cudaFree(program->images[index]);
    cudaFree((void *)program->launch.stages);
    cudaFree((void *)program->launch.column_reaches);
    cudaFree(program->launch.fetched);
    cudaFree(program->patches.copy);
    cudaFree(program->mask.copy);
    resident_cover_finish(&program->cover);
    patch_list_finish(&program->list);
    free(program);
}

static bool create_images(struct program *program, struct error *error)
{
    for (int index = 0; index < program->graph->image_count; index++) {
        const struct image *image = &program->graph->images[index];
        if (image->role == IMAGE_KEPT &&
            !(program->images[index] = resident_image(image, image_bytes(image), error)))
            return false;
    }
    return true;
}

static bool create_tables(struct program *program, const struct patchwork *patchwork,
                          struct error *error)
{
    struct patched_launch *launch = &program->launch;
    struct patch_stage *stages = allocate(launch->layout.stage_count, sizeof *stages, error);
    if (!stages)
        return false;
    patchwork_bind(patchwork, program->images, stages);
    launch->stages = device_copy(stages, launch->layout.stage_count * sizeof *stages, 0, error);
    free(stages);
    launch->fetched = device_filled(sizeof *launch->fetched, 0, error);
    launch->column_reaches = device_copy(
        patchwork->reaches, patchwork->reach_count * sizeof *patchwork->reaches, 0, error);
    if (!launch->column_reaches)
        return false;
    launch->row_reaches = launch->column_reaches + (patchwork->row_reaches - patchwork->reaches);
    return launch->stages && launch->fetched;
}

static void *create(const struct plan *plan, struct program_options options, struct error *error)
{
    const struct patch_layout *layout = &options.patchwork->layout;
    struct program *program =
        allocate(1, sizeof *program + plan->graph->image_count * sizeof(uint8_t *), error);
    if (!program)
        return NULL;
    program->graph = plan->graph;
    program->launch.layout = *layout;
    program->launch.mask_row_bytes = bitmask_bytes(layout->width, 1);
    program->launch.fetches_in_flight = FETCHES_IN_FLIGHT;
    if (create_images(program, error) && create_tables(program, options.patchwork, error) &&
        patch_list_init(&program->list, options.patchwork, options.slots, &cuda_allocator, error) &&
        resident_block_init(&program->patches, program->list.memory.size, error) &&
        resident_block_init(&program->mask, bitmask_bytes(layout->width, layout->height), error) &&
        resident_cover_init(&program->cover, plan->cover, 1, error))
        return program;
    destroy(program);
    return NULL;
}

static cudaError_t place_patches(struct program *program, const struct job *job, struct lane *lane)
{
    struct patch_list *list = &program->list;
    if (job->mask_version == 0 || job->mask_version != program->mask_version)
        patch_list_set_mask(list, &job->host_mask, job->outline);
    program->mask_version = job->mask_version;
    patch_list_prepare(list, job->slot, job->mask_version);
    program->launch.frame.outside_is_there = list->cells.outside_is_there;
    program->launch.patch_count = (uint32_t)list->count;
    program->launch.blocks = (uint32_t)MIN(MAX(list->count, 1), MOST_BLOCKS);
    struct mapping used = {list->memory.host, list->memory.device,
                           list->count * sizeof(struct patch)};
    return resident_list_place(&program->patches, used, list->edition, lane,
                               (const uint8_t **)&program->launch.patches);
}

static bool submit(void *queue, unsigned stream, void *own, const struct job *job,
                   struct error *error)
{
    struct program *program = own;
    struct patched_launch *launch = &program->launch;
    struct lane *lane = queue_begin(queue, stream);
    launch->frame.input = job->input;
    launch->frame.output = job->output;
    launch->mask_is_far = job->mask_version == 0;
    launch->tally = lane->tally;
    launch->report = lane->device_report;
    cudaError_t status = resident_cover_send(&program->cover, 0, lane, &launch->cover);
    if (status == cudaSuccess)
        status = resident_mask_place(&program->mask, job, lane, &launch->frame.output_mask);
    if (status == cudaSuccess)
        status = place_patches(program, job, lane);
    if (status == cudaSuccess)
        status = patched_launch_start(launch, lane->stream);
    launch->fetched_before += launch->patch_count;
    return cuda_check(status, "start a kernel", error);
}

bool patched_program_warm(void *queue, struct error *error)
{
    struct lane *lane = queue_begin(queue, 0);
    struct patched_launch empty = {
        .blocks = 1, .tally = lane->tally, .report = lane->device_report};
    struct bus_bytes bytes;
    return cuda_check(patched_launch_prepare(), "load a kernel", error) &&
           cuda_check(patched_launch_start(&empty, lane->stream), "start a kernel", error) &&
           cuda_engine.wait(queue, 0, &bytes, error);
}

const struct program_class cuda_patched_program = {create, destroy, submit};
