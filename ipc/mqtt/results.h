/* Frames' results, on their way to the broker. */
#pragma once

#include "ipc/mqtt/broker.h"

struct results {
    struct broker *broker;
    int64_t period_us; /* the least from one message of a pipeline to the next; may be 0 */
    int64_t due_us;
    cJSON *held; /* by topic: null if it has had its turn, or the text that waits for the next */
    uint64_t lost;
};

void results_init(struct results *results, struct broker *broker, int64_t period_us);
void results_finish(struct results *results);

/* `text` is a `frame` event's params, as the daemon wrote them: a tag is more than a double holds.
 */
void results_note(struct results *results, const char *pipeline, const char *text);

/* Sends what was held back, if it is due. Returns when to call again. */
int64_t results_work(struct results *results);
