#include "gpu/engine.h"

#include <stdio.h>
#include <string.h>

static bool start_cuda(UNUSED struct engine_choice *choice, struct error *error)
{
#ifdef WITH_CUDA
    choice->engine = &cuda_engine;
    return cuda_engine.start(choice->device, sizeof choice->device, error);
#else
    return fail(error, ENOTSUP, "this build has no CUDA: nvcc was not found, or CUDA=0 was given");
#endif
}

static bool start_cpu(struct engine_choice *choice, struct error *error)
{
    choice->engine = &cpu_engine;
    return cpu_engine.start(choice->device, sizeof choice->device, error);
}

bool engine_choose(const char *name, struct engine_choice *choice, struct error *error)
{
    *choice = (struct engine_choice){.reason = "it was asked for"};
    if (strcmp(name, "cuda") == 0)
        return start_cuda(choice, error);
    if (strcmp(name, "cpu") == 0)
        return start_cpu(choice, error);
    if (strcmp(name, "auto") != 0)
        return fail(error, EINVAL, "there is no engine \"%.64s\"; use auto, cuda or cpu", name);
    if (start_cuda(choice, error)) {
        snprintf(choice->reason, sizeof choice->reason, "a GPU was found");
        return true;
    }
    snprintf(choice->reason, sizeof choice->reason, "%s", error->message);
    return start_cpu(choice, error);
}
