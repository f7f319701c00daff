/* Point passes on the CPU, a mask word of 64 pixels at a time. */
#include <stdlib.h>
#include <string.h>

#include "gpu/cells.h"
#include "gpu/cpu/avx512/avx512.h"
#include "gpu/cpu/programs.h"
#include "gpu/cpu/span.h"

#define ROWS_AHEAD 8

struct program {
    struct plan plan;
    const struct cover *cover;             /* the current job's */
    struct span_step *steps;               /* MAX_OPS at most for each strip */
    const struct avx512_functions *avx512; /* NULL unless they can run the pass */
    struct byte_tables *tables;            /* for those: by strip */
    struct stale_cells cells;              /* a cell is one mask word of one band */
    uint64_t mask_version;                 /* that the cells are of */
    uint8_t *black[MAX_PLANES];            /* a row of each plane */
    uint8_t *held;    /* under `hold`: the last results, laid out like the output */
    uint8_t *scratch; /* for cover_row() */
};

/* One row of one strip. */
struct row {
    struct byte_row frame;
    const struct point_pass *pass;
    const struct span_step *steps;
    const struct byte_tables *tables; /* NULL unless those do the work */
    uint8_t *held;
    size_t unit_bytes;
    size_t unit_width;
    size_t word_bytes;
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
    free(program->tables);
    stale_cells_finish(&program->cells);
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

/* Bytes have so few values that the whole pass is a table for each channel. */
static void tabulate_strip(const struct program *program, uint32_t strip,
                           struct byte_tables *tables)
{
    const struct point_pass *pass = &program->plan.point;
    const struct plane_format *unit = &pass->strips[strip].unit;
    const unsigned samples = unit->unit_samples;
    uint8_t entries[MAX_CHANNELS + 1][256]; /* by place in the unit; and the values themselves */
    for (unsigned value = 0; value < 256; value++) {
        uint8_t input[MAX_CHANNELS];
        uint8_t output[MAX_CHANNELS];
        memset(input, (int)value, sizeof input);
        span_run(pass, program->steps + (size_t)strip * pass->step_count, input, output, samples);
        for (unsigned place = 0; place < samples; place++)
            entries[place][value] = output[place];
        entries[MAX_CHANNELS][value] = (uint8_t)value;
    }
    *tables = (struct byte_tables){.word_bytes = (int)(64 * samples / unit->unit_width)};
    for (int byte = 0; byte < tables->word_bytes; byte++)
        tables->pixel_of[byte] = (uint8_t)(byte / samples * unit->unit_width);
    for (unsigned place = 0; place < samples; place++) {
        if (memcmp(entries[place], entries[MAX_CHANNELS], 256) == 0)
            continue;
        int table = 0;
        while (table < tables->count && memcmp(tables->entries[table], entries[place], 256) != 0)
            table++;
        tables->count = MAX(tables->count, table + 1);
        memcpy(tables->entries[table], entries[place], 256);
        for (unsigned byte = place; byte < sizeof tables->pixel_of; byte += samples)
            tables->applies[table][byte / 64] |= (uint64_t)1 << byte % 64;
    }
}

static bool prepare_tables(struct program *program, struct error *error)
{
    const struct point_pass *pass = &program->plan.point;
    program->tables = aligned_alloc(64, pass->strip_count * sizeof *program->tables);
    if (!program->tables)
        return fail(error, ENOMEM, "out of memory");
    for (uint32_t strip = 0; strip < pass->strip_count; strip++)
        tabulate_strip(program, strip, &program->tables[strip]);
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
    if (plan->point.sample == SAMPLE_U8 && !options.without_avx512)
        program->avx512 = avx512_functions();
    program->scratch = allocate(plan->output.plane[0].stride, 1, error);
    if (program->scratch &&
        stale_cells_init(&program->cells, divide_up(plan->output.shape.width, 64),
                         plan->point.bands, plan->point.outside, options.slots, error) &&
        prepare_steps(program, error) && prepare_outside(program, error) &&
        (!program->avx512 || prepare_tables(program, error)))
        return program;
    program_destroy(program);
    return NULL;
}

/* Puts back what shows outside the mask, over the results in bytes [first, end). */
static void restore_outside(const struct row *row, size_t first, size_t end)
{
    uint32_t right = first / row->unit_bytes * row->unit_width;
    uint32_t last = end / row->unit_bytes * row->unit_width;
    uint32_t left = 0;
    while (first < end) {
        bits_next_run(row->frame.mask, last, &left, &right);
        size_t gap_end = left / row->unit_width * row->unit_bytes;
        memcpy(row->frame.output + first, row->frame.outside + first, gap_end - first);
        first = divide_up(right, row->unit_width) * row->unit_bytes;
    }
}

static void run_spans(const struct row *row, uint32_t first_word, uint32_t end_word)
{
    const struct byte_row *frame = &row->frame;
    size_t span_bytes = (size_t)SPAN_SAMPLES * row->pass->sample;
    uint32_t word = first_word;
    while (word < end_word) {
        size_t first = word * row->word_bytes;
        bool is_masked = frame->mask[word] != 0;
        while (word < end_word && (frame->mask[word] != 0) == is_masked)
            word++;
        size_t end = MIN(word * row->word_bytes, frame->bytes);
        for (size_t at = first; is_masked && at < end; at += span_bytes)
            span_run(row->pass, row->steps, frame->input ? frame->input + at : NULL,
                     frame->output + at, MIN(span_bytes, end - at) / row->pass->sample);
    }
    restore_outside(row, first_word * row->word_bytes,
                    MIN(end_word * row->word_bytes, frame->bytes));
}

static void run_words(const struct program *program, const struct row *row, uint32_t first_word,
                      uint32_t end_word)
{
    size_t first = first_word * row->word_bytes;
    size_t end = MIN(end_word * row->word_bytes, row->frame.bytes);
    for (size_t at = first; row->frame.input && at < end; at += RUN_BYTES) {
        __builtin_prefetch(row->frame.input + at + row->input_ahead, 0, 2);
        __builtin_prefetch(row->frame.output + at + row->output_ahead, 0, 2);
    }
    if (row->tables)
        program->avx512->look_up(row->tables, &row->frame, first_word, end_word);
    else
        run_spans(row, first_word, end_word);
    if (row->held)
        memcpy(row->held + first, row->frame.output + first, end - first);
}

static struct row locate_row(struct program *program, const struct job *job, uint32_t strip_index,
                             uint32_t band)
{
    const struct plan *plan = &program->plan;
    const struct strip *strip = &plan->point.strips[strip_index];
    uint32_t index = strip->first_row + band * strip->row_step;
    size_t offset = image_row_offset(&plan->output, strip->plane, index);
    size_t unit_bytes = (size_t)strip->unit.unit_samples * plan->point.sample;
    struct covered_image image = {&plan->input, job->input, program->cover};
    struct row row = {
        .frame = {.outside = program->black[strip->plane],
                  .output = job->output + offset,
                  .bytes = plan->output.plane[strip->plane].row_bytes},
        .pass = &plan->point,
        .steps = program->steps + (size_t)strip_index * plan->point.step_count,
        .tables = program->avx512 ? &program->tables[strip_index] : NULL,
        .unit_bytes = unit_bytes,
        .unit_width = strip->unit.unit_width,
        .word_bytes = 64 * unit_bytes >> (strip->unit.unit_width - 1),
        .input_ahead = (size_t)ROWS_AHEAD * plan->input.plane[strip->plane].stride,
        .output_ahead = (size_t)ROWS_AHEAD * plan->output.plane[strip->plane].stride,
    };
    if (plan->point.reads_input)
        row.frame.input = cover_row(&image, strip->plane, index, program->scratch);
    if (plan->point.reads_input && plan->point.outside == OUTSIDE_KEEP)
        row.frame.outside = row.frame.input;
    if (program->held)
        row.frame.outside = row.held = program->held + offset;
    return row;
}

static void run_band(struct program *program, const struct job *job, uint32_t band,
                     const uint64_t *mask_row)
{
    const struct point_pass *pass = &program->plan.point;
    const struct bitmask *stored = &program->cells.stored;
    for (uint32_t strip = 0; strip < pass->strip_count; strip++) {
        uint32_t first = 0;
        uint32_t end = 0;
        if (band >= pass->strips[strip].bands ||
            !bits_next_run(bitmask_row(stored, band), stored->width, &first, &end))
            continue;
        struct row row = locate_row(program, job, strip, band);
        row.frame.mask = mask_row;
        do
            run_words(program, &row, first, end);
        while (bits_next_run(bitmask_row(stored, band), stored->width, &first, &end));
    }
}

static void run_job(const struct cpu_job *own)
{
    const struct job *job = &own->job;
    struct program *program = own->program;
    program->cover = own->cover;
    const struct point_pass *pass = &program->plan.point;
    const struct image_shape *shape = &program->plan.output.shape;
    struct bitmask mask = bitmask_view((void *)job->mask, shape->width, shape->height);
    if (job->mask_version == 0 || job->mask_version != program->mask_version)
        cells_find(&program->cells.masked, (struct cell_size){64, pass->band_height}, &mask,
                   job->outline, NULL);
    program->mask_version = job->mask_version;
    stale_cells_advance(&program->cells, job->slot, job->mask_version);
    for (uint32_t band = 0; band < pass->bands; band++)
        run_band(program, job, band, bitmask_row(&mask, band * pass->band_height));
}

static bool submit(void *queue, UNUSED unsigned stream, void *own, const struct job *job,
                   UNUSED struct error *error)
{
    cpu_queue_run(queue, (struct cpu_job){run_job, own, *job, ((struct program *)own)->plan.cover});
    return true;
}

const struct program_class cpu_point_program = {program_create, program_destroy, submit};
