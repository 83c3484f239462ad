// build: gcc -O2 {src} -o {exe}
// Usage: can_count task-clock|unconfined-task-clock|instructions|llc-misses   Exits with 77 if the kernel
// refuses the event. "Unconfined" also asks for no seccomp filter, and a kernel that is not real-time.
#include "../work.h"

#include <linux/perf_event.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    enum { REFUSED = 77 };
    require(argc == 2, "usage: can_count EVENT");
    struct perf_event_attr event = {.size = sizeof event, .exclude_kernel = 1, .exclude_hv = 1};
    if (strstr(argv[1], "task-clock")) {
        event.type = PERF_TYPE_SOFTWARE;
        event.config = PERF_COUNT_SW_TASK_CLOCK;
    } else if (strcmp(argv[1], "instructions") == 0) {
        event.type = PERF_TYPE_HARDWARE;
        event.config = PERF_COUNT_HW_INSTRUCTIONS;
    } else {
        require(strcmp(argv[1], "llc-misses") == 0, "no such event");
        event.type = PERF_TYPE_HW_CACHE;
        event.config = PERF_COUNT_HW_CACHE_LL | PERF_COUNT_HW_CACHE_RESULT_MISS << 16;
    }
    if (strstr(argv[1], "unconfined") && (prctl(PR_GET_SECCOMP) > 0 || !access("/sys/kernel/realtime", F_OK)))
        return REFUSED;
    return syscall(SYS_perf_event_open, &event, 0, -1, -1, 0) < 0 ? REFUSED : 0;
}
