// build: gcc -O2 -g {src} -o {exe}
// Waits for its writes to reach the disk, for a second or so. Prints how long it waited, by the kernel.
#include "../work.h"

#include <fcntl.h>
#include <unistd.h>

int main(void)
{
    static char block[1 << 16];
    int fd = open("data", O_WRONLY | O_CREAT | O_SYNC, 0600);
    for (double until = seconds_on(CLOCK_MONOTONIC) + 1; seconds_on(CLOCK_MONOTONIC) < until;)
        require(pwrite(fd, block, sizeof block, 0) > 0, "cannot write"); // disk
    double running_ns, queued_ns;
    FILE *file = fopen("/proc/self/schedstat", "r");
    require(file && fscanf(file, "%lf %lf", &running_ns, &queued_ns) == 2, "cannot read schedstat");
    printf("%f\n", 1 - (running_ns + queued_ns) * 1e-9);
}
