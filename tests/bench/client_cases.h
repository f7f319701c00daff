/* What the cases on clients share. Frames are YUYV colour bars, on the CPU engine. */
#pragma once

#include "tests/bench/bench.h"
#include "tests/bench/live.h"

#define CLIENT_FPS 60

struct frame_size {
    const char *name;
    uint32_t width;
    uint32_t height;
};

/* "GROUP-SIZE". Good until the next call. */
const char *client_case_name(const char *group, const struct frame_size *size);

/* A pipeline `out`. Unless `is_whole`, its mask is so small that making a frame costs little. */
void client_start_bars(struct live_daemon *daemon, const struct frame_size *size, bool is_whole);

void run_serving_cases(const struct frame_size *size);
void run_pipe_cases(const struct frame_size *size);
