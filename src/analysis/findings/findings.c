#include "analysis/findings/findings.h"

#include "analysis/findings/rules/rules.h"

#include <string.h>

static const double shortest_run_us = 400000;
enum { FEWEST_SAMPLES = 50 };

// Each takes in those before it.
enum need { NEEDS_NOTHING, NEEDS_TIME, NEEDS_SAMPLES };

#define TABLE_RULES "pandas-apply", "pandas-iterrows", "dplyr-rowwise", "growing-table", "one-at-a-time"
#define CROWD_RULES "shared-core", "launcher-binding", "oversubscribed"

static const struct rule {
    const char *id;
    judge *holds;
    enum need need;
    const char *causes[8]; // earlier rules, of which this would be a mere symptom
} rules[] = {
    {"ranks-not-connected", judge_ranks_not_connected, NEEDS_NOTHING},
    {"failed-allocation", judge_failed_allocation, NEEDS_NOTHING},
    {"near-memory-limit", judge_near_memory_limit, NEEDS_NOTHING},
    {"unoptimised-build", judge_unoptimised_build, NEEDS_SAMPLES},
    {"no-debug-info", judge_no_debug_info, NEEDS_SAMPLES},
    {"strided-access", judge_strided_access, NEEDS_SAMPLES},
    {"division-heavy", judge_division_heavy, NEEDS_SAMPLES},
    {"scalar-hot-loop", judge_scalar_hot_loop, NEEDS_SAMPLES},
    {"reference-blas", judge_reference_blas, NEEDS_SAMPLES},
    {"maths-heavy", judge_maths_heavy, NEEDS_SAMPLES},
    {"pandas-apply", judge_pandas_apply, NEEDS_SAMPLES},
    {"pandas-iterrows", judge_pandas_iterrows, NEEDS_SAMPLES},
    {"dplyr-rowwise", judge_dplyr_rowwise, NEEDS_SAMPLES},
    {"growing-table", judge_growing_table, NEEDS_SAMPLES},
    {"polars-map", judge_polars_map, NEEDS_SAMPLES},
    {"sparse-insert", judge_sparse_insert, NEEDS_SAMPLES},
    {"slow-compression", judge_slow_compression, NEEDS_SAMPLES},
    {"slow-compressor", judge_slow_compressor, NEEDS_TIME},
    {"one-at-a-time",
     judge_one_at_a_time,
     NEEDS_SAMPLES,
     {"pandas-apply", "pandas-iterrows", "growing-table"}},
    {"list-search", judge_list_search, NEEDS_SAMPLES},
    {"table-scan", judge_table_scan, NEEDS_SAMPLES},
    {"small-tasks", judge_small_tasks, NEEDS_SAMPLES},
    {"short-commands", judge_short_commands, NEEDS_TIME},
    {"page-faults", judge_page_faults, NEEDS_SAMPLES, {"growing-table", "short-commands"}},
    {"heavy-imports", judge_heavy_imports, NEEDS_SAMPLES},
    {"gc-heavy", judge_gc_heavy, NEEDS_SAMPLES, {TABLE_RULES}},
    {"allocator-heavy", judge_allocator_heavy, NEEDS_SAMPLES, {"page-faults", "gc-heavy", "growing-table"}},
    {"copy-heavy", judge_copy_heavy, NEEDS_SAMPLES, {"page-faults", "growing-table"}},
    {"cache-misses", judge_cache_misses, NEEDS_SAMPLES, {"strided-access"}},
    {"many-files", judge_many_files, NEEDS_TIME},
    {"reopen-loop", judge_reopen_loop, NEEDS_TIME},
    {"sync-loop", judge_sync_loop, NEEDS_TIME},
    {"small-requests", judge_small_requests, NEEDS_TIME},
    {"small-io", judge_small_io, NEEDS_TIME, {"many-files", "reopen-loop", "small-requests", "small-tasks"}},
    {"repeated-reads", judge_repeated_reads, NEEDS_TIME, {"reopen-loop"}},
    {"text-format", judge_text_format, NEEDS_SAMPLES, {"many-files", "reopen-loop", "small-io"}},
    {"shared-imports", judge_shared_imports, NEEDS_TIME},
    {"one-rank-io", judge_one_rank_io, NEEDS_TIME},
    {"memory-growth", judge_memory_growth, NEEDS_TIME},
    {"interpreter-loop",
     judge_interpreter_loop,
     NEEDS_SAMPLES,
     {"many-files", "reopen-loop", "small-io", TABLE_RULES}},
    {"dynamic-dispatch", judge_dynamic_dispatch, NEEDS_SAMPLES},
    {"gil-contention", judge_gil_contention, NEEDS_SAMPLES, {"small-tasks"}},
    {"shared-core", judge_shared_core, NEEDS_TIME},
    {"launcher-binding", judge_launcher_binding, NEEDS_TIME, {"gil-contention"}},
    {"oversubscribed",
     judge_oversubscribed,
     NEEDS_TIME,
     {"gil-contention", "launcher-binding", "small-tasks"}},
    {"serial-make", judge_serial_make, NEEDS_TIME},
    {"uneven-workers", judge_uneven_workers, NEEDS_SAMPLES},
    {"lock-contention", judge_lock_contention, NEEDS_TIME},
    {"idle-cores",
     judge_idle_cores,
     NEEDS_SAMPLES,
     {"shared-core", "launcher-binding", "gil-contention", "lock-contention", "serial-make"}},
    {"serial-phase", judge_serial_phase, NEEDS_SAMPLES},
    {"openmp-imbalance", judge_openmp_imbalance, NEEDS_SAMPLES, {"lock-contention", CROWD_RULES}},
    {"idle-pool", judge_idle_pool, NEEDS_SAMPLES, {"serial-phase", "openmp-imbalance", CROWD_RULES}},
    {"rank-imbalance", judge_rank_imbalance, NEEDS_SAMPLES, {CROWD_RULES, "one-rank-io"}},
    {"small-messages", judge_small_messages, NEEDS_TIME},
    {"gpu-unused", judge_gpu_unused, NEEDS_TIME},
    {"tiny-kernels", judge_tiny_kernels, NEEDS_TIME},
    {"gpu-starved", judge_gpu_starved, NEEDS_TIME, {"tiny-kernels", "rank-imbalance"}},
    {"gpu-compiling", judge_gpu_compiling, NEEDS_TIME},
    {"tensor-cores-idle", judge_tensor_cores_idle, NEEDS_TIME},
    {"gpu-oversized", judge_gpu_oversized, NEEDS_TIME, {"gpu-starved"}},
    {"pageable-copies", judge_pageable_copies, NEEDS_TIME},
    {"gpu-throttled", judge_gpu_throttled, NEEDS_TIME},
    {"allocation", judge_allocation, NEEDS_TIME, {"oversubscribed"}},
};

static enum need needs_met(const struct analysis *analysis)
{
    if (!(analysis->job.wall_us >= shortest_run_us))
        return NEEDS_NOTHING;
    return analysis->sample_count >= FEWEST_SAMPLES ? NEEDS_SAMPLES : NEEDS_TIME;
}

static bool is_whole_job(const struct analysis *analysis)
{
    return !analysis_is_narrowed(analysis) && !analysis->selection.ranks && !analysis->stretch.is_part;
}

const char *findings_withheld(const struct analysis *analysis)
{
    static const char *const reasons[NEEDS_SAMPLES + 1] = {[NEEDS_NOTHING] = "the run was too short to judge",
                                                           [NEEDS_TIME] =
                                                               "there are too few samples to judge the code"};
    return is_whole_job(analysis) ? reasons[needs_met(analysis)] : "only a whole job is judged";
}

static bool is_symptom(const struct rule *rule, const struct sheet *found)
{
    SHEET_EACH (finding_row, row, found)
        for (size_t i = 0; i < COUNT_OF(rule->causes) && rule->causes[i]; i++)
            if (strcmp(rule->causes[i], row->id) == 0)
                return true;
    return false;
}

static const struct field fields[] = {
    COLUMN(finding_row, id, FIELD_TEXT),
    COLUMN(finding_row, text, FIELD_TEXT),
    COLUMN(finding_row, seconds, FIELD_SECONDS),
    COLUMN(finding_row, file, FIELD_PLACE),
    COLUMN(finding_row, line, FIELD_INTEGER),
    COLUMN(finding_row, advice, FIELD_TEXT),
    {0},
};

static struct sheet findings_sheet(const struct analysis *analysis)
{
    struct sheet sheet = sheet_new(analysis->profile, fields);
    if (!is_whole_job(analysis))
        return sheet;
    enum need met = needs_met(analysis);
    AUTO(evidence_free) struct evidence evidence = evidence_new(analysis);
    for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        struct finding finding = {.seconds = NAN, .line = NAN};
        if (rule->need > met || is_symptom(rule, &sheet) || !rule->holds(&evidence, &finding))
            continue;
        if (finding.line_cpu_s > 0) {
            AUTO(text_free) char *whole = finding.text;
            finding.text = text_format("%s This line has the largest part, %.0f%%.", whole,
                                       evidence_percent(&evidence, finding.line_cpu_s));
        }
        sheet_add(&sheet,
                  &(struct finding_row){rule->id, sheet_keep(&sheet, finding.text).text,
                                        finding.seconds > evidence.wall_s ? evidence.wall_s : finding.seconds,
                                        finding.file, finding.line, sheet_keep(&sheet, finding.advice).text});
    }
    SHEET_SORT(finding_row, &sheet, seconds);
    return sheet;
}

const struct table_spec findings_table = {"findings", .build = findings_sheet,
                                          .views = {{"findings", "all that is worth trying"}}};
