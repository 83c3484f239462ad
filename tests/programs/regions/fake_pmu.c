// build: cc -O2 -shared -fPIC {src} -o {exe} -ldl
// Preloaded, it stands for the kernel's PMU driver: cycles and instructions both count page faults, and it
// has no other event. FAKE_PMU is "plain", "hybrid:CORE:CORE" for two kinds of core, or an errno for every
// event.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { FIRST_HYBRID_TYPE = 100 };

static int is_hybrid(int cores[2])
{
    return sscanf(getenv("FAKE_PMU"), "hybrid:%d:%d", &cores[0], &cores[1]) == 2;
}

int open(const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    int mode = va_arg(arguments, int), cores[2];
    va_end(arguments);
    int type = !is_hybrid(cores) ? (strstr(path, "devices/cpu/type") ? PERF_TYPE_RAW : 0)
               : strstr(path, "devices/cpu_core/type") ? FIRST_HYBRID_TYPE
               : strstr(path, "devices/cpu_atom/type") ? FIRST_HYBRID_TYPE + 1
                                                       : 0;
    if (!type)
        return openat(AT_FDCWD, path, flags, mode);
    int fd = memfd_create("type", 0);
    dprintf(fd, "%d\n", type);
    lseek(fd, 0, SEEK_SET);
    return fd;
}

// Returns an errno. An event that is bound to a core is, like a hybrid's, enabled but not running elsewhere.
static int translate(struct perf_event_attr *event, long *core)
{
    int cores[2], refusal = atoi(getenv("FAKE_PMU"));
    if (refusal || event->type == PERF_TYPE_SOFTWARE)
        return refusal;
    if (event->type != PERF_TYPE_HARDWARE || (unsigned)event->config > PERF_COUNT_HW_INSTRUCTIONS)
        return ENOENT;
    if (is_hybrid(cores)) {
        int own = cores[event->config >> 32 == FIRST_HYBRID_TYPE + 1];
        if ((int)*core >= 0 && (int)*core != own)
            return ENOENT;
        *core = own;
    }
    event->type = PERF_TYPE_SOFTWARE;
    event->config = PERF_COUNT_SW_PAGE_FAULTS;
    return 0;
}

long syscall(long number, ...)
{
    va_list arguments;
    va_start(arguments, number);
    long of[6];
    for (int i = 0; i < 6; i++)
        of[i] = va_arg(arguments, long);
    va_end(arguments);
    int refusal = number == SYS_perf_event_open ? translate((void *)of[0], &of[2]) : 0;
    if (refusal)
        return errno = refusal, -1;
    long (*next)(long, ...) = dlsym(RTLD_NEXT, "syscall");
    return next(number, of[0], of[1], of[2], of[3], of[4], of[5]);
}
