#include "daemon/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "core/clock.h"

#define INTERVAL_US 500000
#define ERASE_LINE "\033[K"

void progress_init(struct progress *progress, uint64_t total)
{
    progress->total = total;
    progress->started_us = clock_us();
    progress->due_us = isatty(STDERR_FILENO) ? progress->started_us + INTERVAL_US : NEVER;
}

void progress_step(struct progress *progress)
{
    uint64_t done = ++progress->done;
    int64_t now_us = clock_us();
    int64_t due_us = progress->due_us;
    if (now_us < due_us ||
        !atomic_compare_exchange_strong(&progress->due_us, &due_us, now_us + INTERVAL_US))
        return;
    uint64_t total = MAX(progress->total, done);
    double rate = (double)done * 1e6 / (double)(now_us - progress->started_us);
    /* The cursor goes back to the margin, so that a log line overwrites this one. */
    fprintf(stderr, ERASE_LINE "%" PRIu64 " of %" PRIu64 " frames, %.0f fps, %.0f s left\r", done,
            total, rate, (double)(total - done) / rate);
    progress->is_shown = true;
}

void progress_finish(struct progress *progress)
{
    if (progress->is_shown)
        fputs(ERASE_LINE, stderr);
}
