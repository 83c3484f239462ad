#include "record/collect/tallies.h"

#include "base/moment.h"
#include "channel/probe.h"
#include "channel/regions.h"
#include "core/alloc.h"
#include "record/collect/cores.h"
#include "record/collect/files/process_files.h"
#include "record/collect/model/job.h"
#include "record/collect/model/process.h"
#include "record/collect/model/thread.h"
#include "record/collect/regions.h"
#include "record/collect/tasks/threads.h"

#include <stdlib.h>

enum cadence { EACH_SLICE, AS_ALLOWED, SELDOM, CADENCES };

struct live_tally {
    const volatile uint64_t *counters;
    uint64_t *written; // each counter, as it was when last written
    uint64_t looked_us;
    uint32_t row, forms;
    enum cadence cadence;
};

// No view shows calls over time, and a GPU's work has spans for that.
static enum cadence cadence_of(const struct tally_record *record)
{
    if (!record->is_totals_only)
        return EACH_SLICE;
    bool is_timeless =
        record->kind == TALLY_CALLS || record->kind == TALLY_GPU_WORK || record->kind == TALLY_GPU_CALL;
    return is_timeless ? SELDOM : AS_ALLOWED;
}

uint32_t call_site_define(struct space *space, const uint64_t *frames, size_t count)
{
    for (; count > 0; count--, frames++) {
        const struct mapping *mapping = space_find(space, *frames);
        if (!mapping || !mapping->binary->is_ours)
            break;
    }
    AUTO(stack_memo_free) struct stack_memo memo = {0};
    return stacks_define(space, &memo, frames, count);
}

void tallies_add(struct live_process *process, const struct tally_record *record, const void *live)
{
    struct cursor in = cursor_over(record->words, record->record.size - sizeof *record);
    cursor_take(&in, record->counter_count * sizeof(uint64_t));
    const uint64_t *frames = cursor_take(&in, record->frame_count * sizeof(uint64_t));
    const char *forms = cursor_take(&in, record->counter_count);
    if (in.failed)
        return;
    const volatile uint64_t *counters = ((const struct tally_record *)live)->words;
    if (record->kind == TALLY_FILE || record->kind == TALLY_FILE_SITE) {
        files_on_tally(process, record, counters, in,
                       call_site_define(&process->space, frames, record->frame_count));
        return;
    }
    // A thread that is not sampled has not announced itself.
    struct live_thread *thread = thread_find(process, record->record.tid)
                                     ?: thread_add(process, record->record.tid, record->record.time_ns);

    struct profile *profile = process->job->recording.profile;
    struct tally row = {.key = record->key,
                        .thread = thread_row(thread),
                        .kind = record->kind,
                        .name = profile_intern_bytes(profile, in.at, cursor_remaining(&in)),
                        .stack = call_site_define(&process->space, frames, record->frame_count),
                        .region = regions_row(process, record->region),
                        .forms = profile_intern_bytes(profile, forms, record->counter_count)};
    if (row.kind == TALLY_REGION) {
        row.region = regions_define(process, (uint32_t)row.key, &(struct region){row.region, row.name});
        cores_note(process->job, region_key_cpu_number(row.key));
    }
    struct live_tally tally = {.counters = counters,
                               .written = alloc_zeroed(record->counter_count, sizeof(uint64_t)),
                               .looked_us = process->tallied_us,
                               .row = profile_define(profile, ROW_TALLY, &row),
                               .forms = row.forms,
                               .cadence = cadence_of(record)};
    VEC_PUSH(&process->tallies, tally);
}

// Never 0, which stands for nothing open.
static uint64_t age_ns(struct moment start, uint64_t ticks, uint64_t now_ns, double tick_ns)
{
    double began_ns = (double)start.ns + (double)(int64_t)(ticks - start.ticks) * tick_ns;
    return (uint64_t)MAX((double)now_ns - MAX(began_ns, 0), 1);
}

// Returns how many rows it wrote.
static uint32_t write_tally(struct job *job, struct live_tally *tally, uint64_t now_ns, double tick_ns)
{
    uint64_t now_us = job_time_us(job, now_ns);
    const char *forms = profile_string(job->recording.profile, tally->forms);
    uint32_t rows = 0;
    for (uint32_t i = 0; i < profile_string_size(job->recording.profile, tally->forms); i++) {
        uint64_t now = tally->counters[i];
        if (forms[i] == COUNTER_OPEN_SINCE && now)
            now = age_ns(job->survey->start, now, now_ns, tick_ns);
        if (now == tally->written[i])
            continue;
        uint64_t value = counter_is_sum(forms[i]) ? since(tally->written[i], now) : now;
        if (forms[i] == COUNTER_TICKS || forms[i] == COUNTER_LEVEL_TICKS)
            value = (uint64_t)MIN((double)value * tick_ns + 0.5, (double)INT64_MAX);
        tally->written[i] = now;
        recording_write(&job->recording, ROW_COUNT, &(struct count){now_us, value, tally->row, i});
        rows++;
    }
    return rows;
}

void tallies_write(struct live_process *process, uint64_t now_ns, bool is_last)
{
    uint64_t now_us = job_time_us(process->job, now_ns), slice_start_us = process->tallied_us;
    process->tallied_us = now_us;
    files_gather(process, is_last);
    if (!process->tallies.count)
        return;
    const bool is_due[CADENCES] = {[EACH_SLICE] = true,
                                   [AS_ALLOWED] = allowance_end_slice(&process->allowance, now_us, is_last),
                                   [SELDOM] = is_last || now_us >= process->next_totals_us};
    if (is_due[SELDOM])
        process->next_totals_us = now_us + now_us / 4;
    double tick_ns = moment_ns_per_tick(process->job->survey->start);
    VEC_EACH (tally, &process->tallies) {
        if (!is_due[tally->cadence])
            continue;
        uint32_t rows = write_tally(process->job, tally, now_ns, tick_ns);
        bool is_late = rows && tally->looked_us < slice_start_us;
        if (is_late)
            recording_write(&process->job->recording, ROW_COUNT_SPAN,
                            &(struct count_span){now_us, tally->looked_us, tally->row});
        process->allowance.spent_rows += tally->cadence == AS_ALLOWED ? rows + is_late : 0;
        tally->looked_us = now_us;
        if (is_last)
            free(tally->written);
    }
    if (is_last)
        vec_free(&process->tallies);
}
