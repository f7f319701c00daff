#include "ipc/mqtt/broker.h"

#include <mosquitto.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/clock.h"
#include "core/text.h"
#include "core/wait.h"

/* The broker announces a silent host as offline after one and a half times this. */
#define KEEPALIVE_SECONDS 10
#define ACCEPT_TIMEOUT_MS 10000
#define FAREWELL_TIMEOUT_MS 1000
#define TURN_MS 100
#define MOST_BACKLOG_BYTES (4 << 20)
#define TOPIC_SIZE (MOST_PREFIX_BYTES + 2 * NAME_SIZE)
#define OFFLINE "offline"
#define UNANSWERED (-1)

struct broker {
    const struct broker_settings *settings;
    struct mosquitto *client;
    int answer; /* to the request to connect */
    bool is_connected;
    size_t unsent;       /* messages not yet written or, if retained, not yet acknowledged */
    size_t backlog;      /* bytes published since all before them had been written */
    char complaint[256]; /* the library's first, which tells more of TLS than its codes do */
    recall_function *recall;
    void *context;
};

static void on_connect(UNUSED struct mosquitto *client, void *own, int answer)
{
    ((struct broker *)own)->answer = answer;
}

static void on_publish(UNUSED struct mosquitto *client, void *own, UNUSED int id)
{
    ((struct broker *)own)->unsent--;
}

static void on_message(UNUSED struct mosquitto *client, void *own,
                       const struct mosquitto_message *message)
{
    struct broker *broker = own;
    size_t length = strlen(broker->settings->prefix) + 1;
    if (message->retain && broker->recall && strlen(message->topic) > length)
        broker->recall(broker->context, message->topic + length);
}

static void on_log(UNUSED struct mosquitto *client, void *own, int level, const char *text)
{
    struct broker *broker = own;
    if (level == MOSQ_LOG_ERR && !broker->complaint[0])
        text_copy(broker->complaint, sizeof broker->complaint, text);
}

static void name_topic(const struct broker *broker, const char *topic, char full[TOPIC_SIZE])
{
    snprintf(full, TOPIC_SIZE, "%s/%s", broker->settings->prefix, topic);
}

/* Without this, OpenSSL would stop to ask for a key's passphrase. */
static int give_no_passphrase(UNUSED char *text, UNUSED int size, UNUSED int writes,
                              UNUSED void *own)
{
    return 0;
}

static int configure_tls(struct mosquitto *client, const struct broker_settings *settings)
{
    /* The library takes a client's certificate only along with authorities. */
    return mosquitto_tls_set(client, settings->authority_path,
                             settings->authority_path ? NULL : "/etc/ssl/certs",
                             settings->certificate_path, settings->key_path, give_no_passphrase);
}

static bool configure(struct broker *broker, struct error *error)
{
    const struct broker_settings *settings = broker->settings;
    struct mosquitto *client = broker->client;
    char topic[TOPIC_SIZE];
    name_topic(broker, "state", topic);
    mosquitto_connect_callback_set(client, on_connect);
    mosquitto_publish_callback_set(client, on_publish);
    mosquitto_message_callback_set(client, on_message);
    mosquitto_log_callback_set(client, on_log);
    mosquitto_int_option(client, MOSQ_OPT_TCP_NODELAY, true);
    int result = mosquitto_will_set(client, topic, strlen(OFFLINE), OFFLINE, 1, true);
    if (result == MOSQ_ERR_SUCCESS && settings->user)
        result = mosquitto_username_pw_set(client, settings->user, settings->password);
    if (result == MOSQ_ERR_SUCCESS && settings->uses_tls)
        result = configure_tls(client, settings);
    return result == MOSQ_ERR_SUCCESS || fail(error, EINVAL, "%s", mosquitto_strerror(result));
}

static bool fail_with(const struct broker *broker, int result, struct error *error)
{
    const char *reason = broker->complaint[0] ? broker->complaint : mosquitto_strerror(result);
    if (broker->answer > 0)
        reason = mosquitto_connack_string(broker->answer);
    return fail(error, EIO, "%s", reason);
}

static bool get_accepted(struct broker *broker, struct error *error)
{
    const struct address *address = &broker->settings->address;
    int result = mosquitto_connect(broker->client, address->host, address->port, KEEPALIVE_SECONDS);
    int64_t deadline_us = deadline_after(ACCEPT_TIMEOUT_MS);
    while (result == MOSQ_ERR_SUCCESS && broker->answer == UNANSWERED) {
        if (clock_us() > deadline_us)
            return fail(error, ETIMEDOUT, "it does not answer");
        result = mosquitto_loop(broker->client, TURN_MS, 1);
    }
    broker->is_connected = result == MOSQ_ERR_SUCCESS && broker->answer == 0;
    return broker->is_connected || fail_with(broker, result, error);
}

struct broker *broker_open(const struct broker_settings *settings, struct error *error)
{
    struct broker *broker = allocate(1, sizeof *broker, error);
    if (!broker)
        return NULL;
    *broker = (struct broker){.settings = settings, .answer = UNANSWERED};
    mosquitto_lib_init();
    /* With the same identity as before, the broker ends a connection that it has not seen die.
     * That one's "offline" then comes before this one's "online", and not after. */
    broker->client = mosquitto_new(settings->prefix, true, broker);
    if (!broker->client)
        error_set_errno(error, "cannot make a client");
    else if (configure(broker, error) && get_accepted(broker, error))
        return broker;
    broker_close(broker);
    return NULL;
}

void broker_close(struct broker *broker)
{
    if (broker->is_connected) {
        broker->recall = NULL;
        broker_retain(broker, "state", OFFLINE);
        int64_t deadline_us = deadline_after(FAREWELL_TIMEOUT_MS);
        while (broker->unsent > 0 && clock_us() < deadline_us &&
               mosquitto_loop(broker->client, TURN_MS, 1) == MOSQ_ERR_SUCCESS)
            continue;
        /* Otherwise the broker is left to find the connection lost, and to say so itself. */
        if (broker->unsent == 0)
            mosquitto_disconnect(broker->client);
    }
    mosquitto_destroy(broker->client);
    mosquitto_lib_cleanup();
    free(broker);
}

void broker_recall(struct broker *broker, const char *pattern, recall_function *recall,
                   void *context)
{
    char full[TOPIC_SIZE];
    name_topic(broker, pattern, full);
    broker->recall = recall;
    broker->context = context;
    mosquitto_subscribe(broker->client, NULL, full, 0);
}

static void send_message(struct broker *broker, const char *topic, const char *text, bool retains)
{
    char full[TOPIC_SIZE];
    name_topic(broker, topic, full);
    broker->unsent++;
    broker->backlog = (mosquitto_want_write(broker->client) ? broker->backlog : 0) + strlen(text);
    /* A failure is the connection's, and shows in broker_work(). */
    mosquitto_publish(broker->client, NULL, full, (int)strlen(text), text, retains ? 1 : 0,
                      retains);
}

void broker_retain(struct broker *broker, const char *topic, const char *text)
{
    send_message(broker, topic, text, true);
}

void broker_publish(struct broker *broker, const char *topic, const char *text)
{
    send_message(broker, topic, text, false);
}

bool broker_is_behind(const struct broker *broker)
{
    return broker->backlog >= MOST_BACKLOG_BYTES && mosquitto_want_write(broker->client);
}

struct pollfd broker_pollfd(const struct broker *broker)
{
    return (struct pollfd){mosquitto_socket(broker->client),
                           POLLIN | (mosquitto_want_write(broker->client) ? POLLOUT : 0)};
}

bool broker_work(struct broker *broker, struct error *error)
{
    int result = mosquitto_loop(broker->client, 0, 1);
    broker->is_connected = result == MOSQ_ERR_SUCCESS;
    return broker->is_connected || fail_with(broker, result, error);
}
