// GPUs.
#include "channel/gpu.h"
#include "analysis/findings/gpu_duty.h"
#include "analysis/findings/rules/rules.h"
#include "analysis/gpu/host.h"
#include "analysis/gpu/work.h"
#include "analysis/place.h"

// A GPU that merely is in the machine is no reproach to a program that wants none.
bool judge_gpu_unused(struct evidence *evidence, struct finding *finding)
{
    const struct sheet *devices = evidence_gpus(evidence);
    if (!devices->row_count)
        return false;
    // A killed job may take the trace of its work with it.
    AUTO(sheet_free) struct sheet sheet = query_run(evidence->analysis, &gpu_totals_table);
    const struct gpu_totals *totals = SHEET_ROWS(gpu_totals, &sheet);
    bool launches_nothing =
        totals_succeeded(&evidence->analysis->job) && totals->operations == 0 && totals->launch_s == 0;
    double unused = 0, used = 0, opened = 0, all = (double)devices->row_count;
    SHEET_EACH (gpu_row, device, devices) {
        bool had_no_work = launches_nothing && device->traced != 0;
        double was_opened = device->used;
        unused += was_opened == 0 || (was_opened == 1 && had_no_work);
        used += was_opened == 1 && !had_no_work;
        opened += was_opened == 1;
    }
    const struct host *host = unused > 0 ? evidence_hosts(evidence)->fullest : NULL;
    bool is_reserved = host && host->allocation && host->allocation->has_gpus;
    if (!is_reserved && !(unused == all && opened > 0))
        return false;
    finding->seconds = evidence->wall_s * unused / all;
    if (is_reserved)
        finding->text = text_format("%.0f of the %.0f %s that Slurm gave the job did no work for it.", unused,
                                    all, plural(all, "GPU", "GPUs"));
    else
        finding->text = text_copy("The program opened a GPU, but gave it no work.");
    finding->advice = text_copy(
        used > 0 ? "Give each rank or worker its own device, by its local rank or with --gpus-per-task; or "
                   "ask for fewer."
        : is_reserved ? "Check that this is a GPU build and that it selects the device; or ask for none."
                      : "Check that the data and the model are moved to the device.");
    return true;
}

static bool is_mostly_idle(const struct evidence *evidence, struct gpu_duty duty)
{
    return duty.idle_s >= 0.1 * evidence->run_s && duty.idle_s >= 0.5 * duty.busy_s;
}

// With a framework's share, a launch can cost the host some tens of microseconds.
bool judge_tiny_kernels(struct evidence *evidence, struct finding *finding)
{
    static const double tiny_s = 10e-6, dearest_launch_s = 30e-6;
    struct gpu_duty duty = *evidence_gpu_duty(evidence);
    if (!is_mostly_idle(evidence, duty))
        return false;
    AUTO(sheet_free) struct sheet kernels = query_run(evidence->analysis, &gpu_kernels_table);
    SHEET_SORT(gpu_work_row, &kernels, calls);
    double calls = 0, time_s = 0;
    SHEET_EACH (gpu_work_row, kernel, &kernels) {
        if (!(kernel->mean_s < tiny_s) || duty.pause == PAUSE_NCCL)
            continue;
        if (calls == 0)
            finding_at_place(finding, &kernel->place);
        calls += kernel->calls;
        time_s += kernel->time_s;
    }
    finding->seconds = fmin(duty.idle_s, calls * dearest_launch_s / evidence->analysis->job.rank_count);
    if (!(calls > 0 && finding->seconds >= duty.idle_s / 2))
        return false;
    finding->text =
        text_format("%s kernels ran for %s each, less than it takes to launch one, and the GPU was busy "
                    "%.0f%% of the time.",
                    figure_count(calls).text, figure_duration(time_s / calls).text, gpu_duty_percent(&duty));
    finding->advice = text_copy("Give each kernel more to do, with larger batches or by fusing them, or "
                                "replay them as a CUDA graph.");
    return true;
}

bool judge_gpu_starved(struct evidence *evidence, struct finding *finding)
{
    static const struct {
        const char *verb, *advice;
    } pauses[PAUSE_KINDS] = {
        [PAUSE_COMPUTING] =
            {"computed",
             "Move that work to the GPU, or do it while the GPU runs: launch first, and synchronise later."},
        [PAUSE_WAITING] = {"waited", "Fetch the next input, or write the last output, while the GPU runs: "
                                     "with more loader workers, or a second buffer."},
        [PAUSE_MPI] = {"waited for MPI", "Launch the work that needs no message before waiting for one, and "
                                         "check that the ranks have even shares."},
        [PAUSE_ALLOCATING] =
            {"allocated and freed CUDA memory",
             "Allocate once and reuse the buffers, or take them from a pool with cudaMallocAsync."},
        [PAUSE_LAUNCHING] = {"launched kernels",
                             "The host cannot launch them fast enough. Use larger batches, fuse them "
                             "(torch.compile), or replay them as a CUDA graph."},
        [PAUSE_NCCL] = {"waited for NCCL", "Check that the ranks have even shares. Then overlap the "
                                           "collectives with other kernels, or call them less often."},
    };
    struct gpu_duty duty = *evidence_gpu_duty(evidence);
    if (!is_mostly_idle(evidence, duty))
        return false;
    AUTO(text_free)
    char *host = duty.site.function
                     ? text_format(" Meanwhile the host mostly %s in %s.", pauses[duty.pause].verb,
                                   function_name(evidence->analysis->profile, duty.site.function))
                     : NULL;
    finding_at_frame(finding, evidence, duty.site.own_frame);
    finding->seconds = duty.idle_s;
    finding->text = text_format("Once the job had warmed up, the GPU was busy %.0f%% of the time.%s",
                                gpu_duty_percent(&duty), host ?: "");
    finding->advice = text_copy(pauses[duty.pause].advice);
    return true;
}

// A small copy costs its latency, whatever the memory.
bool judge_pageable_copies(struct evidence *evidence, struct finding *finding)
{
    static const double least_bytes = 64 << 10, pinned_bytes_per_s = 25e9;
    if (!evidence_gpus(evidence)->row_count)
        return false;
    AUTO(sheet_free) struct sheet copies = query_run(evidence->analysis, &gpu_copies_table);
    double time_s = 0, bytes = 0;
    SHEET_EACH (gpu_work_row, copy, &copies) {
        if (copy->key.memory != HOST_MEMORY_PAGEABLE || !(copy->bytes_per_s < pinned_bytes_per_s) ||
            copy->bytes < least_bytes * copy->calls)
            continue;
        if (time_s == 0)
            finding_at_place(finding, &copy->place);
        time_s += copy->time_s;
        bytes += copy->bytes;
    }
    finding->seconds = time_s / evidence->analysis->job.rank_count;
    if (!(time_s > 0 && finding->seconds >= 0.1 * evidence->run_s))
        return false;
    finding->text =
        text_format("Copying %s between the GPU and pageable memory took %s s, at %s/s.",
                    figure_bytes(bytes).text, figure_seconds(time_s).text, figure_bytes(bytes / time_s).text);
    finding->advice = text_copy("Keep the data on the GPU, or pin the host's buffers: cudaMallocHost, or "
                                "pin_memory=True in PyTorch.");
    return true;
}

// Many a well-fed GPU touches its power limit, by design. That is news only where it costs much of the clock.
bool judge_gpu_throttled(struct evidence *evidence, struct finding *finding)
{
    static const double least_share = 0.2, highest_capped_percent = 75;
    const struct sheet *devices = evidence_gpus(evidence);
    const struct gpu_row *worst = NULL;
    bool is_faulty = false;
    SHEET_EACH (gpu_row, device, devices) {
        double capped_s = device->power_capped_s;
        if (is_faulty || device->used != 1)
            continue;
        is_faulty = device->throttled_s - capped_s >= least_share * evidence->wall_s;
        if (is_faulty || (capped_s >= least_share * evidence->wall_s &&
                          device->throttled_clock_percent <= highest_capped_percent))
            worst = device;
    }
    if (!worst)
        return false;
    double throttled_s = worst->throttled_s;
    double clock_percent = worst->throttled_clock_percent;
    AUTO(text_free)
    char *clock =
        isnan(clock_percent) ? NULL : text_format(" to %.0f%% of its top clock rate", clock_percent);
    finding->seconds = throttled_s * (clock ? 1 - clock_percent / 100 : 1);
    finding->text = text_format("GPU %s of %s was slowed%s for %s s, by %s.",
                                figure_fixed(worst->number, 0).text, worst->host ?: "its host", clock ?: "",
                                figure_seconds(throttled_s).text, worst->throttled_by);
    finding->advice = text_copy(
        is_faulty
            ? "The program is not at fault: tell the machine's administrators, and use another node "
              "meanwhile."
            : "Power bounds these kernels, so look for less arithmetic or narrower number types, not for "
              "more overlap. Compare timings on one card only.");
    return true;
}
