// Uses regions while a read of the CPU's clock would kill it, and ends with one open.
#include <sonde.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

int main(void)
{
    sonde_begin("before");
    usleep(20000);
    prctl(PR_SET_TSC, PR_TSC_SIGSEGV);
    sonde_end("before");
    sonde_leave(sonde_enter("after", 5));
    sonde_begin("open");
    puts("ok");
}
