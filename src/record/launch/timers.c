#include "record/launch/timers.h"

#include "base/clock.h"

#include "core/alloc.h"
#include "core/file.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

// Linux selects POSIX_CPU_TIMERS_TASK_WORK from 5.10 on x86-64, and from 5.16 on aarch64. RHEL 9 has it on
// both from 5.14.0-121.el9, by its kernel's changelog.
bool timers_intrude_on(const char *release, const char *machine)
{
    const char *build = text_after(release, "5.14.0-");
    if (build && strstr(build, ".el9") && strtoul(build, NULL, 10) >= 121)
        return false;
    char *rest;
    unsigned long major = strtoul(release, &rest, 10), minor = strtoul(rest + (*rest == '.'), NULL, 10);
    unsigned long first_safe_minor = strcmp(machine, "x86_64") == 0 ? 10 : 16;
    return major < 5 || (major == 5 && minor < first_safe_minor);
}

static bool is_configured_safe(const char *pattern, const char *release)
{
    AUTO(text_free) char *path = text_format(pattern, release);
    AUTO(buffer_free) struct buffer text = {0};
    AUTO(error_free) struct error *err = file_read(path, 4 << 20, &text);
    return !err && text.size && strstr(text.bytes, "\nCONFIG_POSIX_CPU_TIMERS_TASK_WORK=y");
}

// Other distributions may have brought it to an older release too.
bool timers_intrude(void)
{
    struct utsname system;
    return uname(&system) < 0 || (timers_intrude_on(system.release, system.machine) &&
                                  !is_configured_safe("/lib/modules/%s/config", system.release) &&
                                  !is_configured_safe("/boot/config-%s", system.release));
}

uint64_t timers_tick_ns(void)
{
    struct timespec tick = {.tv_nsec = 4 * NS_PER_MS};
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    return timespec_ns(tick);
}
