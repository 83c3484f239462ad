#include "record/collect/gpu/trace.h"

#include "core/alloc.h"
#include "record/collect/gpu/gpus.h"
#include "record/collect/gpu/holdings.h"
#include "record/collect/gpu/idle.h"
#include "record/collect/model/collector.h"
#include "record/collect/model/job.h"
#include "record/collect/model/process.h"
#include "record/collect/model/thread.h"
#include "record/collect/tasks/processes.h"
#include "record/devices/identity.h"
#include "record/symbols/names.h"

#include <stdlib.h>
#include <string.h>

// A host's first operations have a row each. After those, neighbours on a stream share a row as long as they
// fit in a *grain* of time, which at least doubles with each batch of rows.
enum { WHOLE_ROWS = 50000, ROWS_PER_GRAIN = 10000, MOST_WORKS = 1 << 20 };

// The row that a stream is filling.
struct lane {
    uint32_t device, stream;
    struct gpu_span span; // its start is on CLOCK_MONOTONIC
    uint64_t longest_ns;
};

static struct gpu_trace *trace_of(struct live_process *process)
{
    if (process->gpu_trace)
        return process->gpu_trace;
    struct gpu_trace *trace = process->gpu_trace = alloc_zeroed(1, sizeof *trace);
    *trace = (struct gpu_trace){.job = process->job,
                                .image = process->image,
                                .pid = process->pid,
                                .process = process_row(process),
                                .tallies_seen = profile_count(process->job->recording.profile, ROW_TALLY),
                                .lanes = TABLE_OF(struct lane, span),
                                .holders = TABLE_OF(struct gpu_holder, gpu),
                                .launchers = SET_OF(uint32_t),
                                .idle = TABLE_OF(struct idle_stay, weight_us)};
    VEC_PUSH(&process->job->collector->gpus->traces, trace);
    return trace;
}

static void learn_works(struct gpu_trace *trace)
{
    struct profile *profile = trace->job->recording.profile;
    for (; trace->tallies_seen < profile_count(profile, ROW_TALLY); trace->tallies_seen++) {
        const struct tally *tally = profile_tally(profile, trace->tallies_seen);
        if (tally->kind != TALLY_GPU_WORK || tally->key >= MOST_WORKS ||
            profile_thread(profile, tally->thread)->process != trace->process)
            continue;
        AUTO(buffer_free) struct buffer name = {0};
        name_from_symbol(profile_string(profile, tally->name), &name);
        while (trace->works.count <= tally->key)
            VEC_PUSH(&trace->works, (struct work_names){0});
        trace->works.items[tally->key] = (struct work_names){
            profile_intern(profile, name.bytes), tally->stack, gpu_collective_in(name.bytes) != NULL};
    }
}

static void write_lane(struct gpu_trace *trace, struct lane *lane)
{
    struct gpus *gpus = trace->job->collector->gpus;
    uint64_t start_ns = lane->span.start_ns;
    lane->span.start_ns = since(trace->job->start_ns, start_ns);
    recording_write(&trace->job->recording, ROW_GPU_SPAN, &lane->span);
    lane->span.count = 0;
    if (++gpus->span_rows % ROWS_PER_GRAIN)
        return;
    if (gpus->span_rows >= WHOLE_ROWS)
        gpus->grain_ns = 2 * MAX(gpus->grain_ns, since(gpus->grain_since_ns, start_ns) / ROWS_PER_GRAIN + 1);
    gpus->grain_since_ns = start_ns;
}

static void add_to_timeline(struct gpu_trace *trace, const struct gpu_operation *operation)
{
    uint64_t grain_ns = trace->job->collector->gpus->grain_ns;
    struct lane *lane = table_upsert(&trace->lanes, (uint32_t[]){operation->device, operation->stream}, NULL);
    struct gpu_span *span = &lane->span;
    if (span->count &&
        (operation->start_ns < span->start_ns || operation->end_ns - span->start_ns > grain_ns))
        write_lane(trace, lane);
    if (!span->count) {
        *span = (struct gpu_span){.start_ns = operation->start_ns,
                                  .process = trace->process,
                                  .uuid = trace->devices[operation->device]->row.uuid,
                                  .stream = operation->stream};
        lane->longest_ns = 0;
    }
    span->count++;
    span->gaps_ns += since(span->start_ns + span->duration_ns, operation->start_ns);
    span->duration_ns = MAX(span->duration_ns, operation->end_ns - span->start_ns);
    if (operation->end_ns - operation->start_ns >= lane->longest_ns && operation->work < trace->works.count) {
        lane->longest_ns = operation->end_ns - operation->start_ns;
        span->name = trace->works.items[operation->work].name;
        span->stack = trace->works.items[operation->work].stack;
    }
}

static void mark_used(struct gpu_trace *trace, uint32_t device)
{
    if (!gpu_trace_uses(trace, trace->devices[device]))
        VEC_PUSH(&trace->used, trace->devices[device]);
    trace->devices[device]->row.flags |= GPU_USED;
}

static void on_operations(struct gpu_trace *trace, const struct gpu_record *record, size_t size)
{
    learn_works(trace);
    const struct gpu_operation *first = (const struct gpu_operation *)record->body;
    for (const struct gpu_operation *each = first; each < first + size / sizeof *each; each++) {
        // A device's clock is only fitted to the host's, and the job can overwrite anything.
        bool is_plausible = each->start_ns >= trace->job->start_ns && each->start_ns <= each->end_ns &&
                            each->end_ns <= record->record.time_ns + NS_PER_S;
        if (!is_plausible || each->device >= GPU_MAX_DEVICES || !trace->devices[each->device])
            continue;
        mark_used(trace, each->device);
        if (each->work >= trace->works.count || !trace->works.items[each->work].is_collective)
            coverage_add(&trace->devices[each->device]->busy,
                         (struct interval){each->start_ns, each->end_ns});
        add_to_timeline(trace, each);
    }
}

static void on_device(struct gpu_trace *trace, const struct gpu_record *record, size_t size)
{
    const struct gpu_device *device = (const struct gpu_device *)record->body;
    if (size < sizeof *device)
        return;
    struct collector *collector = trace->job->collector;
    AUTO(text_free) char *uuid = text_format("GPU-%s", uuid_from_bytes(device->uuid).text);
    struct live_gpu *gpu = trace->devices[record->device] =
        gpus_find(collector->gpus, collector->profile, uuid);
    gpu->row.flags |= GPU_TRACED;
    if (!gpu->row.name)
        gpu->row.name = profile_intern_bytes(collector->profile, device->name,
                                             strnlen(device->name, sizeof device->name));
    if (!gpu->row.memory_bytes)
        gpu->row.memory_bytes = device->memory_bytes;
}

static void on_context(struct gpu_trace *trace, const struct gpu_record *record, size_t size)
{
    (void)size;
    if (trace->devices[record->device])
        mark_used(trace, record->device);
}

static void on_launcher(struct gpu_trace *trace, const struct gpu_record *record, size_t size)
{
    (void)size;
    table_upsert(&trace->launchers, &record->record.tid, NULL);
}

static void on_closed(struct gpu_trace *trace, const struct gpu_record *record, size_t size)
{
    (void)record, (void)size;
    trace->is_closed = true;
}

void gpu_trace_receive(struct live_process *process, const struct record *header)
{
    static void (*const handlers[GPU_MESSAGES])(struct gpu_trace *, const struct gpu_record *, size_t) = {
        [GPU_MESSAGE_DEVICE] = on_device,     [GPU_MESSAGE_CONTEXT] = on_context,
        [GPU_MESSAGE_LAUNCHER] = on_launcher, [GPU_MESSAGE_OPERATIONS] = on_operations,
        [GPU_MESSAGE_CLOSED] = on_closed,     [GPU_MESSAGE_MEMORY] = gpu_holdings_receive,
    };
    const struct gpu_record *record = (const struct gpu_record *)header;
    if (record->message < GPU_MESSAGES && record->device < GPU_MAX_DEVICES)
        handlers[record->message](trace_of(process), record, header->size - sizeof *record);
}

void gpu_trace_poll(struct gpu_trace *trace, uint64_t now_ns)
{
    struct live_process *process = process_by_image(trace->job, trace->image);
    trace->has_ended = !process;
    if (process)
        gpu_idle_look(trace, process, now_ns);
}

void gpu_trace_end_slice(struct gpu_trace *trace, uint64_t now_ns, bool is_last)
{
    TABLE_EACH (struct lane, lane, &trace->lanes)
        if (lane->span.count &&
            (is_last || lane->span.start_ns + trace->job->collector->gpus->grain_ns < now_ns))
            write_lane(trace, lane);
    gpu_idle_write(trace, job_time_us(trace->job, now_ns), is_last);
    if (!is_last)
        return;
    if (!trace->is_closed && trace->launchers.count)
        recording_note(&trace->job->recording, "The last moment of GPU work",
                       "a process was killed or replaced before it could be reported", NULL, 0);
    vec_free(&trace->used);
    vec_free(&trace->works);
    vec_free(&trace->sightings);
    table_free(&trace->lanes);
    table_free(&trace->holders);
    table_free(&trace->launchers);
    table_free(&trace->idle);
    free(trace);
}
