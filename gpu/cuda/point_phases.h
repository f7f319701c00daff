/* The point kernel's body. A barrier separates each phase from the next:
 *     begin, then for each of the block's batches { fetch, list, move }, then report. */
#pragma once

#include "core/sample.h"
#include "gpu/cuda/point_launch.h"
#include "gpu/cuda/portable.h"

/* A line that needs work. `loads` and `stores` have a bit for each of its two runs. */
struct line {
    uint32_t index : 12; /* in its strip */
    uint32_t strip : 4;
    uint32_t band : 12; /* in its batch */
    uint32_t loads : 2;
    uint32_t stores : 2;
};

/* The aligned chunks around an input chunk, which a stride may leave anywhere. */
struct fetched {
    struct chunk low;
    struct chunk high;
};

/* A block's shared memory. */
struct point_block {
    struct chunk mask[BATCH_MASK_BYTES / CHUNK_BYTES + 1]; /* bits_at() reads a word ahead */
    struct chunk stale[BATCH_LINES / CHUNK_BYTES];
    struct line lines[BATCH_LINES];
    struct fetched staged[PREFETCH_DEPTH][POINT_MOVERS];
    uint32_t line_count;
    uint32_t runs_loaded;
    uint32_t runs_stored;
};

/* One thread's view of the work. */
struct point_thread {
    const struct point_launch *launch;
    struct point_block *block;
    uint32_t index;
    uint32_t batch;
};

/* Where one thread's part of a line lies. */
struct spot {
    const struct strip_address *strip;
    uint32_t band; /* in the frame */
    uint32_t byte; /* in the row */
    bool loads;
    bool stores;
};

PORTABLE uint32_t batch_bands(struct point_thread self)
{
    return (self.launch->pass.bands - self.batch + self.launch->batches - 1) / self.launch->batches;
}

PORTABLE uint32_t frame_band(struct point_thread self, uint32_t band_in_batch)
{
    return self.batch + band_in_batch * self.launch->batches;
}

PORTABLE size_t mask_row_offset(const struct point_launch *launch, uint32_t band)
{
    return (size_t)band * launch->pass.band_height * launch->mask_row_bytes;
}

PORTABLE uint64_t band_outline(const struct point_launch *launch, uint32_t band)
{
    return outline_row(&launch->outline, band * launch->pass.band_height);
}

PORTABLE const uint8_t *batch_mask_row(struct point_thread self, uint32_t band_in_batch)
{
    return (const uint8_t *)self.block->mask + (size_t)band_in_batch * self.launch->mask_row_bytes;
}

/* The 32 bits from `pixel` on. */
PORTABLE uint32_t bits_at(const uint8_t *row, uint32_t pixel)
{
    const uint32_t *words = (const uint32_t *)row + pixel / 32;
    return funnel(words[0], words[1], pixel % 32);
}

PORTABLE void point_begin(struct point_thread self)
{
    if (self.index == 0) {
        self.block->runs_loaded = 0;
        self.block->runs_stored = 0;
    }
}

/* Asks for all of the batch's mask at once, so that it costs one trip over the bus. */
PORTABLE void point_fetch(struct point_thread self)
{
    const struct point_launch *launch = self.launch;
    uint32_t row_chunks = launch->mask_row_bytes / CHUNK_BYTES;
    uint32_t mask_chunks = batch_bands(self) * row_chunks;
    uint32_t stale_chunks = launch->batch_places / CHUNK_BYTES;
    const uint8_t *stale = launch->stale.flags + self.launch->slot * launch->stale.places +
                           (size_t)self.batch * launch->batch_places;
    /* The stale bytes come first: they are near, and the mask is far. */
    for (uint32_t at = POINT_THREADS - 1 - self.index; at < stale_chunks; at += POINT_THREADS)
        self.block->stale[at] = chunk_load(stale + (size_t)at * CHUNK_BYTES);
    for (uint32_t at = self.index; at < mask_chunks; at += POINT_THREADS) {
        uint32_t band = frame_band(self, at / row_chunks);
        uint32_t byte = at % row_chunks * CHUNK_BYTES;
        size_t offset = mask_row_offset(launch, band) + byte;
        struct chunk bits = {{0}};
        if (band_outline(launch, band) >> byte * 8 / OUTLINE_COLUMN_PIXELS & 1) {
            bits = chunk_fetch(launch->mask + offset);
            if (launch->mask_copy)
                chunk_store(launch->mask_copy + offset, bits);
        }
        self.block->mask[at] = bits;
    }
    if (self.index == 0)
        self.block->line_count = 0;
}

PORTABLE unsigned count_runs(unsigned runs)
{
    return (runs & 1) + (runs >> 1);
}

/* Decides what the line at `place` in the batch needs. */
PORTABLE struct line examine_line(struct point_thread self, uint32_t place)
{
    const struct point_launch *launch = self.launch;
    const struct point_pass *pass = &launch->pass;
    uint32_t band = place / launch->band_lines;
    uint32_t index = place % launch->band_lines;
    uint32_t strip = pass->strip_count - 1;
    while (index < launch->strips[strip].first_line)
        strip--;
    index -= launch->strips[strip].first_line;

    const struct plane_format *unit = &pass->strips[strip].unit;
    uint32_t unit_bytes = unit->unit_samples * pass->sample;
    uint32_t row_bytes = launch->strips[strip].row_bytes;
    if (frame_band(self, band) >= pass->strips[strip].bands)
        row_bytes = 0;
    unsigned present = 0;
    unsigned masked = 0;
    UNROLL
    for (unsigned run = 0; run < 2; run++) {
        uint32_t first = index * LINE_BYTES + run * RUN_BYTES;
        if (first >= row_bytes)
            continue;
        uint32_t last = MIN(first + RUN_BYTES, row_bytes) - 1;
        present |= 1u << run;
        if (any_bit(batch_mask_row(self, band), first / unit_bytes * unit->unit_width,
                    (last / unit_bytes + 1) * unit->unit_width))
            masked |= 1u << run;
    }

    struct line line = {index, strip, band, present, present};
    if (pass->outside != OUTSIDE_KEEP) {
        line.loads = pass->reads_input ? masked : 0;
        line.stores = present & stale_advance(&launch->stale, launch->slot,
                                              (size_t)self.batch * launch->batch_places + place,
                                              pass->outside,
                                              ((const uint8_t *)self.block->stale)[place], masked);
    }
    return line;
}

PORTABLE void point_list(struct point_thread self)
{
    uint32_t places = batch_bands(self) * self.launch->band_lines;
    uint32_t loaded = 0;
    uint32_t stored = 0;
    for (uint32_t place = self.index; place < places; place += POINT_THREADS) {
        struct line line = examine_line(self, place);
        if (!line.stores)
            continue;
        self.block->lines[atomic_add(&self.block->line_count, 1)] = line;
        loaded += count_runs(line.loads);
        stored += count_runs(line.stores);
    }
    if (stored > 0) {
        atomic_add(&self.block->runs_loaded, loaded);
        atomic_add(&self.block->runs_stored, stored);
    }
}

PORTABLE struct spot locate(struct point_thread self, struct line line)
{
    uint32_t byte_in_line = self.index % LINE_THREADS * CHUNK_BYTES;
    struct spot spot;
    spot.strip = &self.launch->strips[line.strip];
    spot.band = frame_band(self, line.band);
    spot.byte = line.index * LINE_BYTES + byte_in_line;
    spot.loads = line.loads >> byte_in_line / RUN_BYTES & 1 && spot.byte < spot.strip->row_bytes;
    spot.stores = line.stores >> byte_in_line / RUN_BYTES & 1;
    return spot;
}

PORTABLE size_t input_offset(struct spot spot)
{
    return spot.strip->input_offset + (size_t)spot.band * spot.strip->input_step + spot.byte;
}

/* Touches only aligned chunks with some of the row in them, so it stays inside the pages. */
PORTABLE void prefetch_line(struct point_thread self, uint32_t at, struct fetched *staged)
{
    if (at < self.block->line_count) {
        struct spot spot = locate(self, self.block->lines[at]);
        const uint8_t *address = self.launch->input + input_offset(spot);
        unsigned skew = (uintptr_t)address % CHUNK_BYTES;
        if (spot.loads)
            chunk_prefetch(&staged->low, address - skew);
        if (spot.loads && skew > 0 && spot.byte + CHUNK_BYTES - skew < spot.strip->row_bytes)
            chunk_prefetch(&staged->high, address - skew + CHUNK_BYTES);
    }
    prefetch_commit();
}

/* One chunk's samples, with the pixel and the channel of each. */
struct samples {
    float value[CHUNK_BYTES];
    uint32_t first_pixel;
    const uint8_t *pixel_of; /* from first_pixel */
    const uint8_t *channel_of;
};

PORTABLE void hide(const struct point_launch *launch, uint32_t band, struct samples *samples,
                   enum sample_type type)
{
    uint32_t hidden =
        bits_at(launch->cover.hidden + mask_row_offset(launch, band), samples->first_pixel);
    if (!hidden)
        return;
    UNROLL
    for (unsigned index = 0; index < CHUNK_BYTES / type; index++) {
        if (!(hidden >> samples->pixel_of[index] & 1))
            continue;
        samples->value[index] =
            cover_value(&launch->cover, samples->first_pixel + samples->pixel_of[index],
                        band * launch->pass.band_height, samples->channel_of[index]);
    }
}

#define APPLY_CASE(name)                                                                   \
    case POINT_##name:                                                                     \
        UNROLL                                                                             \
        for (unsigned index = 0; index < CHUNK_BYTES / type; index++) {                    \
            unsigned channel = samples->channel_of[index];                                 \
            float value = name##_apply(samples->value[index], step->a.channel[channel],    \
                                       step->b.channel[channel], step->c.channel[channel], \
                                       step->d.channel[channel]);                          \
            samples->value[index] = sample_quantise(value, type, pass->full_scale);        \
        }                                                                                  \
        break;

PORTABLE void apply_steps(const struct point_pass *pass, struct samples *samples,
                          enum sample_type type)
{
    for (uint32_t at = 0; at < pass->step_count; at++) {
        const struct point_step *step = &pass->steps[at];
        switch (step->code) {
            POINT_OPS(APPLY_CASE)
        }
    }
}

PORTABLE void finish_chunk(struct point_thread self, struct line line, struct fetched fetched,
                           enum sample_type type)
{
    const struct point_launch *launch = self.launch;
    const struct point_pass *pass = &launch->pass;
    struct spot spot = locate(self, line);
    if (!spot.stores)
        return;
    const struct plane_format *unit = &pass->strips[line.strip].unit;
    uint32_t first_sample = spot.byte / type;
    uint32_t row_samples = spot.strip->row_bytes / type;
    struct samples samples;
    samples.first_pixel = first_sample / unit->unit_samples * unit->unit_width;
    samples.pixel_of = spot.strip->pixel_of + first_sample % unit->unit_samples;
    samples.channel_of = spot.strip->channel_of + first_sample % unit->unit_samples;

    unsigned skew = (uintptr_t)(launch->input + input_offset(spot)) % CHUNK_BYTES;
    struct chunk input = skew ? chunk_join(fetched.low, fetched.high, skew) : fetched.low;
    UNROLL
    for (unsigned index = 0; index < CHUNK_BYTES / type; index++)
        samples.value[index] = sample_load((const uint8_t *)&input, index, type);
    if (launch->cover.hidden && spot.loads)
        hide(launch, spot.band, &samples, type);

    size_t offset =
        spot.strip->output_offset + (size_t)spot.band * spot.strip->output_step + spot.byte;
    struct chunk output = {{0}};
    if (pass->outside == OUTSIDE_HOLD) {
        output = chunk_load(launch->held + offset);
    } else {
        /* The output's padding is black too: the input's may be the next row, which may be hidden.
         */
        UNROLL
        for (unsigned index = 0; index < CHUNK_BYTES / type; index++) {
            bool kept = pass->outside == OUTSIDE_KEEP && first_sample + index < row_samples;
            sample_store((uint8_t *)&output, index, type,
                         kept ? samples.value[index]
                              : pass->black.channel[samples.channel_of[index]]);
        }
    }

    uint32_t masked = 0;
    if (first_sample < row_samples)
        masked = bits_at(batch_mask_row(self, line.band), samples.first_pixel);
    if (masked) {
        apply_steps(pass, &samples, type);
        UNROLL
        for (unsigned index = 0; index < CHUNK_BYTES / type; index++)
            if (masked >> samples.pixel_of[index] & 1 && first_sample + index < row_samples)
                sample_store((uint8_t *)&output, index, type, samples.value[index]);
        if (pass->outside == OUTSIDE_HOLD)
            chunk_store(launch->held + offset, output);
    }
    chunk_store(launch->output + offset, output);
}

/* What a line does not load is left over from another, and is never used. */
PORTABLE void point_move(struct point_thread self, enum sample_type type, bool prefetches)
{
    unsigned depth = prefetches ? PREFETCH_DEPTH : 0;
    uint32_t count = self.block->line_count;
    uint32_t teams = POINT_MOVERS / LINE_THREADS;
    uint32_t at = self.index / LINE_THREADS;
    if (at >= MIN(count, teams))
        return;
    UNROLL
    for (unsigned ahead = 0; ahead < depth; ahead++)
        prefetch_line(self, at + ahead * teams, &self.block->staged[ahead][self.index]);
    for (unsigned turn = 0; at < count; at += teams, turn++) {
        struct fetched *staged = &self.block->staged[turn % MAX(depth, 1)][self.index];
        if (depth == 0)
            prefetch_line(self, at, staged);
        prefetch_wait(MAX(depth, 1) - 1);
        struct fetched fetched = *staged;
        if (depth > 0)
            prefetch_line(self, at + depth * teams, staged);
        finish_chunk(self, self.block->lines[at], fetched, type);
    }
}

PORTABLE void point_report(struct point_thread self)
{
    const struct point_launch *launch = self.launch;
    if (self.index == 0)
        report_block(launch->tally, launch->report, launch->blocks, self.block->runs_loaded,
                     self.block->runs_stored);
}
