/* Waiting on descriptors until a time on clock_us(). Thread-safe. */
#pragma once

#include <poll.h>
#include <stddef.h>
#include <stdint.h>

/* Waking a thread takes tens of microseconds, which matters only when frames follow each other
 * about that fast. So a wait spins, for at most this long, only if the last one was that short. */
#define SPIN_US 200

/* Like poll(). `deadline_us` may be past, or NEVER. */
int wait_for_fds(struct pollfd *fds, size_t count, int64_t deadline_us);

/* Like wait_for_fds(), but spins as above. The caller keeps `last_wait_us` between calls, and
 * starts it at NEVER. */
int wait_for_frames(struct pollfd *fds, size_t count, int64_t deadline_us, int64_t *last_wait_us);

/* The deadline that is `timeout_ms` from now; NEVER for a negative timeout. */
int64_t deadline_after(int timeout_ms);
