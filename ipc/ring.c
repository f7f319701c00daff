#include "ipc/ring.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "core/clock.h"
#include "core/errand.h"
#include "core/text.h"
#include "ipc/ring_reader.h"

/* How often a claim gives way to a reader that has just taken the same slot. */
#define CLAIM_ATTEMPTS 4

/* Waking a reader takes several microseconds. More than this many are worth another thread. */
#define MOST_READERS_WOKEN_HERE 2

#define NOT_HELD UINT32_MAX

struct slot_parts {
    size_t results;
    size_t mask;
    size_t pixels;
    size_t size;
};

struct ring {
    struct shared_memory memory;
    struct ring_header *header;
    struct image_layout layout;
    struct slot_parts parts;
    uint64_t claimed_slots; /* a bit each */

    /* The readers change under both locks, taken in this order. The herald has only the first. */
    pthread_mutex_t wake_lock;
    pthread_mutex_t lock;
    struct ring_reader *readers;
    size_t reader_count;
    struct errand *herald; /* once there have been many readers */
};

static struct slot_parts slot_parts(const struct ring_shape *shape)
{
    const struct image_layout *layout = &shape->layout;
    struct slot_parts parts = {.results = round_up(sizeof(struct ring_slot), 256)};
    parts.mask = round_up(parts.results + shape->results_bytes, 256);
    parts.pixels =
        round_to_pages(parts.mask + bitmask_bytes(layout->shape.width, layout->shape.height));
    parts.size = round_to_pages(parts.pixels + layout->size);
    return parts;
}

size_t ring_bytes(const struct ring_shape *shape)
{
    return round_to_pages(sizeof(struct ring_header)) + shape->slots * slot_parts(shape).size;
}

struct ring *ring_create(const struct ring_shape *shape, const struct allocator *allocator,
                         struct error *error)
{
    struct ring *ring = allocate(1, sizeof *ring, error);
    if (!ring || !shared_memory_init(&ring->memory, "frisket-ring", ring_bytes(shape),
                                     SHARED_READ_ONLY, allocator, error)) {
        free(ring);
        return NULL;
    }
    pthread_mutex_init(&ring->wake_lock, NULL);
    pthread_mutex_init(&ring->lock, NULL);
    ring->layout = shape->layout;
    ring->parts = slot_parts(shape);
    ring->header = (struct ring_header *)ring->memory.mapping.host;
    memcpy(ring->header->magic, RING_MAGIC, sizeof RING_MAGIC);
    ring->header->version = RING_VERSION;
    ring->header->slots = shape->slots;
    ring->header->first_slot = round_to_pages(sizeof(struct ring_header));
    ring->header->slot_bytes = ring->parts.size;
    return ring;
}

static void destroy_readers(struct ring_reader *reader)
{
    while (reader) {
        struct ring_reader *next = reader->next;
        ring_reader_destroy(reader);
        reader = next;
    }
}

static void lock_for_change(struct ring *ring)
{
    pthread_mutex_lock(&ring->wake_lock);
    pthread_mutex_lock(&ring->lock);
}

static void unlock_after_change(struct ring *ring)
{
    pthread_mutex_unlock(&ring->lock);
    pthread_mutex_unlock(&ring->wake_lock);
}

void ring_end(struct ring *ring)
{
    lock_for_change(ring);
    for (struct ring_reader *reader = ring->readers; reader; reader = reader->next)
        ring_reader_dismiss(reader);
    unlock_after_change(ring);
    shared_memory_retire(&ring->memory);
}

void ring_destroy(struct ring *ring)
{
    errand_destroy(ring->herald);
    destroy_readers(ring->readers);
    shared_memory_finish(&ring->memory);
    free(ring);
}

bool ring_fits(const struct ring *ring, const struct ring_shape *shape)
{
    const struct image_shape *own = &ring->layout.shape;
    const struct image_shape *other = &shape->layout.shape;
    return ring->header->slots == shape->slots && own->format == other->format &&
           own->width == other->width && own->height == other->height &&
           ring->parts.mask == slot_parts(shape).mask;
}

/* A hold names its frame, so one that was broken, or is mere scribble, counts for nothing. */
static bool holds(const struct ring *ring, const struct ring_reader *reader, uint32_t slot)
{
    uint64_t stamp = atomic_load_explicit(&ring->header->stamps[slot], memory_order_relaxed);
    return stamp != 0 && atomic_load(&ring_reader_page(reader)->held[slot]) == stamp;
}

static uint64_t held_slots(const struct ring *ring, const struct ring_reader *reader)
{
    uint64_t held = 0;
    for (uint32_t slot = 0; slot < ring->header->slots; slot++)
        held |= (uint64_t)holds(ring, reader, slot) << slot;
    return held;
}

/* The oldest slot that nobody holds. Failing that, a held one is ranked by the least greedy of its
 * holders, so that a hold is broken only for readers that have many. */
static int pick_slot(const struct ring *ring, bool *is_held)
{
    const struct ring_header *header = ring->header;
    uint32_t fewest_holds[RING_MAX_SLOTS];
    memset(fewest_holds, 0xff, sizeof fewest_holds);
    for (const struct ring_reader *reader = ring->readers; reader; reader = reader->next) {
        uint64_t held = held_slots(ring, reader);
        uint32_t count = (uint32_t)__builtin_popcountll(held);
        for (; held; held &= held - 1)
            fewest_holds[__builtin_ctzll(held)] = MIN(fewest_holds[__builtin_ctzll(held)], count);
    }
    int best = -1;
    for (uint32_t slot = 0; slot < header->slots; slot++) {
        uint64_t stamp = header->stamps[slot];
        if (ring->claimed_slots >> slot & 1 || (stamp != 0 && stamp == header->newest))
            continue;
        if (best < 0 || fewest_holds[slot] > fewest_holds[best] ||
            (fewest_holds[slot] == fewest_holds[best] && stamp < header->stamps[best]))
            best = (int)slot;
    }
    *is_held = best >= 0 && fewest_holds[best] != NOT_HELD;
    return best;
}

static bool anyone_holds(const struct ring *ring, uint32_t slot)
{
    for (const struct ring_reader *reader = ring->readers; reader; reader = reader->next)
        if (holds(ring, reader, slot))
            return true;
    return false;
}

static void invalidate(struct ring *ring, uint32_t slot)
{
    for (struct ring_reader *reader = ring->readers; reader; reader = reader->next)
        reader->broken_holds += holds(ring, reader, slot);
    atomic_store(&ring->header->stamps[slot], 0);
    /* No write to the slot may be seen before that one. */
    atomic_thread_fence(memory_order_seq_cst);
}

/* The daemon names its slot and then looks at the holds; a reader writes its hold and then looks
 * at that name. At least one of the two sees the other, and gives way. */
static int claim_locked(struct ring *ring, bool may_break)
{
    int slot = -1;
    for (int attempt = 1; attempt <= CLAIM_ATTEMPTS; attempt++) {
        bool is_held = false;
        slot = pick_slot(ring, &is_held);
        if (slot < 0 || (is_held && !may_break)) {
            slot = -1;
            break;
        }
        atomic_store(&ring->header->claimed, (uint64_t)slot + 1);
        if (is_held || !anyone_holds(ring, (uint32_t)slot))
            break;
    }
    if (slot >= 0)
        invalidate(ring, (uint32_t)slot);
    atomic_store(&ring->header->claimed, 0);
    return slot;
}

bool ring_claim(struct ring *ring, bool may_break, struct slot_view *slot)
{
    pthread_mutex_lock(&ring->lock);
    int index = claim_locked(ring, may_break);
    pthread_mutex_unlock(&ring->lock);
    if (index < 0)
        return false;
    ring->claimed_slots |= (uint64_t)1 << index;
    size_t offset = ring->header->first_slot + (size_t)index * ring->parts.size;
    uint8_t *host = ring->memory.mapping.host + offset;
    uint8_t *device = ring->memory.mapping.device + offset;
    const struct image_shape *shape = &ring->layout.shape;
    *slot = (struct slot_view){
        .index = (uint32_t)index,
        .header = (struct ring_slot *)host,
        .mask = bitmask_view(host + ring->parts.mask, shape->width, shape->height),
        .results =
            results_in((char *)host + ring->parts.results, ring->parts.mask - ring->parts.results),
        .pixels = host + ring->parts.pixels,
        .device_mask = device + ring->parts.mask,
        .device_pixels = device + ring->parts.pixels,
    };
    return true;
}

static void describe_layout(const struct ring *ring, const struct image_shape *shape,
                            struct ring_slot *header)
{
    text_copy(header->format, sizeof header->format, shape->format->name);
    header->width = shape->width;
    header->height = shape->height;
    header->color_matrix = shape->matrix;
    header->color_range = shape->range;
    header->planes = shape->format->planes;
    for (unsigned index = 0; index < header->planes; index++) {
        const struct plane_layout *plane = &ring->layout.plane[index];
        header->plane[index] = (struct ring_plane){ring->parts.pixels + plane->offset,
                                                   plane->stride, plane->row_bytes, plane->rows, 0};
    }
    header->mask_offset = ring->parts.mask;
    header->mask_stride = (uint32_t)bitmask_bytes(shape->width, 1);
    header->results_offset = ring->parts.results;
}

static void wake_readers(const struct ring *ring)
{
    for (const struct ring_reader *reader = ring->readers; reader; reader = reader->next)
        ring_reader_wake(reader);
}

static void run_herald(void *own)
{
    struct ring *ring = own;
    pthread_mutex_lock(&ring->wake_lock);
    wake_readers(ring);
    pthread_mutex_unlock(&ring->wake_lock);
}

void ring_publish(struct ring *ring, const struct slot_view *slot, const struct image_shape *shape,
                  bool is_busy)
{
    describe_layout(ring, shape, slot->header);
    slot->header->results_length = (uint32_t)slot->results.length;
    slot->header->published_us = clock_us();

    uint64_t stamp = ring->header->newest + 1;
    atomic_store(&ring->header->stamps[slot->index], stamp);
    atomic_store(&ring->header->newest, stamp);
    ring->claimed_slots &= ~((uint64_t)1 << slot->index);

    pthread_mutex_lock(&ring->lock);
    if (is_busy && ring->reader_count > MOST_READERS_WOKEN_HERE)
        errand_request(ring->herald);
    else
        wake_readers(ring);
    pthread_mutex_unlock(&ring->lock);
}

void ring_wipe(struct ring *ring)
{
    pthread_mutex_lock(&ring->lock);
    for (uint32_t slot = 0; slot < ring->header->slots; slot++)
        invalidate(ring, slot);
    pthread_mutex_unlock(&ring->lock);
    memset(ring->memory.mapping.host + ring->header->first_slot, 0,
           ring->header->slots * ring->parts.size);
}

bool ring_add_reader(struct ring *ring, uint64_t client, pid_t pid, struct reader_grant *grant,
                     struct error *error)
{
    if (ring_count_readers(ring) == RING_MAX_READERS)
        return fail(error, EBUSY, "the pipeline has %d readers, which is the limit",
                    RING_MAX_READERS);
    if (!ring->herald && ring_count_readers(ring) >= MOST_READERS_WOKEN_HERE &&
        !(ring->herald = errand_create("herald", run_herald, ring, error)))
        return false;
    struct ring_reader *reader = ring_reader_create(ring->memory.fd, grant->fds, error);
    if (!reader)
        return false;
    reader->client = client;
    reader->pid = pid;
    grant->newest = ring->header->newest;
    ring_reader_page(reader)->last_read = grant->newest;
    lock_for_change(ring);
    reader->next = ring->readers;
    ring->readers = reader;
    ring->reader_count++;
    unlock_after_change(ring);
    return true;
}

void ring_remove_readers(struct ring *ring, uint64_t client, bool spares_holders)
{
    struct ring_reader *removed = NULL;
    lock_for_change(ring);
    for (struct ring_reader **link = &ring->readers; *link;) {
        struct ring_reader *reader = *link;
        if (reader->client != client || (spares_holders && held_slots(ring, reader))) {
            link = &reader->next;
            continue;
        }
        *link = reader->next;
        reader->next = removed;
        removed = reader;
        ring->reader_count--;
    }
    unlock_after_change(ring);
    destroy_readers(removed);
}

size_t ring_count_readers(struct ring *ring)
{
    pthread_mutex_lock(&ring->lock);
    size_t count = ring->reader_count;
    pthread_mutex_unlock(&ring->lock);
    return count;
}

size_t ring_list_readers(struct ring *ring, struct reader_status *readers)
{
    size_t count = 0;
    pthread_mutex_lock(&ring->lock);
    for (const struct ring_reader *reader = ring->readers; reader; reader = reader->next) {
        uint64_t last_read = ring_reader_page(reader)->last_read;
        uint64_t newest = ring->header->newest;
        readers[count++] = (struct reader_status){
            .pid = reader->pid,
            .lag = newest - MIN(last_read, newest),
            .holds = (unsigned)__builtin_popcountll(held_slots(ring, reader)),
            .broken_holds = reader->broken_holds,
        };
    }
    pthread_mutex_unlock(&ring->lock);
    return count;
}
