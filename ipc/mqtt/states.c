#include "ipc/mqtt/states.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ipc/ctl/call.h"

#define UNKNOWN "{\"state\":\"unknown\",\"reason\":\"the daemon does not answer\"}"

/* A topic is one of these and a name, as in the status. */
static const char *const groups[] = {"cameras", "pipelines"};

static void on_recall(void *own, const char *topic)
{
    struct states *states = own;
    if (json_get(states->sent, topic))
        return;
    cJSON_AddStringToObject(states->sent, topic, "");
    states->is_stale = true;
}

void states_init(struct states *states, struct broker *broker)
{
    *states = (struct states){.broker = broker, .sent = cJSON_CreateObject(), .is_stale = true};
    broker_recall(broker, "cameras/+", on_recall, states);
    broker_recall(broker, "pipelines/+", on_recall, states);
}

void states_finish(struct states *states)
{
    cJSON_Delete(states->sent);
}

/* Returns the topic's entry, taken out of `sent`. */
static cJSON *send_if_new(struct states *states, const char *topic, const char *text)
{
    cJSON *entry = cJSON_DetachItemFromObjectCaseSensitive(states->sent, topic);
    if (entry && strcmp(entry->valuestring, text) == 0)
        return entry;
    broker_retain(states->broker, topic, text);
    cJSON_Delete(entry);
    return cJSON_CreateString(text);
}

static void send_state(struct states *states, const char *group, const char *name,
                       const cJSON *source, cJSON *kept)
{
    if (strcmp(group, "pipelines") == 0 && is_page_pipeline(name))
        return;
    char topic[2 * NAME_SIZE];
    snprintf(topic, sizeof topic, "%s/%s", group, name);
    cJSON *state = cJSON_CreateObject();
    cJSON_AddStringToObject(state, "state", text_at(source, "state"));
    json_add_text(state, "reason", cJSON_GetStringValue(json_get(source, "reason")));
    char *text = cJSON_PrintUnformatted(state);
    if (text)
        cJSON_AddItemToObject(kept, topic, send_if_new(states, topic, text));
    free(text);
    cJSON_Delete(state);
}

void states_note(struct states *states, const char *noun, const cJSON *params)
{
    const char *group = strcmp(noun, "camera") == 0 ? "cameras" : "pipelines";
    send_state(states, group, text_at(params, noun), params, states->sent);
}

void states_match(struct states *states, const cJSON *status)
{
    cJSON *kept = cJSON_CreateObject();
    for (size_t index = 0; index < COUNT_OF(groups); index++) {
        const cJSON *entries = json_get(status, groups[index]);
        const cJSON *entry = NULL;
        cJSON_ArrayForEach (entry, entries)
            send_state(states, groups[index], entry->string, entry, kept);
    }
    const cJSON *left = NULL;
    cJSON_ArrayForEach (left, states->sent) {
        if (status || strcmp(left->valuestring, UNKNOWN) != 0)
            broker_retain(states->broker, left->string, status ? "" : UNKNOWN);
        if (!status)
            cJSON_AddStringToObject(kept, left->string, UNKNOWN);
    }
    cJSON_Delete(states->sent);
    states->sent = kept;
    states->is_stale = false;
}
