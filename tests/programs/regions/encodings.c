// Prints how each group's counters are encoded, where there is no `sonde doctor` to do it.
#include "counters/plan.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    static struct plan plan;
    if (argc != 2 || !plan_parse("cycles,cache,instructions,flops", &plan))
        return 1;
    for (const struct counter *counter = plan.counters; counter < plan.counters + plan.counter_count;
         counter++)
        if (!counter->problem)
            printf("encoding %s %s %u:0x%llx\n", argv[1], counter->label, counter->events->type,
                   (unsigned long long)counter->events->config[0]);
}
