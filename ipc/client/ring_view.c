#include "ipc/client/ring_view.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "ipc/client/connection.h"

void ring_view_leave(struct ring_view *view)
{
    if (!view || --view->users > 0)
        return;
    if (view->header)
        munmap((void *)view->header, view->size);
    if (view->page)
        munmap(view->page, view->page_size);
    free(view);
}

int ring_view_open(int ring_fd, int page_fd, struct ring_view **opened)
{
    struct ring_view *view = calloc(1, sizeof *view);
    if (!view)
        return failure(FRISKET_SYSTEM, "out of memory");
    view->users = 1;
    view->header = map_shared(ring_fd, PROT_READ, &view->size);
    view->page = map_shared(page_fd, PROT_READ | PROT_WRITE, &view->page_size);
    int result = FRISKET_OK;
    if (!view->header || !view->page)
        result = FRISKET_SYSTEM;
    else if (memcmp(view->header->magic, RING_MAGIC, sizeof RING_MAGIC) != 0 ||
             view->header->version != RING_VERSION)
        result = failure(FRISKET_REFUSED,
                         "the daemon's ring is version %u and this library reads "
                         "%d; update it",
                         view->header->version, RING_VERSION);
    if (result == FRISKET_OK)
        *opened = view;
    else
        ring_view_leave(view);
    return result;
}

static bool is_intact(const struct ring_view *view, uint64_t slot, uint64_t stamp)
{
    /* Everything read from the slot so far comes before this look at its stamp. */
    atomic_thread_fence(memory_order_acquire);
    return atomic_load(&view->header->stamps[slot]) == stamp;
}

static void end_hold(struct ring_view *view, uint64_t slot, uint64_t stamp)
{
    /* If this hold was broken, the reader may by now hold a later frame in the same slot. */
    atomic_compare_exchange_strong(&view->page->held[slot], &stamp, 0);
}

static void describe(const uint8_t *start, struct frisket_frame *frame)
{
    struct ring_slot slot;
    memcpy(&slot, start, sizeof slot);
    *frame = (struct frisket_frame){
        .picture = {.width = slot.width,
                    .height = slot.height,
                    .color_matrix = slot.color_matrix,
                    .color_range = slot.color_range,
                    .planes = slot.planes,
                    .mask = {(uint8_t *)start + slot.mask_offset, slot.mask_stride,
                             (slot.width + 7) / 8, slot.height}},
        .results = (const char *)start + slot.results_offset,
        .sequence = slot.sequence,
        .generation = slot.generation,
        .driver_sequence = slot.driver_sequence,
        .tag = slot.tag,
        .timestamp_us = slot.timestamp_us,
        .dequeued_us = slot.dequeued_us,
        .published_us = slot.published_us,
        .clock = slot.clock,
        .coverage = slot.coverage,
        .fps = slot.fps,
        .map_scale = {slot.map_scale[0], slot.map_scale[1]},
        .map_offset = {slot.map_offset[0], slot.map_offset[1]},
    };
    memcpy(frame->picture.format, slot.format, sizeof slot.format);
    for (uint32_t index = 0; index < slot.planes && index < 3; index++) {
        const struct ring_plane *plane = &slot.plane[index];
        frame->picture.plane[index] = (struct frisket_plane){
            (uint8_t *)start + plane->offset, plane->stride, plane->row_bytes, plane->rows};
    }
}

static bool try_hold(struct ring_view *view, uint32_t slot, uint64_t stamp,
                     struct frisket_frame *frame)
{
    const struct ring_header *header = view->header;
    atomic_store(&view->page->held[slot], stamp);
    if (atomic_load(&header->claimed) != slot + 1 && is_intact(view, slot, stamp)) {
        describe((const uint8_t *)header + header->first_slot + slot * header->slot_bytes, frame);
        if (is_intact(view, slot, stamp))
            return true;
    }
    end_hold(view, slot, stamp);
    return false;
}

/* The newest or the oldest frame in (after, newest]; returns its stamp, or 0. */
static uint64_t find_frame(const struct ring_header *header, enum frisket_mode mode, uint64_t after,
                           uint64_t newest, uint32_t *found)
{
    uint64_t best = 0;
    for (uint32_t slot = 0; slot < header->slots; slot++) {
        uint64_t stamp = atomic_load(&header->stamps[slot]);
        if (stamp <= after || stamp > newest || (mode == FRISKET_LATEST && stamp != newest))
            continue;
        if (best == 0 || stamp < best) {
            best = stamp;
            *found = slot;
        }
    }
    return best;
}

bool ring_view_take(struct ring_view *view, enum frisket_mode mode, struct frisket_frame *frame)
{
    uint64_t after = view->last_stamp;
    for (uint64_t newest; (newest = atomic_load(&view->header->newest)) > after;) {
        uint32_t slot = 0;
        uint64_t stamp = find_frame(view->header, mode, after, newest, &slot);
        if (stamp == 0 || !try_hold(view, slot, stamp, frame)) {
            after = stamp != 0 ? stamp : newest;
            continue;
        }
        frame->missed = view->counts_missed ? stamp - view->last_stamp - 1 : 0;
        frame->hold.ring = view;
        frame->hold.slot = slot;
        frame->hold.stamp = stamp;
        view->users++;
        view->last_stamp = stamp;
        view->counts_missed = true;
        atomic_store_explicit(&view->page->last_read, stamp, memory_order_relaxed);
        return true;
    }
    return false;
}

int frisket_reader_release(struct frisket_frame *frame)
{
    struct ring_view *view = frame->hold.ring;
    if (!view)
        return failure(FRISKET_REFUSED, "the frame is not held");
    bool intact = is_intact(view, frame->hold.slot, frame->hold.stamp);
    end_hold(view, frame->hold.slot, frame->hold.stamp);
    frame->hold.ring = NULL;
    ring_view_leave(view);
    if (intact)
        return FRISKET_OK;
    return failure(FRISKET_BROKEN, "the frame was overwritten while it was held, because the ring "
                                   "ran out of slots or a privacy shape was added");
}
