#include "capture/v4l2/controls.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "core/text.h"

#define MOST_MENU_ITEMS 256

struct setting {
    const struct named_value *asked;
    struct device_control control; /* its id is 0 if the device has none of that name */
    int64_t value;
    bool is_valid;
    int refusal; /* an errno value, or 0 */
};

/* "White Balance, Automatic" becomes white_balance_automatic. */
static void make_name(char name[NAME_SIZE], const char *title, size_t size)
{
    size_t length = 0;
    for (size_t at = 0; at < size && title[at] && length + 2 < NAME_SIZE; at++) {
        if (!isalnum((unsigned char)title[at]))
            continue;
        if (length > 0 && !isalnum((unsigned char)title[at - 1]))
            name[length++] = '_';
        name[length++] = (char)tolower((unsigned char)title[at]);
    }
    name[length] = '\0';
}

static bool holds_one_number(const struct v4l2_query_ext_ctrl *query)
{
    return !(query->flags & (V4L2_CTRL_FLAG_DISABLED | V4L2_CTRL_FLAG_HAS_PAYLOAD)) &&
           query->type != V4L2_CTRL_TYPE_CTRL_CLASS && query->type != V4L2_CTRL_TYPE_BUTTON;
}

bool control_next(const struct device *device, struct device_control *control)
{
    struct v4l2_query_ext_ctrl *query = &control->query;
    do {
        uint32_t last = query->id;
        *query = (struct v4l2_query_ext_ctrl){.id = last | V4L2_CTRL_FLAG_NEXT_CTRL};
        if (!device_ask(device, VIDIOC_QUERY_EXT_CTRL, query) || query->id <= last)
            return false;
    } while (!holds_one_number(query));
    make_name(control->name, query->name, sizeof query->name);
    return true;
}

static bool exchange(const struct device *device, unsigned long request,
                     const struct device_control *control, int64_t *value)
{
    bool is_wide = control->query.type == V4L2_CTRL_TYPE_INTEGER64;
    struct v4l2_ext_control one = {.id = control->query.id};
    if (is_wide)
        one.value64 = *value;
    else
        one.value = (int32_t)*value;
    if (!device_ask(device, request, &(struct v4l2_ext_controls){.count = 1, .controls = &one}))
        return false;
    if (control->query.type == V4L2_CTRL_TYPE_BITMASK)
        *value = (uint32_t)one.value;
    else
        *value = is_wide ? one.value64 : one.value;
    return true;
}

bool control_read(const struct device *device, const struct device_control *control, int64_t *value)
{
    *value = 0;
    return exchange(device, VIDIOC_G_EXT_CTRLS, control, value);
}

int64_t control_last_item(const struct device_control *control)
{
    const struct v4l2_query_ext_ctrl *query = &control->query;
    bool is_menu = query->type == V4L2_CTRL_TYPE_MENU || query->type == V4L2_CTRL_TYPE_INTEGER_MENU;
    return is_menu ? MIN(query->maximum, MOST_MENU_ITEMS) : INT64_MIN;
}

bool control_item(const struct device *device, const struct device_control *control, int64_t index,
                  char name[NAME_SIZE])
{
    struct v4l2_querymenu item = {.id = control->query.id, .index = (uint32_t)index};
    if (!device_ask(device, VIDIOC_QUERYMENU, &item))
        return false;
    if (control->query.type == V4L2_CTRL_TYPE_INTEGER_MENU)
        snprintf(name, NAME_SIZE, "%" PRId64, (int64_t)item.value);
    else
        make_name(name, (const char *)item.name, sizeof item.name);
    return true;
}

/* Finds the number that was meant. Drivers would clamp one that is out of range, and say nothing.
 */
static bool resolve(const struct device *device, struct setting *setting)
{
    const struct device_control *control = &setting->control;
    if (!setting->asked->word) {
        setting->value = setting->asked->number;
        return setting->value >= control->query.minimum && setting->value <= control->query.maximum;
    }
    char name[NAME_SIZE];
    for (setting->value = control->query.minimum; setting->value <= control_last_item(control);
         setting->value++)
        if (control_item(device, control, setting->value, name) &&
            strcmp(name, setting->asked->word) == 0)
            return true;
    return false;
}

static void find_controls(const struct device *device, struct setting *settings, size_t count)
{
    for (struct device_control control = {0}; count > 0 && control_next(device, &control);) {
        for (struct setting *setting = settings; setting < settings + count; setting++) {
            if (strcmp(control.name, setting->asked->name) == 0) {
                setting->control = control;
                setting->is_valid = resolve(device, setting);
            }
        }
    }
}

/* A manual value is refused or overwritten while its automatic switch is on. */
static bool is_switch(const struct device_control *control)
{
    return control->query.flags & V4L2_CTRL_FLAG_UPDATE || strstr(control->name, "auto");
}

static void write_controls(const struct device *device, struct setting *settings, size_t count,
                           bool switches)
{
    for (struct setting *setting = settings; setting < settings + count; setting++) {
        int64_t value = setting->value;
        if (setting->is_valid && is_switch(&setting->control) == switches &&
            !exchange(device, VIDIOC_S_EXT_CTRLS, &setting->control, &value))
            setting->refusal = errno;
    }
}

static bool fail_unknown_control(const struct device *device, const char *name, struct error *error)
{
    error_set(error, EINVAL, "the camera has no control %s", name);
    char nearest[NAME_SIZE] = "";
    for (struct device_control control = {0}; control_next(device, &control);)
        if (!nearest[0] || text_distance(name, control.name) < text_distance(name, nearest))
            text_copy(nearest, sizeof nearest, control.name);
    if (nearest[0])
        error_append(error, "; the nearest is %s, and frisketctl cameras lists them all", nearest);
    return false;
}

static bool fail_invalid_value(const struct device *device, const struct device_control *control,
                               struct error *error)
{
    error_set(error, EINVAL, "the control %s takes %" PRId64 " to %" PRId64, control->name,
              (int64_t)control->query.minimum, (int64_t)control->query.maximum);
    char name[NAME_SIZE];
    for (int64_t index = control->query.minimum; index <= control_last_item(control); index++)
        if (control_item(device, control, index, name))
            error_append(error, ", or %s", name);
    return false;
}

static bool read_back(const struct device *device, const struct setting *setting,
                      struct control_readings *readings, struct error *error)
{
    const struct device_control *control = &setting->control;
    if (control->query.id == 0)
        return fail_unknown_control(device, setting->asked->name, error);
    struct control_reading *reading = &readings->at[readings->count];
    text_copy(reading->name, sizeof reading->name, control->name);
    bool is_readable = control_read(device, control, &reading->value);
    readings->count += is_readable;
    if (!setting->is_valid)
        return fail_invalid_value(device, control, error);
    if (is_readable ? reading->value == setting->value : setting->refusal == 0)
        return true;
    if (setting->refusal != 0)
        error_set(error, EIO, "the camera refused to set %s: %s", control->name,
                  strerror(setting->refusal));
    else
        error_set(error, EIO, "the control %s reads %" PRId64 ", not %" PRId64, control->name,
                  reading->value, setting->value);
    struct v4l2_query_ext_ctrl now = {.id = control->query.id};
    if (device_ask(device, VIDIOC_QUERY_EXT_CTRL, &now) && now.flags & V4L2_CTRL_FLAG_INACTIVE)
        error_append(error, "; turn its automatic switch off");
    return false;
}

bool controls_apply(const struct device *device, struct named_values values,
                    struct control_readings *readings, struct error *error)
{
    struct setting settings[MAX_CONTROLS];
    size_t count = MIN(values.count, MAX_CONTROLS);
    for (size_t index = 0; index < count; index++)
        settings[index] = (struct setting){.asked = &values.at[index]};
    find_controls(device, settings, count);
    write_controls(device, settings, count, true);
    write_controls(device, settings, count, false);
    readings->count = 0;
    bool good = true;
    struct error later;
    for (size_t index = 0; index < count; index++)
        good &= read_back(device, &settings[index], readings, good ? error : &later);
    return good;
}
