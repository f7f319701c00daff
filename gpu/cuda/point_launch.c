#include "gpu/cuda/point_launch.h"

#define MOST_BLOCKS 256

static struct strip_address address_strip(const struct plan *plan, const struct strip *strip)
{
    struct strip_address address = {
        .input_offset = image_row_offset(&plan->input, strip->plane, strip->first_row),
        .output_offset = image_row_offset(&plan->output, strip->plane, strip->first_row),
        .input_step = plan->input.plane[strip->plane].stride * strip->row_step,
        .output_step = plan->output.plane[strip->plane].stride * strip->row_step,
        .row_bytes = plan->output.plane[strip->plane].row_bytes,
    };
    for (unsigned sample = 0; sample < COUNT_OF(address.pixel_of); sample++) {
        address.pixel_of[sample] = sample / strip->unit.unit_samples * strip->unit.unit_width;
        address.channel_of[sample] = strip->unit.channel[sample % strip->unit.unit_samples];
    }
    return address;
}

void point_launch_init(struct point_launch *launch, const struct plan *plan, bool prefetch)
{
    *launch = (struct point_launch){
        .prefetches = prefetch,
        .mask_row_bytes = bitmask_bytes(plan->output.shape.width, 1),
        .pass = plan->point,
    };
    for (uint32_t index = 0; index < plan->point.strip_count; index++) {
        struct strip_address *strip = &launch->strips[index];
        *strip = address_strip(plan, &plan->point.strips[index]);
        strip->first_line = launch->band_lines;
        launch->band_lines += divide_up(strip->row_bytes, LINE_BYTES);
    }
    uint32_t batch_bands = MIN(divide_up(plan->point.bands, MOST_BLOCKS), BATCH_BANDS);
    batch_bands = MIN(batch_bands, BATCH_MASK_BYTES / launch->mask_row_bytes);
    batch_bands = MIN(batch_bands, BATCH_LINES / launch->band_lines);
    launch->batches = divide_up(plan->point.bands, batch_bands);
    launch->blocks = MIN(launch->batches, MOST_BLOCKS);
    launch->batch_places = round_up((size_t)batch_bands * launch->band_lines, CHUNK_BYTES);
    launch->stale.places = (size_t)launch->batches * launch->batch_places;
}
