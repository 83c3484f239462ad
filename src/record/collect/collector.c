#include "record/collect/collector.h"

#include "core/alloc.h"
#include "record/collect/gpu/gpus.h"
#include "record/collect/ingest.h"
#include "record/collect/job.h"
#include "record/collect/listener.h"
#include "record/collect/model/collector.h"
#include "record/collect/model/job.h"
#include "record/collect/model/process.h"
#include "record/collect/model/thread.h"
#include "record/collect/outside/outside.h"
#include "record/collect/pace.h"
#include "record/collect/resources.h"
#include "record/collect/tasks/processes.h"
#include "record/collect/tasks/tree.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

// A poll that is later than this, for whatever reason, cannot say what happened since the last.
#define MOST_LATE_NS (2 * NS_PER_S)
#define LEAST_STOP_NS (100 * NS_PER_MS)
#define WORD_OF_STOP_NS (250 * NS_PER_MS)

#define LATE_WRITES_NS (60 * NS_PER_S)

struct collector *collector_new(struct sampling sampling, const struct buffer *own_directories)
{
    struct collector *collector = alloc_zeroed(1, sizeof *collector);
    collector->sampling = sampling;
    collector->survey.start = moment_now();
    collector->polled_ns = collector->survey.start.ns;
    collector->profile = profile_new();
    buffer_append(&collector->own_directories, own_directories->bytes, own_directories->size);
    collector->sources =
        sources_new(collector->profile, collector->own_directories.bytes, collector->own_directories.size);
    binaries_open(&collector->binaries, collector->profile, collector->sources);
    processes_open(collector);
    collector->gpus = gpus_new();
    proc_raise_file_limit();
    return collector;
}

void collector_free(struct collector **pointer)
{
    struct collector *collector = *pointer;
    if (!collector)
        return;
    vec_free(&collector->jobs);
    vec_free(&collector->finished_jobs);
    gpus_free(&collector->gpus);
    outside_free(collector);
    table_free(&collector->processes_by_image);
    table_free(&collector->processes_by_pid);
    proc_close(&collector->meminfo_file);
    proc_close(&collector->loadavg_file);
    binaries_close(&collector->binaries);
    sources_free(&collector->sources);
    buffer_free(&collector->own_directories);
    profile_free(&collector->profile);
    free(collector);
    *pointer = NULL;
}

struct job *collector_add_job(struct collector *collector, const struct job_request *request,
                              struct job_source source, int socket)
{
    struct job *job = job_open(collector, request, source, socket);
    VEC_PUSH(&collector->jobs, job);
    return job;
}

void collector_open_listener(struct collector *collector, const struct channel_settings *settings,
                             int listener)
{
    collector->listener = listener_open(collector, settings, listener);
}

// The last field of /proc/loadavg is the pid that was given out last.
static bool any_process_started(struct collector *collector)
{
    char text[128];
    proc_read(&collector->loadavg_file, 0, 0, "loadavg", text, sizeof text);
    const char *field = strrchr(text, ' ');
    uint64_t before = collector->last_pid;
    collector->last_pid = field ? strtoull(field, NULL, 10) : 0;
    return collector->last_pid != before || !collector->last_pid;
}

static void survey(struct collector *collector)
{
    collector->survey.rounds++;
    collector->survey.machine_used_kib = host_used_memory_kib(&collector->meminfo_file);
    collector->survey.machine_shared_kib = host_shared_memory_kib();
    collector->survey.idle_threads = 0;
    VEC_EACH (job, &collector->jobs)
        VEC_EACH (process, &(*job)->processes)
            VEC_EACH (thread, &(*process)->threads)
                collector->survey.idle_threads += (*thread)->is_idle && !(*thread)->end_ns;
}

// Until `deadline_ns`, or until a supervisor speaks or there is other news. False for the last.
static bool wait_for_work(struct collector *collector, uint64_t deadline_ns)
{
    AUTO(vec_free) VEC(struct pollfd) sockets = {0};
    VEC_EACH (job, &collector->jobs)
        VEC_PUSH(&sockets, (struct pollfd){.fd = (*job)->socket, .events = POLLIN});
    VEC_PUSH(&sockets, (struct pollfd){.fd = outside_descriptor(collector), .events = POLLIN});
    workers_poll(sockets.items, sockets.count--, deadline_ns);
    outside_drain(collector);
    bool has_heard = false;
    VEC_EACH (socket, &sockets) {
        if (socket->revents)
            job_receive(collector->jobs.items[socket - sockets.items]);
        has_heard |= socket->revents != 0;
    }
    return has_heard || clock_ns(CLOCK_MONOTONIC) >= deadline_ns;
}

// Only its parent can tell whether a job was stopped together with us.
static void await_word_of_stop(struct collector *collector)
{
    uint64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + WORD_OF_STOP_NS;
    VEC_EACH (job, &collector->jobs)
        while ((*job)->socket >= 0 && !(*job)->has_outcome && !job_was_stopped(*job) &&
               clock_ns(CLOCK_MONOTONIC) < deadline_ns)
            wait_for_work(collector, deadline_ns);
}

// `interval_ns` is what was planned since the last call. Returns the time.
static uint64_t check_for_missed_time(struct collector *collector, uint64_t interval_ns)
{
    sigset_t resumed;
    sigemptyset(&resumed);
    sigaddset(&resumed, SIGCONT);
    uint64_t now_ns = clock_ns(CLOCK_MONOTONIC), late_ns = since(collector->polled_ns + interval_ns, now_ns);
    bool was_stopped =
        late_ns > LEAST_STOP_NS && sigtimedwait(&resumed, NULL, &(struct timespec){0}) == SIGCONT;
    if (was_stopped || late_ns > MOST_LATE_NS)
        collector->survey.missed_since_ns = collector->survey.missed_since_ns ?: collector->polled_ns;
    if (was_stopped) {
        await_word_of_stop(collector);
        now_ns = clock_ns(CLOCK_MONOTONIC);
    }
    return collector->polled_ns = now_ns;
}

static void drain_jobs(struct collector *collector, uint64_t now_ns)
{
    VEC_EACH (job, &collector->jobs)
        job_drain(*job, now_ns);
}

// Only the polling itself is timed: the drain costs the same, however we space polls.
static void poll_jobs(struct collector *collector, struct pace *pace)
{
    collector->survey.missed_since_ns = 0;
    drain_jobs(collector, check_for_missed_time(collector, pace->next_ns - pace->polled_ns));
    pace_see_drain(pace, collector);
    uint64_t now_ns = check_for_missed_time(collector, 0);
    budget_begin(&pace->polls);
    survey(collector);
    bool may_have_grown = any_process_started(collector), any_changed = false;
    VEC_EACH (job, &collector->jobs)
        any_changed |= tree_poll(*job, now_ns, may_have_grown);
    budget_end(&pace->polls, now_ns);

    if (any_changed)
        drain_jobs(collector, clock_ns(CLOCK_MONOTONIC));
    gpus_poll(collector, now_ns);
    VEC_EACH (job, &collector->jobs) {
        if (any_changed)
            tree_settle(*job, now_ns);
        resources_add_poll(*job, now_ns);
        job_add_missed_time(*job, now_ns);
    }
    pace_plan(pace, collector, clock_ns(CLOCK_MONOTONIC));
    collector->survey.next_poll_ns = pace->next_ns;
    VEC_EACH (job, &collector->jobs) {
        // A slice that ended after the job would leave its last one no time.
        const struct live_process *root = process_by_pid(collector, (*job)->pid);
        if (!job_is_over(*job) && root && !root->has_vanished)
            job_record(*job, now_ns);
    }
}

static void finish_jobs(struct collector *collector)
{
    uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    VEC_EACH (job, &collector->jobs)
        if (job_is_over(*job))
            job_finish(*job, now_ns);
    processes_sweep(collector, now_ns);
    VEC_EACH (job, &collector->jobs)
        ingest_reclaim(*job);

    size_t kept = 0;
    VEC_EACH (job, &collector->jobs) {
        if (job_is_over(*job))
            VEC_PUSH(&collector->finished_jobs, *job);
        else
            collector->jobs.items[kept++] = *job;
    }
    collector->jobs.count = kept;
}

static void advance_jobs(struct collector *collector)
{
    VEC_EACH (job, &collector->jobs)
        job_advance(*job);
    for (size_t i = 0; i < collector->finished_jobs.count;) {
        struct job *job = collector->finished_jobs.items[i];
        if (!job_advance(job)) {
            i++;
            continue;
        }
        collector->has_given_up_file |= job->recording.saver.has_given_up;
        collector->finished_jobs.items[i] = collector->finished_jobs.items[--collector->finished_jobs.count];
        job_free(job);
    }
}

// Nobody waits for this. If a disk that hung comes back, the profile there is completed.
static void await_late_writes(void)
{
    uint64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + LATE_WRITES_NS;
    while (workers_are_busy() && clock_ns(CLOCK_MONOTONIC) < deadline_ns)
        workers_poll(NULL, 0, deadline_ns);
}

void collector_run(struct collector *collector)
{
    struct pace pace = pace_start();
    workers_start();
    while (collector->jobs.count || collector->finished_jobs.count ||
           listener_await_job(&collector->listener)) {
        if (wait_for_work(collector, pace.next_ns)) {
            listener_admit(collector->listener);
            poll_jobs(collector, &pace);
            finish_jobs(collector);
        }
        advance_jobs(collector);
    }
    if (collector->has_given_up_file)
        await_late_writes();
}
