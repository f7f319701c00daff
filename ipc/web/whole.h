/* A camera's whole picture, to draw on. Frames come only from pipelines, so this is a pipeline
 * with no mask and no ops, which is never saved and lasts only while it is watched. */
#pragma once

#include "ipc/ctl/bridge.h"

/* A pipeline's name that no other viewer has. */
void whole_choose_name(char name[NAME_SIZE]);

/* Returns an enum frisket_result. */
int whole_add(struct frisket *daemon, const char *name, const char *camera);
void whole_remove(struct frisket *daemon, const char *name);

/* Removes those that nobody reads, which a server leaves if it is killed. */
void whole_sweep(struct frisket *daemon);
