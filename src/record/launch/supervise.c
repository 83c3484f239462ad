#include "record/launch/supervise.h"

#include "base/clock.h"
#include "record/launch/job_group.h"
#include "record/launch/spawn.h"
#include "record/launch/witness.h"
#include "record/system/procfs.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

// A job that is over at once does not pay for a witness.
#define WITNESS_AFTER_NS (10 * NS_PER_MS)
#define FOLLOW_INTERVAL_NS (100 * NS_PER_MS)

static pid_t behalf; // or 0

void supervise_on_behalf_of(pid_t parent)
{
    behalf = parent;
    spawn_die_with(parent);
}

// Takes a signal's default action although it is blocked, and whatever its disposition.
static void suffer(int signo)
{
    sigset_t only, before;
    sigemptyset(&only);
    sigaddset(&only, signo);
    signal(signo, SIG_DFL);
    raise(signo);
    sigprocmask(SIG_UNBLOCK, &only, &before);
    sigprocmask(SIG_SETMASK, &before, NULL);
}

static void pass_on(struct job_group *group, struct witness *witness, const siginfo_t *info)
{
    pid_t job = group->job;
    // The terminal signals a whole group, but for the hang-up that it sends to a session's leader. The
    // kernel's other signals, such as that of an inherited alarm, are for us alone.
    bool is_from_terminal = info->si_code == SI_KERNEL && info->si_signo != SIGHUP &&
                            info->si_signo != SIGALRM && info->si_signo != SIGCONT;
    bool reached_group = witness_also_got(witness, info->si_signo) || is_from_terminal;
    // Neither a signal that the job sent to its parent is for the job, nor one that a write of ours raised.
    bool is_ours = info->si_code <= SI_USER && (info->si_pid == job || info->si_pid == getpid());
    if (is_ours || (reached_group && getpgid(job) == getpgrp()))
        return;
    if (reached_group && job_group_pass_on(group, info->si_signo, is_from_terminal))
        return;
    if (info->si_code == SI_QUEUE)
        sigqueue(job, info->si_signo, info->si_value);
    else
        kill(job, info->si_signo);
}

static uint64_t timeval_us(struct timeval time)
{
    return (uint64_t)time.tv_sec * (NS_PER_S / NS_PER_US) + (uint64_t)time.tv_usec;
}

static size_t read_own_io(struct consumption *usage)
{
    char text[256];
    size_t size = proc_read(NULL, 0, 0, "self/io", text, sizeof text);
    consumption_parse_io(text, usage);
    return size;
}

// A dead process's I/O counts can be read only as the change in its parent's, when that waits for it.
static void reap(pid_t job, struct outcome *outcome)
{
    *outcome = (struct outcome){.end_ns = clock_ns(CLOCK_MONOTONIC)};
    clockid_t clock;
    if (clock_getcpuclockid(job, &clock) == 0)
        outcome->own_cpu_ns = clock_ns(clock);
    struct consumption before = {0};
    size_t own_read = read_own_io(&before);
    before.of[USED_READ_BYTES] += own_read;
    before.of[USED_IO_CALLS]++;
    int status = 0;
    struct rusage used = {0};
    wait4(job, &status, 0, &used);
    read_own_io(&outcome->usage);

    uint64_t *usage = outcome->usage.of;
    for (int kind = 0; kind < USAGE_KINDS; kind++)
        usage[kind] = since(before.of[kind], usage[kind]);
    usage[USED_SYSTEM_US] = timeval_us(used.ru_stime);
    usage[USED_CPU_US] = timeval_us(used.ru_utime) + usage[USED_SYSTEM_US];
    usage[USED_MINOR_FAULTS] = (uint64_t)used.ru_minflt;
    usage[USED_MAJOR_FAULTS] = (uint64_t)used.ru_majflt;
    usage[USED_SWITCHES] = (uint64_t)(used.ru_nvcsw + used.ru_nivcsw);
    outcome->involuntary_switches = (uint64_t)used.ru_nivcsw;
    outcome->peak_kib = (uint64_t)used.ru_maxrss;
    outcome->wait_status = status;
}

// True once the job has ended. If it has stopped, so do we, or the shell would not get its terminal back.
static bool follow_job(struct job_group *group, struct witness *witness, int socket)
{
    pid_t job = group->job;
    siginfo_t change = {0};
    if (waitid(P_PID, (id_t)job, &change, WEXITED | WNOHANG | WNOWAIT) < 0 || change.si_pid)
        return true;
    if (waitid(P_PID, (id_t)job, &change, WCONTINUED | WNOHANG) == 0 && change.si_pid)
        message_offer(socket, MESSAGE_RESUMED);
    if (waitid(P_PID, (id_t)job, &change, WSTOPPED | WNOHANG) == 0 && change.si_pid &&
        job_group_stop(group, change.si_status)) {
        if (!witness->pid)
            witness_start(witness, job);
        witness_watch_stop(witness);
        suffer(change.si_status);
    }
    return false;
}

// 0 for no limit.
static uint64_t next_look_ns(const struct job_group *group, const struct witness *witness,
                             uint64_t counts_due_ns)
{
    uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    if (!witness->pid)
        return now_ns + WITNESS_AFTER_NS;
    if (group->terminal < 0)
        return counts_due_ns;
    return MIN(counts_due_ns ?: UINT64_MAX, now_ns + FOLLOW_INTERVAL_NS);
}

// One that is ignored, as under nohup, asks for nothing.
bool signal_interrupts(int signo)
{
    struct sigaction action;
    return (signo == SIGINT || signo == SIGTERM || signo == SIGHUP || signo == SIGQUIT) &&
           sigaction(signo, NULL, &action) == 0 && action.sa_handler != SIG_IGN;
}

int supervise_job(pid_t job, struct run_counters *counters, int socket, struct outcome *outcome)
{
    AUTO(job_group_close) struct job_group group = job_group_open(job, behalf ?: getpid());
    struct witness witness = {.socket = -1};
    sigset_t all;
    sigfillset(&all);
    int interruption = 0;
    for (bool has_ended = false; !has_ended;) {
        siginfo_t info;
        uint64_t due_ns =
            next_look_ns(&group, &witness, counters ? counters_send_if_due(counters, socket) : 0);
        struct timespec patience = ns_timespec(since(clock_ns(CLOCK_MONOTONIC), due_ns));
        int signo = sigtimedwait(&all, &info, due_ns ? &patience : NULL);
        if (signo == SIGCHLD) {
            has_ended = follow_job(&group, &witness, socket);
        } else if (signo > 0 && !(signo == SIGCONT && info.si_pid == witness.pid)) {
            pass_on(&group, &witness, &info);
            interruption = signal_interrupts(signo) ? signo : interruption;
        } else if (signo < 0 && errno == EAGAIN) {
            if (!witness.pid)
                witness_start(&witness, job);
            job_group_follow(&group);
        }
    }
    reap(job, outcome);
    witness_stop(&witness);
    return interruption;
}

int supervise_end_like(int wait_status)
{
    if (!WIFSIGNALED(wait_status))
        return WEXITSTATUS(wait_status);
    // Our core would replace the job's.
    prctl(PR_SET_DUMPABLE, 0);
    suffer(WTERMSIG(wait_status));
    return 128 + WTERMSIG(wait_status);
}
