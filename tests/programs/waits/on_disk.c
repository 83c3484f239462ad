// build: gcc -O2 -g {src} -o {exe}
// Waits for its writes to reach the disk, for a second or so.
#include "../work.h"

#include <fcntl.h>
#include <unistd.h>

int main(void)
{
    static char block[1 << 16];
    int fd = open("data", O_WRONLY | O_CREAT | O_SYNC, 0600);
    for (double until = seconds_on(CLOCK_MONOTONIC) + 1; seconds_on(CLOCK_MONOTONIC) < until;)
        require(pwrite(fd, block, sizeof block, 0) > 0, "cannot write"); // disk
}
