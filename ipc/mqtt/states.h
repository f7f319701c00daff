/* The retained topics of cameras and pipelines: what the broker has, and keeping that true. */
#pragma once

#include "ipc/mqtt/broker.h"

struct states {
    struct broker *broker;
    cJSON *sent;   /* each topic's text */
    bool is_stale; /* the broker may have a topic of something that is gone */
};

/* Asks the broker for what an earlier run left there. The states must then stay in place. */
void states_init(struct states *states, struct broker *broker);
void states_finish(struct states *states);

/* Takes the params of a `camera` or `pipeline` event. */
void states_note(struct states *states, const char *noun, const cJSON *params);

/* Sends what differs from a status, and removes the topics of what is not in it.
 * With no status, every state becomes "unknown". */
void states_match(struct states *states, const cJSON *status);
