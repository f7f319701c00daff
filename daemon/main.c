/* frisketd: reads the command line and the config, and runs in one of its modes. */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "config/schema.h"
#include "config/state.h"
#include "core/log.h"
#include "daemon/batch.h"
#include "daemon/budget.h"
#include "daemon/confine.h"
#include "daemon/control.h"
#include "daemon/copies.h"
#include "ipc/protocol.h"

enum {
    EXIT_BAD_INPUT = 2,
    GO_ON = -1
};

static const char usage[] =
    "Usage: frisketd [--config FILE] [--state-dir DIR] [--engine ENGINE] [--runtime-dir DIR]\n"
    "  or:  frisketd [--config FILE] [--engine ENGINE] --batch --output DIR [--output-format F]\n"
    "  or:  frisketd [--config FILE] [--state-dir DIR] --check\n"
    "  or:  frisketd --schema\n"
    "\n"
    "Runs cameras' frames through masked filters, and shares the results with other programs.\n"
    "\n"
    "Options:\n"
    "  --config FILE      by default " DEFAULT_CONFIG "\n"
    "  --state-dir DIR    where changes made over the socket are saved; by default they are not\n"
    "  --engine ENGINE    auto (the default), cuda or cpu\n"
    "  --runtime-dir DIR  where the sockets go; by default " DEFAULT_RUNTIME_DIR "\n"
    "  --batch            run the file cameras once to their end, writing files into --output\n"
    "  --output-format F  raw (the default), npy, png or y4m\n"
    "  --check            check the config, print the memory that it needs, and exit\n"
    "  --schema           print the config's JSON Schema\n"
    "\n"
    "SIGHUP reloads the config file. SIGTERM and SIGINT stop the daemon.\n"
    "\n"
    "Exit status: 2 for a bad config, saved state or command line, 1 for any other failure.\n";

struct options {
    const char *config;
    const char *engine;
    const char *runtime_dir;
    const char *state_dir;
    struct batch_target target;
    bool check;
    bool batch;
};

static int print_schema(void)
{
    cJSON *schema = schema_create("Frisket config", settings_params);
    char *text = cJSON_Print(schema);
    bool printed = text && puts(text) >= 0 && fflush(stdout) == 0;
    free(text);
    cJSON_Delete(schema);
    return printed ? EXIT_SUCCESS : EXIT_FAILURE;
}

static bool check_options(struct options *options, const char *format, struct error *error)
{
    if (options->batch != (options->target.folder != NULL))
        return fail(error, EINVAL, "--batch and --output DIR go together");
    if (format && !options->batch)
        return fail(error, EINVAL, "--output-format is for --batch");
    options->target.format = output_format_find(format ? format : "raw", error);
    return options->target.format != NULL;
}

static int read_options(int argc, char **argv, struct options *options)
{
    static const struct option table[] = {
        {"config", required_argument, NULL, 'c'},
        {"engine", required_argument, NULL, 'e'},
        {"runtime-dir", required_argument, NULL, 'r'},
        {"state-dir", required_argument, NULL, 't'},
        {"output", required_argument, NULL, 'o'},
        {"output-format", required_argument, NULL, 'f'},
        {"batch", no_argument, NULL, 'b'},
        {"check", no_argument, NULL, 'k'},
        {"schema", no_argument, NULL, 's'},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'v'},
        {NULL},
    };
    const char *format = NULL;
    for (int letter; (letter = getopt_long(argc, argv, "h", table, NULL)) != -1;) {
        switch (letter) {
        case 'c':
            options->config = optarg;
            break;
        case 'e':
            options->engine = optarg;
            break;
        case 'r':
            options->runtime_dir = optarg;
            break;
        case 't':
            options->state_dir = optarg;
            break;
        case 'o':
            options->target.folder = optarg;
            break;
        case 'f':
            format = optarg;
            break;
        case 'b':
            options->batch = true;
            break;
        case 'k':
            options->check = true;
            break;
        case 's':
            return print_schema();
        case 'h':
            fputs(usage, stdout);
            return EXIT_SUCCESS;
        case 'v':
            puts("frisketd " FRISKET_VERSION);
            return EXIT_SUCCESS;
        default:
            fputs(usage, stderr);
            return EXIT_BAD_INPUT;
        }
    }
    struct error error;
    if (optind < argc)
        log_line(LEVEL_ERROR, "unexpected %s; a config follows --config", argv[optind]);
    else if (!check_options(options, format, &error))
        log_line(LEVEL_ERROR, "%s", error.message);
    else
        return GO_ON;
    return EXIT_BAD_INPUT;
}

/* Each camera and each reader takes a few descriptors. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static bool run_batch(const struct options *options, const struct ledger *ledger,
                      struct error *error)
{
    struct engine_choice choice;
    return engine_choose(options->engine, &choice, error) &&
           batch_run(ledger->live, ledger->origins->config_folder, &options->target, &choice,
                     error);
}

/* --check and --batch, which read the saved state and never write it. */
static bool run_once(const struct options *options, const struct origins *origins,
                     struct error *error)
{
    struct ledger ledger;
    bool is_loaded = ledger_load(&ledger, origins, error);
    bool good = is_loaded && confine_to(&ledger, error) &&
                (options->check ? copies_make(ledger.live, NULL, true, error) &&
                                      budget_check(ledger.live, error)
                                : run_batch(options, &ledger, error));
    bool blames_config =
        !good &&
        (options->check || (error->path[0] && (error->code == EINVAL || error->code == ENOENT)));
    if (is_loaded && blames_config) {
        ledger_explain(&ledger, error);
        error->code = EINVAL;
    }
    ledger_finish(&ledger);
    return good;
}

static bool run(const struct options *options, struct error *error)
{
    bool serves = !options->check && !options->batch;
    if (serves && options->state_dir && mkdir(options->state_dir, 0750) < 0 && errno != EEXIST)
        return fail_errno(error, "cannot create the state folder %s", options->state_dir);
    struct origins origins;
    if (!origins_init(&origins, options->config, options->state_dir, error)) {
        error->code = EINVAL;
        return false;
    }
    return serves ? control_run(&origins, options->runtime_dir, options->engine, error)
                  : run_once(options, &origins, error);
}

int main(int argc, char **argv)
{
    struct options options = {
        .config = DEFAULT_CONFIG, .engine = "auto", .runtime_dir = DEFAULT_RUNTIME_DIR};
    log_init();
    int status = read_options(argc, argv, &options);
    if (status != GO_ON)
        return status;
    raise_descriptor_limit();
    struct error error;
    if (run(&options, &error))
        return EXIT_SUCCESS;
    log_line(LEVEL_ERROR, "%s", error_describe(&error).text);
    return error.code == EINVAL ? EXIT_BAD_INPUT : EXIT_FAILURE;
}
