#include "daemon/budget.h"

#include <stdio.h>

#include "capture/mask/board.h"
#include "core/headroom.h"
#include "daemon/lineup.h"

#define MEGABYTE 1e6

bool budget_allows(const struct settings *settings, size_t bytes, struct error *error)
{
    static _Atomic uint64_t available;
    if (available == 0)
        available = memory_ceiling();
    double limit = settings->memory_limit_mb > 0 ? settings->memory_limit_mb * MEGABYTE
                                                 : 0.75 * (double)available;
    if ((double)bytes <= limit)
        return true;
    return fail_at(error, "memory_limit_mb",
                   "the config needs %zu bytes (%.0f MB), and the limit is %.0f MB; use fewer "
                   "buffers or slots, or raise it",
                   bytes, (double)bytes / MEGABYTE, limit / MEGABYTE);
}

static bool try_lineup(const struct camera_view *camera, const struct image_layout *layout,
                       struct error *error)
{
    struct lineup_request request = {
        .camera = *camera, .layout = layout, .board = board_create(error)};
    struct lineup *lineup = request.board ? lineup_create(&request, error) : NULL;
    bool built = lineup != NULL;
    lineup_destroy(lineup);
    board_destroy(request.board);
    return built;
}

/* `obstacle` is what the probe met, if anything. */
static void print_camera(const char *name, const struct image_shape *shape,
                         struct footprint footprint, const char *obstacle)
{
    if (shape->format)
        printf("camera %s: %ux%u %s; %.1f MB of buffers, %.1f MB of rings and masks\n", name,
               shape->width, shape->height, shape->format->name,
               (double)footprint.buffers / MEGABYTE, (double)footprint.pipelines / MEGABYTE);
    else
        printf("camera %s: not counted, since its mode is unknown until it opens%s%s\n", name,
               obstacle[0] ? "; " : "", obstacle);
}

static void print_total(size_t bytes, size_t uncounted)
{
    printf("the config is valid, and needs %.1f MB of memory (%zu bytes)", (double)bytes / MEGABYTE,
           bytes);
    if (uncounted > 0)
        printf(", besides %zu %s not counted", uncounted,
               uncounted == 1 ? "camera that is" : "cameras that are");
    putchar('\n');
}

bool budget_check(const struct settings *settings, struct error *error)
{
    size_t bytes = settings->copied_bytes;
    size_t uncounted = 0;
    for (size_t index = 0; index < settings->cameras.count; index++) {
        struct camera_view camera = settings_camera(settings, settings->cameras.at[index].key);
        struct image_layout layout;
        *error = (struct error){0};
        if (!lineup_probe(&camera, false, &layout, error))
            return false;
        struct footprint footprint = lineup_footprint(&camera, &layout);
        bytes += footprint_bytes(footprint);
        if (!budget_allows(settings, bytes, error) || !try_lineup(&camera, &layout, error))
            return false;
        print_camera(camera.item->key, &layout.shape, footprint, error->message);
        uncounted += !layout.shape.format;
    }
    print_total(bytes, uncounted);
    return true;
}
