/* Every ring of the process. One that has ended is kept while a reader may still be looking at it,
 * so that a new privacy shape can erase it too. Any thread may call these. */
#pragma once

#include "daemon/shared.h"
#include "ipc/ring.h"

/* The object is a struct ring, which ends when it is last released. */
struct shared *rings_add(const char *camera, const char *pipeline, const struct ring_shape *shape,
                         const struct allocator *allocator, struct error *error);

void rings_wipe_ended(const char *camera);

/* The client has opened the pipeline anew, and so has done with ended rings that it holds nothing
 * of. */
void rings_note_reopening(uint64_t client, const char *pipeline);

/* Ends the holds of a client that has gone. */
void rings_forget_client(uint64_t client);
