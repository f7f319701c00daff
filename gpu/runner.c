#include "gpu/runner.h"

#include <stdlib.h>

#include "gpu/graph/patchwork.h"
#include "gpu/graph/workspace.h"

/* What is known of a mask in memory. */
struct drawn_mask {
    struct outline outline;
    uint64_t version;
    double coverage;
};

struct runner {
    const struct engine *engine;
    const struct program_class *class;
    struct plan plan;
    void *program;
    struct drawn_mask *slots;

    /* For a graph, which has either a patchwork or a workspace. */
    struct levels levels;
    struct patchwork *patchwork;
    struct workspace workspace;
    uint64_t last_version; /* of the last job's mask */
    bool is_busy;
};

void runner_destroy(void *own)
{
    struct runner *runner = own;
    if (runner->program)
        runner->class->destroy(runner->program);
    workspace_finish(&runner->workspace);
    patchwork_destroy(runner->patchwork);
    levels_finish(&runner->levels);
    plan_finish(&runner->plan);
    free(runner->slots);
    free(runner);
}

static bool lay_out_graph(struct runner *runner, struct program_options *options,
                          struct error *error)
{
    const struct engine *engine = runner->engine;
    /* Patches are much quicker to list, but fetch their halos more than once. */
    bool prefers_patches = engine->patched && runner->plan.mask_varies;
    if (!levels_init(&runner->levels, runner->plan.graph, engine->allocator, error) ||
        (prefers_patches && !patchwork_create(&runner->patchwork, runner->plan.graph, error)))
        return false;
    runner->class = runner->patchwork ? engine->patched : engine->staged;
    options->patchwork = runner->patchwork;
    options->workspace = &runner->workspace;
    return runner->patchwork || workspace_init(&runner->workspace, &runner->levels, engine->tiling,
                                               options->slots, error);
}

struct runner *runner_create(const struct engine *engine, struct plan *plan,
                             struct program_options options, struct error *error)
{
    struct runner *runner = allocate(1, sizeof *runner, error);
    if (!runner) {
        plan_finish(plan);
        return NULL;
    }
    runner->engine = engine;
    runner->class = engine->point;
    runner->plan = *plan;
    runner->slots = allocate(options.slots, sizeof *runner->slots, error);
    for (uint32_t slot = 0; runner->slots && slot < options.slots; slot++)
        outline_fill(&runner->slots[slot].outline, plan->output.shape.width,
                     plan->output.shape.height);
    if (runner->slots && (!plan->graph || lay_out_graph(runner, &options, error)))
        runner->program = runner->class->create(&runner->plan, options, error);
    if (runner->program)
        return runner;
    runner_destroy(runner);
    return NULL;
}

const struct plan *runner_plan(const struct runner *runner)
{
    return &runner->plan;
}

bool runner_is_free(const struct runner *runner)
{
    return !runner->is_busy;
}

static bool is_new(uint64_t version, const struct runner_job *job)
{
    return job->mask_version == 0 || version != job->mask_version;
}

struct traced_mask runner_canvas(struct runner *runner, const struct runner_job *job)
{
    struct drawn_mask *in_slot = &runner->slots[job->slot.index];
    runner->levels.output = (struct traced_mask){job->slot.mask, &in_slot->outline};
    bool has_other_levels = runner->plan.graph && runner->plan.graph->level_count > 1;
    if (has_other_levels && is_new(runner->last_version, job))
        in_slot->version = 0;
    if (!is_new(in_slot->version, job))
        return (struct traced_mask){.outline = NULL};
    return runner->plan.graph ? levels_mask(&runner->levels, 0) : runner->levels.output;
}

static void prepare_stages(struct runner *runner, const struct runner_job *job)
{
    if (is_new(runner->slots[job->slot.index].version, job))
        levels_derive(&runner->levels);
    if (!runner->patchwork) {
        if (is_new(runner->last_version, job))
            worklist_set_masks(&runner->workspace.list, &runner->levels);
        worklist_prepare(&runner->workspace.list, job->slot.index, job->mask_version);
    }
    runner->last_version = job->mask_version;
    runner->is_busy = true;
}

bool runner_submit(struct runner *runner, const struct runner_job *job, double *coverage,
                   struct error *error)
{
    struct drawn_mask *in_slot = &runner->slots[job->slot.index];
    struct bitmask mask = job->slot.mask;
    const struct format *format = runner->plan.output.shape.format;
    if (runner->plan.graph)
        prepare_stages(runner, job);
    else if (is_new(in_slot->version, job))
        outline_widen(&mask, &in_slot->outline, format->group_width, format->group_height);
    struct job work = {job->input,
                       job->slot.device_mask,
                       &in_slot->outline,
                       job->mask_version,
                       job->slot.device_pixels,
                       job->slot.index,
                       mask,
                       job->is_slow,
                       job->runs_aside,
                       job->wake_fd};
    if (!runner->class->submit(job->queue, job->stream, runner->program, &work, error))
        return false;

    /* The rest is done while the GPU works. */
    if (is_new(in_slot->version, job))
        in_slot->coverage = outline_coverage(&in_slot->outline, &mask);
    in_slot->version = job->mask_version;
    *coverage = in_slot->coverage;
    return true;
}

bool runner_collect(struct runner *runner, const struct runner_job *job, struct results *results,
                    struct bus_bytes *bytes, struct error *error)
{
    if (!runner->engine->wait(job->queue, job->stream, bytes, error))
        return false;
    if (runner->workspace.graph)
        workspace_report(&runner->workspace, results);
    runner->is_busy = false;
    return true;
}
