#include "record/collect/tasks/schedule.h"

#include "base/hash.h"
#include "profile/estimates.h"
#include "record/collect/model/job.h"
#include "record/collect/model/process.h"
#include "record/collect/model/thread.h"
#include "record/collect/tasks/blocked.h"
#include "record/collect/tasks/threads.h"

#include <string.h>
#include <unistd.h>

enum { IDLE_LOOKS_PER_POLL = 48, WALK_ATTEMPTS = 2 };

// For a thread whose waits are too brief to be met by chance.
enum { SHORT_WAITS_TURNS = 50, SHORT_WAITS_GAP_NS = 20000000, QUICK_POLLS = 64, TURNS_PER_PAUSE = 4 };
enum { QUICK_POLLS_END_NS = 20000000 }; // after the start of the poll

#define NAME_INTERVAL_NS (10 * NS_PER_S)

bool schedule_read(struct live_thread *thread, struct schedule *schedule)
{
    char text[96];
    uint64_t numbers[3];
    proc_read(&thread->schedule_file, thread->process->pid, thread->tid, "schedstat", text, sizeof text);
    if (proc_numbers(text, numbers, COUNT_OF(numbers)) < COUNT_OF(numbers))
        return false;
    *schedule = (struct schedule){numbers[0], numbers[1], numbers[2]};
    return true;
}

// UINT64_MAX if it is gone.
static uint64_t read_times_blocked(const struct live_thread *thread)
{
    return proc_read_status(thread->process->pid, thread->tid, "voluntary_ctxt_switches:", UINT64_MAX);
}

// Threads are mostly named as they start, so a young one's name is read more often.
static void read_name(struct live_thread *thread, uint64_t now_ns)
{
    uint64_t age_ns = since(thread->start_ns, thread->name_read_ns);
    if (thread->name && now_ns < thread->name_read_ns + MIN(4 * age_ns, NAME_INTERVAL_NS))
        return;
    char name[32];
    size_t size = proc_read(NULL, thread->process->pid, thread->tid, "comm", name, sizeof name);
    if (size)
        thread->name = profile_intern_bytes(thread->process->job->recording.profile, name, size - 1);
    thread->name_read_ns = now_ns;
}

static uint64_t take_gap(struct live_thread *thread, uint64_t most_ns)
{
    uint64_t taken_ns = MIN((uint64_t)MAX(thread->gap_ns, 0), most_ns);
    thread->gap_ns -= (int64_t)taken_ns;
    return taken_ns;
}

static void charge_gap(struct live_thread *thread, struct place place, uint64_t most_ns)
{
    thread_charge(thread, place, take_gap(thread, most_ns), (struct sample){0});
}

// Charges it to where the latest look found the thread, though it may have waited elsewhere in between.
static void guess_gap(struct live_thread *thread, uint64_t most_ns)
{
    uint64_t taken_ns = take_gap(thread, most_ns);
    thread_charge(thread, thread->wait, taken_ns,
                  (struct sample){.variance_ms2 = wait_variance_ms2(thread->guessed_ns, taken_ns)});
    thread->guessed_ns += taken_ns;
}

// Nothing is guessed about time that the collector missed.
static void charge_missed(struct live_thread *thread, uint64_t until_ns)
{
    const struct job *job = thread->process->job;
    if (job_was_stopped(job))
        charge_gap(thread, (struct place){thread->place.stack, thread->place.region, STATE_STOPPED},
                   since(job->survey->missed_since_ns, until_ns));
    else if (job->survey->missed_since_ns)
        charge_gap(thread, (struct place){.state = STATE_OTHER},
                   since(job->survey->missed_since_ns, until_ns));
}

static void pass_time(struct live_thread *thread, uint64_t now_ns)
{
    thread->gap_ns += (int64_t)since(thread->charged_ns, now_ns);
    thread->charged_ns = MAX(thread->charged_ns, now_ns);
}

void schedule_charge_idle(struct live_thread *thread, uint64_t now_ns)
{
    if (!thread->is_idle || thread->sampled_ns || thread->end_ns)
        return;
    pass_time(thread, now_ns);
    charge_gap(thread, thread->wait, UINT64_MAX);
}

// The kernel's counts lag by up to a tick, so the gap may be below zero for a while.
static void add_progress(struct live_thread *thread, uint64_t running_ns, uint64_t queued_ns)
{
    thread->running_ns += running_ns;
    thread->gap_ns -= (int64_t)running_ns;
    thread->starved_ns += take_gap(thread, queued_ns);
    thread->sampled_ns = 0;
}

// Where it is blocked now. A walk counts only if the thread has not run meanwhile.
static struct place find_wait(struct live_thread *thread, struct schedule before)
{
    for (int attempt = 0; attempt < WALK_ATTEMPTS; attempt++) {
        struct blocked blocked;
        struct schedule after;
        if (!blocked_look(thread, &blocked) || !schedule_read(thread, &after))
            break;
        if (after.turns == before.turns)
            return blocked_place(thread, &blocked);
        before = after;
    }
    return (struct place){.state = STATE_RUNNING};
}

// On a core that we share with it, such a thread is nearly always ready to run when we wake, so we step
// aside. Pauses are random and span several of its turns. With shorter ones, the wait that follows its work
// would be met first, however brief.
static struct place poll_until_blocked(struct live_thread *thread, uint64_t turn_ns, uint64_t now_ns)
{
    struct place wait = {.state = STATE_RUNNING};
    struct schedule schedule;
    for (int look = 0; look < QUICK_POLLS && wait.state == STATE_RUNNING &&
                       clock_ns(CLOCK_MONOTONIC) < now_ns + QUICK_POLLS_END_NS;
         look++) {
        uint64_t pause_ns = hash_mix(now_ns, (uint64_t)look) % (TURNS_PER_PAUSE * turn_ns + 1);
        usleep((useconds_t)(MIN(pause_ns, QUICK_POLLS_END_NS) / NS_PER_US));
        if (schedule_read(thread, &schedule))
            wait = find_wait(thread, schedule);
    }
    return wait;
}

// It has had so many turns on a core in the `span_ns` since the last look, so its wait then is over.
static void account_for_change(struct live_thread *thread, uint64_t turns, uint64_t span_ns, uint64_t now_ns)
{
    int64_t tick_ns = (int64_t)thread->process->job->sampling->tick_ns;
    struct place before = thread->wait;
    bool was_blocked = before.state != STATE_RUNNING;
    charge_missed(thread, now_ns);
    struct place wait = was_blocked || thread->gap_ns > tick_ns ? find_wait(thread, thread->schedule)
                                                                : (struct place){.state = STATE_RUNNING};
    if (wait.state == STATE_RUNNING && turns >= SHORT_WAITS_TURNS && thread->gap_ns > SHORT_WAITS_GAP_NS)
        wait = poll_until_blocked(thread, span_ns / turns, now_ns);
    bool is_blocked = wait.state != STATE_RUNNING;
    thread->is_idle = false;
    // Each wait ends with a turn. After only one, no wait lies between those that the two looks found.
    if (was_blocked && turns <= 1 && (!is_blocked || memcmp(&wait, &before, sizeof wait) == 0))
        charge_gap(thread, before, UINT64_MAX);
    else if (was_blocked)
        guess_gap(thread, is_blocked ? (uint64_t)MAX(thread->gap_ns, 0) / 2 : UINT64_MAX);
    thread->wait = wait;
    thread->guessed_ns = 0;
    if (is_blocked) {
        guess_gap(thread, UINT64_MAX);
        thread_seen_at(thread, wait, now_ns);
        return;
    }
    // A kill wakes each thread too, so it takes a sample or a second look to say that one has left its wait.
    if (!was_blocked && thread->place.state != STATE_RUNNING)
        thread_seen_at(thread, (struct place){thread->place.stack, thread->place.region, STATE_RUNNING},
                       now_ns);
    // A thread that never blocked was in the queue, or lost its core to the hypervisor. Otherwise the gap
    // is kept for the next place where it is found blocked.
    if (was_blocked || thread->gap_ns > 2 * tick_ns) {
        uint64_t times_blocked = read_times_blocked(thread);
        if (times_blocked == UINT64_MAX)
            return;
        if (times_blocked == thread->times_blocked)
            thread->starved_ns += take_gap(thread, UINT64_MAX);
        if (times_blocked == thread->times_blocked || was_blocked)
            thread->times_blocked = times_blocked;
    }
}

void schedule_adopt(struct live_thread *thread)
{
    schedule_read(thread, &thread->schedule);
    thread->times_blocked = read_times_blocked(thread);
    thread->may_have_forked = true;
}

void schedule_look(struct live_thread *thread, uint64_t now_ns)
{
    struct job *job = thread->process->job;
    uint64_t turn_length = job->survey->idle_threads / IDLE_LOOKS_PER_POLL + 1;
    if (thread->is_idle && !thread->sampled_ns && !job->survey->missed_since_ns &&
        (job->survey->rounds + thread->tid) % turn_length)
        return;

    struct schedule before = thread->schedule, now;
    if (!schedule_read(thread, &now)) {
        thread->has_vanished = !job->lacks_schedules && !proc_hides(thread->process->pid, thread->tid);
        return;
    }
    pass_time(thread, now_ns);
    uint64_t span_ns = since(thread->looked_ns, now_ns);
    thread->looked_ns = now_ns;
    // If we were stopped in mid-poll, the last look may have come after the stop, and seen its turns already.
    bool may_have_stopped = job_was_stopped(job) && !thread->is_idle;
    if (now.turns == before.turns && thread->wait.state != STATE_RUNNING && !may_have_stopped) {
        thread->is_idle = true;
        thread->sampled_ns = thread->guessed_ns = 0;
        // It has not run, so this is the same wait: even a stop by Ctrl-Z would have woken it.
        charge_gap(thread, thread->wait, UINT64_MAX);
        return;
    }
    thread->schedule = now;
    thread->may_have_forked = true;
    job->resources.turns += since(before.turns, now.turns);
    add_progress(thread, since(before.running_ns, now.running_ns), since(before.queued_ns, now.queued_ns));
    account_for_change(thread, since(before.turns, now.turns), span_ns, now_ns);
    read_name(thread, now_ns);
}

void schedule_close(struct live_thread *thread, uint64_t end_ns, const struct thread_end_record *record)
{
    pass_time(thread, end_ns);
    uint64_t tick_ns = thread->process->job->sampling->tick_ns;
    uint64_t running_ns = record ? since(thread->schedule.running_ns, record->cpu_ns) : thread->sampled_ns;
    // A record may be damaged, and the count at the last look may have lagged.
    add_progress(thread, MIN(running_ns, since(thread->looked_ns, end_ns) + 2 * tick_ns), 0);
    if (thread->wait.state != STATE_RUNNING || job_was_stopped(thread->process->job))
        charge_missed(thread, end_ns);
    if (thread->wait.state != STATE_RUNNING)
        guess_gap(thread, UINT64_MAX);
    else if (record && record->times_blocked == thread->times_blocked)
        thread->starved_ns += take_gap(thread, UINT64_MAX);
    else if (!record && thread->gap_ns < (int64_t)(2 * tick_ns + thread->most_skipped_ns))
        thread->running_ns += thread->place.stack ? take_gap(thread, UINT64_MAX) : 0; // since its last sample
    charge_gap(thread, (struct place){.state = STATE_OTHER}, UINT64_MAX);
}
