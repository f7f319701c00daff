#include "tests/fuzz/clip.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_clip(&mjpeg_container, data, size);
}
