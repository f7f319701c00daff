#include "tests/bench/bench.h"

void run_client_cases(void)
{
}
