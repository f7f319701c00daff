/* frisketctl doctor: its checks in turn, and their report. */
#include "ipc/ctl/doctor.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "config/state.h"
#include "ipc/ctl/call.h"

void doctor_report(struct examination *examination, const char *subject, const char *cure,
                   const char *format, ...)
{
    char text[1536];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    cJSON *finding = json_append_object(examination->findings);
    cJSON_AddStringToObject(finding, "subject", subject);
    cJSON_AddBoolToObject(finding, "ok", !cure);
    json_add_text(finding, "finding", text);
    json_add_text(finding, "cure", cure);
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

int run_doctor(const struct invocation *invocation)
{
    const struct doctor_options *options = &invocation->doctor;
    struct examination examination = {
        .socket = invocation->socket,
        .config = options->config,
        .state_folder = options->state_folder,
        .root = options->root ? options->root : "",
        .findings = cJSON_CreateArray(),
    };
    doctor_check_socket(&examination);
    if (!examination.config)
        find_config(&examination);
    doctor_check_config(&examination);
    doctor_check_groups(&examination);
    doctor_check_gpu(&examination);
    doctor_check_nodes(&examination);
    doctor_check_states(&examination);
    int status = print_findings(examination.findings, invocation->json);
    cJSON_Delete(examination.findings);
    cJSON_Delete(examination.status);
    cJSON_Delete(examination.document);
    return status;
}
