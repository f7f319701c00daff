/* Coordinates in a config: fractions of the frame, or pixels. */
#pragma once

#include "core/params.h"

enum units {
    UNITS_FRACTION,
    UNITS_PIXELS
};

extern const char *const units_names[];

#define UNITS_PARAM(type)                                                                  \
    {                                                                                      \
        "units", PARAM_CHOICE, offsetof(type, units), "Fractions of the frame, or pixels", \
            .choices = units_names                                                         \
    }

/* Refuses coordinates that were plainly meant in the other units. */
bool coordinates_check(const double *values, size_t count, enum units units, struct error *error);

/* In pixels, along a side of `side` pixels. */
double coordinate_in_pixels(double value, enum units units, uint32_t side);

/* The first pixel whose centre is at or past `position`, kept between 0 and `side`. */
uint32_t pixel_at(double position, uint32_t side);

struct region {
    double x, y, width, height;
    int units;
};

/* A region's edges, in pixels. */
struct edges {
    double left, top, right, bottom;
};

/* For a table that describes a struct region. */
#define REGION_PARAMS                                                               \
    {"x", PARAM_NUMBER, offsetof(struct region, x), "The left edge", -1e6, 1e6},    \
        {"y", PARAM_NUMBER, offsetof(struct region, y), "The top edge", -1e6, 1e6}, \
        {"width", PARAM_NUMBER,    offsetof(struct region, width), "Above 0", 0,    \
         1e6,     .required = true},                                                \
        {"height", PARAM_NUMBER,    offsetof(struct region, height), "Above 0", 0,  \
         1e6,      .required = true},                                               \
        UNITS_PARAM(struct region)

bool region_check(const void *region, struct error *error);
struct edges region_edges(const struct region *region, uint32_t width, uint32_t height);
