/* The patched kernel's own parts. A barrier separates each phase from the next:
 *     begin, then for each of the block's patches { plan, fetch, each stage }, then report.
 * Like every stage they go by crew.h, so a host compiler can run them too. */
#pragma once

#include "gpu/cuda/bus_stages.h"
#include "gpu/cuda/patched_launch.h"
#include "gpu/cuda/report.h"

/* One thread's view of a block's work. */
struct patcher {
    const struct patched_launch *launch;
    uint8_t *block;
    struct patch patch;
    uint32_t bytes_loaded; /* by the block so far */
    uint32_t bytes_stored;
};

PORTABLE struct patch_stage *patcher_stages(const struct patcher *self)
{
    return (struct patch_stage *)self->block;
}

PORTABLE struct patch_part *patcher_parts(const struct patcher *self)
{
    return (struct patch_part *)(patcher_stages(self) + self->launch->layout.stage_count);
}

PORTABLE void patcher_begin(const struct patcher *self)
{
    const struct patched_launch *launch = self->launch;
    EACH_OF_TILE (at, launch->layout.stage_count * sizeof(struct patch_stage) / 16)
        chunk_prefetch((struct chunk *)self->block + at, (const uint8_t *)launch->stages + 16 * at);
    prefetch_commit();
}

/* Finds each stage's part of the patch, which is the job's `index`th. */
PORTABLE void patcher_plan(const struct patcher *self, uint32_t index)
{
    const struct patched_launch *launch = self->launch;
    const struct patch patch = self->patch;
    const size_t count = launch->layout.stage_count;
    EACH_OF_TILE (stage, count) {
        const struct patch_reach *columns = launch->column_reaches + stage;
        const struct patch_reach rows = launch->row_reaches[patch.band * count + stage];
        const int alignment = launch->stages[stage].alignment;
        const int first = columns[patch.left / PATCH_GRAIN * count].begin;
        const int last = columns[(patch.right - 1) / PATCH_GRAIN * count].end;
        int begin = columns[patch.masked_left / PATCH_GRAIN * count].begin;
        int end = columns[HIGHER(patch.masked_right - 1, 0) / PATCH_GRAIN * count].end;
        const bool ignores_mask = launch->stages[stage].ignores_mask;
        begin = ignores_mask ? first : begin;
        end = ignores_mask ? last : end;
        const bool runs = begin < end && (ignores_mask || patch.masked_right > 0);
        struct patch_part *part = &patcher_parts(self)[stage];
        part->left = (uint16_t)(begin & -alignment);
        part->right = (uint16_t)((end + alignment - 1) & -alignment);
        part->top = rows.begin;
        part->bottom = runs ? HIGHER(rows.begin, rows.end) : rows.begin;
        part->window_left = (uint16_t)(first & -alignment);
    }
    EACH_OF_TILE (once, index >= launch->fetches_in_flight)
        counter_wait_briefly(launch->fetched,
                             launch->fetched_before + index - launch->fetches_in_flight + 1);
    prefetch_wait(0);
}

PORTABLE struct work patcher_work(const struct patcher *self, uint32_t stage,
                                  const struct stage_frame *frame)
{
    const struct patch_part part = patcher_parts(self)[stage];
    struct work work = {&patcher_stages(self)[stage].bound,
                        frame,
                        part.left,
                        part.right,
                        part.top,
                        part.bottom,
                        self->block + self->launch->layout.scratch_offset};
    return work;
}

/* Where a fetch's row lands, with the alignment that it has in the frame. */
PORTABLE uint8_t *patcher_copy(const struct patcher *self, uint32_t stage, const struct work *work,
                               int y)
{
    const struct patch_stage *fetch = &patcher_stages(self)[stage];
    return self->block + fetch->copy_offset + (size_t)(y - work->top) * fetch->copy_stride +
           (uintptr_t)(work->frame->input + row_offset(work, y)) % 16;
}

/* Touches only aligned chunks with some of a row in them, so it stays inside the pages. */
PORTABLE void fetch_plane(struct patcher *self, uint32_t stage)
{
    const struct work work = patcher_work(self, stage, &self->launch->frame);
    const int bytes = tile_row_bytes(&work);
    const int chunks = (bytes + 30) / 16;
    self->bytes_loaded += (uint32_t)(bytes * (work.bottom - work.top));
    EACH_OF_TILE (at, chunks * (work.bottom - work.top)) {
        const int y = work.top + (int)at / chunks;
        const uint8_t *start = work.frame->input + row_offset(&work, y);
        const int byte = (int)at % chunks * 16 - (int)((uintptr_t)start % 16);
        if (byte < bytes)
            chunk_prefetch((struct chunk *)(patcher_copy(self, stage, &work, y) + byte),
                           start + byte);
    }
}

PORTABLE uint32_t mask_first_byte(const struct patcher *self)
{
    return self->patch.left / 128u * 16;
}

PORTABLE void fetch_mask(struct patcher *self)
{
    const struct patched_launch *launch = self->launch;
    const struct patch_layout *layout = &launch->layout;
    const uint32_t top = self->patch.band * layout->rows;
    const uint32_t rows = LOWER(layout->rows, layout->height - top);
    const uint32_t chunks = (self->patch.right + 127u) / 128 - self->patch.left / 128u;
    const bool is_blank = self->patch.masked_right == 0;
    self->bytes_loaded += launch->mask_is_far && !is_blank ? rows * chunks * 16 : 0;
    EACH_OF_TILE (at, rows * chunks) {
        const size_t row = (uint32_t)at / chunks;
        const size_t byte = (size_t)((uint32_t)at % chunks) * 16;
        uint8_t *copy = self->block + layout->mask_offset + row * layout->mask_stride + byte;
        const struct chunk nothing = {{0}};
        if (is_blank)
            chunk_store(copy, nothing);
        else
            chunk_prefetch((struct chunk *)copy, launch->frame.output_mask +
                                                     (top + row) * launch->mask_row_bytes +
                                                     mask_first_byte(self) + byte);
    }
}

/* So that the stages find a window's samples by their places in the whole image. */
PORTABLE void move_windows(const struct patcher *self)
{
    EACH_OF_TILE (at, self->launch->layout.stage_count * PATCH_VIEWS) {
        struct patch_stage *stage = &patcher_stages(self)[at / PATCH_VIEWS];
        const int index = (int)(at % PATCH_VIEWS);
        const struct patch_window window = stage->windows[index];
        const struct patch_part *part = &patcher_parts(self)[window.producer];
        struct view *view = index < MAX_STAGE_INPUTS ? &stage->bound.in[index]
                                                     : &stage->bound.out[index - MAX_STAGE_INPUTS];
        if (window.column_bytes > 0)
            view->base =
                self->block + ((ptrdiff_t)window.offset - (ptrdiff_t)part->top * view->stride -
                               (ptrdiff_t)part->window_left * window.column_bytes);
    }
}

/* A graph's first stages are its fetches. */
PORTABLE void patcher_fetch(struct patcher *self)
{
    for (uint32_t stage = 0; patcher_stages(self)[stage].bound.kind == STAGE_fetch; stage++)
        fetch_plane(self, stage);
    fetch_mask(self);
    prefetch_commit();
    move_windows(self);
    prefetch_wait(0);
}

PORTABLE void patcher_note_arrival(const struct patcher *self)
{
    EACH_OF_TILE (once, 1)
        atomic_add(self->launch->fetched, 1);
}

/* What a stage sees of the frame: a store reads the block's copy of the mask. */
PORTABLE struct stage_frame patcher_frame(const struct patcher *self, uint32_t stage)
{
    const struct patch_layout *layout = &self->launch->layout;
    struct stage_frame frame = self->launch->frame;
    if (patcher_stages(self)[stage].bound.kind == STAGE_store)
        frame.output_mask =
            self->block + ((ptrdiff_t)layout->mask_offset - mask_first_byte(self) -
                           (ptrdiff_t)self->patch.band * layout->rows * layout->mask_stride);
    return frame;
}

PORTABLE void patcher_count(struct patcher *self, const struct work *work)
{
    if (work->stage->kind == STAGE_store)
        self->bytes_stored += (uint32_t)(tile_row_bytes(work) * (work->bottom - work->top));
}

PORTABLE void patcher_report(const struct patcher *self)
{
    const struct patched_launch *launch = self->launch;
    EACH_OF_TILE (once, 1)
        report_block(launch->tally, launch->report, launch->blocks, self->bytes_loaded / RUN_BYTES,
                     self->bytes_stored / RUN_BYTES);
}
