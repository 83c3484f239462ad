#include "record/system/refusal.h"

#include "record/system/procfs.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>

// The highest that lets an ordinary user sample their own processes: see perf_event_open(2).
enum { MOST_PARANOID = 2 };

#define BY_MODULE "refused, as by SELinux or AppArmor"

static int read_setting(const char *name)
{
    char text[32];
    return proc_read(NULL, 0, 0, name, text, sizeof text) ? (int)strtol(text, NULL, 10) : GUARD_ABSENT;
}

struct guards guards_read(void)
{
    return (struct guards){read_setting("sys/kernel/perf_event_paranoid"),
                           read_setting("sys/kernel/yama/ptrace_scope"), prctl(PR_GET_SECCOMP) > 0};
}

static struct blame blame_setting(const char *name, int value, const char *remedy)
{
    struct blame refusal = {.remedy = remedy};
    (void)snprintf(refusal.why, sizeof refusal.why, "%s is %d", name, value);
    return refusal;
}

struct blame refusal_of_perf(struct guards guards, bool is_denied)
{
    if (is_denied && guards.paranoid > MOST_PARANOID)
        return blame_setting("kernel.perf_event_paranoid", guards.paranoid,
                             "ask your administrator for kernel.perf_event_paranoid=2");
    if (!is_denied && guards.paranoid == GUARD_ABSENT)
        return (struct blame){"this kernel has no perf events",
                              "ask your administrator for a kernel with CONFIG_PERF_EVENTS"};
    if (guards.has_filter)
        return (struct blame){"a seccomp filter refuses perf_event_open",
                              "start the container with --cap-add PERFMON, or ask your administrator"};
    return (struct blame){BY_MODULE, "ask your administrator for a policy that allows perf events"};
}

// The scopes are in ptrace(2).
struct blame refusal_of_ptrace(struct guards guards, bool has_agent)
{
    if (guards.yama > (has_agent ? 1 : 0))
        return blame_setting("Yama's kernel.yama.ptrace_scope", guards.yama,
                             has_agent ? "ask your administrator for kernel.yama.ptrace_scope=1"
                                       : "ask your administrator for kernel.yama.ptrace_scope=0");
    if (guards.has_filter)
        return (struct blame){"a seccomp filter refuses process_vm_readv",
                              "start the container with --cap-add SYS_PTRACE, or ask your administrator"};
    return (struct blame){BY_MODULE, "ask your administrator for a policy that allows ptrace"};
}
