/* Graphs on the CPU: one task after another, through rings of rows that stay in the cache. */
#include <stdlib.h>
#include <string.h>

#include "gpu/cpu/avx512/avx512.h"
#include "gpu/cpu/lookahead.h"
#include "gpu/cpu/programs.h"
#include "gpu/graph/workspace.h"
#include "gpu/stages/pack.h"

/* How far a stage may read past the end of a row. */
#define OVERREAD_BYTES (2 * STRETCH * sizeof(float))

/* Between two requests for memory. */
#define SAMPLES_AT_ONCE 1024

struct program {
    const struct plan *plan;
    const struct workspace *workspace;
    uint8_t *block;
    uint8_t *scratch;
    uint8_t *covered_row;
    const struct cover *cover; /* the current job's */
    uint64_t frames;
    bool reads_in_place[MAX_PLANES]; /* the plane is an image as it lies, and is not fetched */
    const struct avx512_functions *avx512; /* NULL if they are not to be used */
    struct shuffle *shuffles;              /* for those: each plane's fetch, and then its store */
    stage_function *functions[MAX_STAGES];
    struct bound_stage stages[];
};

static void destroy(void *own)
{
    struct program *program = own;
    free(program->block);
    free(program);
}

/* Whether the plane is read by folds alone, which stop at the end of a row. */
static bool is_only_folded(const struct graph *graph, unsigned plane)
{
    bool only = true;
    for (const struct stage *stage = graph->stages; stage < graph->stages + graph->stage_count;
         stage++)
        for (int at = 0; at < stage->input_count; at++)
            only &= stage->kind == STAGE_fold ||
                    stage->inputs[at].image != graph->stages[plane].outputs[0];
    return only;
}

/* Frames lie in whole pages, so the rest of the last one may be read. Where a frame starts in its
 * first page may change from one to the next. */
static bool can_read_in_place(const struct plan *plan, unsigned plane, const uint8_t *frame)
{
    const struct image_layout *input = &plan->input;
    const struct format *format = input->shape.format;
    uintptr_t end = (uintptr_t)frame + input->size;
    bool has_room = plane + 1 < format->planes || round_to_pages(end) - end >= OVERREAD_BYTES ||
                    is_only_folded(plan->graph, plane);
    bool is_aligned = ((uintptr_t)frame | input->plane[plane].stride) % format->sample == 0;
    return !plan->cover && format->plane[plane].unit_samples == 1 && is_aligned && has_room &&
           input->size - input->plane[format->planes - 1].offset >= OVERREAD_BYTES;
}

static struct shuffle *shuffle_of(const struct program *program, const struct bound_stage *stage)
{
    return &program->shuffles[2 * stage->args.plane.plane + (stage->kind == STAGE_store)];
}

static void choose_functions(struct program *program)
{
    for (int index = 0; index < program->plan->graph->stage_count; index++) {
        const struct bound_stage *stage = &program->stages[index];
        stage_function *plain = stage_function_for(stage->kind);
        stage_function *twin = NULL;
        if (program->avx512 && plain)
            twin = program->avx512->stage_function_for(stage);
        else if (program->avx512)
            program->avx512->shuffle_init(shuffle_of(program, stage), stage);
        program->functions[index] = twin ? twin : plain;
    }
}

static void *create(const struct plan *plan, struct program_options options, struct error *error)
{
    const struct workspace *workspace = options.workspace;
    const struct graph *graph = plan->graph;
    size_t scratch_bytes = round_up(workspace->schedule->scratch_bytes, RUN_BYTES);
    size_t shuffle_bytes = sizeof(struct shuffle) * 2 * MAX_PLANES;
    size_t bytes =
        RUN_BYTES + scratch_bytes + shuffle_bytes + plan->input.plane[0].row_bytes + OVERREAD_BYTES;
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
    program->shuffles = (struct shuffle *)(program->scratch + scratch_bytes);
    uint8_t *next = program->scratch + scratch_bytes + shuffle_bytes;
    for (int index = 0; index < graph->image_count; index++) {
        const struct image *image = &graph->images[index];
        addresses[index] = image->role == IMAGE_FOUND ? workspace->found[index].host : next;
        if (image->data)
            memcpy(next, image->data, image_bytes(image));
        next += workspace_image_bytes(workspace, index);
    }
    program->covered_row = next;
    schedule_bind(workspace->schedule, graph, addresses, program->stages);
    program->avx512 = options.without_avx512 ? NULL : avx512_functions();
    choose_functions(program);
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
    struct covered_image image = {&program->plan->input, work->frame->input, program->cover};
    for (int y = work->top; !program->reads_in_place[plane] && y < work->bottom; y++) {
        const uint8_t *packed =
            cover_row(&image, plane, (uint32_t)y, program->covered_row) + tile_first_byte(work);
        if (program->avx512)
            program->avx512->unpack(work, shuffle_of(program, work->stage), y, packed);
        else
            stage_unpack(work, y, packed);
    }
}

static void store(const struct program *program, const struct work *work)
{
    if (program->avx512)
        program->avx512->store(work, shuffle_of(program, work->stage));
    for (int y = work->top; !program->avx512 && y < work->bottom; y++)
        stage_pack(work, y, work->frame->output + row_offset(work, y));
}

static void run_task(const struct program *program, const struct stage_frame *frame,
                     const struct task *task, struct lookahead *ahead)
{
    const struct bound_stage *stage = &program->stages[task->stage];
    struct work work = {stage,     frame,        task->left,      task->right,
                        task->top, task->bottom, program->scratch};
    if (stage->kind == STAGE_fetch) {
        fetch(program, &work);
        return;
    }
    bool goes_by_rows = stage->kind < FIRST_TILE_STAGE;
    int rows = goes_by_rows ? 1 + SAMPLES_AT_ONCE / work_width(&work) : task->bottom - task->top;
    for (; work.top < task->bottom; work.top = work.bottom) {
        work.bottom = MIN(work.top + rows, task->bottom);
        lookahead_advance(ahead, work_width(&work) * (work.bottom - work.top));
        if (stage->kind == STAGE_store)
            store(program, &work);
        else
            program->functions[task->stage](&work);
    }
}

static void run_job(const struct cpu_job *own)
{
    const struct job *job = &own->job;
    struct program *program = own->program;
    program->cover = own->cover;
    const struct worklist *list = &program->workspace->list;
    struct stage_frame frame = {job->input, job->output, program->workspace->levels->earlier.host,
                                job->mask, program->frames++};
    point_at_frame(program, job->input);
    struct lookahead ahead;
    lookahead_start(&ahead, list, program->stages, &frame);
    for (size_t index = 0; index < list->count; index++)
        run_task(program, &frame, &list->tasks[index], &ahead);
}

static bool submit(void *queue, UNUSED unsigned stream, void *own, const struct job *job,
                   UNUSED struct error *error)
{
    cpu_queue_run(queue,
                  (struct cpu_job){run_job, own, *job, ((struct program *)own)->plan->cover});
    return true;
}

const struct program_class cpu_staged_program = {create, destroy, submit};
