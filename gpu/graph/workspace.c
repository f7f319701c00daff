#include "gpu/graph/workspace.h"

#include <stdlib.h>
#include <string.h>

#include "gpu/ops/op.h"

static bool allocate_zeroed(const struct allocator *allocator, struct mapping *mapping, size_t size,
                            struct error *error)
{
    return allocator->allocate(mapping, size, error) && memset(mapping->host, 0, size);
}

bool workspace_init(struct workspace *workspace, struct levels *levels, const struct tiling *tiling,
                    uint32_t slots, struct error *error)
{
    const struct graph *graph = levels->graph;
    const struct allocator *allocator = levels->allocator;
    *workspace = (struct workspace){graph, allocator, schedule_create(graph, tiling, error),
                                    .levels = levels};
    workspace->found = allocate(graph->image_count, sizeof *workspace->found, error);
    bool good =
        workspace->schedule && workspace->found &&
        worklist_init(&workspace->list, graph, workspace->schedule, slots, allocator, error);
    for (int index = 0; good && index < graph->image_count; index++)
        good = graph->images[index].role != IMAGE_FOUND ||
               allocate_zeroed(allocator, &workspace->found[index],
                               image_bytes(&graph->images[index]), error);
    for (int index = 0; good && index < graph->report_count; index++) {
        workspace->report_work[index] = allocate(graph->reports[index].work_bytes, 1, error);
        good = workspace->report_work[index] != NULL;
    }
    return good;
}

void workspace_finish(struct workspace *workspace)
{
    if (!workspace->graph)
        return;
    for (int index = 0; index < MAX_OPS; index++)
        free(workspace->report_work[index]);
    for (int index = 0; workspace->found && index < workspace->graph->image_count; index++)
        workspace->allocator->release(&workspace->found[index]);
    free(workspace->found);
    worklist_finish(&workspace->list);
    schedule_destroy(workspace->schedule);
}

void workspace_report(struct workspace *workspace, struct results *results)
{
    const struct graph *graph = workspace->graph;
    for (int index = 0; index < graph->report_count; index++) {
        const struct report *report = &graph->reports[index];
        struct findings findings = {report,
                                    .mask = levels_mask(workspace->levels, report->level).mask,
                                    .work = workspace->report_work[index]};
        for (size_t at = 0; at < COUNT_OF(report->found); at++)
            findings.found[at] = image_view(&graph->images[report->found[at]],
                                            workspace->found[report->found[at]].host);
        size_t room = 0;
        results_end(results,
                    report->op->report(&findings, results_begin(results, report->key, &room)));
    }
}

size_t workspace_image_bytes(const struct workspace *workspace, int image)
{
    const struct image *planned = &workspace->graph->images[image];
    return planned->role == IMAGE_FOUND
               ? 0
               : (size_t)planned->stride * workspace->schedule->image_rows[image];
}
