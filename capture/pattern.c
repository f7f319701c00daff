/* Pattern cameras. Each buffer is drawn once, and after that only where things have moved. */
#include "capture/pacer.h"
#include "capture/pool.h"
#include "capture/scene.h"

enum pattern {
    PATTERN_SCENE,
    PATTERN_BARS
};

static const char *const pattern_names[] = {"scene", "bars", NULL};

static const struct param params[] = {
    {"pattern", PARAM_CHOICE, 0, "A street with things that move, or colour bars", .required = true,
     .choices = pattern_names},
    {NULL},
};

struct pattern_camera {
    struct source source;
    enum pattern pattern;
    struct pool pool;
    struct pacer pacer;
    double drawn_seconds[MAX_BUFFERS];
};

static bool probe(const struct source_setup *setup, struct image_layout *layout,
                  UNUSED struct error *error)
{
    struct image_shape usual = {.format = format_find("yuyv"), .width = 1920, .height = 1080};
    *layout = image_layout_aligned(source_shape(setup->request, usual));
    return true;
}

static bool open_pattern(struct source *source, const struct source_setup *setup,
                         struct error *error)
{
    struct pattern_camera *camera = (struct pattern_camera *)source;
    camera->pattern = *(const int *)setup->params;
    source->memory_path = "drawn";
    if (!probe(setup, &source->layout, error) ||
        !pool_init(&camera->pool, setup->allocator, source->capacity, source->layout.size, error))
        return false;
    for (unsigned index = 0; index < camera->pool.count; index++) {
        if (camera->pattern == PATTERN_BARS)
            scene_draw_bars(&source->layout, camera->pool.buffer[index].host);
        else
            scene_draw(&source->layout, camera->pool.buffer[index].host, 0);
    }
    return pacer_start(&camera->pacer, source, false, error);
}

static void close_pattern(struct source *source)
{
    pool_finish(&((struct pattern_camera *)source)->pool);
}

static enum source_result acquire(struct source *source, struct frame *frame,
                                  UNUSED struct error *error)
{
    struct pattern_camera *camera = (struct pattern_camera *)source;
    if (!pacer_take(&camera->pacer, source, frame))
        return SOURCE_NOT_YET;
    frame->buffer = pool_next(&camera->pool);
    pool_lend(&camera->pool, frame);
    if (camera->pattern == PATTERN_SCENE) {
        double seconds = (double)frame->driver_sequence / source->fps;
        scene_redraw(&source->layout, frame->memory.host, camera->drawn_seconds[frame->buffer],
                     seconds);
        camera->drawn_seconds[frame->buffer] = seconds;
    }
    return SOURCE_FRAME;
}

static void release(struct source *source, const struct frame *frame)
{
    pool_take_back(&((struct pattern_camera *)source)->pool, frame);
}

const struct source_class pattern_source = {
    {"pattern", "A built-in picture; 1920x1080 yuyv at 30 fps unless asked otherwise.", params,
     sizeof(int)},
    .probe = probe,
    .size = sizeof(struct pattern_camera),
    .open = open_pattern,
    .close = close_pattern,
    .acquire = acquire,
    .release = release,
};
