#include <math.h>
#include <stdio.h>

#include "core/text.h"
#include "gpu/ops/op.h"
#include "gpu/stages/reduce.h"

#define MAX_BINS 4096

static const struct param params[] = {
    {"bins", PARAM_INTEGER, 0,
     "Adds a `histogram`, over the format's values; for floats, over 0 to 1", 1, MAX_BINS,
     .unset = "none"},
    {NULL},
};

enum figure {
    COUNT,
    LEAST,
    GREATEST,
    MEAN,
    DEVIATION,
    FIGURES
};

static const char *const figure_names[FIGURES] = {"count", "min", "max", "mean", "stddev"};

static struct stage *add_gatherer(struct builder *builder, enum stage_kind kind, unsigned channel)
{
    struct stage *stage = stage_over(builder, kind, builder->picture.channel[channel], 0, 0);
    stage_use_mask(builder, stage, channel);
    stage->band_rows = MOMENTS_ROWS;
    stage->is_result = true;
    return stage;
}

static int add_moments(struct builder *builder, unsigned channel)
{
    struct stage *stage = add_gatherer(builder, STAGE_moments, channel);
    stage->tile_columns = MOMENTS_COLUMNS;
    stage->tile_bytes = sizeof(struct moment_columns);
    size_t row_bytes = divide_up(stage->size[0], MOMENTS_COLUMNS) * sizeof(struct moments);
    return stage_write_other(builder, stage, IMAGE_FOUND, (int)row_bytes,
                             (int)divide_up(stage->size[1], MOMENTS_ROWS), SAMPLE_U8);
}

static int add_histogram(struct builder *builder, unsigned channel, int bins)
{
    struct stage *stage = add_gatherer(builder, STAGE_histogram, channel);
    stage->args.count = bins;
    stage->tile_bytes = bins * (int)sizeof(uint32_t);
    int totals = stage_write_other(builder, stage, IMAGE_KEPT, bins, 1, SAMPLE_F32);
    struct stage *drain = stage_over(builder, STAGE_drain, totals, 0, 0);
    stage_use_mask(builder, drain, channel);
    drain->inputs[0].is_whole = true;
    drain->is_result = true;
    drain->runs_everywhere = true;
    return stage_write_other(builder, drain, IMAGE_FOUND, bins, 1, SAMPLE_F32);
}

static bool build(const void *own, struct builder *builder)
{
    int bins = *(const int *)own;
    struct report *report = report_add(builder, &stats_op, &bins, sizeof bins);
    for (unsigned channel = 0; channel < report->shape.format->channels; channel++) {
        report->found[channel] = add_moments(builder, channel);
        if (bins > 0)
            report->found[MAX_CHANNELS + channel] = add_histogram(builder, channel, bins);
    }
    report->text_bytes = 1024 + (size_t)MAX_CHANNELS * bins * sizeof "268435456";
    return true;
}

/* Adds up the tiles in their order, and empties them for the next frame. */
static void summarise(const struct view *tiles, double *figures)
{
    struct moments total = {.least = INFINITY, .greatest = -INFINITY};
    for (int y = 0; y < tiles->height; y++) {
        struct moments *tile = (struct moments *)view_at(tiles, 0, y);
        for (size_t left = tiles->width / sizeof *tile; left > 0; left--, tile++) {
            if (tile->count == 0)
                continue;
            total.sum += tile->sum;
            total.squares += tile->squares;
            total.least = fminf(total.least, tile->least);
            total.greatest = fmaxf(total.greatest, tile->greatest);
            total.count += tile->count;
            tile->count = 0;
        }
    }
    figures[COUNT] = total.count;
    figures[LEAST] = total.least;
    figures[GREATEST] = total.greatest;
    figures[MEAN] = total.sum / total.count;
    figures[DEVIATION] =
        total.least == total.greatest
            ? 0
            : sqrt(fmax(total.squares / total.count - figures[MEAN] * figures[MEAN], 0));
}

static char *print_histograms(const struct findings *findings, int bins, char *text)
{
    text = stpcpy(text, ",\"histogram\":");
    for (unsigned channel = 0; channel < findings->report->shape.format->channels; channel++) {
        const uint32_t *counts = (const uint32_t *)findings->found[MAX_CHANNELS + channel].base;
        *text++ = channel == 0 ? '[' : ',';
        for (int bin = 0; bin < bins; bin++) {
            *text++ = bin == 0 ? '[' : ',';
            text = text_put_number(text, counts[bin]);
        }
        *text++ = ']';
    }
    return stpcpy(text, "]");
}

static char *report(const struct findings *findings, char *text)
{
    unsigned channels = findings->report->shape.format->channels;
    int bins = *(const int *)findings->report->params;
    double figures[MAX_CHANNELS][FIGURES];
    for (unsigned channel = 0; channel < channels; channel++)
        summarise(&findings->found[channel], figures[channel]);
    for (int figure = 0; figure < FIGURES; figure++) {
        text += sprintf(text, "%s\"%s\":", figure == 0 ? "{" : ",", figure_names[figure]);
        for (unsigned channel = 0; channel < channels; channel++) {
            *text++ = channel == 0 ? '[' : ',';
            if (figure != COUNT && figures[channel][COUNT] == 0)
                text = stpcpy(text, "null");
            else
                text += sprintf(text, "%.9g", figures[channel][figure]);
        }
        *text++ = ']';
    }
    return stpcpy(bins > 0 ? print_histograms(findings, bins, text) : text, "}");
}

const struct op_class stats_op = {
    {"stats",
     "Reports `count`, `min`, `max`, `mean` and `stddev` of the masked, finite samples, each as a "
     "list with an entry for each channel. The pixels stay as they are.",
     params, sizeof(int), OP_REPORTS},
    .build = build,
    .report = report,
};
