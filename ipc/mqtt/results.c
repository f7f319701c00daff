#include "ipc/mqtt/results.h"

#include <stdio.h>

#include "core/clock.h"

void results_init(struct results *results, struct broker *broker, int64_t period_us)
{
    *results =
        (struct results){.broker = broker, .period_us = period_us, .held = cJSON_CreateObject()};
}

void results_finish(struct results *results)
{
    cJSON_Delete(results->held);
}

static void send_or_lose(struct results *results, const char *topic, const char *text)
{
    if (broker_is_behind(results->broker))
        results->lost++;
    else
        broker_publish(results->broker, topic, text);
}

void results_note(struct results *results, const char *pipeline, const char *text)
{
    char topic[2 * NAME_SIZE];
    snprintf(topic, sizeof topic, "results/%s", pipeline);
    if (json_get(results->held, topic)) {
        cJSON_ReplaceItemInObjectCaseSensitive(results->held, topic, cJSON_CreateString(text));
        return;
    }
    send_or_lose(results, topic, text);
    if (results->period_us == 0)
        return;
    if (!results->held->child)
        results->due_us = clock_us() + results->period_us;
    cJSON_AddNullToObject(results->held, topic);
}

int64_t results_work(struct results *results)
{
    if (results->held->child && clock_us() >= results->due_us) {
        cJSON *held = results->held;
        results->held = cJSON_CreateObject();
        results->due_us = clock_us() + results->period_us;
        for (const cJSON *entry = held->child; entry; entry = entry->next) {
            if (cJSON_IsString(entry)) {
                send_or_lose(results, entry->string, entry->valuestring);
                cJSON_AddNullToObject(results->held, entry->string);
            }
        }
        cJSON_Delete(held);
    }
    return results->held->child ? results->due_us : NEVER;
}
