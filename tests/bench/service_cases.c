#include "tests/bench/bench.h"

void run_service_cases(void)
{
}
