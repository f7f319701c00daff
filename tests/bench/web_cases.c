#include "tests/bench/bench.h"

void run_web_cases(void)
{
}
