#include "gpu/runner.h"

#include <stdlib.h>

#include "gpu/graph/levels.h"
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

    /* A point pass has its masks drawn straight in the slots. A graph has its own. */
    struct workspace workspace;
    struct drawn_mask camera_mask;
    struct outline output_outline;
    bool is_busy;
};

void runner_destroy(void *own)
{
    struct runner *runner = own;
    if (runner->program)
        runner->class->destroy(runner->program);
    workspace_finish(&runner->workspace);
    plan_finish(&runner->plan);
    free(runner->slots);
    free(runner);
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
    runner->class = plan->graph ? engine->staged : engine->point;
    runner->plan = *plan;
    runner->slots = allocate(options.slots, sizeof *runner->slots, error);
    for (uint32_t slot = 0; runner->slots && slot < options.slots; slot++)
        outline_fill(&runner->slots[slot].outline, plan->output.shape.width,
                     plan->output.shape.height);
    outline_fill(&runner->camera_mask.outline, plan->input.shape.width, plan->input.shape.height);
    options.workspace = &runner->workspace;
    if (runner->slots &&
        (!plan->graph || workspace_init(&runner->workspace, plan->graph, engine->tiling,
                                        options.slots, engine->allocator, error)))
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

static bool is_new(const struct drawn_mask *drawn, const struct runner_job *job)
{
    return job->mask_version == 0 || drawn->version != job->mask_version;
}

struct canvas runner_canvas(struct runner *runner, const struct runner_job *job)
{
    const struct graph *graph = runner->plan.graph;
    struct drawn_mask *drawn = graph ? &runner->camera_mask : &runner->slots[job->slot.index];
    if (!is_new(drawn, job))
        return (struct canvas){.outline = NULL};
    return (struct canvas){graph ? level_mask(graph, runner->workspace.masks.host, 0)
                                 : job->slot.mask,
                           &drawn->outline};
}

static struct bitmask output_mask(const struct runner *runner)
{
    return level_mask(runner->plan.graph, runner->workspace.masks.host,
                      runner->plan.graph->level_count - 1);
}

static void prepare_stages(struct runner *runner, const struct runner_job *job)
{
    struct workspace *workspace = &runner->workspace;
    if (is_new(&runner->camera_mask, job)) {
        struct bitmask camera = level_mask(runner->plan.graph, workspace->masks.host, 0);
        struct bitmask output = output_mask(runner);
        levels_derive(runner->plan.graph, workspace->masks.host);
        runner->output_outline = runner->camera_mask.outline;
        if (output.words != camera.words)
            outline_trace(&runner->output_outline, &output);
        worklist_set_masks(&workspace->list, &camera, &runner->camera_mask.outline, &output,
                           &runner->output_outline);
        runner->camera_mask.version = job->mask_version;
    }
    worklist_prepare(&workspace->list, job->slot.index);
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
    else if (is_new(in_slot, job))
        bitmask_widen(&mask, format->group_width, format->group_height);
    struct job work = {job->input,        job->slot.device_mask,   &in_slot->outline,
                       job->mask_version, job->slot.device_pixels, job->slot.index};
    if (!runner->class->submit(job->queue, job->stream, runner->program, &work, error))
        return false;

    /* The rest is done while the GPU works. */
    if (is_new(in_slot, job)) {
        if (runner->plan.graph) {
            struct bitmask output = output_mask(runner);
            outline_copy(&mask, &in_slot->outline, &output, &runner->output_outline);
        }
        in_slot->coverage = outline_coverage(&in_slot->outline, &mask);
        in_slot->version = job->mask_version;
    }
    *coverage = in_slot->coverage;
    return true;
}

bool runner_collect(struct runner *runner, const struct runner_job *job, struct results *results,
                    struct bus_bytes *bytes, struct error *error)
{
    if (!runner->engine->wait(job->queue, job->stream, bytes, error))
        return false;
    if (runner->plan.graph)
        workspace_report(&runner->workspace, results);
    runner->is_busy = false;
    return true;
}
