// Whether a job is sampled here, how often, and whether it can be seen when it waits.
#include "base/clock.h"
#include "record/doctor/checks.h"
#include "record/doctor/trial.h"
#include "record/doctor/trial_jobs.h"
#include "record/launch/gpu_probes.h"
#include "record/system/procfs.h"
#include "unwind/memory.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

#define REINSTALL "install sonde again; its bin/ and lib/sonde/ must stay side by side"

static struct verdict judge_sampling(const struct trial *trial, struct answer *answer)
{
    struct verdict verdict = {"sampling"};
    if (gpu_tool_around()) {
        verdict.detail = answer_text(answer, "nothing is profiled under %s", gpu_tool_around());
        verdict.remedy = answer_text(answer, "put sonde before %s", gpu_tool_around());
    } else if (trial->unsampled) {
        verdict.detail = trial->unsampled->message;
        verdict.remedy =
            trial->channel.channel.header
                ? REINSTALL
                : "ask your administrator for System V shared memory (kernel.shmmni, shmmax, shmall)";
    } else if (!trial->unstarted && !trial->wait_status && !trial->has_agent) {
        verdict.detail = "the agent is there, but a job does not load it, or cannot reach shared memory";
        verdict.remedy = REINSTALL ", on a file system without noexec";
    } else if (!trial_went_well(trial, &verdict, answer)) {
        return verdict;
    } else if (trial->samples) {
        verdict.works = true;
        verdict.detail = "the agent loads, shares memory and takes samples";
    } else if (trial_noted(trial, NOTE_NO_TIMER)) {
        verdict.detail = "the kernel gives a thread no CPU timer";
        verdict.remedy = "raise ulimit -i; if that is not low, ask your administrator to allow timer_create";
    } else {
        verdict.detail = "the agent loads, but a busy thread got no sample";
        verdict.remedy = "run outside the sandbox or emulator, whose CPU timers do not fire";
    }
    return verdict;
}

static void tell_rate(const struct trial *trial, struct answer *answer)
{
    double tick_hz = (double)NS_PER_S / (double)trial->channel.settings.tick_ns,
           trial_hz = 1000.0 * (double)trial->samples / TRIAL_SPIN_MS;
    struct verdict verdict = {"tick rate", trial_hz >= tick_hz / 2};
    verdict.detail = answer_text(answer, "%.0f Hz; a trial got %ju samples in %d ms of CPU time", tick_hz,
                                 (uintmax_t)trial->samples, TRIAL_SPIN_MS);
    verdict.remedy = verdict.works ? NULL : "profile a longer run, or give a --rate above the tick";
    answer_add(answer, verdict);
}

static void tell_old_kernel(const struct trial *trial, struct answer *answer)
{
    struct utsname system = {0};
    uname(&system);
    bool has_events = !trial_noted(trial, NOTE_NO_PERF_EVENT);
    const char *detail =
        answer_text(answer, "Linux %s has CPU timers that interrupt system calls, so %s", system.release,
                    has_events ? "perf events are used, and system time is not sampled"
                               : "without perf events a job with signal handlers may see EINTR");
    answer_add(answer,
               (struct verdict){"kernel", false, detail,
                                has_events ? "ask your administrator for a newer kernel"
                                           : "ask your administrator for perf events, or a newer kernel"});
}

void check_sampling(const struct check *check, struct answer *answer)
{
    (void)check;
    AUTO(trial_free) struct trial trial;
    trial_start_own_job(&trial, "spin", NULL);
    trial_finish(&trial);
    struct verdict verdict = judge_sampling(&trial, answer);
    answer_add(answer, verdict);
    if (verdict.works)
        tell_rate(&trial, answer);
    if (verdict.works && trial.channel.settings.timers_intrude)
        tell_old_kernel(&trial, answer);
}

// The two things that the collector does to a blocked thread.
static bool can_look_into(pid_t pid, uint64_t address)
{
    char text[256];
    struct memory memory;
    memory_open(&memory, memory_of_thread(pid), 0, 0);
    return proc_read(NULL, (uint32_t)pid, (uint32_t)pid, "syscall", text, sizeof text) &&
           memory_read(&memory, address, text, 1);
}

void check_ptrace(const struct check *check, struct answer *answer)
{
    AUTO(trial_free) struct trial trial;
    trial_start_own_job(&trial, "wait", NULL);
    uint64_t address = strtoull(trial.lines[0], NULL, 16);
    struct verdict verdict = {check->subject, address && can_look_into(trial.pid, address)};
    if (address)
        kill(trial.pid, SIGKILL);
    trial_finish(&trial);
    if (verdict.works) {
        verdict.detail = "the lines where threads wait can be seen";
    } else if (access("/proc/self/syscall", F_OK) < 0) {
        verdict.detail = "there is no /proc/PID/syscall, so waits have no lines";
        verdict.remedy = "run outside the sandbox, or ask your administrator for a kernel that has it";
    } else if (address || trial_went_well(&trial, &verdict, answer)) {
        verdict_blame(&verdict, refusal_of_ptrace(guards_read(), true), answer);
        verdict.detail = answer_text(answer, "%s, so waits have no lines", verdict.detail);
    }
    answer_add(answer, verdict);
}
