/* How a camera or a pipeline is doing. One thread at a time writes it; any may read it. */
#pragma once

#include <pthread.h>

#include "core/base.h"
#include "core/error.h"
#include "gpu/engine.h"

/* Rates and percentiles are over this many of the newest frames. */
#define RECENT_FRAMES 256

/* The reason that a record starts with. */
#define NO_FRAME_YET "no frame has come yet"

enum state {
    STATE_WAITING,
    STATE_STREAMING,
    STATE_FAILED
};
extern const char *const state_names[];

struct frame_times {
    int64_t at_us;
    float mask_us;
    float engine_us;
    float latency_us; /* from dequeue to publication */
};

struct record_data {
    enum state state;
    char reason[1024]; /* may be empty */
    double since;      /* Unix time */
    uint64_t frames;
    uint64_t without_mask; /* frames not published */
    uint64_t late;         /* frames given up by a pipeline that was still busy */
    uint64_t stand_ins;    /* frames published with `missing` in a mask's place */
    uint64_t copied_bytes; /* by a camera's capture path */
    double coverage;
    struct bus_bytes bus;
    struct frame_times recent[RECENT_FRAMES]; /* frame n is at n % RECENT_FRAMES */
};

struct record {
    pthread_mutex_t lock;
    struct record_data data;
    int64_t log_credit_us; /* see record_may_log() */
};

struct record_summary {
    double fps;
    double age_ms; /* negative before the first frame */
    double mask_us;
    double engine_us;
    double latency_p50_us, latency_p90_us, latency_p99_us, latency_max_us;
};

void record_init(struct record *record);

/* Returns whether anything changed. */
bool record_set_state(struct record *record, enum state state, const char *reason);

/* Allows a burst of lines and then one every few seconds, so that a fault that comes and goes
 * cannot flood the log. */
bool record_may_log(struct record *record);

/* The first is for a camera, and the rest for a pipeline. */
void record_capture(struct record *record, int64_t at_us, size_t copied_bytes);
void record_frame(struct record *record, struct frame_times times, double coverage,
                  struct bus_bytes bus);
void record_missing_mask(struct record *record, bool has_stand_in);
void record_late(struct record *record);

enum state record_state(struct record *record);
void record_read(struct record *record, struct record_data *data);
struct record_summary record_summarise(const struct record_data *data);
