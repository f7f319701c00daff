/* A thread that runs one function whenever it is asked to. Requests that come before it has begun
 * count as one. Thread-safe; only creating it allocates. */
#pragma once

#include "core/base.h"
#include "core/error.h"

struct errand;

/* `title` names the thread. */
struct errand *errand_create(const char *title, void (*run)(void *context), void *context,
                             struct error *error);

/* What was asked for is done first. Takes NULL. */
void errand_destroy(struct errand *errand);

void errand_request(struct errand *errand);
void errand_wait(struct errand *errand);
