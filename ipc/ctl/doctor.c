/* frisketctl doctor: its command line and its report. */
#include "ipc/ctl/doctor.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "config/state.h"
#include "core/text.h"
#include "ipc/ctl/call.h"

static const char help[] =
    "usage: frisketctl [--socket PATH] doctor [OPTION...]\n"
    "\n"
    "Check the socket, the config, groups, the GPU's driver and device nodes, and name the cure\n"
    "for each fault. It changes nothing, and exits with 1 if it finds one.\n"
    "\n"
    "Options:\n"
    "  --config FILE      By default the running daemon's, or else " DEFAULT_CONFIG "\n"
    "  --state-dir DIR    Without --config, the running daemon's, or else " SERVICE_STATE_DIR "\n"
    "  --root DIR         Look for /dev, /proc and /sys under this folder\n"
    "  --json             Print the findings as JSON\n"
    "\n"
    "Example:\n"
    "  frisketctl doctor --config site.json\n";

void doctor_report(struct examination *examination, const char *subject, const char *cure,
                   const char *format, ...)
{
    char text[1536];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    text_repair(text);
    cJSON *finding = cJSON_CreateObject();
    cJSON_AddStringToObject(finding, "subject", subject);
    cJSON_AddBoolToObject(finding, "ok", !cure);
    cJSON_AddStringToObject(finding, "finding", text);
    text_copy(text, sizeof text, cure ? cure : "");
    text_repair(text);
    json_add_text(finding, "cure", text);
    cJSON_AddItemToArray(examination->findings, finding);
}

static int print_findings(const cJSON *findings, bool as_json)
{
    int faults = 0;
    const cJSON *finding = NULL;
    cJSON_ArrayForEach (finding, findings) {
        bool is_well = cJSON_IsTrue(json_get(finding, "ok"));
        faults += !is_well;
        if (as_json)
            continue;
        printf("%-6s %-9s %s\n", is_well ? "ok" : "FAULT", text_at(finding, "subject"),
               text_at(finding, "finding"));
        if (!is_well)
            printf("%-6s %-9s %s\n", "", "cure:", text_at(finding, "cure"));
    }
    if (as_json)
        print_json(findings);
    return faults > 0 ? EXIT_FAILED : EXIT_DONE;
}

/* The running daemon's, which a limited socket does not tell; or else the service's. */
static void find_config(struct examination *examination)
{
    const cJSON *status = examination->status;
    examination->config =
        status ? cJSON_GetStringValue(json_get(status, "config_file")) : DEFAULT_CONFIG;
    const char *state_folder =
        status ? cJSON_GetStringValue(json_get(status, "state_dir")) : SERVICE_STATE_DIR;
    if (!examination->state_folder && state_folder && access(state_folder, X_OK) == 0)
        examination->state_folder = state_folder;
}

static int examine(struct examination *examination, bool as_json)
{
    examination->findings = cJSON_CreateArray();
    doctor_check_socket(examination);
    if (!examination->config)
        find_config(examination);
    doctor_check_config(examination);
    doctor_check_groups(examination);
    doctor_check_gpu(examination);
    doctor_check_nodes(examination);
    doctor_check_states(examination);
    int status = print_findings(examination->findings, as_json);
    cJSON_Delete(examination->findings);
    cJSON_Delete(examination->status);
    cJSON_Delete(examination->document);
    return status;
}

int doctor_main(const char *socket, int count, char **words)
{
    static const struct option options[] = {
        {"socket", required_argument, NULL, 's'},
        {"config", required_argument, NULL, 'c'},
        {"state-dir", required_argument, NULL, 't'},
        {"root", required_argument, NULL, 'r'},
        {"json", no_argument, NULL, 'j'},
        {"help", no_argument, NULL, 'h'},
        {NULL},
    };
    struct examination examination = {.socket = socket, .root = ""};
    bool as_json = false;
    for (int letter; (letter = getopt_long(count, words, "h", options, NULL)) != -1;) {
        switch (letter) {
        case 's':
            examination.socket = optarg;
            break;
        case 'c':
            examination.config = optarg;
            break;
        case 't':
            examination.state_folder = optarg;
            break;
        case 'r':
            examination.root = optarg;
            break;
        case 'j':
            as_json = true;
            break;
        case 'h':
            fputs(help, stdout);
            return EXIT_DONE;
        default:
            return EXIT_USAGE;
        }
    }
    if (optind < count)
        return complain(EXIT_USAGE, "unexpected %s; a config follows --config", words[optind]);
    return examine(&examination, as_json);
}
