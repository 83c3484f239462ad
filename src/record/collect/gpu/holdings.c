#include "record/collect/gpu/holdings.h"

#include "record/collect/model/collector.h"
#include "record/collect/model/job.h"
#include "record/collect/model/process.h"
#include "record/collect/tallies.h"
#include "record/collect/tasks/processes.h"

enum { MOST_HOLDERS = 1 << 16, MOST_REFUSALS = 64, LEAST_CHANGE_SHARE = 200 };

static struct gpu_holdings *holdings_of(struct job *job, const struct live_gpu *gpu)
{
    struct gpus *gpus = job->collector->gpus;
    VEC_EACH (each, &gpus->holdings)
        if (each->job == job && each->gpu == gpu)
            return each;
    VEC_PUSH(&gpus->holdings, (struct gpu_holdings){job, gpu});
    return &gpus->holdings.items[gpus->holdings.count - 1];
}

static void take_snapshot(const struct gpu_holdings *holdings, struct snapshot *snapshot, uint64_t time_ns)
{
    snapshot_copy(snapshot, &(struct snapshot){0});
    snapshot->time_us = job_time_us(holdings->job, time_ns);
    VEC_EACH (trace, &holdings->job->collector->gpus->traces)
        TABLE_EACH (const struct gpu_holder, holder, &(*trace)->holders)
            if ((*trace)->job == holdings->job && holder->gpu == holdings->gpu)
                snapshot_add(snapshot, (struct holder){HOLDING_HEAP, holder->stack}, (double)holder->bytes,
                             0);
}

// A peak is looked at only when it is about to pass.
static void catch_peak(struct gpu_holdings *holdings)
{
    if (!holdings->risen_ns)
        return;
    take_snapshot(holdings, &holdings->peak, holdings->risen_ns);
    holdings->risen_ns = 0;
    holdings->is_peak_written = false;
}

static void set_bytes(struct job *job, struct gpu_holder *holder, uint64_t bytes, uint64_t time_ns)
{
    struct gpu_holdings *holdings = holdings_of(job, holder->gpu);
    if (bytes < holder->bytes)
        catch_peak(holdings);
    holdings->bytes += bytes - holder->bytes;
    holder->bytes = bytes;
    if (holdings->bytes > holdings->peak_bytes) {
        holdings->peak_bytes = holdings->bytes;
        holdings->risen_ns = time_ns;
    }
}

// No rows would read as no news, so nothing is written as one empty row.
static void write_present(struct gpu_holdings *holdings, uint64_t time_ns)
{
    struct recording *recording = &holdings->job->recording;
    AUTO(snapshot_free) struct snapshot present = {0};
    take_snapshot(holdings, &present, time_ns);
    if (snapshot_distance(&present, &holdings->written) <= (double)holdings->bytes / LEAST_CHANGE_SHARE)
        return;
    snapshot_write(&present, recording, holdings->gpu->row.uuid, false);
    if (!holdings->bytes)
        recording_write(recording, ROW_HOLDING,
                        &(struct holding){present.time_us, .rank = recording->rank, holdings->gpu->row.uuid});
    snapshot_copy(&holdings->written, &present);
}

// After the first few, fewer and fewer are kept.
static void write_refusal(struct gpu_trace *trace, const struct gpu_holder *holder, uint64_t bytes,
                          uint64_t time_ns)
{
    if (++trace->refusals > MOST_REFUSALS && trace->refusals & (trace->refusals - 1))
        return;
    write_present(holdings_of(trace->job, holder->gpu), time_ns);
    recording_write(&trace->job->recording, ROW_REFUSAL,
                    &(struct refusal){job_time_us(trace->job, time_ns), bytes, .process = trace->process,
                                      holder->gpu->row.uuid, holder->stack});
}

void gpu_holdings_receive(struct gpu_trace *trace, const struct gpu_record *record, size_t size)
{
    const struct gpu_memory *message = (const struct gpu_memory *)record->body;
    struct live_process *process = process_by_image(trace->job, trace->image);
    if (size < sizeof *message || !process || !trace->devices[record->device] ||
        trace->holders.count >= MOST_HOLDERS)
        return;
    bool is_new;
    struct gpu_holder *holder = table_upsert(&trace->holders, &message->site, &is_new);
    if (is_new) {
        holder->gpu = trace->devices[record->device];
        holder->stack =
            call_site_define(&process->space, message->frames, (size - sizeof *message) / sizeof(uint64_t));
    }
    set_bytes(trace->job, holder, message->held_bytes, record->record.time_ns);
    if (message->refused_bytes)
        write_refusal(trace, holder, message->refused_bytes, record->record.time_ns);
}

void gpu_holdings_end_trace(struct gpu_trace *trace)
{
    TABLE_EACH (struct gpu_holder, holder, &trace->holders)
        set_bytes(trace->job, holder, 0, 0);
}

void gpu_holdings_end_slice(struct job *job, uint64_t now_ns, bool is_last)
{
    struct gpus *gpus = job->collector->gpus;
    size_t kept = 0;
    VEC_EACH (holdings, &gpus->holdings) {
        if (holdings->job == job) {
            write_present(holdings, now_ns);
            catch_peak(holdings);
            if (!holdings->is_peak_written)
                snapshot_write(&holdings->peak, &job->recording, holdings->gpu->row.uuid, true);
            holdings->is_peak_written = true;
        }
        if (holdings->job == job && is_last) {
            snapshot_free(&holdings->peak);
            snapshot_free(&holdings->written);
        } else {
            gpus->holdings.items[kept++] = *holdings;
        }
    }
    gpus->holdings.count = kept;
}
