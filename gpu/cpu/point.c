/* Point passes on the CPU, a mask word of 64 pixels at a time. */
#include <stdlib.h>
#include <string.h>

#include "gpu/cpu/programs.h"
#include "gpu/cpu/span.h"
#include "gpu/stale.h"

#define ROWS_AHEAD 6

struct program {
    struct plan plan;
    struct span_step *steps;    /* MAX_OPS at most for each strip */
    struct stale_map stale;     /* a place is one mask word of one band */
    uint32_t words;             /* a band */
    uint8_t *black[MAX_PLANES]; /* a row of each plane */
    uint8_t *held;              /* under `hold`: the last results, laid out like the output */
    uint8_t *scratch;           /* for cover_row() */
};

/* Words of one band that are treated alike. */
enum word_kind {
    WORD_UNTOUCHED,
    WORD_OUTSIDE,
    WORD_MIXED,
    WORD_INSIDE
};

struct stretch {
    enum word_kind kind;
    uint32_t first;
    uint32_t end;
};

/* One row of one strip. */
struct row {
    const struct point_pass *pass;
    const struct span_step *steps;
    const uint64_t *mask;
    const uint8_t *input;   /* NULL if the pass does not read it */
    const uint8_t *outside; /* what shows outside the mask */
    uint8_t *output;
    uint8_t *held;
    size_t bytes;
    size_t unit_bytes;
    size_t unit_width;
    size_t input_ahead, output_ahead; /* bytes to a later row, whose mask is likely the same */
};

static void program_destroy(void *own)
{
    struct program *program = own;
    if (!program)
        return;
    for (unsigned plane = 0; plane < MAX_PLANES; plane++)
        free(program->black[plane]);
    free(program->steps);
    free(program->stale.flags);
    free(program->held);
    free(program->scratch);
    free(program);
}

static bool prepare_steps(struct program *program, struct error *error)
{
    const struct point_pass *pass = &program->plan.point;
    size_t count = (size_t)pass->strip_count * pass->step_count;
    program->steps = aligned_alloc(64, MAX(count, 1) * sizeof(struct span_step));
    if (!program->steps)
        return fail(error, ENOMEM, "out of memory");
    for (size_t index = 0; index < count; index++)
        span_step_init(&program->steps[index], &pass->steps[index % pass->step_count],
                       &pass->strips[index / pass->step_count].unit);
    return true;
}

static bool prepare_outside(struct program *program, struct error *error)
{
    const struct image_layout *output = &program->plan.output;
    for (unsigned plane = 0; plane < output->shape.format->planes; plane++) {
        program->black[plane] = allocate(output->plane[plane].row_bytes, 1, error);
        if (!program->black[plane])
            return false;
        image_paint_span(output->shape.format, plane, program->black[plane], 0, output->shape.width,
                         &program->plan.point.black);
    }
    if (program->plan.point.outside != OUTSIDE_HOLD)
        return true;
    program->held = allocate(output->size, 1, error);
    if (program->held)
        image_paint_black(output, program->held);
    return program->held != NULL;
}

static void *program_create(const struct plan *plan, struct program_options options,
                            struct error *error)
{
    struct program *program = allocate(1, sizeof *program, error);
    if (!program)
        return NULL;
    program->plan = *plan;
    program->words = divide_up(plan->output.shape.width, 64);
    program->stale.slots = options.slots;
    program->stale.places = (size_t)program->words * plan->point.bands;
    program->stale.flags = allocate(options.slots, program->stale.places, error);
    program->scratch = allocate(plan->output.plane[0].stride, 1, error);
    if (!program->stale.flags || !program->scratch || !prepare_steps(program, error) ||
        !prepare_outside(program, error)) {
        program_destroy(program);
        return NULL;
    }
    memset(program->stale.flags, ALL_STALE, options.slots * program->stale.places);
    return program;
}

/* Returns how many stretches have work. */
static size_t find_stretches(struct program *program, const uint64_t *mask, uint32_t band,
                             uint32_t slot, struct stretch *stretches)
{
    enum outside outside = program->plan.point.outside;
    size_t first_place = (size_t)band * program->words;
    const uint8_t *stale = program->stale.flags + slot * program->stale.places + first_place;
    size_t count = 0;
    for (uint32_t word = 0; word < program->words; word++) {
        bool masked = mask[word] != 0;
        if (outside != OUTSIDE_KEEP &&
            !stale_advance(&program->stale, slot, first_place + word, outside, stale[word], masked))
            continue;
        enum word_kind kind = mask[word] == UINT64_MAX ? WORD_INSIDE : WORD_MIXED;
        if (!masked)
            kind = WORD_OUTSIDE;
        if (count > 0 && stretches[count - 1].kind == kind && stretches[count - 1].end == word)
            stretches[count - 1].end++;
        else
            stretches[count++] = (struct stretch){kind, word, word + 1};
    }
    return count;
}

/* Puts back what shows outside the mask, over the results in bytes [first, end). */
static void restore_outside(const struct row *row, size_t first, size_t end)
{
    uint32_t right = first / row->unit_bytes * row->unit_width;
    uint32_t last = end / row->unit_bytes * row->unit_width;
    uint32_t left = 0;
    while (first < end) {
        bits_next_run(row->mask, last, &left, &right);
        size_t gap_end = left / row->unit_width * row->unit_bytes;
        memcpy(row->output + first, row->outside + first, gap_end - first);
        first = divide_up(right, row->unit_width) * row->unit_bytes;
    }
}

static void run_stretch(const struct row *row, struct stretch stretch)
{
    size_t word_bytes = 64 / row->unit_width * row->unit_bytes;
    size_t first = stretch.first * word_bytes;
    size_t end = MIN(stretch.end * word_bytes, row->bytes);
    if (stretch.kind == WORD_OUTSIDE) {
        memcpy(row->output + first, row->outside + first, end - first);
        return;
    }
    for (size_t at = first; row->input && at < end; at += RUN_BYTES) {
        __builtin_prefetch(row->input + at + row->input_ahead);
        __builtin_prefetch(row->output + at + row->output_ahead, 1);
    }
    size_t span_bytes = (size_t)SPAN_SAMPLES * row->pass->sample;
    for (size_t at = first; at < end; at += span_bytes)
        span_run(row->pass, row->steps, row->input ? row->input + at : NULL, row->output + at,
                 MIN(span_bytes, end - at) / row->pass->sample);
    if (stretch.kind == WORD_MIXED)
        restore_outside(row, first, end);
    if (row->held)
        memcpy(row->held + first, row->output + first, end - first);
}

static struct row locate_row(struct program *program, const struct job *job, uint32_t strip_index,
                             uint32_t band)
{
    const struct plan *plan = &program->plan;
    const struct strip *strip = &plan->point.strips[strip_index];
    uint32_t index = strip->first_row + band * strip->row_step;
    size_t offset = image_row_offset(&plan->output, strip->plane, index);
    struct covered_image image = {&plan->input, job->input, plan->cover};
    struct row row = {
        .pass = &plan->point,
        .steps = program->steps + (size_t)strip_index * plan->point.step_count,
        .outside = program->black[strip->plane],
        .output = job->output + offset,
        .bytes = plan->output.plane[strip->plane].row_bytes,
        .unit_bytes = (size_t)strip->unit.unit_samples * plan->point.sample,
        .unit_width = strip->unit.unit_width,
        .input_ahead = (size_t)ROWS_AHEAD * plan->input.plane[strip->plane].stride,
        .output_ahead = (size_t)ROWS_AHEAD * plan->output.plane[strip->plane].stride,
    };
    if (plan->point.reads_input)
        row.input = cover_row(&image, strip->plane, index, program->scratch);
    if (plan->point.reads_input && plan->point.outside == OUTSIDE_KEEP)
        row.outside = row.input;
    if (program->held)
        row.outside = row.held = program->held + offset;
    return row;
}

static bool submit(void *queue, unsigned stream, void *own, const struct job *job,
                   struct error *error)
{
    (void)queue;
    (void)stream;
    (void)error;
    struct program *program = own;
    const struct point_pass *pass = &program->plan.point;
    const struct image_shape *shape = &program->plan.output.shape;
    struct bitmask mask = bitmask_view((void *)job->mask, shape->width, shape->height);
    for (uint32_t band = 0; band < pass->bands; band++) {
        const uint64_t *mask_row = bitmask_row(&mask, band * pass->band_height);
        struct stretch stretches[IMAGE_MAX_SIDE / 64];
        size_t count = find_stretches(program, mask_row, band, job->slot, stretches);
        for (uint32_t strip = 0; count > 0 && strip < pass->strip_count; strip++) {
            if (band >= pass->strips[strip].bands)
                continue;
            struct row row = locate_row(program, job, strip, band);
            row.mask = mask_row;
            for (size_t index = 0; index < count; index++)
                run_stretch(&row, stretches[index]);
        }
    }
    return true;
}

const struct program_class cpu_point_program = {program_create, program_destroy, submit};
