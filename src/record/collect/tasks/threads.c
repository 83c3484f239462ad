#include "record/collect/tasks/threads.h"

#include "core/alloc.h"
#include "record/collect/cores.h"
#include "record/collect/grants.h"
#include "record/collect/model/job.h"
#include "record/collect/model/process.h"
#include "record/collect/model/thread.h"
#include "record/collect/outside/outside.h"
#include "record/collect/tasks/processes.h"
#include "record/collect/tasks/schedule.h"

#include <stdlib.h>
#include <string.h>

// A thread can stay in /proc for a while after its last word.
#define REMEMBERED_NS NS_PER_S

enum { LEAST_BUSY_US = 10000 }; // of a slice, for a thread's binding to matter

struct indexed_thread {
    uint64_t tid;
    struct live_thread *thread;
};

void threads_open(struct live_process *process)
{
    process->threads_by_tid = TABLE_OF(struct indexed_thread, thread);
}

static void release(struct live_thread *thread)
{
    outside_forget(thread);
    proc_close(&thread->schedule_file);
    stack_memo_free(&thread->memo);
}

void threads_close(struct live_process *process)
{
    VEC_EACH (thread, &process->threads) {
        release(*thread);
        free(*thread);
    }
    vec_free(&process->threads);
    table_free(&process->threads_by_tid);
}

static void enter(struct live_process *process, struct live_thread *thread)
{
    uint64_t tid = thread->tid;
    ((struct indexed_thread *)table_upsert(&process->threads_by_tid, &tid, NULL))->thread = thread;
}

void threads_sweep(struct live_process *process, uint64_t now_ns)
{
    if (process->threads.count == process->live_threads)
        return;
    size_t kept = 0;
    table_clear(&process->threads_by_tid);
    VEC_EACH (entry, &process->threads) {
        struct live_thread *thread = *entry;
        // The first thread stays in /proc as long as its process.
        if (thread->end_ns && since(thread->end_ns, now_ns) > REMEMBERED_NS && thread->tid != process->pid) {
            free(thread);
        } else {
            process->threads.items[kept++] = thread;
            enter(process, thread);
        }
    }
    process->threads.count = kept;
}

struct live_thread *thread_find(struct live_process *process, uint32_t tid)
{
    const struct indexed_thread *entry = table_find(&process->threads_by_tid, &(uint64_t){tid});
    return entry ? entry->thread : NULL;
}

struct live_thread *thread_add(struct live_process *process, uint32_t tid, uint64_t start_ns)
{
    struct live_thread *thread = alloc_zeroed(1, sizeof *thread);
    start_ns = MAX(start_ns, process->start_ns);
    *thread = (struct live_thread){
        .process = process, .tid = tid, .start_ns = start_ns, .looked_ns = start_ns, .charged_ns = start_ns};
    VEC_PUSH(&process->threads, thread);
    enter(process, thread);
    process->live_threads++;
    process->threads_ever++;
    struct reading *slice = &process->job->resources.slice;
    slice->threads = MAX(slice->threads, process->live_threads);
    return thread;
}

uint32_t thread_row(struct live_thread *thread)
{
    if (!thread->row) {
        struct job *job = thread->process->job;
        struct thread row = {job_time_us(job, thread->start_ns), process_row(thread->process), thread->tid};
        thread->row = profile_define(job->recording.profile, ROW_THREAD, &row);
        job->first_thread = job->first_thread ?: thread->row;
    }
    return thread->row;
}

void thread_charge(struct live_thread *thread, struct place place, uint64_t weight_ns, struct sample sample)
{
    sample.weight = (weight_ns + NS_PER_US / 2) / NS_PER_US;
    if (!sample.weight || thread->process->is_shadow)
        return;
    sample.thread = thread_row(thread);
    sample.stack = place.stack;
    sample.region = place.region;
    sample.state = place.state;
    sample.object = place.object;
    cores_note(thread->process->job, sample.cpu_number);
    recording_add_sample(&thread->process->job->recording, &sample);
}

void thread_seen_at(struct live_thread *thread, struct place place, uint64_t now_ns)
{
    if (!thread->has_crashed && memcmp(&place, &thread->place, sizeof place) != 0) {
        thread->place = place;
        thread->placed_ns = now_ns;
    }
}

bool thread_write_position(struct live_thread *thread)
{
    struct place place = thread->place;
    if (thread->process->is_shadow || memcmp(&place, &thread->written_place, sizeof place) == 0)
        return false;
    thread->written_place = place;
    struct job *job = thread->process->job;
    struct position row = {job_time_us(job, thread->placed_ns),
                           thread_row(thread),
                           place.stack,
                           place.region,
                           place.state,
                           place.object};
    recording_write(&job->recording, ROW_POSITION, &row);
    return true;
}

void thread_crashed(struct live_thread *thread, uint32_t stack, const struct crash_record *record)
{
    if (thread->has_crashed || thread->process->is_shadow)
        return;
    thread_seen_at(thread, (struct place){stack, thread->place.region, STATE_RUNNING},
                   record->record.time_ns);
    thread->has_crashed = true;
    thread_write_position(thread);
    struct job *job = thread->process->job;
    struct crash row = {job_time_us(job, record->record.time_ns), record->signo, thread_row(thread), stack};
    recording_write(&job->recording, ROW_CRASH, &row);
}

static enum thread_ending ending_of(const struct live_thread *thread)
{
    if (!thread->end_ns)
        return THREAD_LIVES;
    return thread->owes_end ? THREAD_CUT_OFF : THREAD_ENDED;
}

void thread_write_use(struct live_thread *thread, uint64_t now_ns)
{
    schedule_charge_idle(thread, now_ns);
    struct job *job = thread->process->job;
    struct thread_use use = {.time_us = job_time_us(job, now_ns),
                             .running_us = thread->running_ns / NS_PER_US,
                             .starved_us = thread->starved_ns / NS_PER_US,
                             .biased_us = thread->biased_ns / NS_PER_US,
                             .name = thread->name == thread->written_name ? 0 : thread->name,
                             .ended = ending_of(thread),
                             .is_main = thread->tid == thread->process->pid};
    if (thread->process->is_shadow || !(use.running_us || use.starved_us || use.name || use.ended))
        return;
    use.thread = thread_row(thread);
    recording_write(&job->recording, ROW_THREAD_USE, &use);
    if (!use.ended && use.running_us + use.starved_us > LEAST_BUSY_US)
        grants_note_binding(thread);
    thread->running_ns %= NS_PER_US;
    thread->starved_ns %= NS_PER_US;
    thread->biased_ns = 0;
    thread->written_name = thread->name;
}

void thread_end(struct live_thread *thread, uint64_t end_ns, const struct thread_end_record *record)
{
    end_ns = MAX(end_ns, thread->start_ns + 1);
    schedule_close(thread, end_ns, record);
    if (record)
        thread->name = profile_intern_bytes(thread->process->job->recording.profile, record->name,
                                            strnlen(record->name, sizeof record->name));
    else
        thread_write_position(thread);
    thread->owes_end &= !record;
    thread->end_ns = end_ns;
    thread->process->live_threads--;
    thread_write_use(thread, end_ns);
    release(thread);
}
