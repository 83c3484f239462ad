#include "record/doctor/refusal.h"

#include "hardware/counters/devices.h"

#include <stdlib.h>
#include <sys/prctl.h>

// The highest that let an ordinary user count, and look into, processes that the user has started.
enum { MOST_PARANOID = 2, MOST_YAMA = 1 };

static int read_setting(const char *name)
{
    char text[32];
    return kernel_text(text, sizeof text, "/proc/sys/kernel/%s", name) ? (int)strtol(text, NULL, 10)
                                                                       : GUARD_ABSENT;
}

struct guards guards_read(void)
{
    return (struct guards){read_setting("perf_event_paranoid"), read_setting("yama/ptrace_scope"),
                           prctl(PR_GET_SECCOMP) > 0};
}

static void blame_filter(const char *call, const char *capability, struct verdict *verdict,
                         struct answer *answer)
{
    verdict->detail = answer_text(answer, "a seccomp filter refuses %s", call);
    verdict->remedy =
        answer_text(answer, "start the container with --cap-add %s, or ask your administrator", capability);
}

static void blame_module(const char *what, struct verdict *verdict, struct answer *answer)
{
    verdict->detail = "refused, as by SELinux or AppArmor";
    verdict->remedy = answer_text(answer, "ask your administrator for a policy that allows %s", what);
}

void refusal_of_perf(struct guards guards, bool is_denied, struct verdict *verdict, struct answer *answer)
{
    if (is_denied && guards.paranoid > MOST_PARANOID) {
        verdict->detail = answer_text(answer, "kernel.perf_event_paranoid is %d", guards.paranoid);
        verdict->remedy = "ask your administrator for kernel.perf_event_paranoid=2";
    } else if (!is_denied && guards.paranoid == GUARD_ABSENT) {
        verdict->detail = "this kernel has no perf events";
        verdict->remedy = "ask your administrator for a kernel with CONFIG_PERF_EVENTS";
    } else if (guards.has_filter) {
        blame_filter("perf_event_open", "PERFMON", verdict, answer);
    } else {
        blame_module("perf events", verdict, answer);
    }
}

void refusal_of_ptrace(struct guards guards, struct verdict *verdict, struct answer *answer)
{
    if (guards.yama > MOST_YAMA) {
        verdict->detail = answer_text(answer, "Yama's kernel.yama.ptrace_scope is %d", guards.yama);
        verdict->remedy = "ask your administrator for kernel.yama.ptrace_scope=1";
    } else if (guards.has_filter) {
        blame_filter("process_vm_readv", "SYS_PTRACE", verdict, answer);
    } else {
        blame_module("ptrace", verdict, answer);
    }
}
