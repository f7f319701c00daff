#include "core/headroom.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Kept free for everything that is too small to weigh. */
#define RESERVE_BYTES (8 << 20)
#define LEAST_WEIGHED_BYTES (256 << 10)

struct memory_room {
    uint64_t ceiling;
    uint64_t free;
};

/* The names in one version of the kernel's control groups. */
struct hierarchy {
    const char *marker; /* of its line in /proc/self/cgroup */
    const char *root;
    const char *limit;
    const char *usage;
    const char *caches[2]; /* in memory.stat: usage that the kernel would give up */
};

static const struct hierarchy hierarchies[] = {
    {"::", "/sys/fs/cgroup", "memory.max", "memory.current", {"active_file ", "inactive_file "}},
    {":memory:",
     "/sys/fs/cgroup/memory",
     "memory.limit_in_bytes",
     "memory.usage_in_bytes",
     {"total_active_file ", "total_inactive_file "}},
};

/* The number on the line that starts with `key`. */
static uint64_t read_number(const char *folder, const char *name, const char *key, uint64_t absent)
{
    char text[PATH_MAX];
    snprintf(text, sizeof text, "%s/%s", folder, name);
    FILE *file = fopen(text, "re");
    if (!file)
        return absent;
    uint64_t number = absent;
    while (fgets(text, sizeof text, file))
        if (strncmp(text, key, strlen(key)) == 0 &&
            sscanf(text + strlen(key), "%" SCNu64, &number) == 1)
            break;
    fclose(file);
    return number;
}

static void apply_group(struct memory_room *room, const struct hierarchy *hierarchy,
                        const char *folder)
{
    uint64_t limit = read_number(folder, hierarchy->limit, "", UINT64_MAX);
    if (limit > INT64_MAX / 2)
        return;
    uint64_t used = read_number(folder, hierarchy->usage, "", 0);
    for (size_t index = 0; index < COUNT_OF(hierarchy->caches); index++) {
        uint64_t cached = read_number(folder, "memory.stat", hierarchy->caches[index], 0);
        used -= MIN(cached, used);
    }
    room->ceiling = MIN(room->ceiling, limit);
    room->free = MIN(room->free, limit - MIN(used, limit));
}

static void apply_ancestors(struct memory_room *room, const struct hierarchy *hierarchy,
                            const char *group)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s%.*s", hierarchy->root, (int)strcspn(group, "\n"), group);
    for (char *end = folder + strlen(folder); end >= folder + strlen(hierarchy->root);
         end = strrchr(folder, '/')) {
        *end = '\0';
        apply_group(room, hierarchy, folder);
    }
}

static struct memory_room measure(void)
{
    const uint64_t unknown_kb = UINT64_MAX / 1024;
    struct memory_room room = {read_number("/proc", "meminfo", "MemTotal:", unknown_kb) * 1024,
                               read_number("/proc", "meminfo", "MemAvailable:", unknown_kb) * 1024};
    FILE *groups = fopen("/proc/self/cgroup", "re");
    if (!groups)
        return room;
    for (char line[PATH_MAX]; fgets(line, sizeof line, groups);) {
        for (size_t index = 0; index < COUNT_OF(hierarchies); index++) {
            const char *marker = strstr(line, hierarchies[index].marker);
            if (marker)
                apply_ancestors(&room, &hierarchies[index],
                                marker + strlen(hierarchies[index].marker));
        }
    }
    fclose(groups);
    return room;
}

uint64_t memory_ceiling(void)
{
    return measure().ceiling;
}

bool memory_has_room(size_t bytes, struct error *error)
{
    if (bytes < LEAST_WEIGHED_BYTES)
        return true;
    uint64_t room = measure().free;
    room -= MIN(room, RESERVE_BYTES);
    return bytes <= room ||
           fail(error, ENOMEM, "out of memory: %zu bytes are needed, and %" PRIu64 " are free",
                bytes, room);
}
