/* Graphs on the CPU: one task after another, through rings of rows that stay in the cache. */
#include <stdlib.h>
#include <string.h>

#include "gpu/cpu/programs.h"
#include "gpu/cpu/stages.h"
#include "gpu/graph/workspace.h"
#include "gpu/stages/pack.h"

/* How far a stage may read past the end of a row. */
#define OVERREAD_BYTES (2 * STRETCH * sizeof(float))

#define TASKS_AHEAD 4

struct program {
    const struct plan *plan;
    const struct workspace *workspace;
    uint8_t *block;
    uint8_t *scratch;
    uint8_t *covered_row;
    uint64_t frames;
    bool reads_in_place[MAX_PLANES]; /* the plane is an image as it lies, and is not fetched */
    struct bound_stage stages[];
};

static void destroy(void *own)
{
    struct program *program = own;
    free(program->block);
    free(program);
}

/* Frames lie in whole pages, so the rest of the last one may be read. Where a frame starts in its
 * first page may change from one to the next. */
static bool can_read_in_place(const struct plan *plan, unsigned plane, const uint8_t *frame)
{
    const struct image_layout *input = &plan->input;
    const struct format *format = input->shape.format;
    uintptr_t end = (uintptr_t)frame + input->size;
    bool has_room = plane + 1 < format->planes || round_to_pages(end) - end >= OVERREAD_BYTES;
    bool is_aligned = ((uintptr_t)frame | input->plane[plane].stride) % format->sample == 0;
    return !plan->cover && format->plane[plane].unit_samples == 1 && is_aligned && has_room &&
           input->size - input->plane[format->planes - 1].offset >= OVERREAD_BYTES;
}

static void *create(const struct plan *plan, struct program_options options, struct error *error)
{
    const struct workspace *workspace = options.workspace;
    const struct graph *graph = plan->graph;
    size_t scratch_bytes = round_up(workspace->schedule->scratch_bytes, RUN_BYTES);
    size_t bytes = RUN_BYTES + scratch_bytes + plan->input.plane[0].row_bytes + 1;
    for (int index = 0; index < graph->image_count; index++)
        bytes += workspace_image_bytes(workspace, index);
    struct program *program =
        allocate(1, sizeof *program + graph->stage_count * sizeof(struct bound_stage), error);
    uint8_t *block = program ? allocate(bytes, 1, error) : NULL;
    if (!block) {
        free(program);
        return NULL;
    }
    *program = (struct program){plan, workspace, block, block + (-(uintptr_t)block % RUN_BYTES)};
    uint8_t *addresses[MAX_IMAGES];
    uint8_t *next = program->scratch + scratch_bytes;
    for (int index = 0; index < graph->image_count; index++) {
        const struct image *image = &graph->images[index];
        addresses[index] = image->role == IMAGE_FOUND ? workspace->found[index].host : next;
        if (image->data)
            memcpy(next, image->data, image_bytes(image));
        next += workspace_image_bytes(workspace, index);
    }
    program->covered_row = next;
    schedule_bind(workspace->schedule, graph, addresses, program->stages);
    return program;
}

/* A graph's first stages are the fetches, in the order of the planes. */
static void point_at_frame(struct program *program, const uint8_t *input)
{
    const struct plan *plan = program->plan;
    const struct graph *graph = plan->graph;
    for (int plane = 0; plane < (int)plan->input.shape.format->planes; plane++) {
        struct view view = program->stages[plane].out[0];
        program->reads_in_place[plane] = can_read_in_place(plan, plane, input);
        if (program->reads_in_place[plane]) {
            view.base = (uint8_t *)input + plan->input.plane[plane].offset;
            view.stride = plan->input.plane[plane].stride;
            view.row_mask = UINT32_MAX;
        }
        for (int index = 0; index < graph->stage_count; index++)
            for (int at = 0; at < graph->stages[index].input_count; at++)
                if (graph->stages[index].inputs[at].image == graph->stages[plane].outputs[0])
                    program->stages[index].in[at] = view;
    }
}

static void fetch(const struct program *program, const struct work *work)
{
    unsigned plane = work->stage->args.plane.plane;
    struct covered_image image = {&program->plan->input, work->frame->input, program->plan->cover};
    for (int y = work->top; !program->reads_in_place[plane] && y < work->bottom; y++)
        stage_unpack(work, y,
                     cover_row(&image, plane, (uint32_t)y, program->covered_row) +
                         tile_first_byte(work));
}

static void store(const struct work *work)
{
    for (int y = work->top; y < work->bottom; y++)
        stage_pack(work, y, work->frame->output + row_offset(work, y));
}

/* Under a mask the rows are short pieces, which the hardware does not foresee. As a function
 * of its own, gcc would take this to do nothing, and drop it. */
__attribute__((always_inline)) static inline void prefetch(const struct work *work,
                                                           const uint8_t *frame)
{
    const int bytes = tile_row_bytes(work);
    for (int y = work->top; y < work->bottom; y++)
        for (int at = 0; at < bytes; at += RUN_BYTES)
            __builtin_prefetch(frame + row_offset(work, y) + at);
}

static struct work work_of(const struct program *program, const struct stage_frame *frame,
                           const struct task *task)
{
    return (struct work){&program->stages[task->stage],
                         frame,
                         task->left,
                         task->right,
                         task->top,
                         task->bottom,
                         program->scratch};
}

static bool submit(void *queue, unsigned stream, void *own, const struct job *job,
                   struct error *error)
{
    (void)queue;
    (void)stream;
    (void)error;
    struct program *program = own;
    const struct worklist *list = &program->workspace->list;
    struct stage_frame frame = {job->input, job->output, program->workspace->levels->earlier.host,
 job->mask,
                                program->frames++};
    point_at_frame(program, job->input);
    for (const struct task *task = list->tasks; task < list->tasks + list->count; task++) {
        struct work work = work_of(program, &frame, task);
        if (task + TASKS_AHEAD < list->tasks + list->count) {
            struct work later = work_of(program, &frame, task + TASKS_AHEAD);
            if (later.stage->kind == STAGE_fetch || later.stage->kind == STAGE_store)
                prefetch(&later, later.stage->kind == STAGE_fetch ? job->input : job->output);
        }
        if (work.stage->kind == STAGE_fetch)
            fetch(program, &work);
        else if (work.stage->kind == STAGE_store)
            store(&work);
        else
            stage_run(&work);
    }
    return true;
}

const struct program_class cpu_staged_program = {create, destroy, submit};
