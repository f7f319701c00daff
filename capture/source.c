#include "capture/source.h"

#include <stdlib.h>

const struct kind *const source_kinds[] = {&v4l2_source.kind, &file_source.kind,
                                           &pattern_source.kind, &push_source.kind, NULL};

const char *const drop_cause_names[DROP_CAUSES] = {"late",  "driver", "broken",
                                                   "empty", "short",  "full"};

struct source *source_open(const struct source_class *class, const struct source_setup *setup,
                           struct error *error)
{
    struct source *source = allocate(1, class->size, error);
    if (!source)
        return NULL;
    source->class = class;
    source->dropped = setup->dropped;
    source->fd = -1;
    source->capacity = (unsigned)setup->request->buffers;
    source->fps = setup->request->fps > 0 ? setup->request->fps : 30;
    if (class->open(source, setup, error))
        return source;
    source_close(source);
    return NULL;
}

void source_close(struct source *source)
{
    if (!source)
        return;
    source->class->close(source);
    close_fd(&source->fd);
    free(source);
}

struct image_shape source_shape(const struct source_request *request, struct image_shape reported)
{
    if (request->format)
        reported.format = request->format;
    if (request->width > 0)
        reported.width = (uint32_t)request->width;
    if (request->height > 0)
        reported.height = (uint32_t)request->height;
    if (request->color_matrix >= 0)
        reported.matrix = (enum color_matrix)request->color_matrix;
    if (request->color_range >= 0)
        reported.range = (enum color_range)request->color_range;
    return reported;
}

bool source_request_is_complete(const struct source_request *request)
{
    return request->format && request->width > 0 && request->height > 0;
}
