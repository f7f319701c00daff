/* frisketctl web: checks its options, and serves until a signal. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "core/text.h"
#include "ipc/ctl/commands.h"
#include "ipc/web/http.h"
#include "ipc/web/port.h"
#include "ipc/web/token.h"
#include "ipc/web/whole.h"

#define DEFAULT_PORT 8470

struct web {
    struct site site;
    struct address address;
    const char *token_path;
    char *default_token_path;
    struct identity identity;
};

static bool read_address(struct address *address, const char *text, struct error *error)
{
    char with_host[sizeof address->host];
    snprintf(with_host, sizeof with_host, "%s%s", text_is_digits(text) ? "127.0.0.1:" : "", text);
    return address_parse(with_host, address) ||
           fail(error, EINVAL,
                "--listen takes HOST, PORT or HOST:PORT, such as 0.0.0.0:8470 or [::1]:8470");
}

static bool check_host_names(struct texts names, struct error *error)
{
    for (size_t index = 0; index < names.count; index++) {
        struct address plain;
        if (!address_parse(names.at[index], &plain) || strcmp(plain.host, names.at[index]) != 0)
            return fail(error, EINVAL, "--host takes a name alone, such as cameras.example.org");
    }
    return true;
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

static bool read_tokens(struct web *web, const struct web_options *options, struct error *error)
{
    web->token_path = options->token_path;
    if (!web->token_path)
        web->token_path = web->default_token_path = token_default_path(error);
    web->site.token = web->token_path ? token_load(web->token_path, error) : NULL;
    if (!web->site.token || !options->metrics_token_path)
        return web->site.token != NULL;
    web->site.metrics_token = token_load(options->metrics_token_path, error);
    return web->site.metrics_token != NULL;
}

static bool read_options(struct web *web, const struct invocation *invocation, struct error *error)
{
    const struct web_options *options = &invocation->web;
    web->site = (struct site){.socket = invocation->socket,
                              .is_read_only = options->is_read_only,
                              .host_names = {options->hosts.at, options->hosts.count}};
    if ((options->listen && !read_address(&web->address, options->listen, error)) ||
        !check_host_names(web->site.host_names, error))
        return false;
    if (invocation->key_path &&
        !(read_pem(invocation->certificate_path, &web->identity.certificate, error) &&
          read_pem(invocation->key_path, &web->identity.key, error)))
        return false;
    return options->has_no_token || read_tokens(web, options, error);
}

/* Only a terminal is shown the token. It follows a '#', which browsers do not send. */
static void announce(const struct web *web, const struct port *port)
{
    const char *host = port->is_everywhere ? "localhost" : port->address.host;
    bool is_ipv6 = strchr(host, ':');
    bool shows_token = web->site.token && isatty(STDOUT_FILENO);
    printf("The live page is at %s://%s%s%s:%d/%s%s\n", web->identity.key ? "https" : "http",
           is_ipv6 ? "[" : "", host, is_ipv6 ? "]" : "", port->address.port,
           shows_token ? "#token=" : "", shows_token ? web->site.token : "");
    if (web->site.token)
        printf("Its token is in %s\n", web->token_path);
    fflush(stdout);
    if (!port->is_loopback && !web->identity.key)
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
    if (!port_open(&port, &web->address, &error))
        return complain(EXIT_FAILED, "%s", error.message);
    if (!web->site.token && !port.is_loopback) {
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
    sd_notify(0, "READY=1");
    sigwait(&endings, &(int){0});
    /* Stopping waits for calls to the daemon, so a second signal ends the process at once. */
    pthread_sigmask(SIG_UNBLOCK, &endings, NULL);
    MHD_stop_daemon(server);
    return EXIT_DONE;
}

int run_web(const struct invocation *invocation)
{
    struct web web = {.address = {"127.0.0.1", DEFAULT_PORT}};
    struct error error;
    int status = read_options(&web, invocation, &error) ? serve(&web)
                                                        : complain(EXIT_USAGE, "%s", error.message);
    free(web.default_token_path);
    free(web.site.token);
    free(web.site.metrics_token);
    free(web.identity.certificate);
    free(web.identity.key);
    return status;
}
