#include "daemon/record.h"

#include <math.h>
#include <string.h>

#include "core/clock.h"
#include "core/text.h"

#define LOG_INTERVAL_US 5000000LL
#define LOG_BURST 10

/* A rate is taken over about this long, so that it follows a change soon. */
#define RATE_WINDOW_US 2000000

const char *const state_names[] = {"waiting", "streaming", "failed"};

static double unix_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    long milliseconds = now.tv_nsec / 1000000;
    return (double)now.tv_sec + (double)milliseconds / 1000;
}

void record_init(struct record *record)
{
    *record = (struct record){.lock = PTHREAD_MUTEX_INITIALIZER,
                              .data = {STATE_WAITING, NO_FRAME_YET, unix_time()}};
}

bool record_set_state(struct record *record, enum state state, const char *reason)
{
    struct record_data *data = &record->data;
    if (data->state == state && strncmp(data->reason, reason, sizeof data->reason - 1) == 0)
        return false;
    pthread_mutex_lock(&record->lock);
    if (data->state != state)
        data->since = unix_time();
    data->state = state;
    text_copy(data->reason, sizeof data->reason, reason);
    pthread_mutex_unlock(&record->lock);
    return true;
}

bool record_may_log(struct record *record)
{
    int64_t now_us = clock_us() + LOG_BURST * LOG_INTERVAL_US; /* so that 0 is full credit */
    int64_t spent_us = MAX(record->log_credit_us, now_us - LOG_BURST * LOG_INTERVAL_US);
    if (spent_us + LOG_INTERVAL_US > now_us)
        return false;
    record->log_credit_us = spent_us + LOG_INTERVAL_US;
    return true;
}

void record_capture(struct record *record, int64_t at_us, size_t copied_bytes)
{
    struct record_data *data = &record->data;
    pthread_mutex_lock(&record->lock);
    data->recent[data->frames++ % RECENT_FRAMES] = (struct frame_times){at_us};
    data->copied_bytes += copied_bytes;
    pthread_mutex_unlock(&record->lock);
}

void record_frame(struct record *record, struct frame_times times, double coverage,
                  struct bus_bytes bus)
{
    struct record_data *data = &record->data;
    pthread_mutex_lock(&record->lock);
    data->recent[data->frames++ % RECENT_FRAMES] = times;
    data->coverage = coverage;
    data->bus.read += bus.read;
    data->bus.written += bus.written;
    pthread_mutex_unlock(&record->lock);
}

void record_missing_mask(struct record *record, bool has_stand_in)
{
    pthread_mutex_lock(&record->lock);
    if (has_stand_in)
        record->data.stand_ins++;
    else
        record->data.without_mask++;
    pthread_mutex_unlock(&record->lock);
}

void record_late(struct record *record)
{
    pthread_mutex_lock(&record->lock);
    record->data.late++;
    pthread_mutex_unlock(&record->lock);
}

enum state record_state(struct record *record)
{
    pthread_mutex_lock(&record->lock);
    enum state state = record->data.state;
    pthread_mutex_unlock(&record->lock);
    return state;
}

void record_read(struct record *record, struct record_data *data)
{
    pthread_mutex_lock(&record->lock);
    *data = record->data;
    pthread_mutex_unlock(&record->lock);
}

/* By bytes, since qsort() would be most of what `status` costs. */
static void sort(uint32_t *values, size_t count)
{
    uint32_t sorted[RECENT_FRAMES];
    for (unsigned shift = 0; shift < 32; shift += 8) {
        uint16_t starts[256 + 1] = {0};
        for (size_t index = 0; index < count; index++)
            starts[(values[index] >> shift & 0xff) + 1]++;
        if (starts[1] == count)
            continue;
        for (size_t digit = 1; digit < 256; digit++)
            starts[digit] += starts[digit - 1];
        for (size_t index = 0; index < count; index++)
            sorted[starts[values[index] >> shift & 0xff]++] = values[index];
        memcpy(values, sorted, count * sizeof *values);
    }
}

static uint32_t percentile(const uint32_t *sorted, size_t count, size_t percent)
{
    return sorted[count * percent / 100];
}

static const struct frame_times *frame_of_age(const struct record_data *data, size_t age)
{
    return &data->recent[(data->frames - 1 - age) % RECENT_FRAMES];
}

static double rate(const struct record_data *data, size_t count, int64_t now_us)
{
    int64_t newest_us = frame_of_age(data, 0)->at_us;
    size_t age = 1;
    while (age + 1 < count && newest_us - frame_of_age(data, age)->at_us < RATE_WINDOW_US)
        age++;
    if (count < 2 || data->state != STATE_STREAMING)
        return 0;
    /* Once the next frame is well overdue, the silence counts too. */
    int64_t span_us = newest_us - frame_of_age(data, age)->at_us;
    int64_t overdue_us = now_us - newest_us - 2 * span_us / (int64_t)age;
    return (double)age * 1e6 / (double)MAX(span_us + MAX(overdue_us, 0), 1);
}

struct record_summary record_summarise(const struct record_data *data)
{
    struct record_summary summary = {.age_ms = -1};
    size_t count = MIN(data->frames, RECENT_FRAMES);
    if (count == 0)
        return summary;
    int64_t now_us = clock_us();
    summary.age_ms = (double)(now_us - frame_of_age(data, 0)->at_us) / 1000;
    summary.fps = rate(data, count, now_us);
    uint32_t latencies[RECENT_FRAMES];
    for (size_t index = 0; index < count; index++) {
        latencies[index] = (uint32_t)fminf(data->recent[index].latency_us, 4e9f);
        summary.mask_us += data->recent[index].mask_us / (double)count;
        summary.engine_us += data->recent[index].engine_us / (double)count;
    }
    /* A camera has no such times. */
    if (summary.engine_us == 0)
        return summary;
    sort(latencies, count);
    summary.latency_p50_us = percentile(latencies, count, 50);
    summary.latency_p90_us = percentile(latencies, count, 90);
    summary.latency_p99_us = percentile(latencies, count, 99);
    summary.latency_max_us = latencies[count - 1];
    return summary;
}
