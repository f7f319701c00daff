/* `watch`: events, as the daemon's own lines or as a table for people. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "ipc/ctl/call.h"

static void describe_frame(const cJSON *frame)
{
    printf("%s  #%.0f  %.0fx%.0f %s  %.1f%% masked  %.0f us", text_at(frame, "pipeline"),
           number_at(frame, "sequence"), number_at(frame, "width"), number_at(frame, "height"),
           text_at(frame, "format"), 100 * number_at(frame, "coverage"),
           number_at(frame, "published_us") - number_at(frame, "dequeued_us"));
    const cJSON *results = json_get(frame, "results");
    char *text = cJSON_GetArraySize(results) > 0 ? cJSON_PrintUnformatted(results) : NULL;
    if (text)
        printf("  %s", text);
    free(text);
}

static void print_for_people(const char *kind, const cJSON *params)
{
    char now[16];
    strftime(now, sizeof now, "%T", localtime(&(time_t){time(NULL)}));
    printf("%s  %-8s  ", now, kind);
    const char *reason = cJSON_GetStringValue(json_get(params, "reason"));
    if (strcmp(kind, "frame") == 0)
        describe_frame(params);
    else if (json_get(params, "state"))
        printf("%s  %s%s%s", text_at(params, kind), text_at(params, "state"), reason ? ": " : "",
               reason ? reason : "");
    else if (strcmp(kind, "lost") == 0)
        printf("%.0f events", number_at(params, "count"));
    else
        printf("generation %.0f", number_at(params, "generation"));
    putchar('\n');
}

int run_watch(const struct invocation *invocation)
{
    cJSON *params = cJSON_CreateObject();
    cJSON *events = invocation->words[0] ? cJSON_AddArrayToObject(params, "events") : NULL;
    for (char **word = invocation->words; *word; word++)
        json_append_string(events, *word);
    int status = call_method(invocation, "subscribe", params, NULL);
    bool is_for_people = !invocation->json && isatty(STDOUT_FILENO);
    for (long frames = 0; status == EXIT_DONE && !ferror(stdout);) {
        char *line = NULL;
        int outcome = frisket_next_event(invocation->daemon, -1, &line);
        if (outcome != FRISKET_OK)
            return complain_of_result(outcome);
        cJSON *event = cJSON_Parse(line);
        const char *kind = text_at(event, "method");
        if (is_for_people)
            print_for_people(kind, json_get(event, "params"));
        else
            puts(line);
        fflush(stdout);
        frames += strcmp(kind, "frame") == 0;
        cJSON_Delete(event);
        free(line);
        if (invocation->frames > 0 && frames == invocation->frames)
            break;
    }
    return status;
}
