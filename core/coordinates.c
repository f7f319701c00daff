#include "core/coordinates.h"

#include <math.h>

/* A shape may reach this many frames past the origin. Larger numbers are pixels by mistake. */
#define LARGEST_FRACTION 3
#define LARGEST_PIXELS 1e6

const char *const units_names[] = {"fraction", "px", NULL};

bool coordinates_check(const double *values, size_t count, enum units units, struct error *error)
{
    double largest = 0;
    bool all_whole = true;
    for (size_t index = 0; index < count; index++) {
        largest = fabs(values[index]) > fabs(largest) ? values[index] : largest;
        all_whole = all_whole && values[index] == floor(values[index]);
    }
    if (units == UNITS_FRACTION && fabs(largest) > LARGEST_FRACTION)
        return fail(error, EINVAL,
                    "%g looks like pixels, but coordinates are fractions of the frame, 0 to 1; "
                    "add \"units\": \"px\"",
                    largest);
    if (units == UNITS_PIXELS && fabs(largest) <= 1 && !all_whole)
        return fail_at(error, "units",
                       "is \"px\", but the coordinates look like fractions of the "
                       "frame; remove it");
    if (fabs(largest) > LARGEST_PIXELS)
        return fail(error, EINVAL, "%g is past the limit of %g pixels", largest, LARGEST_PIXELS);
    return true;
}

/* Rounded finely, so that an edge on a pixel's centre stays there whatever the last binary digit
 * of the fraction, which can change when JSON is printed and read. */
double coordinate_in_pixels(double value, enum units units, uint32_t side)
{
    const double steps = 1 << 20;
    return round((units == UNITS_PIXELS ? value : value * side) * steps) / steps;
}

uint32_t pixel_at(double position, uint32_t side)
{
    return (uint32_t)fmin(fmax(ceil(position - 0.5), 0), side);
}

bool region_check(const void *own, struct error *error)
{
    const struct region *region = own;
    if (region->width == 0 || region->height == 0)
        return fail_at(error, region->width == 0 ? "width" : "height", "must be above 0");
    double values[] = {region->x, region->y, region->width, region->height};
    return coordinates_check(values, COUNT_OF(values), region->units, error);
}

struct edges region_edges(const struct region *region, uint32_t width, uint32_t height)
{
    return (struct edges){
        coordinate_in_pixels(region->x, region->units, width),
        coordinate_in_pixels(region->y, region->units, height),
        coordinate_in_pixels(region->x + region->width, region->units, width),
        coordinate_in_pixels(region->y + region->height, region->units, height),
    };
}
