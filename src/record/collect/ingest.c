#include "record/collect/ingest.h"

#include "channel/blocks.h"
#include "channel/files.h"
#include "channel/generated.h"
#include "channel/gpu.h"
#include "core/alloc.h"
#include "record/collect/counts/line_counts.h"
#include "record/collect/files/process_files.h"
#include "record/collect/gpu/gpus.h"
#include "record/collect/memory/memory.h"
#include "record/collect/model/job.h"
#include "record/collect/model/process.h"
#include "record/collect/model/thread.h"
#include "record/collect/naming/generated.h"
#include "record/collect/naming/scripts.h"
#include "record/collect/ranks.h"
#include "record/collect/regions.h"
#include "record/collect/resources.h"
#include "record/collect/samples.h"
#include "record/collect/tallies.h"
#include "record/collect/tasks/processes.h"
#include "record/collect/tasks/threads.h"

#include <string.h>
#include <sys/sysinfo.h>

// A record's own time may be on another clock, so the last poll counts too.
static uint64_t age_at(const struct job *job, uint64_t start_ns, const struct record *record)
{
    return since(start_ns, MAX(record->time_ns, job->resources.polled_ns));
}

// A process's CPU time as a record gives it, or 0 if it cannot be believed.
static uint64_t believed_cpu_ns(const struct job *job, const struct record *record, uint64_t cpu_ns)
{
    uint64_t age_ns = age_at(job, job->start_ns, record) + job->sampling->tick_ns;
    bool is_possible = cpu_ns <= age_ns || cpu_ns / (uint64_t)get_nprocs_conf() <= age_ns;
    return is_possible && !job->channel.damaged_blocks ? cpu_ns : 0;
}

// No thread runs for longer than it lives. But a first sample is rounded up, and a perf event and the tick
// divide the time between them only on average.
static bool can_weigh(const struct live_process *process, const struct record *record, uint64_t before_ns,
                      uint64_t weight_ns)
{
    const struct sampling *sampling = process->job->sampling;
    uint64_t age_ns = age_at(process->job, process->start_ns, record);
    return weight_ns <=
           since(before_ns, age_ns + age_ns / 8 + 4 * MAX(sampling->period_ns, sampling->tick_ns));
}

// The process that a start record is about: one that a poll has found, the next image of one, or a new one.
// Null if its pid is that of another rank's process.
static struct live_process *process_starting(struct job *job, const struct start_record *start,
                                             uint64_t cpu_ns)
{
    uint64_t now_ns = start->record.time_ns;
    struct live_process *known = start->is_foreign ? NULL : process_by_pid(job->collector, start->pid);
    if (known && known->job != job)
        return NULL;
    if (known && known->image && (known->is_exiting || start->forked_from)) { // its pid is reused
        process_end(known, known->heard_ns);
        known = NULL;
    }
    if (!known) {
        struct live_process *process =
            process_add(job, start->pid, start->parent_pid, since(cpu_ns, now_ns), start->is_foreign);
        process->was_born_orphan = !process_by_pid(job->collector, start->parent_pid);
        return process;
    }
    bool is_same_image = !known->image && (!known->first_stack_pointer ||
                                           known->first_stack_pointer == start->first_stack_pointer);
    return is_same_image ? known : process_exec(known, now_ns, cpu_ns);
}

static void on_start(struct job *job, uint32_t image, const struct start_record *start)
{
    if (!start->pid || start->pid > INT32_MAX >> 3 || process_by_image(job, image))
        return;
    uint64_t cpu_ns = believed_cpu_ns(job, &start->record, start->cpu_ns);
    struct live_process *process = process_starting(job, start, cpu_ns);
    if (!process)
        return;
    process_set_image(process, image);
    process->first_stack_pointer = start->first_stack_pointer;
    process->heard_ns = start->record.time_ns;
    process->cpu_ns = MAX(process->cpu_ns, cpu_ns);
    process->has_execed = false;

    const struct live_process *parent = process_by_image(job, start->forked_from);
    if (parent && parent != process) {
        space_copy(&process->space, &parent->space);
        regions_inherit(process, parent);
        memory_inherit(process, parent);
        buffer_truncate(&process->command, 0);
        buffer_append(&process->command, parent->command.bytes, parent->command.size);
    } else if (!start->forked_from) {
        process_set_command(process, start->command, start->record.size - sizeof *start);
    }
}

static void on_exit_record(struct live_process *process, const struct record *record)
{
    const struct exit_record *exit = (const struct exit_record *)record;
    struct live_thread *thread = thread_find(process, record->tid);
    if (thread && process->pid == process->job->pid)
        thread_write_position(thread);
    process->is_exiting = true;
    uint64_t cpu_ns = believed_cpu_ns(process->job, record, exit->cpu_ns);
    process->cpu_ns = MAX(process->cpu_ns, cpu_ns);
    process->stat.parent_pid = (uint32_t)exit->parent_pid;
    resources_process_exits(process, exit, believed_cpu_ns(process->job, record, exit->children_cpu_ns));
}

static void on_failure(struct live_process *process, const struct record *record)
{
    const struct failure_record *failure = (const struct failure_record *)record;
    struct recording *recording = &process->job->recording;
    recording_write(recording, ROW_FAILURE,
                    &(struct failure){job_time_us(process->job, record->time_ns), recording->rank,
                                      failure->pid, failure->status});
}

static void on_thread_start(struct live_process *process, const struct record *record)
{
    struct live_thread *thread = thread_find(process, record->tid);
    if (!thread || thread->end_ns)
        thread = thread_add(process, record->tid, record->time_ns);
    thread->owes_end = true;
}

static void on_thread_end(struct live_process *process, const struct record *record)
{
    struct live_thread *thread = thread_find(process, record->tid);
    if (thread && !thread->end_ns)
        thread_end(thread, record->time_ns, (const struct thread_end_record *)record);
}

static void on_module(struct live_process *process, const struct record *record)
{
    const struct module_record *module = (const struct module_record *)record;
    if (memchr(module->path, 0, record->size - sizeof *module))
        space_add(&process->space, module, module->path);
}

static void on_unload(struct live_process *process, const struct record *record)
{
    uint64_t start = ((const struct unload_record *)record)->start;
    space_remove(&process->space, start, start + 1);
    interpreters_unload(process->space.interpreters, start);
}

static void on_sample(struct live_process *process, const struct record *record)
{
    const struct sample_record *sample = (const struct sample_record *)record;
    size_t count = (record->size - sizeof *sample) / sizeof sample->frames[0];
    struct live_thread *thread = thread_find(process, record->tid);
    if (!count || !can_weigh(process, record, thread ? thread->weighed_ns : 0, sample->weight_ns))
        return;
    samples_add(process, &(struct stack_sample){.time_ns = record->time_ns,
                                                .weight_ns = sample->weight_ns,
                                                .skipped_ns = sample->skipped_ns,
                                                .tid = record->tid,
                                                .cpu_number = sample->cpu_number,
                                                .region = regions_row(process, sample->region),
                                                .is_biased = sample->is_biased,
                                                .frames = sample->frames,
                                                .frame_count = count});
    if (sample->touched.faults)
        memory_on_faults(process, sample, count);
}

static void on_event_sample(struct live_process *process, const struct record *record)
{
    const struct sample_record *sample = (const struct sample_record *)record;
    struct live_thread *thread = thread_find(process, record->tid);
    if (!thread)
        return;
    AUTO(stack_memo_free) struct stack_memo memo = {0};
    size_t count = (record->size - sizeof *sample) / sizeof sample->frames[0];
    struct sample row = {
        .thread = thread_row(thread),
        .stack = stacks_define(&process->space, &memo, sample->frames, count),
        .region = regions_row(process, sample->region),
        .event = profile_intern(process->job->recording.profile, process->job->sampling->event_name),
        .count = 1,
        .weight = sample->weight_ns};
    if (row.event)
        recording_add_sample(&process->job->recording, &row);
}

static void on_crash(struct live_process *process, const struct record *record)
{
    const struct crash_record *crash = (const struct crash_record *)record;
    size_t count = (record->size - sizeof *crash) / sizeof crash->frames[0];
    struct live_thread *thread = thread_find(process, record->tid);
    AUTO(stack_memo_free) struct stack_memo memo = {0};
    if (thread && count)
        thread_crashed(thread, stacks_define(&process->space, &memo, crash->frames, count), crash);
}

static void on_region_address(struct live_process *process, const struct record *record)
{
    struct live_thread *thread = thread_find(process, record->tid);
    if (thread)
        thread->region_address = ((const struct region_address_record *)record)->address;
}

static void on_note(struct live_process *process, const struct record *record)
{
    size_t size = record->size - sizeof(struct note_record);
    // With room for the NULs that it may lack.
    AUTO(alloc_free)
    char *what = memcpy(alloc_zeroed(size + 3, 1), ((const struct note_record *)record)->texts, size);
    const char *why = strchr(what, 0) + 1;
    recording_note(&process->job->recording, what, why, strchr(why, 0) + 1, 0);
}

static const struct {
    size_t least_size;
    void (*handle)(struct live_process *process, const struct record *record);
} handlers[RECORD_TYPES] = {
    [RECORD_START] = {sizeof(struct start_record)},
    [RECORD_EXIT] = {sizeof(struct exit_record), on_exit_record},
    [RECORD_THREAD_START] = {sizeof(struct record), on_thread_start},
    [RECORD_THREAD_END] = {sizeof(struct thread_end_record), on_thread_end},
    [RECORD_MODULE] = {sizeof(struct module_record), on_module},
    [RECORD_UNLOAD] = {sizeof(struct unload_record), on_unload},
    [RECORD_SAMPLE] = {sizeof(struct sample_record), on_sample},
    [RECORD_INTERPRETER] = {sizeof(struct interpreter_record), scripts_on_interpreter},
    [RECORD_CODE] = {sizeof(struct code_record), scripts_on_code},
    [RECORD_RANK] = {sizeof(struct rank_record), ranks_correct},
    [RECORD_GPU] = {sizeof(struct gpu_record), gpu_trace_receive},
    [RECORD_COVERAGE] = {sizeof(struct coverage_record), line_counts_on_record},
    [RECORD_FILE] = {sizeof(struct file_record), files_on_record},
    [RECORD_NOTE] = {sizeof(struct note_record), on_note},
    [RECORD_CRASH] = {sizeof(struct crash_record), on_crash},
    [RECORD_TALLY] = {sizeof(struct tally_record)},
    [RECORD_EVENT_SAMPLE] = {sizeof(struct sample_record), on_event_sample},
    [RECORD_REGION_ADDRESS] = {sizeof(struct region_address_record), on_region_address},
    [RECORD_FAILURE] = {sizeof(struct failure_record), on_failure},
    [RECORD_BLOCK_STACK] = {sizeof(struct block_stack_record), memory_on_stack},
    [RECORD_PEAK] = {sizeof(struct peak_record), memory_on_peak},
    [RECORD_GENERATED] = {sizeof(struct generated_record), generated_on_record},
};

static void on_record(void *context, uint32_t image, const struct record *record, const void *live)
{
    struct job *job = context;
    if (record->type >= RECORD_TYPES || record->size < handlers[record->type].least_size) {
        job->channel.damaged_blocks++;
        return;
    }
    if (record->type == RECORD_START) {
        on_start(job, image, (const struct start_record *)record);
        return;
    }
    struct live_process *process = process_by_image(job, image);
    if (!process)
        return;
    process->heard_ns = record->time_ns;
    if (record->type == RECORD_TALLY)
        tallies_add(process, (const struct tally_record *)record, live);
    else if (handlers[record->type].handle)
        handlers[record->type].handle(process, record);
}

struct sampling ingest_sampling(const struct channel_settings *settings)
{
    struct sampling sampling = {settings->period_ns,
                                settings->tick_ns,
                                settings->timers_intrude,
                                (uint32_t)settings->sampled.problem,
                                .traces_memory = settings->traces_memory,
                                .omits_files = !settings->traces_files};
    memcpy(sampling.event_name, settings->sampled.name,
           MIN(sizeof sampling.event_name, sizeof settings->sampled.name) - 1);
    return sampling;
}

static void drain(struct job *job, __attribute__((unused)) void *context, uint64_t now_ns)
{
    channel_drain(&job->channel, now_ns, on_record, job);
}

void ingest_open(struct job *job, struct channel_reader *channel)
{
    job->channel = *channel;
    job->source = (struct job_source){drain};
    *channel = (struct channel_reader){0};
}

static bool image_is_gone(void *job, uint32_t image)
{
    return !process_by_image(job, image);
}

void ingest_reclaim(struct job *job)
{
    channel_reclaim(&job->channel, image_is_gone, job);
}
