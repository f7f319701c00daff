/* What `motion` learns about a whole frame from a few hundred of its cells: how the light differs
 * from the background's, and how noisy the picture is. Plain values; nothing here allocates. */
#pragma once

#include "capture/mask/motion_cells.h"

#define MAX_PROBES 512

/* Cells that should be showing the background. Every value is finite. */
struct probes {
    size_t count;
    float seen[MAX_PROBES];
    float expected[MAX_PROBES];
    float seen_step[MAX_PROBES]; /* to a neighbouring cell */
    float expected_step[MAX_PROBES];
    float darkest; /* of those seen */
    float brightest;
    float contrast; /* the median distance between two expected values */
};

/* Turns the background's values into the frame's. */
struct lighting {
    float gain;
    float offset;
};

#define SAME_LIGHTING ((struct lighting){1, 0})

PORTABLE float lighting_apply(struct lighting lighting, float value)
{
    return value * lighting.gain + lighting.offset;
}

/* Leaves out cells that are `busy`, hidden by the cover (which may be NULL), or clipped. */
void probes_gather(struct probes *probes, const struct cell_grid *grid, const float *background,
                   const struct bitmask *busy, const struct cover *cover);

/* Fills `lighting` and returns true only if a change of light explains the probes clearly better
 * than none. Differences above `threshold` are those that matter. */
bool probes_fit_lighting(const struct probes *probes, float black, float threshold,
                         struct lighting *lighting);

/* How far the lighting moves a typical probe. There must be one. */
float probes_shift(const struct probes *probes, struct lighting lighting);

/* How far a typical probe is from what the lighting predicts. There must be one. */
float probes_misfit(const struct probes *probes, struct lighting lighting);

/* The standard deviation of a cell's noise. It is measured between neighbours, so that uneven
 * light does not count as noise. There must be a probe. */
float probes_noise(const struct probes *probes, struct lighting lighting);
