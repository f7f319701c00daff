/* One connection to an MQTT broker, from its start to its loss. For one thread. */
#pragma once

#include <poll.h>

#include "ipc/ctl/bridge.h"

#define MOST_PREFIX_BYTES 256

struct broker_settings {
    struct address address;
    const char *prefix; /* of every topic */
    const char *user;   /* this and the rest may be NULL */
    char *password;
    bool uses_tls;
    const char *authority_path;
    const char *certificate_path;
    const char *key_path;
};

/* Is told of each retained topic that broker_recall() finds, without the prefix. */
typedef void recall_function(void *context, const char *topic);

struct broker;

/* Waits until the broker has accepted it. The error's code is EINVAL if the settings are at fault,
 * and trying again cannot help. The settings must outlast the connection. */
struct broker *broker_open(const struct broker_settings *settings, struct error *error);

/* Leaves "offline" in the topic `state`, as the broker does if the connection is lost. */
void broker_close(struct broker *broker);

void broker_recall(struct broker *broker, const char *pattern, recall_function *recall,
                   void *context);

/* Topics are given without the prefix. A retained message is sent until it is acknowledged, and
 * an empty one removes its topic. */
void broker_retain(struct broker *broker, const char *topic, const char *text);
void broker_publish(struct broker *broker, const char *topic, const char *text);

/* Whether messages are piling up here, because the broker or the network is slow. */
bool broker_is_behind(const struct broker *broker);

/* Call broker_work() when this is ready, and at least once a second. It fails at the loss. */
struct pollfd broker_pollfd(const struct broker *broker);
bool broker_work(struct broker *broker, struct error *error);
