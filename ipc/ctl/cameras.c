/* `cameras`: the host's devices for people, and a config to paste. */
#include <stdio.h>
#include <string.h>

#include "ipc/ctl/call.h"

static bool same_member(const cJSON *first, const cJSON *second, const char *key)
{
    return cJSON_Compare(json_get(first, key), json_get(second, key), true);
}

static bool differ_only_in_format(const cJSON *first, const cJSON *second)
{
    return same_member(first, second, "width") && same_member(first, second, "height") &&
           same_member(first, second, "fps");
}

/* A line for each size and set of rates, with all the formats that have them. */
static void print_mode(const cJSON *modes, const cJSON *mode)
{
    for (const cJSON *earlier = modes->child; earlier != mode; earlier = earlier->next)
        if (differ_only_in_format(earlier, mode))
            return;
    printf("    %.0fx%.0f%s", number_at(mode, "width"), number_at(mode, "height"),
           cJSON_IsTrue(json_get(mode, "scalable")) ? " (scalable)" : "");
    const cJSON *rates = json_get(mode, "fps");
    const cJSON *rate = NULL;
    cJSON_ArrayForEach (rate, rates)
        printf("%s%g%s", rate == rates->child ? " at " : ", ", rate->valuedouble,
               rate->next ? "" : " fps");
    putchar(':');
    for (const cJSON *later = mode; later; later = later->next)
        if (differ_only_in_format(later, mode))
            printf(" %s", text_at(later, "format"));
    putchar('\n');
}

static void print_control(const cJSON *control)
{
    printf("    %s = %.0f (%.0f to %.0f", control->string, number_at(control, "value"),
           number_at(control, "min"), number_at(control, "max"));
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, json_get(control, "menu"))
        printf(", %.0f %s", item->valuedouble, item->string);
    puts(cJSON_IsTrue(json_get(control, "read_only")) ? "; read-only)" : ")");
}

static void print_camera(const cJSON *camera)
{
    printf("%s: %s\n", text_at(camera, "node"),
           text_at(camera, json_get(camera, "fault") ? "fault" : "name"));
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, json_get(camera, "stable_names"))
        printf("  %s\n", cJSON_GetStringValue(item));
    const cJSON *modes = json_get(camera, "modes");
    if (cJSON_GetArraySize(modes) > 0)
        puts("  Modes, best first:");
    cJSON_ArrayForEach (item, modes)
        print_mode(modes, item);
    if (cJSON_GetArraySize(json_get(camera, "controls")) > 0)
        puts("  Controls:");
    cJSON_ArrayForEach (item, json_get(camera, "controls"))
        print_control(item);
    putchar('\n');
}

static void add_to_config(cJSON *config, const cJSON *camera)
{
    const cJSON *mode = cJSON_GetArrayItem(json_get(camera, "modes"), 0);
    if (!mode)
        return;
    cJSON *cameras = json_get(config, "cameras");
    char name[NAME_SIZE];
    snprintf(name, sizeof name, "camera%d", cJSON_GetArraySize(cameras) + 1);
    cJSON *entry = cJSON_AddObjectToObject(cameras, name);
    const char *stable =
        cJSON_GetStringValue(cJSON_GetArrayItem(json_get(camera, "stable_names"), 0));
    cJSON_AddStringToObject(entry, "device", stable ? stable : text_at(camera, "node"));
    /* An HDMI input's size is best left to follow its signal. */
    if (!cJSON_IsTrue(json_get(mode, "scalable"))) {
        cJSON_AddNumberToObject(entry, "width", number_at(mode, "width"));
        cJSON_AddNumberToObject(entry, "height", number_at(mode, "height"));
    }
    cJSON_AddStringToObject(entry, "format", text_at(mode, "format"));
    cJSON_AddStringToObject(cJSON_AddObjectToObject(json_get(config, "pipelines"), name), "camera",
                            name);
}

static void print_cameras(const cJSON *cameras)
{
    cJSON *config = cJSON_CreateObject();
    cJSON *usable = cJSON_AddObjectToObject(config, "cameras");
    cJSON_AddObjectToObject(config, "pipelines");
    const cJSON *camera = NULL;
    cJSON_ArrayForEach (camera, cameras) {
        print_camera(camera);
        add_to_config(config, camera);
    }
    if (cJSON_GetArraySize(usable) > 0) {
        puts("A config to paste, or to give to frisketctl patch:");
        print_json(config);
    } else {
        puts("The daemon sees no usable camera. In a container, pass /dev/video* to it.");
    }
    cJSON_Delete(config);
}

int run_cameras(const struct invocation *invocation)
{
    cJSON *result = NULL;
    int status = call_method(invocation, "cameras.list", NULL, &result);
    if (status == EXIT_DONE && invocation->json)
        print_json(result);
    else if (status == EXIT_DONE)
        print_cameras(json_get(result, "cameras"));
    cJSON_Delete(result);
    return status;
}
