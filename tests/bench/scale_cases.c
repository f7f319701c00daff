#include "tests/bench/bench.h"

void run_scale_cases(void)
{
}
