/* `blobs`. The engine only says which pixels are lit, a bit each. Finding components in those bits
 * takes the host less than fetching labels would, and has one order. */
#include <string.h>

#include "core/text.h"
#include "gpu/ops/components.h"
#include "gpu/ops/op.h"

#define ITEM_BYTES 128
#define POINT_BYTES sizeof "[16383,16383]"

struct blobs {
    int connectivity;
    int min_area;
    int max_count;
    int max_points;
    bool contours;
};

static const struct param params[] = {
    {"connectivity", PARAM_INTEGER, offsetof(struct blobs, connectivity),
     "8 joins pixels at their corners too, and 4 does not", 4, 8, .preset = 8},
    {"min_area", PARAM_INTEGER, offsetof(struct blobs, min_area), "Smaller ones are left out", 1,
     IMAGE_MAX_SIDE *IMAGE_MAX_SIDE, .preset = 1},
    {"max_count", PARAM_INTEGER, offsetof(struct blobs, max_count), "The most that are reported", 1,
     100000, .preset = 1000},
    {"contours", PARAM_BOOL, offsetof(struct blobs, contours),
     "Adds each one's `contour` and `holes`"},
    {"max_points", PARAM_INTEGER, offsetof(struct blobs, max_points),
     "The most points in all of a frame's contours", 1, 10000000, .preset = 100000},
    {NULL},
};

static bool check(const void *own, struct error *error)
{
    return ((const struct blobs *)own)->connectivity % 4 == 0 ||
           fail_at(error, "connectivity", "must be 4 or 8");
}

static bool build(const void *own, struct builder *builder)
{
    const struct blobs *blobs = own;
    const struct picture *picture = &builder->picture;
    const struct image_shape *shape = &picture->shape;
    struct stage *stage = stage_over(builder, STAGE_lit, picture->channel[0], 0, 0);
    for (unsigned channel = 1; channel < shape->format->channels; channel++)
        if (format_is_light(shape->format, channel))
            stage_read(stage, picture->channel[channel], SAME_GRID, SAME_GRID);
    stage->args.lit.black = (uint32_t)image_black(shape).channel[0];
    stage->args.lit.inputs = stage->input_count;
    stage->is_result = true;
    stage_use_mask(builder, stage, 0);
    stage_use_scratch(stage, 1, 1);

    struct report *report = report_add(builder, &blobs_op, blobs, sizeof *blobs);
    report->found[0] =
        stage_write_other(builder, stage, IMAGE_FOUND, (int)bitmask_bytes(shape->width, 1),
                          (int)shape->height, SAMPLE_U8);
    report->work_bytes = bitmask_bytes(shape->width, shape->height) +
                         most_runs(shape->width, shape->height) * sizeof(struct run);
    /* A contour's brackets take less than its first point. */
    report->text_bytes = (size_t)(blobs->max_count + 1) * ITEM_BYTES +
                         (blobs->contours ? blobs->max_points * (POINT_BYTES + 1) : 0);
    return true;
}

struct printer {
    const struct blobs *blobs;
    const struct bitmask *lit;
    const struct run *runs;
    char *text;
    int points_left;
};

static void print(struct printer *printer, const char *before, uint64_t number)
{
    while (*before)
        *printer->text++ = *before++;
    printer->text = text_put_number(printer->text, number);
}

/* To a thousandth of a pixel. */
static void print_mean(struct printer *printer, const char *before, uint64_t twice_sum,
                       uint64_t area)
{
    uint64_t thousandths = (1000 * twice_sum + area) / (2 * area);
    print(printer, before, thousandths / 1000);
    char *point = printer->text;
    print(printer, "", 1000 + thousandths % 1000);
    *point = '.';
}

/* False if it has too many points. */
static bool print_contour(struct printer *printer, struct tracer tracer)
{
    for (const char *before = "[["; tracer_next(&tracer); before = "],[") {
        if (printer->points_left-- == 0)
            return false;
        print(printer, before, (uint64_t)tracer.x);
        print(printer, ",", (uint64_t)tracer.y);
    }
    printer->text = stpcpy(printer->text, "]]");
    return true;
}

static bool print_contours(struct printer *printer, uint32_t first)
{
    bool joins_corners = printer->blobs->connectivity == 8;
    printer->text = stpcpy(printer->text, ",\"contour\":");
    if (!print_contour(printer, tracer_outside(printer->lit, joins_corners, &printer->runs[first])))
        return false;
    printer->text = stpcpy(printer->text, ",\"holes\":[");
    for (uint32_t index = first; index != NO_RUN; index = printer->runs[index].next) {
        if (!printer->runs[index].closes_hole)
            continue;
        if (printer->text[-1] != '[')
            *printer->text++ = ',';
        if (!print_contour(printer,
                           tracer_of_hole(printer->lit, joins_corners, &printer->runs[index])))
            return false;
    }
    *printer->text++ = ']';
    return true;
}

struct measures {
    uint64_t area;
    uint64_t twice_sum[2];
    uint32_t left, right, top, bottom;
};

static struct measures measure(const struct run *runs, uint32_t first)
{
    struct measures blob = {.left = UINT32_MAX, .top = runs[first].y};
    for (uint32_t index = first; index != NO_RUN; index = runs[index].next) {
        const struct run *run = &runs[index];
        uint64_t length = (uint64_t)run->right - run->left;
        blob.area += length;
        blob.twice_sum[0] += length * (run->left + run->right - 1);
        blob.twice_sum[1] += length * 2 * run->y;
        blob.left = MIN(blob.left, run->left);
        blob.right = MAX(blob.right, run->right);
        blob.bottom = run->y + 1u;
    }
    return blob;
}

/* An item is printed whole or not at all. */
static bool print_item(struct printer *printer, const struct measures *blob, uint32_t first)
{
    char *start = printer->text;
    print(printer, start[-1] == '[' ? "{\"area\":" : ",{\"area\":", blob->area);
    print_mean(printer, ",\"centroid\":[", blob->twice_sum[0], blob->area);
    print_mean(printer, ",", blob->twice_sum[1], blob->area);
    print(printer, "],\"box\":[", blob->left);
    print(printer, ",", blob->top);
    print(printer, ",", blob->right - blob->left);
    print(printer, ",", blob->bottom - blob->top);
    *printer->text++ = ']';
    if (printer->blobs->contours && !print_contours(printer, first)) {
        printer->text = start;
        return false;
    }
    *printer->text++ = '}';
    return true;
}

/* Off the mask, the engine's bits are left over from earlier frames. */
VECTORISED static void take_masked(struct bitmask *lit, const struct findings *findings)
{
    size_t words = lit->stride;
    for (uint32_t y = 0; y < lit->height; y++) {
        uint64_t *restrict row = bitmask_row(lit, y);
        const uint64_t *mask = bitmask_row(&findings->mask, y);
        const uint64_t *found =
            (const uint64_t *)(findings->found[0].base + (size_t)y * findings->found[0].stride);
        for (size_t word = 0; word < words; word++)
            row[word] = mask[word] & found[word];
    }
}

static char *report(const struct findings *findings, char *text)
{
    const struct blobs *blobs = (const struct blobs *)findings->report->params;
    struct bitmask lit = bitmask_view(findings->work, findings->mask.width, findings->mask.height);
    struct run *runs = (struct run *)bitmask_row(&lit, lit.height);
    take_masked(&lit, findings);
    uint32_t count = components_find(&lit, blobs->connectivity == 8, runs);

    struct printer printer = {blobs, &lit, runs, stpcpy(text, "{\"items\":["), blobs->max_points};
    int room = blobs->max_count;
    bool is_truncated = false;
    for (uint32_t index = 0; index < count && !is_truncated; index++) {
        if (runs[index].parent != index)
            continue;
        struct measures blob = measure(runs, index);
        if (blob.area > 0 && blob.area >= (uint64_t)blobs->min_area)
            is_truncated = room-- == 0 || !print_item(&printer, &blob, index);
    }
    return stpcpy(printer.text, is_truncated ? "],\"truncated\":true}" : "],\"truncated\":false}");
}

const struct op_class blobs_op = {
    {"blobs",
     "Reports the connected, masked pixels that are not black, as `items` and `truncated`. The "
     "pixels stay as they are.",
     params, sizeof(struct blobs), OP_REPORTS, check},
    .build = build,
    .report = report,
};
