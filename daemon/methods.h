/* The table of methods. The loop's thread alone. */
#pragma once

#include "daemon/control.h"

/* The parameters of every method; each one's table says which it has. They live until the
 * method's function returns, but the JSON lives until the answer. */
struct arguments {
    const cJSON *patch;
    const cJSON *path;
    const cJSON *value;
    const cJSON *events;
    double generation; /* 0 if none is expected */
    bool persist;
    const char *pipeline;
    const char *camera;
    const char *name;
    int width;
    int height;
    int is_bytes;
};

struct call {
    struct control *control;
    struct client *client;
    const struct socket_settings *rights; /* NULL on the control socket */
    struct arguments arguments;
};

/* A method answers its client, now or later; or it returns false, and the error is the answer. */
bool method_status(const struct call *call, struct error *error);
bool method_list_cameras(const struct call *call, struct error *error);
bool method_restart_camera(const struct call *call, struct error *error);
bool method_change(const struct call *call, struct error *error);
bool method_reload(const struct call *call, struct error *error);
bool method_reset(const struct call *call, struct error *error);
bool method_open_frames(const struct call *call, struct error *error);
bool method_open_feed(const struct call *call, struct error *error);
bool method_open_mask(const struct call *call, struct error *error);

/* The server's handlers; the context is a struct control. */
void methods_call(void *context, struct client *client, const char *name, const cJSON *params);
void methods_forget_client(void *context, struct client *client);
