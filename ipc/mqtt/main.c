/* frisketctl mqtt: checks its options, and keeps a connection to the broker until a signal. */
#include <limits.h>
#include <mosquitto.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/text.h"
#include "core/wait.h"
#include "ipc/ctl/commands.h"
#include "ipc/mqtt/relay.h"

#define PLAIN_PORT 1883
#define TLS_PORT 8883
#define LEAST_RATE 0.001
#define FIRST_PAUSE_MS 250
#define LONGEST_PAUSE_MS 8000

struct mqtt {
    struct broker_settings broker;
    struct relay_settings relay;
};

static volatile sig_atomic_t must_stop;

static bool read_address(struct broker_settings *broker, const char *text, struct error *error)
{
    if (!text)
        return fail(error, EINVAL, "name the broker with --broker HOST; see --help");
    broker->address.port = broker->uses_tls ? TLS_PORT : PLAIN_PORT;
    return (address_parse(text, &broker->address) && broker->address.port != 0) ||
           fail(error, EINVAL, "--broker takes HOST or HOST:PORT, and not a URL");
}

static bool check_prefix(const char *text, struct error *error)
{
    size_t length = strlen(text);
    if (length == 0 || length > MOST_PREFIX_BYTES || text[length - 1] == '/' ||
        strpbrk(text, "+#") || mosquitto_validate_utf8(text, (int)length) != MOSQ_ERR_SUCCESS)
        return fail(error, EINVAL,
                    "--topic takes up to %d bytes of text, with no + or # and no / at the end",
                    MOST_PREFIX_BYTES);
    return true;
}

/* `path` may be NULL. */
static bool check_readable(const char *path, struct error *error)
{
    return !path || access(path, R_OK) == 0 || fail_errno(error, "cannot read %s", path);
}

static bool read_password(struct broker_settings *broker, const char *path, struct error *error)
{
    broker->password = secret_read(path, error);
    return broker->password &&
           (broker->user || fail(error, EINVAL, "--password-file needs --user"));
}

static bool read_broker(struct broker_settings *broker, const struct invocation *invocation,
                        const char *usual_prefix, struct error *error)
{
    const struct mqtt_options *options = &invocation->mqtt;
    *broker = (struct broker_settings){
        .prefix = options->topic ? options->topic : usual_prefix,
        .user = options->user,
        .uses_tls = options->tls || options->authority_path || invocation->key_path,
        .authority_path = options->authority_path,
        .certificate_path = invocation->certificate_path,
        .key_path = invocation->key_path,
    };
    return read_address(broker, options->broker, error) && check_prefix(broker->prefix, error) &&
           check_readable(broker->authority_path, error) &&
           check_readable(broker->certificate_path, error) &&
           check_readable(broker->key_path, error) &&
           (!options->password_path || read_password(broker, options->password_path, error));
}

static bool read_relay(struct relay_settings *relay, const struct invocation *invocation,
                       struct error *error)
{
    double rate = invocation->mqtt.rate;
    if (rate > 0 && rate < LEAST_RATE)
        return fail(error, EINVAL, "--rate takes 0, or at least %g", LEAST_RATE);
    *relay = (struct relay_settings){
        .socket = invocation->socket,
        .sends_results = rate > 0,
        .result_period_us = rate > 0 ? (int64_t)(1e6 / rate) : 0,
        .status_period_us = (int64_t)(invocation->mqtt.status_period_s * 1e6),
    };
    return true;
}

static void on_signal(UNUSED int number)
{
    must_stop = true;
}

/* A fault that lasts is told once. */
static int keep_connected(const struct mqtt *mqtt)
{
    const struct address *address = &mqtt->broker.address;
    struct error told = {0};
    for (int pause_ms = FIRST_PAUSE_MS; !must_stop;
         pause_ms = MIN(2 * pause_ms, LONGEST_PAUSE_MS)) {
        struct error error = {0};
        struct broker *broker = broker_open(&mqtt->broker, &error);
        if (broker) {
            complain(EXIT_DONE, "sending to %s, port %d, under %s/", address->host, address->port,
                     mqtt->broker.prefix);
            int64_t steady_us = deadline_after(LONGEST_PAUSE_MS);
            relay_run(&mqtt->relay, broker, &must_stop, &error);
            broker_close(broker);
            told = (struct error){0};
            pause_ms = clock_us() > steady_us ? FIRST_PAUSE_MS : pause_ms;
        }
        if (error.code == EINVAL)
            return complain(EXIT_USAGE, "%s", error.message);
        if (must_stop)
            break;
        text_repair(error.message);
        if (strcmp(error.message, told.message) != 0)
            complain(EXIT_DONE, "will try %s, port %d, again: %s", address->host, address->port,
                     error.message);
        told = error;
        wait_for_fds(NULL, 0, deadline_after(pause_ms));
    }
    return EXIT_DONE;
}

/* Stopping waits for a call to the daemon, so a second signal ends the process at once. */
static void watch_signals(void)
{
    struct sigaction stopping = {.sa_handler = on_signal, .sa_flags = SA_RESETHAND};
    sigaction(SIGINT, &stopping, NULL);
    sigaction(SIGTERM, &stopping, NULL);
    signal(SIGPIPE, SIG_IGN);
}

int run_mqtt(const struct invocation *invocation)
{
    char host[HOST_NAME_MAX + 1] = "";
    char prefix[MOST_PREFIX_BYTES];
    gethostname(host, sizeof host);
    snprintf(prefix, sizeof prefix, "frisket/%s", host);
    watch_signals();
    struct mqtt mqtt;
    struct error error;
    bool is_read = read_broker(&mqtt.broker, invocation, prefix, &error) &&
                   read_relay(&mqtt.relay, invocation, &error);
    int status = is_read ? keep_connected(&mqtt) : complain(EXIT_USAGE, "%s", error.message);
    free(mqtt.broker.password);
    return status;
}
