/* frisketctl web: reads its options, and serves until a signal. */
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ipc/ctl/commands.h"
#include "ipc/web/http.h"
#include "ipc/web/port.h"
#include "ipc/web/token.h"
#include "ipc/web/whole.h"

#define DEFAULT_PORT 8470
#define GO_ON (-1)

static const char usage[] =
    "usage: frisketctl [--socket PATH] web [OPTION...]\n"
    "\n"
    "Serve a live page, with an editor for masks and privacy areas, and Prometheus metrics.\n"
    "\n"
    "Options:\n"
    "  --listen ADDRESS           HOST, PORT or HOST:PORT; by default 127.0.0.1:8470\n"
    "  --host NAME                Answer to this name too; it may be repeated\n"
    "  --token-file FILE          Made if missing; by default ~/.local/state/frisket/web-token\n"
    "  --metrics-token-file FILE  A second token, good for /metrics alone; made if missing\n"
    "  --no-token                 Let in every user of this host; only on loopback\n"
    "  --read-only                Show, and change nothing\n"
    "  --cert FILE                Serve HTTPS with this PEM certificate\n"
    "  --key FILE                 The certificate's PEM key\n"
    "\n"
    "Example:\n"
    "    frisketctl web --listen 8080 --read-only\n";

static const struct option options[] = {
    {"socket", required_argument, NULL, 's'},
    {"help", no_argument, NULL, 'h'},
    {"listen", required_argument, NULL, 'l'},
    {"host", required_argument, NULL, 'H'},
    {"token-file", required_argument, NULL, 't'},
    {"token", optional_argument, NULL, 'T'}, /* or it would pass for the last, cut short */
    {"metrics-token-file", required_argument, NULL, 'm'},
    {"no-token", no_argument, NULL, 'n'},
    {"read-only", no_argument, NULL, 'r'},
    {"cert", required_argument, NULL, 'c'},
    {"key", required_argument, NULL, 'k'},
    {NULL},
};

struct web {
    struct site site;
    struct address address;
    bool needs_token;
    const char *token_path;
    char *default_token_path;
    const char *metrics_token_path;
    const char *certificate_path;
    const char *key_path;
    struct identity identity;
};

static int read_address(struct address *address, const char *text)
{
    char with_host[sizeof address->host];
    bool is_port = text[strspn(text, "0123456789")] == '\0';
    snprintf(with_host, sizeof with_host, "%s%s", is_port ? "127.0.0.1:" : "", text);
    if (address_parse(with_host, address))
        return GO_ON;
    return complain(EXIT_USAGE,
                    "--listen takes HOST, PORT or HOST:PORT, such as 0.0.0.0:8470 or [::1]:8470");
}

static int read_host_name(struct site *site, const char *name)
{
    struct address plain = {.port = -1};
    if (!address_parse(name, &plain) || strcmp(plain.host, name) != 0)
        return complain(EXIT_USAGE, "--host takes a name alone, such as cameras.example.org");
    if (site->host_name_count == MOST_HOST_NAMES)
        return complain(EXIT_USAGE, "--host may be given %d times", MOST_HOST_NAMES);
    site->host_names[site->host_name_count++] = name;
    return GO_ON;
}

static int read_option(struct web *web, int letter)
{
    switch (letter) {
    case 'h':
        fputs(usage, stdout);
        return EXIT_DONE;
    case 'l':
        return read_address(&web->address, optarg);
    case 'H':
        return read_host_name(&web->site, optarg);
    case 's':
        web->site.socket = optarg;
        return GO_ON;
    case 't':
        web->token_path = optarg;
        return GO_ON;
    case 'T':
        return complain(EXIT_USAGE, "every user can see a command line, so use --token-file");
    case 'm':
        web->metrics_token_path = optarg;
        return GO_ON;
    case 'n':
        web->needs_token = false;
        return GO_ON;
    case 'r':
        web->site.is_read_only = true;
        return GO_ON;
    case 'c':
        web->certificate_path = optarg;
        return GO_ON;
    case 'k':
        web->key_path = optarg;
        return GO_ON;
    default:
        return EXIT_USAGE;
    }
}

static int read_options(struct web *web, int count, char **words)
{
    int status = GO_ON;
    int letter = 0;
    while (status == GO_ON && (letter = getopt_long(count, words, "h", options, NULL)) != -1)
        status = read_option(web, letter);
    if (status == GO_ON && optind < count)
        return complain(EXIT_USAGE, "web takes only options; see --help");
    if (status == GO_ON && !web->certificate_path != !web->key_path)
        return complain(EXIT_USAGE, "--cert and --key go together");
    return status;
}

static bool read_pem(const char *path, char **text, struct error *error)
{
    FILE *file = fopen(path, "re");
    bool is_read = file && getdelim(text, &(size_t){0}, '\0', file) > 0;
    if (!is_read)
        error_set(error, EINVAL, "cannot read %s: %s", path,
                  file && feof(file) ? "it is empty" : strerror(errno));
    if (file)
        fclose(file);
    return is_read;
}

static bool read_secrets(struct web *web, struct error *error)
{
    if (web->key_path && !(read_pem(web->certificate_path, &web->identity.certificate, error) &&
                           read_pem(web->key_path, &web->identity.key, error)))
        return false;
    if (!web->needs_token)
        return true;
    if (!web->token_path)
        web->token_path = web->default_token_path = token_default_path(error);
    web->site.token = web->token_path ? token_load(web->token_path, error) : NULL;
    if (web->site.token && web->metrics_token_path)
        web->site.metrics_token = token_load(web->metrics_token_path, error);
    return web->site.token && (web->site.metrics_token || !web->metrics_token_path);
}

/* Only a terminal is shown the token. It follows a '#', which browsers do not send. */
static void announce(const struct web *web, const struct port *port)
{
    const char *host = port->is_everywhere ? "localhost" : port->address.host;
    bool is_ipv6 = strchr(host, ':');
    bool shows_token = web->site.token && isatty(STDOUT_FILENO);
    printf("The live page is at %s://%s%s%s:%d/%s%s\n", web->key_path ? "https" : "http",
           is_ipv6 ? "[" : "", host, is_ipv6 ? "]" : "", port->address.port,
           shows_token ? "#token=" : "", shows_token ? web->site.token : "");
    if (web->site.token)
        printf("Its token is in %s\n", web->token_path);
    fflush(stdout);
    if (!port->is_loopback && !web->key_path)
        complain(EXIT_DONE, "pictures and the token cross the network in the clear; see --cert");
}

static void greet_daemon(const struct site *site)
{
    struct frisket *daemon = NULL;
    if (frisket_connect(site->socket, &daemon) != FRISKET_OK)
        complain(EXIT_DONE, "serving, but %s", frisket_error());
    else if (!site->is_read_only)
        whole_sweep(daemon);
    frisket_close(daemon);
}

static int serve(struct web *web)
{
    struct error error;
    struct port port;
    if (!read_secrets(web, &error))
        return complain(EXIT_USAGE, "%s", error.message);
    if (!port_open(&port, &web->address, &error))
        return complain(EXIT_FAILED, "%s", error.message);
    if (!web->needs_token && !port.is_loopback) {
        close(port.fd);
        return complain(EXIT_USAGE, "--no-token is only for a loopback address");
    }
    signal(SIGPIPE, SIG_IGN);
    greet_daemon(&web->site);
    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    sigaddset(&endings, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &endings, NULL);
    struct MHD_Daemon *server = http_start(&web->site, port.fd, &web->identity, &error);
    if (!server)
        return complain(EXIT_USAGE, "%s", error.message);
    announce(web, &port);
    sigwait(&endings, &(int){0});
    /* Stopping waits for calls to the daemon, so a second signal ends the process at once. */
    pthread_sigmask(SIG_UNBLOCK, &endings, NULL);
    MHD_stop_daemon(server);
    return EXIT_DONE;
}

int web_main(const char *socket, int count, char **words)
{
    struct web web = {
        .site.socket = socket, .address = {"127.0.0.1", DEFAULT_PORT}, .needs_token = true};
    int status = read_options(&web, count, words);
    if (status == GO_ON)
        status = serve(&web);
    free(web.default_token_path);
    free(web.site.token);
    free(web.site.metrics_token);
    free(web.identity.certificate);
    free(web.identity.key);
    return status;
}
