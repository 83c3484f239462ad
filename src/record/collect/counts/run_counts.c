#include "record/collect/counts/run_counts.h"

#include "channel/probe.h"
#include "core/alloc.h"
#include "record/collect/model/job.h"
#include "record/collect/tasks/processes.h"
#include "record/collect/tasks/threads.h"

#include <string.h>

// A tally belongs to a rank through a thread. A short job may have had none that was seen.
static uint32_t first_thread(struct job *job)
{
    struct live_process *root = job->first_thread ? NULL : process_by_pid(job->collector, job->pid);
    if (root)
        thread_row(thread_find(root, job->pid) ?: thread_add(root, job->pid, job->start_ns));
    return job->first_thread;
}

static void write_count(struct job *job, const struct run_count *count)
{
    struct profile *profile = job->recording.profile;
    char forms[COUNT_OF(count->values)];
    memset(forms, COUNTER_LEVEL, sizeof forms);
    uint32_t size = MIN(count->size, sizeof forms);
    struct tally tally = {
        .key = count->kind == TALLY_RUN_EVENTS ? region_key(0, count->detail) : count->detail,
        .thread = first_thread(job),
        .kind = count->kind,
        .name = profile_intern_bytes(profile, count->labels, strnlen(count->labels, sizeof count->labels)),
        .forms = profile_intern_bytes(profile, forms, size)};
    uint32_t row = profile_define(profile, ROW_TALLY, &tally);
    uint64_t now_us = job_time_us(job, clock_ns(CLOCK_MONOTONIC));
    for (uint32_t i = 0; i < size; i++)
        recording_write(&job->recording, ROW_COUNT, &(struct count){now_us, count->values[i], row, i});
    uint64_t since_us = count->since_ns ? job_time_us(job, count->since_ns) : 0;
    recording_write(&job->recording, ROW_COUNT_SPAN, &(struct count_span){now_us, since_us, row});
}

void run_counts_write(struct job *job, const struct buffer *message)
{
    for (size_t i = 0; i < message->size / sizeof(struct run_count); i++)
        write_count(job, (const struct run_count *)message->bytes + i);
}

void run_counts_note_sampled(struct job *job)
{
    if (!job->sampling->event_problem)
        return;
    AUTO(text_free) char *what = text_format("Samples on %s", job->sampling->event_name);
    struct problem_words words = problem_describe(job->sampling->event_problem);
    recording_note(&job->recording, what, words.why, words.remedy, 0);
}
