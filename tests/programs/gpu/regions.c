// One kernel, launched from one line, outside a region and inside one.
#include "stand_in.h"

#include <sonde.h>

static __attribute__((noinline)) void run(int launches)
{
    for (int i = 0; i < launches; i++)
        launch("kernel", 1, 0, 1000);
    synchronize();
}

int main(void)
{
    cuInit(0);
    use_device(0);
    run(3);
    sonde_begin("solve");
    run(5);
    sonde_end("solve");
}
