// Memory, and input and output.
#include "analysis/findings/rules/rules.h"
#include "analysis/regions/counters.h"

enum { SMALL_PAGE_BYTES = 4096, MIB = 1 << 20 };

// Places the finding where memory goes back to the kernel. False if it mostly does so past malloc.
static bool place_releases(struct evidence *evidence, struct finding *finding)
{
    const struct analysis *analysis = evidence->analysis;
    AUTO(line_vote_free) struct line_vote vote = LINE_VOTE;
    double malloc_lead_us = 0;
    for (uint32_t id = 1; id < profile_count(analysis->profile, ROW_STACK); id++) {
        double time_us = (double)analysis->stacks[id].self_us;
        enum code_kind kind =
            time_us > 0 ? function_kind(analysis, stack_tip(analysis->profile, id)->function) : CODE_OTHER;
        if (kind != CODE_UNMAPPING && kind != CODE_RESIZING_HEAP)
            continue;
        line_vote_add(&vote, analysis->stacks[id].own_frame, time_us / 1e6);
        bool is_malloc =
            kind == CODE_RESIZING_HEAP || evidence_activities(evidence)->stacks[id].kind != ACTIVITY_WORK;
        malloc_lead_us += is_malloc ? time_us : -time_us;
    }
    finding_at_frame(finding, evidence, vote.frame);
    return malloc_lead_us >= 0;
}

// Touching memory for the first time is the price of having it. Touching it anew, again and again, is not.
bool judge_page_faults(struct evidence *evidence, struct finding *finding)
{
    static const double dearest_trap_s = 4e-6, dearest_small_page_s = 1e-6, least_process_bytes = 8 * MIB;
    const struct analysis *analysis = evidence->analysis;
    double page_bytes = fmax((double)analysis->job.first_rank->page_bytes, SMALL_PAGE_BYTES);
    double dearest_fault_s = dearest_trap_s + dearest_small_page_s * page_bytes / SMALL_PAGE_BYTES;
    double held_bytes = 0, faults = analysis->job.usage.minor_faults;
    for (uint32_t id = 1; id < profile_count(analysis->profile, ROW_PROCESS); id++) {
        const struct process_use *use = analysis->processes[id].use;
        held_bytes += fmax(least_process_bytes, use ? 1024 * (double)use->peak_kib : 0);
    }
    held_bytes = fmax(held_bytes, analysis->job.peak_bytes);
    double system_s = analysis->job.usage.system_us / 1e6, rounds = faults * page_bytes / held_bytes;
    const struct activity_total *totals = evidence_activities(evidence)->totals;
    double cpu_s = system_s - totals[ACTIVITY_TRANSFER].cpu_s - totals[ACTIVITY_YIELDING].cpu_s;
    if (!(rounds >= 5 && faults * dearest_fault_s >= cpu_s && evidence_reaches(evidence, cpu_s, 0.15)))
        return false;
    finding->seconds = evidence_wall_s(evidence, cpu_s);
    bool is_malloc = place_releases(evidence, finding);
    if (!is_malloc && !finding->file)
        return false;
    finding->text = text_format(
        "%.0f%% of the CPU time is in the kernel, with %s page faults. The job frees its memory "
        "and gets it again about %s times.",
        evidence_percent(evidence, system_s), figure_count(faults).text, figure_count(rounds).text);
    bool is_copied = totals[ACTIVITY_COPYING].cpu_s >= evidence->cpu_s / 2;
    finding->advice = text_format(
        "%s%s%s",
        is_malloc ? "Set MALLOC_MMAP_MAX_=0 and MALLOC_TRIM_THRESHOLD_=-1, so that malloc keeps the memory."
                  : "",
        is_malloc && is_copied ? " " : "",
        is_copied   ? "If you append to an array, create it once at its final size."
        : is_malloc ? ""
                    : "Keep large buffers from one step to the next.");
    return true;
}

// A miss takes about 100 ns. Several may be under way at once, so the share that they must reach is high.
bool judge_cache_misses(struct evidence *evidence, struct finding *finding)
{
    static const double miss_s = 100e-9;
    const struct analysis *analysis = evidence->analysis;
    double misses = run_counter(analysis, "llc_misses"), percent = run_counter(analysis, "llc_miss_percent");
    double cpu_s = fmin(misses * miss_s, evidence->cpu_s);
    if (!(misses > 0 && percent >= 30) || run_counter(analysis, "ipc") >= 1 ||
        !evidence_reaches(evidence, cpu_s, 0.3))
        return false;
    finding->seconds = evidence_wall_s(evidence, cpu_s);
    finding->text = text_format("%.0f%% of the loads that reach the last-level cache miss it: %.0f million "
                                "in each second of CPU time.",
                                percent, misses / evidence->cpu_s / 1e6);
    finding->advice = text_copy("Find the lines with `sonde --sample-on llc_misses`; then work in "
                                "tiles, or sort the data in the order of its use.");
    return true;
}

bool judge_small_io(struct evidence *evidence, struct finding *finding)
{
    static const double fewest_calls = 10000, largest_bytes = 1024;
    const struct usage *usage = &evidence->analysis->job.usage;
    double mean_bytes = (usage->read_bytes + usage->written_bytes) / usage->io_calls;
    if (!(usage->io_calls >= fewest_calls && mean_bytes < largest_bytes))
        return false;
    const struct activities *activities = evidence_activities(evidence);
    const struct activity_total *transfers = &activities->totals[ACTIVITY_TRANSFER];
    double time_s = transfers->cpu_s, blocked_s = 0;
    TABLE_EACH (const struct sample, sample, &evidence->analysis->profile->tables[ROW_SAMPLE])
        if (sample->state == STATE_DISK && activities->stacks[sample->stack].kind == ACTIVITY_TRANSFER)
            blocked_s += (double)sample->weight / 1e6 / evidence->analysis->job.rank_count;
    finding->seconds = evidence_wall_s(evidence, time_s) + blocked_s;
    if (finding->seconds - evidence_wall_s(evidence, evidence_noise_s(evidence, time_s)) <
        0.2 * evidence->run_s)
        return false;
    finding_at_frame(finding, evidence, transfers->own_frame);
    finding->text =
        text_format("%s reads and writes of %s on average took %s s.", figure_count(usage->io_calls).text,
                    figure_bytes(mean_bytes).text, figure_seconds(finding->seconds).text);
    const struct profile *profile = evidence->analysis->profile;
    enum language language =
        profile_function(profile, profile_frame(profile, transfers->own_frame)->function)->language;
    finding->advice = text_format(
        "Move 64 KiB or more at a time: use a buffered stream, and do not flush after each record%s.",
        language == LANGUAGE_CXX      ? " (write '\\n' in place of std::endl)"
        : language == LANGUAGE_PYTHON ? " (leave out flush=True and buffering=0)"
                                      : "");
    return true;
}
