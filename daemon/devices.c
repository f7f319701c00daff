/* cameras.list and camera.restart. */
#include <glob.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "capture/v4l2/controls.h"
#include "capture/v4l2/modes.h"
#include "core/text.h"
#include "daemon/camera.h"
#include "daemon/methods.h"

struct listing {
    uv_work_t work;
    struct client *client;
    cJSON *result;
};

/* A USB device chooses its own name, in any bytes. */
static void add_driver_text(cJSON *entry, const char *key, const uint8_t *text, size_t size)
{
    char repaired[NAME_SIZE];
    snprintf(repaired, sizeof repaired, "%.*s", (int)size, (const char *)text);
    text_repair(repaired);
    cJSON_AddStringToObject(entry, key, repaired);
}

static void describe_modes(cJSON *entry, const struct device *device)
{
    cJSON *list = cJSON_AddArrayToObject(entry, "modes");
    struct mode_list modes;
    struct error error;
    if (!modes_list(&modes, device, &(struct source_request){0}, &error))
        json_add_text(entry, "fault", error.message);
    for (size_t index = 0; index < modes.count; index++) {
        const struct mode *mode = &modes.at[index];
        cJSON *item = json_append_object(list);
        cJSON_AddStringToObject(item, "format", mode->format->name);
        json_add_u64(item, "width", mode->width);
        json_add_u64(item, "height", mode->height);
        cJSON_AddBoolToObject(item, "scalable", mode->is_scalable);
        cJSON *rates = cJSON_AddArrayToObject(item, "fps");
        for (unsigned rate = 0; rate < mode->rate_count; rate++)
            cJSON_AddItemToArray(rates, cJSON_CreateNumber(round(mode->rates[rate] * 1000) / 1000));
    }
    modes_finish(&modes);
}

static void describe_control(cJSON *entry, const struct device *device,
                             const struct device_control *control)
{
    const struct v4l2_query_ext_ctrl *query = &control->query;
    int64_t value = 0;
    if (control_read(device, control, &value))
        cJSON_AddNumberToObject(entry, "value", (double)value);
    cJSON_AddNumberToObject(entry, "min", (double)query->minimum);
    cJSON_AddNumberToObject(entry, "max", (double)query->maximum);
    cJSON_AddNumberToObject(entry, "step", (double)query->step);
    cJSON_AddNumberToObject(entry, "default", (double)query->default_value);
    cJSON_AddBoolToObject(entry, "read_only", (query->flags & V4L2_CTRL_FLAG_READ_ONLY) != 0);
    if (control_last_item(control) < query->minimum)
        return;
    cJSON *menu = cJSON_AddObjectToObject(entry, "menu");
    char name[NAME_SIZE];
    for (int64_t index = query->minimum; index <= control_last_item(control); index++)
        if (control_item(device, control, index, name) && !json_get(menu, name))
            cJSON_AddNumberToObject(menu, name, (double)index);
}

static void describe_device(cJSON *entry, const struct device *device)
{
    const struct v4l2_capability *identity = &device->identity;
    add_driver_text(entry, "name", identity->card, sizeof identity->card);
    add_driver_text(entry, "driver", identity->driver, sizeof identity->driver);
    add_driver_text(entry, "bus", identity->bus_info, sizeof identity->bus_info);
    describe_modes(entry, device);
    cJSON *controls = cJSON_AddObjectToObject(entry, "controls");
    for (struct device_control control = {0}; control_next(device, &control);)
        if (!json_get(controls, control.name))
            describe_control(cJSON_AddObjectToObject(controls, control.name), device, &control);
}

static void add_stable_names(cJSON *list, const char *node, const glob_t *links)
{
    struct stat wanted;
    struct stat found;
    if (stat(node, &wanted) < 0)
        return;
    for (size_t index = 0; index < links->gl_pathc; index++)
        if (stat(links->gl_pathv[index], &found) == 0 && found.st_rdev == wanted.st_rdev)
            json_append_string(list, links->gl_pathv[index]);
}

static void add_node(cJSON *list, const char *node, const glob_t *links)
{
    struct device device;
    struct error error;
    bool is_open = device_open(&device, node, &error);
    if (!is_open && error.code == ENOTSUP)
        return;
    cJSON *entry = json_append_object(list);
    cJSON_AddStringToObject(entry, "node", node);
    add_stable_names(cJSON_AddArrayToObject(entry, "stable_names"), node, links);
    if (is_open)
        describe_device(entry, &device);
    else
        json_add_text(entry, "fault", error.message);
    device_close(&device);
}

/* On a worker, since a USB camera can take seconds to answer. */
static void list_devices(uv_work_t *work)
{
    struct listing *listing = work->data;
    listing->result = cJSON_CreateObject();
    cJSON *list = cJSON_AddArrayToObject(listing->result, "cameras");
    glob_t nodes = {0};
    glob_t links = {0};
    glob("/dev/video[0-9]*", 0, NULL, &nodes);
    glob("/dev/v4l/by-*/*", 0, NULL, &links);
    for (size_t index = 0; index < nodes.gl_pathc; index++)
        add_node(list, nodes.gl_pathv[index], &links);
    globfree(&nodes);
    globfree(&links);
}

static void answer(uv_work_t *work, UNUSED int status)
{
    struct listing *listing = work->data;
    server_reply(listing->client, listing->result);
    free(listing);
}

bool method_list_cameras(const struct call *call, struct error *error)
{
    struct listing *listing = allocate(1, sizeof *listing, error);
    if (!listing)
        return false;
    listing->client = call->client;
    listing->work.data = listing;
    uv_queue_work(&call->control->loop, &listing->work, list_devices, answer);
    return true;
}

bool method_restart_camera(const struct call *call, struct error *error)
{
    struct service *service = &call->control->service;
    const char *name = call->arguments.camera;
    pthread_mutex_lock(&service->view_lock);
    bool exists = settings_find(service->settings->cameras, "camera", name, error) != NULL;
    if (exists)
        camera_ask_to_reopen(service_camera(service, name));
    pthread_mutex_unlock(&service->view_lock);
    if (exists)
        server_reply(call->client, cJSON_CreateObject());
    return exists;
}
