/* The whole config, validated. Immutable, and counted so that any thread may keep it. */
#pragma once

#include "capture/source.h"
#include "config/validate.h"

#define MAX_CAMERAS 1024
#define MAX_PIPELINES 2048
#define MAX_SOCKETS 256

/* The common struct of a camera's item, whose kind is a struct source_class. */
struct camera_settings {
    struct source_request request;
    struct items privacy;
    int gpu;
};

struct pipeline_settings {
    const char *camera;
    struct items mask;
    struct items ops;
    int outside;
    int slots;
    double fps; /* 0 for no ceiling */
};

struct settings {
    struct items cameras;
    struct items pipelines;
    struct items sockets;
    struct texts folders;
    int streams;
    int stall_timeout_ms;
    int memory_limit_mb;
    int log_level;
    const char *schema;

    cJSON *document;
    struct arena arena;
    struct items *pipelines_by_camera; /* parallel to `cameras` */
    struct item *grouped_pipelines;    /* what those point into */
    size_t copied_bytes;               /* see copies.h */
    _Atomic unsigned users;
};

/* One camera's part of the settings. */
struct camera_view {
    const struct item *item; /* NULL if there is no such camera */
    const struct camera_settings *own;
    struct items pipelines;
    int streams;
};

extern const struct param settings_params[];
extern const struct family pipeline_family;

static inline const struct pipeline_settings *pipeline_settings_of(const struct item *pipeline)
{
    return pipeline->common;
}

/* Takes the document, even on failure. Relative paths start at `folder`. */
struct settings *settings_create(cJSON *document, const char *folder, struct error *error);

/* The same, for an edit of `before`, which may be NULL. That makes for clearer errors. */
struct settings *settings_create_after(const struct settings *before, cJSON *document,
                                       const char *folder, struct error *error);

struct settings *settings_keep(struct settings *settings);
void settings_release(struct settings *settings);

/* `settings` may be NULL. */
struct camera_view settings_camera(const struct settings *settings, const char *name);

/* Fails with ENOENT, and the names that there are. */
const struct item *settings_find(struct items map, const char *noun, const char *name,
                                 struct error *error);

/* The same source may differ in its live parameters. */
bool same_source(const struct camera_view *first, const struct camera_view *second);
bool same_privacy(const struct camera_view *first, const struct camera_view *second);
bool same_camera(const struct camera_view *first, const struct camera_view *second);
