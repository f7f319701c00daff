#include "daemon/rings.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "core/params.h"
#include "core/text.h"

struct entry {
    struct entry *next;
    struct ring *ring;
    char camera[NAME_SIZE];
    char pipeline[NAME_SIZE];
    bool has_ended;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct entry *entries;

/* Frees the ended rings that have no readers, and those of `wiped_camera` if it is not NULL.
 * It is called with the lock, and gives it up before the slow part. */
static void collect_and_unlock(const char *wiped_camera)
{
    struct entry *taken = NULL;
    for (struct entry **link = &entries; *link;) {
        struct entry *entry = *link;
        bool is_wiped = wiped_camera && strcmp(entry->camera, wiped_camera) == 0;
        if (!entry->has_ended || (ring_count_readers(entry->ring) > 0 && !is_wiped)) {
            link = &entry->next;
            continue;
        }
        *link = entry->next;
        entry->next = taken;
        taken = entry;
    }
    pthread_mutex_unlock(&lock);
    while (taken) {
        struct entry *next = taken->next;
        if (ring_count_readers(taken->ring) > 0)
            ring_wipe(taken->ring);
        ring_destroy(taken->ring);
        free(taken);
        taken = next;
    }
}

static void end(void *ring)
{
    ring_end(ring);
    pthread_mutex_lock(&lock);
    for (struct entry *entry = entries; entry; entry = entry->next)
        entry->has_ended |= entry->ring == ring;
    collect_and_unlock(NULL);
}

struct shared *rings_add(const char *camera, const char *pipeline, const struct ring_shape *shape,
                         const struct allocator *allocator, struct error *error)
{
    struct entry *entry = allocate(1, sizeof *entry, error);
    struct ring *ring = entry ? ring_create(shape, allocator, error) : NULL;
    if (!ring) {
        free(entry);
        return NULL;
    }
    entry->ring = ring;
    text_copy(entry->camera, sizeof entry->camera, camera);
    text_copy(entry->pipeline, sizeof entry->pipeline, pipeline);
    pthread_mutex_lock(&lock);
    entry->next = entries;
    entries = entry;
    pthread_mutex_unlock(&lock);
    return share(ring, end, error);
}

void rings_wipe_ended(const char *camera)
{
    pthread_mutex_lock(&lock);
    collect_and_unlock(camera);
}

void rings_note_reopening(uint64_t client, const char *pipeline)
{
    pthread_mutex_lock(&lock);
    for (struct entry *entry = entries; entry; entry = entry->next)
        if (entry->has_ended && strcmp(entry->pipeline, pipeline) == 0)
            ring_remove_readers(entry->ring, client, true);
    collect_and_unlock(NULL);
}

void rings_forget_client(uint64_t client)
{
    pthread_mutex_lock(&lock);
    for (struct entry *entry = entries; entry; entry = entry->next)
        ring_remove_readers(entry->ring, client, false);
    collect_and_unlock(NULL);
}
