#include "core/crew.h"

#include "base/compiler.h"

#include <pthread.h>
#include <sched.h>

enum { MOST_THREADS = 8 };

void crew_run(size_t most, void *(*work)(void *), void *argument)
{
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) == 0)
        most = MIN(most, (size_t)CPU_COUNT(&cores));
    pthread_t helpers[MOST_THREADS];
    size_t started = 0;
    while (started + 1 < MIN(most, MOST_THREADS) &&
           pthread_create(&helpers[started], NULL, work, argument) == 0)
        started++;
    work(argument);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
}
