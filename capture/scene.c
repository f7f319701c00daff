#include "capture/scene.h"

#include <math.h>

/* A rectangle or an ellipse, in fractions of the frame. */
struct figure {
    bool is_round;
    float x, y, width, height;
    struct color rgb;
};

struct box {
    long left, top, right, bottom;
};

/* Figures that move together: back and forth over `travel`, once each `period` seconds. */
struct actor {
    float travel_x, travel_y;
    float period_x, period_y;
    struct figure parts[4];
};

static const struct figure backdrop[] = {
    {false, 0, 0, 1, 0.45f, {{0.55f, 0.72f, 0.90f}}},             /* sky */
    {false, 0, 0.45f, 1, 0.25f, {{0.42f, 0.60f, 0.36f}}},         /* lawn */
    {false, 0, 0.70f, 1, 0.30f, {{0.50f, 0.50f, 0.53f}}},         /* road */
    {true, 0.07f, 0.06f, 0.09f, 0.16f, {{1.00f, 0.95f, 0.65f}}},  /* sun */
    {false, 0.60f, 0.16f, 0.34f, 0.38f, {{0.72f, 0.48f, 0.38f}}}, /* house */
    {false, 0.58f, 0.12f, 0.38f, 0.05f, {{0.35f, 0.22f, 0.20f}}},
    {false, 0.64f, 0.34f, 0.06f, 0.20f, {{0.42f, 0.30f, 0.22f}}},
    {false, 0.78f, 0.22f, 0.12f, 0.16f, {{0.95f, 0.92f, 0.75f}}},
    {false, 0.835f, 0.22f, 0.01f, 0.16f, {{0.35f, 0.22f, 0.20f}}},
    {false, 0.10f, 0.84f, 0.16f, 0.015f, {{0.92f, 0.92f, 0.92f}}}, /* markings */
    {false, 0.42f, 0.84f, 0.16f, 0.015f, {{0.92f, 0.92f, 0.92f}}},
    {false, 0.74f, 0.84f, 0.16f, 0.015f, {{0.92f, 0.92f, 0.92f}}},
};

static const struct actor actors[] = {
    {0.45f, 0.22f, 5, 1.7f, {{true, 0.20f, 0.05f, 0.045f, 0.08f, {{0.85f, 0.12f, 0.12f}}}}},
    {0.70f,
     0,
     11,
     1,
     {{true, 0.11f, 0.43f, 0.03f, 0.055f, {{0.96f, 0.82f, 0.70f}}},
      {false, 0.105f, 0.485f, 0.04f, 0.11f, {{0.12f, 0.18f, 0.50f}}},
      {false, 0.11f, 0.595f, 0.03f, 0.09f, {{0.12f, 0.12f, 0.14f}}}}},
    {0.80f,
     0,
     7,
     1,
     {{false, 0.04f, 0.74f, 0.10f, 0.06f, {{0.98f, 0.84f, 0.20f}}},
      {false, 0.01f, 0.79f, 0.17f, 0.08f, {{0.98f, 0.84f, 0.20f}}},
      {true, 0.03f, 0.84f, 0.035f, 0.06f, {{0.08f, 0.08f, 0.08f}}},
      {true, 0.125f, 0.84f, 0.035f, 0.06f, {{0.08f, 0.08f, 0.08f}}}}},
};

/* In whole chroma groups, so that painting one figure never touches its neighbour's samples. */
static long snap(double pixels, unsigned group)
{
    return lround(pixels / group) * (long)group;
}

static struct box figure_box(const struct image_shape *shape, const struct figure *figure)
{
    const struct format *format = shape->format;
    return (struct box){
        snap((double)figure->x * shape->width, format->group_width),
        snap((double)figure->y * shape->height, format->group_height),
        snap((double)(figure->x + figure->width) * shape->width, format->group_width),
        snap((double)(figure->y + figure->height) * shape->height, format->group_height),
    };
}

static struct box whole_frame(const struct image_layout *layout)
{
    return (struct box){0, 0, layout->shape.width, layout->shape.height};
}

static void paint(const struct image_layout *layout, uint8_t *pixels, const struct figure *figure,
                  struct box clip)
{
    const struct image_shape *shape = &layout->shape;
    struct box box = figure_box(shape, figure);
    struct color color = image_color_from_rgb(shape, figure->rgb);
    long bottom = MIN(MIN(box.bottom, clip.bottom), (long)shape->height);
    for (long y = MAX(box.top, clip.top); y < bottom; y++) {
        long inset = 0;
        if (figure->is_round) {
            long group_top = y - y % shape->format->group_height;
            double across =
                (double)(2 * (group_top - box.top) + 1) / (double)(box.bottom - box.top);
            double half = (double)(box.right - box.left) / 2;
            inset = snap(half * (1 - sqrt(across * (2 - across))), shape->format->group_width);
        }
        long left = MAX(box.left + inset, clip.left);
        long right = MIN(MIN(box.right - inset, clip.right), (long)shape->width);
        if (left < right)
            image_paint_row(layout, pixels, (uint32_t)y, (uint32_t)left, (uint32_t)right, &color);
    }
}

static void paint_backdrop(const struct image_layout *layout, uint8_t *pixels, struct box clip)
{
    for (size_t index = 0; index < COUNT_OF(backdrop); index++)
        paint(layout, pixels, &backdrop[index], clip);
}

static float swing(double seconds, float period)
{
    return (float)fabs(remainder(seconds / period + 0.15, 1)) * 2;
}

static struct figure place(const struct actor *actor, size_t part, double seconds)
{
    struct figure figure = actor->parts[part];
    figure.x += actor->travel_x * swing(seconds, actor->period_x);
    figure.y += actor->travel_y * swing(seconds, actor->period_y);
    return figure;
}

static void paint_actors(const struct image_layout *layout, uint8_t *pixels, double seconds)
{
    for (const struct actor *actor = actors; actor < actors + COUNT_OF(actors); actor++) {
        for (size_t part = 0; part < COUNT_OF(actor->parts); part++) {
            struct figure figure = place(actor, part, seconds);
            paint(layout, pixels, &figure, whole_frame(layout));
        }
    }
}

void scene_draw(const struct image_layout *layout, uint8_t *pixels, double seconds)
{
    paint_backdrop(layout, pixels, whole_frame(layout));
    paint_actors(layout, pixels, seconds);
}

void scene_redraw(const struct image_layout *layout, uint8_t *pixels, double drawn_seconds,
                  double seconds)
{
    for (const struct actor *actor = actors; actor < actors + COUNT_OF(actors); actor++) {
        for (size_t part = 0; part < COUNT_OF(actor->parts); part++) {
            struct figure figure = place(actor, part, drawn_seconds);
            paint_backdrop(layout, pixels, figure_box(&layout->shape, &figure));
        }
    }
    paint_actors(layout, pixels, seconds);
}

void scene_draw_bars(const struct image_layout *layout, uint8_t *pixels)
{
    for (unsigned bar = 0; bar < 8; bar++) {
        struct color rgb = {{(bar & 2) == 0, (bar & 4) == 0, (bar & 1) == 0}};
        /* Each bar reaches the far edge, and the next is painted over it. */
        struct figure figure = {false, (float)bar / 8, 0, 1, 1, rgb};
        paint(layout, pixels, &figure, whole_frame(layout));
    }
}
