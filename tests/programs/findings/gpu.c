// Gives the stand-in GPU its work well or badly.
#include "../gpu/stand_in.h"
#include "cases.h"

#include <unistd.h>

enum { MS = 1000000 };

static void unused(bool is_repaired)
{
    use_device(0);
    if (is_repaired) {
        launch("solve", 1, 0, 450L * MS);
        synchronize();
    } else {
        usleep(450000);
    }
}

static void starved(bool is_repaired)
{
    use_device(0);
    for (int step = 0; step < 5; step++) {
        launch("train", 1, 0, (is_repaired ? 100 : 20) * MS);
        if (!is_repaired)
            synchronize();
        usleep(80000); // starved
    }
    synchronize();
}

static void tiny(bool is_repaired)
{
    use_device(0);
    for (int i = 0; i < (is_repaired ? 9 : 40000); i++) {
        launch("step", 1, 0, is_repaired ? 50 * MS : 1000); // tiny
        double until = seconds_on(CLOCK_THREAD_CPUTIME_ID) + 11e-6;
        while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < until)
            continue;
    }
    synchronize();
}

static void pageable(bool is_repaired)
{
    use_device(0);
    for (int step = 0; step < 5; step++) {
        copy_to_device(256 << 20, is_repaired, (is_repaired ? 5 : 30) * MS); // pageable
        launch("train", 1, 0, 90 * MS);
    }
    synchronize();
}

int main(int count, char **words)
{
    cuInit(0);
    CASE(unused);
    CASE(starved);
    CASE(tiny);
    CASE(pageable);
}
