/* Plays bytes as a file camera would. */
#pragma once

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "capture/clip/clip.h"
#include "tests/fuzz/fuzz.h"

/* Larger frames only make the search slow. */
#define MOST_FUZZED_FRAME_BYTES (1 << 18)

static inline void read_every_frame(struct clip *clip)
{
    _Atomic uint64_t dropped[DROP_CAUSES] = {0};
    struct error error;
    uint8_t *pixels = malloc(clip->layout.size);
    clip->dropped = dropped;
    while (clip_read(clip, pixels, &error) == STREAM_FRAME)
        require(clip->position <= clip->file_bytes, "each frame takes some of the file");
    clip_rewind(clip);
    clip_read(clip, pixels, &error);
    clip->dropped = NULL;
    free(pixels);
}

static inline int fuzz_clip(const struct container *container, const uint8_t *data, size_t size)
{
    size_t magic_bytes = strlen(container->magic);
    if (size < magic_bytes || memcmp(data, container->magic, magic_bytes) != 0)
        return UNWANTED;
    int fd = memfd_create("clip", MFD_CLOEXEC);
    require(write(fd, data, size) == (ssize_t)size, "the input is stored");
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    struct source_request mode = {.color_matrix = -1, .color_range = -1};
    struct clip clip = {0};
    struct error error = {0};
    if (!clip_open(&clip, &(struct clip_request){path, &mode}, &error))
        require(error.message[0], "a refusal has a message");
    else if (clip.layout.size <= MOST_FUZZED_FRAME_BYTES)
        read_every_frame(&clip);
    clip_close(&clip);
    close(fd);
    return 0;
}
