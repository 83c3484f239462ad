// The agent's life in one process: its start, forks, and the end.
#include "job/agent/agent.h"

#include "base/clock.h"
#include "base/words.h"
#include "job/agent/failures.h"
#include "job/agent/launchers.h"
#include "job/agent/memory/hooks.h"
#include "job/agent/memory/peak.h"
#include "job/agent/memory_limits.h"
#include "job/agent/modules.h"
#include "job/agent/scripts.h"
#include "job/agent/signals/signals.h"
#include "job/agent/thread.h"
#include "job/files/files.h"
#include "job/probe/lookup.h"
#include "machine.h"

#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

struct agent agent;

// Weak, so that a program of another C library still starts.
extern void *__libc_stack_end __attribute__((weak));
extern int __register_atfork(void (*)(void), void (*)(void), void (*)(void), void *) __attribute__((weak));

// The kernel leaves argc, the arguments, the environment and the auxiliary vector at the top of the stack.
char **agent_arguments(void)
{
    return (char **)__libc_stack_end + 1;
}

static char **first_environment(void)
{
    return agent_arguments() + *(const long *)__libc_stack_end + 1;
}

uint64_t agent_auxiliary(uint64_t type)
{
    // Variables that were removed leave more nulls at the end of the environment.
    static const Elf64_auxv_t *vector;
    if (!vector) {
        char **word = first_environment();
        while (*word)
            word++;
        while (!*word)
            word++;
        vector = (const Elf64_auxv_t *)word;
    }
    for (const Elf64_auxv_t *entry = vector; entry->a_type != AT_NULL; entry++)
        if (entry->a_type == type)
            return entry->a_un.a_val;
    return 0;
}

EACH_SAMPLE uint64_t agent_clock_ns(clockid_t clock)
{
    struct timespec now = {0};
    if (agent.read_clock)
        agent.read_clock(clock, &now);
    else
        SYSCALL(clock_gettime, clock, &now);
    return timespec_ns(now);
}

EACH_SAMPLE uint32_t agent_cpu_number(void)
{
    unsigned number = 0;
    if (agent.read_cpu)
        agent.read_cpu(&number, NULL, NULL);
    else
        SYSCALL(getcpu, &number, NULL, NULL);
    return number;
}

EACH_SAMPLE void *agent_reserve(struct channel_writer *writer, enum record_type type, size_t size)
{
    // Another thread can turn the agent off at any moment.
    uint32_t image = __atomic_load_n(&agent.image, __ATOMIC_RELAXED);
    if (UNLIKELY(!image))
        return NULL;
    void *record = channel_reserve(&agent.channel, writer, image, type, size);
    if (UNLIKELY(!record))
        channel_note(&agent.channel, NOTE_CHANNEL_FULL, 0);
    return record;
}

EACH_SAMPLE void agent_commit(struct channel_writer *writer, struct record *record, uint32_t tid)
{
    channel_commit(writer, record, tid, agent_clock_ns(CLOCK_MONOTONIC));
}

static size_t copy_command(char *out)
{
    size_t size = 0;
    for (char **argument = agent_arguments(); *argument && size < RECORD_MAX_COMMAND_BYTES; argument++) {
        size_t length = MIN(strlen(*argument) + 1, RECORD_MAX_COMMAND_BYTES - size);
        memcpy(out + size, *argument, length);
        size += length;
    }
    return size;
}

// Turns the agent on as a new image, or off if the collector cannot be told.
static bool introduce(struct channel_writer *writer, uint32_t forked_from)
{
    static bool shares_pids;
    shares_pids = channel_shares_pids(&agent.address, &agent.settings, shares_pids ? agent.pid : 0);
    agent.pid = (uint32_t)SYSCALL(getpid);
    agent.image = atomic_fetch_add(&agent.channel.header->last_image, 1) + 1;
    struct start_record *start = NULL;
    if (agent.image && !agent.channel.header->is_closed)
        start = agent_reserve(writer, RECORD_START, sizeof *start + RECORD_MAX_COMMAND_BYTES);
    if (!start) {
        agent.image = 0;
        return false;
    }
    start->record.size = (uint16_t)(sizeof *start + (forked_from ? 0 : copy_command(start->command)));
    start->cpu_ns = forked_from ? 0 : agent_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    start->first_stack_pointer = agent.first_stack_pointer;
    start->pid = agent.pid;
    start->parent_pid = (uint32_t)SYSCALL(getppid);
    start->forked_from = forked_from;
    start->is_foreign = !shares_pids;
    // Under Yama only ancestors may look at a blocked thread's stack, and the collector is not one.
    if (!start->is_foreign)
        SYSCALL(prctl, PR_SET_PTRACER, agent.settings.creator_pid);
    agent_commit(writer, &start->record, agent.pid);
    return true;
}

static void after_fork_in_child(void)
{
    struct channel_writer writer = {0};
    if (!agent.image || !introduce(&writer, agent.image)) {
        files_stop();
        thread_leave();
        return;
    }
    files_after_fork();
    modules_after_fork();
    peak_after_fork();
    thread_after_fork(&writer);
}

static bool attach(void)
{
    const char *address = variable_in(first_environment(), CHANNEL_VARIABLE "=");
    return channel_parse_address(address, &agent.address) &&
           channel_attach(&agent.address, &agent.channel) == 0;
}

static bool is_under_valgrind(void)
{
    for (const struct link_map *link = _r_debug.r_map; link; link = link->l_next)
        if (text_after(path_name(link->l_name), "vgpreload_"))
            return true;
    return false;
}

static void start(void)
{
    static bool has_started;
    if (has_started || !&_r_debug || !&__libc_stack_end || !__register_atfork)
        return;
    has_started = true;
    if (launchers_is_go_between() || !attach())
        return;
    launchers_hand_over(first_environment());
    agent.settings = agent.channel.header->settings;
    if (!agent.settings.period_ns || !agent.settings.tick_ns) // an earlier process has overwritten them
        return;
    agent.first_stack_pointer = (uint64_t)__libc_stack_end;
    agent.is_under_valgrind = is_under_valgrind();
    agent.read_clock = lookup_from(_r_debug.r_map, MACHINE_VDSO_PREFIX "clock_gettime");
    agent.read_cpu = lookup_from(_r_debug.r_map, MACHINE_VDSO_PREFIX "getcpu");

    struct channel_writer writer = {0};
    if (!introduce(&writer, 0))
        return;
    limits_fit_channel();
    modules_start(&writer);
    signals_start();
    thread_start_main(&writer);
    memory_hooks_start();
    if (agent.settings.traces_files)
        files_start(&sonde_probe_api, agent_auxiliary(AT_PAGESZ), (const char *)agent_auxiliary(AT_EXECFN),
                    &scripts_are_present);
    __register_atfork(NULL, NULL, after_fork_in_child, NULL);
    failures_start();
}

static __attribute__((constructor)) void start_at_latest(void)
{
    start();
    if (agent.image)
        modules_initialise_rest();
}

// Every library's start-up code calls this hook of gprof's, if anyone defines it: after it is relocated and
// before its constructors. So we see each library come without wrapping dlopen, which would change where
// libraries are looked for, and we start before the constructors of those that the program links.
EXPORT void __gmon_start__(void);
EXPORT void __gmon_start__(void)
{
    start();
    if (agent.image)
        modules_initialising((uint64_t)__builtin_return_address(0));
}

static __attribute__((destructor)) void finish(void)
{
    if (!agent_is_on())
        return;
    peak_check();
    thread_report_exit();
}

EXPORT void _exit(int status)
{
    if (agent.before_exit)
        agent.before_exit();
    failures_tell_exit(status);
    finish();
    NEXT(_exit)(status);
    __builtin_unreachable();
}

EXPORT const char *__asan_default_options(void);
EXPORT const char *__asan_default_options(void)
{
    return ASAN_BEHIND_US;
}
