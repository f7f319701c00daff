/* Reaching the daemon's socket. Thread-safe. Not installed. */
#pragma once

/* The path that was named, which may be NULL; or else the usual one. */
const char *dial_path(const char *named);

/* Returns an enum frisket_result, and sets *fd to a non-blocking socket or to -1. */
int dial(const char *path, int *fd);
