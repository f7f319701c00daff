/* frisketd: reads the command line and the config, and runs in one of its modes. */
#include <getopt.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "config/schema.h"
#include "core/log.h"
#include "core/text.h"
#include "daemon/batch.h"
#include "daemon/budget.h"
#include "daemon/control.h"
#include "ipc/protocol.h"

enum {
    EXIT_BAD_INPUT = 2,
    GO_ON = -1
};

static const char usage[] =
    "usage: frisketd [--config FILE] [--engine ENGINE] [--runtime-dir DIR]\n"
    "       frisketd [--config FILE] [--engine ENGINE] --batch --output DIR [--output-format F]\n"
    "       frisketd [--config FILE] --check\n"
    "       frisketd --schema\n"
    "\n"
    "  --config FILE      by default /etc/frisket/frisket.json\n"
    "  --engine ENGINE    auto (the default), cuda or cpu\n"
    "  --runtime-dir DIR  where control.sock goes; by default " DEFAULT_RUNTIME_DIR "\n"
    "  --batch            run the file cameras once to their end, writing files into --output\n"
    "  --output-format F  raw (the default), npy, png or y4m\n"
    "  --check            check the config, print the memory that it needs, and exit\n"
    "  --schema           print the config's JSON Schema\n"
    "\n"
    "Exit status: 2 for a bad config or command line, 1 for any other failure.\n";

struct options {
    const char *config;
    const char *engine;
    const char *runtime_dir;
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

static int read_options(int argc, char **argv, struct options *options)
{
    static const struct option table[] = {
        {"config", required_argument, NULL, 'c'},
        {"engine", required_argument, NULL, 'e'},
        {"runtime-dir", required_argument, NULL, 'r'},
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
    options->target.format = output_format_find(format ? format : "raw", &error);
    if (optind < argc)
        log_line(LEVEL_ERROR, "unexpected %s; a config follows --config", argv[optind]);
    else if (options->batch != (options->target.folder != NULL))
        log_line(LEVEL_ERROR, "--batch and --output DIR go together");
    else if (format && !options->batch)
        log_line(LEVEL_ERROR, "--output-format is for --batch");
    else if (!options->target.format)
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

static struct settings *load_settings(const char *path, char folder[PATH_MAX], struct error *error)
{
    cJSON *document = json_read_file(path, error);
    if (!document)
        return NULL;
    char copy[PATH_MAX];
    text_copy(copy, sizeof copy, path);
    if (realpath(dirname(copy), folder))
        return settings_create(document, folder, error);
    error_set_errno(error, "cannot find the file's folder");
    cJSON_Delete(document);
    return NULL;
}

static int report_bad_config(const char *path, const struct error *error)
{
    log_line(LEVEL_ERROR, "%s: %s%s%s", path, error->path, error->path[0] ? ": " : "",
             error->message);
    return EXIT_BAD_INPUT;
}

static int run(const struct options *options, struct settings *settings, const char *folder)
{
    struct error error;
    struct engine_choice choice;
    if (options->check)
        return budget_check(settings, &error) ? EXIT_SUCCESS
                                              : report_bad_config(options->config, &error);
    if (!engine_choose(options->engine, &choice, &error)) {
        log_line(LEVEL_ERROR, "%s", error.message);
        return error.code == EINVAL ? EXIT_BAD_INPUT : EXIT_FAILURE;
    }
    if (options->batch ? batch_run(settings, folder, &options->target, &choice, &error)
                       : control_run(settings, folder, options->runtime_dir, &choice, &error))
        return EXIT_SUCCESS;
    if (error.code == EINVAL || (error.code == ENOENT && error.path[0]))
        return report_bad_config(options->config, &error);
    log_line(LEVEL_ERROR, "%s%s%s", error.path, error.path[0] ? ": " : "", error.message);
    return EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    struct options options = {.config = "/etc/frisket/frisket.json",
                              .engine = "auto",
                              .runtime_dir = DEFAULT_RUNTIME_DIR};
    int status = read_options(argc, argv, &options);
    if (status != GO_ON)
        return status;
    raise_descriptor_limit();
    char folder[PATH_MAX];
    struct error error;
    struct settings *settings = load_settings(options.config, folder, &error);
    if (!settings)
        return report_bad_config(options.config, &error);
    status = run(&options, settings, folder);
    settings_release(settings);
    return status;
}
