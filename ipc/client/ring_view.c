#include "ipc/client/ring_view.h"

#include <linux/futex.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/clock.h"
#include "ipc/client/failure.h"

static const struct ring_header *header_of(const struct region *ring)
{
    return (const struct ring_header *)ring->memory.data;
}

static struct reader_page *page_of(const struct region *ring)
{
    return (struct reader_page *)ring->companion->memory.data;
}

int ring_view_init(struct ring_view *view, int ring_fd, int page_fd)
{
    struct region *ring = region_map(ring_fd, PROT_READ);
    if (ring)
        ring->companion = region_map(page_fd, PROT_READ | PROT_WRITE);
    int result = FRISKET_OK;
    if (!ring || !ring->companion)
        result = FRISKET_SYSTEM;
    else if (memcmp(header_of(ring)->magic, RING_MAGIC, sizeof RING_MAGIC) != 0 ||
             header_of(ring)->version != RING_VERSION)
        result = failure(FRISKET_REFUSED,
                         "the daemon's ring is version %u and this library reads %d; update it",
                         header_of(ring)->version, RING_VERSION);
    *view = (struct ring_view){.ring = ring};
    if (result != FRISKET_OK)
        ring_view_finish(view);
    return result;
}

void ring_view_finish(struct ring_view *view)
{
    region_release(view->ring);
    view->ring = NULL;
}

uint64_t ring_view_newest(const struct ring_view *view)
{
    return atomic_load(&header_of(view->ring)->newest);
}

/* The reader says that it sleeps and then looks at the ring; the daemon publishes and then looks
 * at the reader. At least one of the two sees the other. */
enum sleep_end ring_view_sleep(const struct ring_view *view, int64_t longest_us)
{
    _Atomic uint32_t *state = &page_of(view->ring)->state;
    uint32_t found = READER_AWAKE;
    if (!atomic_compare_exchange_strong(state, &found, READER_ASLEEP))
        return SLEEP_DISMISSED;
    struct timespec timeout = timespec_from_us(longest_us);
    bool is_interrupted = ring_view_newest(view) == view->last_stamp &&
                          syscall(SYS_futex, state, FUTEX_WAIT, READER_ASLEEP, &timeout) < 0 &&
                          errno == EINTR;
    found = READER_ASLEEP;
    atomic_compare_exchange_strong(state, &found, READER_AWAKE);
    if (found == READER_DISMISSED)
        return SLEEP_DISMISSED;
    return is_interrupted ? SLEEP_INTERRUPTED : SLEEP_OVER;
}

static bool is_intact(const struct region *ring, uint64_t slot, uint64_t stamp)
{
    /* Everything read from the slot so far comes before this look at its stamp. */
    atomic_thread_fence(memory_order_acquire);
    return atomic_load(&header_of(ring)->stamps[slot]) == stamp;
}

static void end_hold(struct region *ring, uint64_t slot, uint64_t stamp)
{
    /* If this hold was broken, the reader may by now hold a later frame in the same slot. */
    atomic_compare_exchange_strong(&page_of(ring)->held[slot], &stamp, 0);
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
        .results_length = slot.results_length,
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

static bool try_hold(struct region *ring, uint32_t slot, uint64_t stamp,
                     struct frisket_frame *frame)
{
    const struct ring_header *header = header_of(ring);
    atomic_store(&page_of(ring)->held[slot], stamp);
    if (atomic_load(&header->claimed) != slot + 1 && is_intact(ring, slot, stamp)) {
        describe(ring->memory.data + header->first_slot + slot * header->slot_bytes, frame);
        if (is_intact(ring, slot, stamp))
            return true;
    }
    end_hold(ring, slot, stamp);
    return false;
}

/* The newest or the oldest frame in (after, newest]; returns its stamp, or 0. */
static uint64_t find_frame(const struct ring_header *header, enum frisket_mode mode, uint64_t after,
                           uint64_t newest, uint32_t *found)
{
    uint64_t best = 0;
    for (uint32_t slot = 0; slot < header->slots; slot++) {
        uint64_t stamp = atomic_load(&header->stamps[slot]);
        if (stamp <= after || stamp > newest || (mode != FRISKET_NEXT && stamp != newest))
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
    struct region *ring = view->ring;
    uint64_t after = view->last_stamp;
    for (uint64_t newest; (newest = ring_view_newest(view)) > after;) {
        uint32_t slot = 0;
        uint64_t stamp = find_frame(header_of(ring), mode, after, newest, &slot);
        if (stamp == 0 || !try_hold(ring, slot, stamp, frame)) {
            after = stamp != 0 ? stamp : newest;
            continue;
        }
        if (frame->generation < view->least_generation) {
            end_hold(ring, slot, stamp);
            after = stamp;
            continue;
        }
        frame->missed = stamp - view->last_stamp - 1;
        frame->hold.ring = region_keep(ring);
        frame->hold.slot = slot;
        frame->hold.stamp = stamp;
        view->last_stamp = stamp;
        atomic_store_explicit(&page_of(ring)->last_read, stamp, memory_order_relaxed);
        return true;
    }
    return false;
}

int frisket_reader_check(const struct frisket_frame *frame)
{
    if (!frame->hold.ring)
        return failure(FRISKET_REFUSED, "the frame is not held");
    if (is_intact(frame->hold.ring, frame->hold.slot, frame->hold.stamp))
        return FRISKET_OK;
    return failure(FRISKET_BROKEN,
                   "the frame was overwritten while it was held, because the ring ran out of slots "
                   "or a privacy shape was added; hold fewer frames, or give the pipeline more "
                   "\"slots\"");
}

int frisket_reader_release(struct frisket_frame *frame)
{
    int result = frisket_reader_check(frame);
    struct region *ring = frame->hold.ring;
    frame->hold.ring = NULL;
    if (ring)
        end_hold(ring, frame->hold.slot, frame->hold.stamp);
    region_release(ring);
    return result;
}

struct frisket_memory *frisket_frame_memory(const struct frisket_frame *frame)
{
    return frame->hold.ring ? &region_keep(frame->hold.ring)->memory : NULL;
}
