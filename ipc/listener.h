/* Listening sockets in the file system. Thread-safe. */
#pragma once

#include "core/error.h"

/* Returns a listening socket, or -1. It has mode 0660, and is open to `group` unless that is NULL.
 * It lies beside `path` under another name, so that what is at `path` goes on working until
 * listener_publish(). One draft at a time may be in a folder. */
int listener_draft(const char *path, const char *group, struct error *error);
bool listener_publish(const char *path, struct error *error);
void listener_discard(const char *path);
