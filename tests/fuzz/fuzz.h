/* What the fuzzers share. Each other .c file here is one libFuzzer target. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "core/base.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* What libFuzzer's target returns to keep an input out of the corpus. */
#define UNWANTED (-1)

static inline void require(bool condition, const char *what)
{
    if (condition)
        return;
    fprintf(stderr, "this does not hold: %s\n", what);
    abort();
}
