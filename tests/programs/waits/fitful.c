// build: gcc -O2 -g {src} -o {exe}
// Works and sleeps in turns that are far shorter than a poll, and prints how long it slept.
#include "../work.h"

#include <unistd.h>

int main(void)
{
    double asleep = 0;
    for (int round = 0; round < 250; round++) {
        hot_spot(0.001);
        asleep -= seconds_on(CLOCK_MONOTONIC);
        usleep(4000); // nap
        asleep += seconds_on(CLOCK_MONOTONIC);
    }
    printf("%f\n", asleep);
}
