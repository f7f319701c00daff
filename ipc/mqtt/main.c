/* frisketctl mqtt: reads its options, and keeps a connection to the broker until a signal. */
#include <getopt.h>
#include <limits.h>
#include <mosquitto.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/text.h"
#include "core/wait.h"
#include "ipc/ctl/commands.h"
#include "ipc/mqtt/relay.h"

#define PLAIN_PORT 1883
#define TLS_PORT 8883
#define NO_PORT (-1)
#define FIRST_PAUSE_MS 250
#define LONGEST_PAUSE_MS 8000
#define GO_ON (-1)

static const char usage[] =
    "usage: frisketctl [--socket PATH] mqtt --broker HOST[:PORT] [OPTION...]\n"
    "\n"
    "Send the states of cameras and pipelines, and their results, to an MQTT broker.\n"
    "\n"
    "Options:\n"
    "  --broker HOST[:PORT]  The port is by default 1883, or 8883 with TLS\n"
    "  --topic PREFIX        What every topic starts with; by default frisket/HOSTNAME\n"
    "  --rate HZ             The most results a second for each pipeline, or 0; by default all\n"
    "  --status-every SEC    How often the whole status is sent; by default 10\n"
    "  --user NAME           Log in to the broker\n"
    "  --password-file FILE  Holds the user's password\n"
    "  --tls                 Use TLS, and trust this host's authorities\n"
    "  --ca-file FILE        Use TLS, and trust only these\n"
    "  --cert FILE           Use TLS, and show the broker this certificate\n"
    "  --key FILE            The certificate's key\n"
    "\n"
    "Example:\n"
    "    frisketctl mqtt --broker broker.example.org --tls --rate 2\n";

static const struct option options[] = {
    {"socket", required_argument, NULL, 's'},
    {"help", no_argument, NULL, 'h'},
    {"broker", required_argument, NULL, 'b'},
    {"topic", required_argument, NULL, 't'},
    {"rate", required_argument, NULL, 'r'},
    {"status-every", required_argument, NULL, 'e'},
    {"user", required_argument, NULL, 'u'},
    {"password-file", required_argument, NULL, 'p'},
    {"password", optional_argument, NULL, 'P'}, /* or it would pass for the last, cut short */
    {"tls", no_argument, NULL, 'T'},
    {"ca-file", required_argument, NULL, 'a'},
    {"cert", required_argument, NULL, 'c'},
    {"key", required_argument, NULL, 'k'},
    {NULL},
};

struct mqtt {
    struct broker_settings broker;
    struct relay_settings relay;
};

static volatile sig_atomic_t must_stop;

static bool read_number(const char *text, double least, double most, double *number)
{
    char *end = NULL;
    *number = strtod(text, &end);
    return end != text && *end == '\0' && *number >= least && *number <= most;
}

static int read_rate(struct relay_settings *relay, const char *text)
{
    double rate = 0;
    if (!read_number(text, 0, 1e6, &rate) || (rate > 0 && rate < 0.001))
        return complain(EXIT_USAGE, "--rate takes 0, or a number from 0.001 to 1000000");
    relay->sends_results = rate > 0;
    relay->result_period_us = rate > 0 ? (int64_t)(1e6 / rate) : 0;
    return GO_ON;
}

static int read_status_period(struct relay_settings *relay, const char *text)
{
    double seconds = 0;
    if (!read_number(text, 0.1, 86400, &seconds))
        return complain(EXIT_USAGE, "--status-every takes seconds, from 0.1 to 86400");
    relay->status_period_us = (int64_t)(seconds * 1e6);
    return GO_ON;
}

static int read_prefix(struct broker_settings *broker, const char *text)
{
    size_t length = strlen(text);
    if (length == 0 || length > MOST_PREFIX_BYTES || text[length - 1] == '/' ||
        strpbrk(text, "+#") || mosquitto_validate_utf8(text, (int)length) != MOSQ_ERR_SUCCESS)
        return complain(EXIT_USAGE,
                        "--topic takes up to %d bytes of text, with no + or # and no / at the end",
                        MOST_PREFIX_BYTES);
    broker->prefix = text;
    return GO_ON;
}

static int read_password(struct broker_settings *broker, const char *path)
{
    struct error error;
    free(broker->password);
    broker->password = secret_read(path, &error);
    return broker->password ? GO_ON : complain(EXIT_USAGE, "%s", error.message);
}

static int read_tls_path(struct broker_settings *broker, const char **field, const char *path)
{
    broker->uses_tls = true;
    *field = path;
    return access(path, R_OK) == 0
               ? GO_ON
               : complain(EXIT_USAGE, "cannot read %s: %s", path, strerror(errno));
}

static int read_option(struct mqtt *mqtt, int letter)
{
    struct broker_settings *broker = &mqtt->broker;
    switch (letter) {
    case 'h':
        fputs(usage, stdout);
        return EXIT_DONE;
    case 's':
        mqtt->relay.socket = optarg;
        return GO_ON;
    case 'b':
        if (address_parse(optarg, &broker->address) && broker->address.port != 0)
            return GO_ON;
        return complain(EXIT_USAGE, "--broker takes HOST or HOST:PORT, and not a URL");
    case 't':
        return read_prefix(broker, optarg);
    case 'r':
        return read_rate(&mqtt->relay, optarg);
    case 'e':
        return read_status_period(&mqtt->relay, optarg);
    case 'u':
        broker->user = optarg;
        return GO_ON;
    case 'p':
        return read_password(broker, optarg);
    case 'P':
        return complain(EXIT_USAGE, "every user can see a command line, so use --password-file");
    case 'T':
        broker->uses_tls = true;
        return GO_ON;
    case 'a':
        return read_tls_path(broker, &broker->authority_path, optarg);
    case 'c':
        return read_tls_path(broker, &broker->certificate_path, optarg);
    case 'k':
        return read_tls_path(broker, &broker->key_path, optarg);
    default:
        return EXIT_USAGE;
    }
}

static int read_options(struct mqtt *mqtt, int count, char **words)
{
    struct broker_settings *broker = &mqtt->broker;
    int status = GO_ON;
    int letter = 0;
    while (status == GO_ON && (letter = getopt_long(count, words, "h", options, NULL)) != -1)
        status = read_option(mqtt, letter);
    if (status != GO_ON)
        return status;
    if (optind < count || !broker->address.host[0])
        return complain(EXIT_USAGE, "name the broker with --broker HOST; see --help");
    if (broker->password && !broker->user)
        return complain(EXIT_USAGE, "--password-file needs --user");
    if (!broker->certificate_path != !broker->key_path)
        return complain(EXIT_USAGE, "--cert and --key go together");
    if (broker->address.port == NO_PORT)
        broker->address.port = broker->uses_tls ? TLS_PORT : PLAIN_PORT;
    return GO_ON;
}

static void on_signal(int number UNUSED)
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
            pause_ms = deadline_after(0) > steady_us ? FIRST_PAUSE_MS : pause_ms;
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

int mqtt_main(const char *socket, int count, char **words)
{
    char host[HOST_NAME_MAX + 1] = "";
    char prefix[MOST_PREFIX_BYTES];
    gethostname(host, sizeof host);
    snprintf(prefix, sizeof prefix, "frisket/%s", host);
    struct mqtt mqtt = {
        .broker = {.address.port = NO_PORT, .prefix = prefix},
        .relay = {.socket = socket, .sends_results = true, .status_period_us = 10000000},
    };
    int status = read_options(&mqtt, count, words);
    if (status == GO_ON) {
        /* Stopping waits for a call to the daemon, so a second signal ends the process at once. */
        struct sigaction stopping = {.sa_handler = on_signal, .sa_flags = SA_RESETHAND};
        sigaction(SIGINT, &stopping, NULL);
        sigaction(SIGTERM, &stopping, NULL);
        signal(SIGPIPE, SIG_IGN);
        status = keep_connected(&mqtt);
    }
    free(mqtt.broker.password);
    return status;
}
