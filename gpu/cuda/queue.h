/* The CUDA engine's ring of streams, and what its kinds of program share. */
#pragma once

#include <stdatomic.h>

#include "gpu/cuda/device_cover.h"
#include "gpu/cuda/memory.h"
#include "gpu/engine.h"

struct lane {
    cudaStream_t stream;
    int priority; /* of its job */
    cudaEvent_t done;
    _Atomic unsigned long long *report; /* 0 until the job is complete; see report.h */
    unsigned long long *device_report;
    unsigned long long *tally;    /* on the device */
    struct bus_bytes known_bytes; /* besides those in the report */
};

/* Readies a stream's lane for a job. */
struct lane *queue_begin(void *own, unsigned stream, bool is_slow);

extern const struct program_class cuda_point_program;
extern const struct program_class cuda_staged_program;
extern const struct program_class cuda_patched_program;

/* Kernels load on first use, which would otherwise delay a frame. These launch each with nothing to
 * do but report, which also proves that this build has code for the GPU. */
bool point_program_warm(void *queue, struct error *error);
bool staged_program_warm(void *queue, struct error *error);
bool patched_program_warm(void *queue, struct error *error);

/* A cover on the device, with a copy of its colours for each job that may be in flight. */
struct resident_cover {
    const struct cover *cover; /* NULL if there is none */
    uint8_t *hidden;
    struct color *colors;
};

/* Finish it even if this fails. */
bool resident_cover_init(struct resident_cover *resident, const struct cover *cover,
                         uint32_t copies, struct error *error);
void resident_cover_finish(struct resident_cover *resident);

/* Sends the colours as they are now, and describes the cover for the job's kernel. */
cudaError_t resident_cover_send(const struct resident_cover *resident, uint32_t copy,
                                struct lane *lane, struct device_cover *sent);
