#include "ipc/mqtt/relay.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/clock.h"
#include "core/wait.h"
#include "ipc/ctl/call.h"
#include "ipc/mqtt/results.h"
#include "ipc/mqtt/states.h"

#define TICK_US 1000000
#define RETRY_US 500000
#define MATCH_PAUSE_US 200000 /* so that a burst of changes costs few calls */
#define EVENTS_A_TURN 64      /* so that a flood of them cannot starve the broker's connection */
#define PARAMS_KEY "\"params\":"

#define STATE_EVENTS "\"camera\", \"pipeline\", \"config\""

struct relay {
    const struct relay_settings *settings;
    struct broker *broker;
    struct frisket *daemon; /* for events; NULL while there is none */
    struct frisket *asker;  /* for calls, which a flood of events would hold up */
    bool is_missed;         /* its absence has been told */
    struct states states;
    struct results results;
    int64_t connect_due_us;
    int64_t match_due_us;
    int64_t status_due_us;
    uint64_t lost_and_told;
};

static void miss_daemon(struct relay *relay)
{
    if (!relay->is_missed) {
        complain(EXIT_DONE, "%s; waiting for it", frisket_error());
        broker_retain(relay->broker, "state", "no-daemon");
    }
    relay->is_missed = true;
    frisket_close(relay->daemon);
    frisket_close(relay->asker);
    relay->daemon = relay->asker = NULL;
    relay->connect_due_us = clock_us() + RETRY_US;
    states_match(&relay->states, NULL);
}

static bool connect_daemon(struct relay *relay)
{
    const char *events = relay->settings->sends_results ? "{\"events\": [" STATE_EVENTS
                                                          ", \"frame\"]}"
                                                        : "{\"events\": [" STATE_EVENTS "]}";
    return frisket_connect(relay->settings->socket, &relay->daemon) == FRISKET_OK &&
           frisket_call(relay->daemon, "subscribe", events, NULL) == FRISKET_OK &&
           frisket_connect(relay->settings->socket, &relay->asker) == FRISKET_OK;
}

static void send_status(struct relay *relay, cJSON *status)
{
    uint64_t lost = relay->results.lost;
    if (lost > relay->lost_and_told)
        complain(EXIT_DONE, "%" PRIu64 " results were lost to a slow broker or host; see --rate",
                 lost - relay->lost_and_told);
    relay->lost_and_told = lost;
    relay->status_due_us = clock_us() + relay->settings->status_period_us;
    json_add_u64(status, "lost_results", lost);
    char *text = cJSON_PrintUnformatted(status);
    if (text && !broker_is_behind(relay->broker))
        broker_publish(relay->broker, "status", text);
    free(text);
}

static void catch_up(struct relay *relay)
{
    bool is_new = !relay->daemon;
    cJSON *status = !is_new || connect_daemon(relay) ? ask_daemon(relay->asker, "status") : NULL;
    if (!status) {
        miss_daemon(relay);
        return;
    }
    states_match(&relay->states, status);
    relay->match_due_us = clock_us() + MATCH_PAUSE_US;
    if (is_new) {
        if (relay->is_missed)
            complain(EXIT_DONE, "the daemon answers");
        relay->is_missed = false;
        broker_retain(relay->broker, "state", "online");
    }
    if (is_new || clock_us() >= relay->status_due_us)
        send_status(relay, status);
    cJSON_Delete(status);
}

static int64_t catch_up_due_us(const struct relay *relay)
{
    if (!relay->daemon)
        return relay->connect_due_us;
    return relay->states.is_stale ? MIN(relay->match_due_us, relay->status_due_us)
                                  : relay->status_due_us;
}

static void take_event(struct relay *relay, char *text)
{
    cJSON *event = cJSON_Parse(text);
    const char *method = text_at(event, "method");
    const cJSON *params = json_get(event, "params");
    if (strcmp(method, "camera") == 0 || strcmp(method, "pipeline") == 0) {
        states_note(&relay->states, method, params);
    } else if (strcmp(method, "frame") != 0) {
        relay->results.lost += (uint64_t)number_at(params, "count");
        relay->states.is_stale = true;
    } else if (cJSON_GetArraySize(json_get(params, "results")) > 0) {
        /* The params are the event's last member. */
        *strrchr(text, '}') = '\0';
        results_note(&relay->results, text_at(params, "pipeline"),
                     strstr(text, PARAMS_KEY) + strlen(PARAMS_KEY));
    }
    cJSON_Delete(event);
}

/* Returns whether more may be waiting. */
static bool take_events(struct relay *relay)
{
    for (int count = 0; relay->daemon && count < EVENTS_A_TURN; count++) {
        char *text = NULL;
        int result = frisket_next_event(relay->daemon, 0, &text);
        if (result == FRISKET_TIMEOUT || result == FRISKET_INTERRUPTED)
            return false;
        if (result == FRISKET_OK)
            take_event(relay, text);
        else
            miss_daemon(relay);
        free(text);
    }
    return relay->daemon != NULL;
}

bool relay_run(const struct relay_settings *settings, struct broker *broker,
               const volatile sig_atomic_t *must_stop, struct error *error)
{
    struct relay relay = {.settings = settings, .broker = broker};
    states_init(&relay.states, broker);
    results_init(&relay.results, broker, settings->result_period_us);
    bool is_connected = true;
    while (!*must_stop && is_connected) {
        if (clock_us() >= catch_up_due_us(&relay))
            catch_up(&relay);
        int64_t deadline_us = take_events(&relay) ? 0 : clock_us() + TICK_US;
        int64_t results_due_us = results_work(&relay.results);
        deadline_us = MIN(deadline_us, MIN(results_due_us, catch_up_due_us(&relay)));
        struct pollfd fds[] = {broker_pollfd(broker),
                               {relay.daemon ? frisket_fd(relay.daemon) : -1, POLLIN}};
        wait_for_fds(fds, COUNT_OF(fds), deadline_us);
        is_connected = broker_work(broker, error);
    }
    frisket_close(relay.daemon);
    frisket_close(relay.asker);
    results_finish(&relay.results);
    states_finish(&relay.states);
    return is_connected;
}
