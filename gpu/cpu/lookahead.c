#include "gpu/cpu/lookahead.h"

#include "gpu/stages/pack.h"

/* They are asked for this far ahead, into the second cache. */
#define LEAD_BYTES (48 << 10)

void lookahead_start(struct lookahead *ahead, const struct worklist *list,
                     const struct bound_stage *stages, const struct stage_frame *frame)
{
    float bytes = (float)(list->bytes_fetched + list->bytes_stored);
    *ahead = (struct lookahead){
        list, stages, frame, list->tasks, bytes / (float)MAX(list->samples, 1), LEAD_BYTES};
}

static bool begin_next(struct lookahead *ahead)
{
    const struct task *end = ahead->list->tasks + ahead->list->count;
    while (ahead->next < end) {
        const struct task *task = ahead->next++;
        const struct work work = {&ahead->stages[task->stage], NULL, task->left, task->right};
        if (work.stage->kind != STAGE_fetch && work.stage->kind != STAGE_store)
            continue;
        ahead->row =
            (work.stage->kind == STAGE_fetch ? ahead->frame->input : ahead->frame->output) +
            row_offset(&work, task->top);
        ahead->rows = task->bottom - task->top;
        ahead->row_bytes = tile_row_bytes(&work);
        ahead->stride = work.stage->args.plane.layout.stride;
        return true;
    }
    return false;
}

void lookahead_advance(struct lookahead *ahead, int samples)
{
    ahead->credit += (ptrdiff_t)((float)samples * ahead->bytes_a_sample);
    while (ahead->credit > 0 && (ahead->rows > 0 || begin_next(ahead))) {
        for (int at = 0; at < ahead->row_bytes; at += RUN_BYTES)
            __builtin_prefetch(ahead->row + at, 0, 2);
        ahead->credit -= ahead->row_bytes;
        ahead->row += ahead->stride;
        ahead->rows--;
    }
}
