#include "analysis/findings/gpu_limit.h"

#include "analysis/findings/evidence.h"
#include "analysis/gpu/host.h"
#include "analysis/gpu/work.h"

struct limit {
    const char *name, *words;
};

static const struct limit by_pause[PAUSE_KINDS] = {
    [PAUSE_COMPUTING] = {"input", "input, or other work on the host"},
    [PAUSE_WAITING] = {"input", "input, which the host waits for"},
    [PAUSE_MPI] = {"communication", "communication through MPI"},
    [PAUSE_ALLOCATING] = {"launches", "the host, which allocates between launches"},
    [PAUSE_LAUNCHING] = {"launches", "launches, which the host cannot make fast enough"},
    [PAUSE_NCCL] = {"communication", "communication through NCCL"},
};

static double host_copies_s(const struct analysis *analysis)
{
    AUTO(sheet_free) struct sheet copies = query_run(analysis, &gpu_copies_table);
    double time_s = 0;
    SHEET_EACH (gpu_work_row, copy, &copies)
        time_s += copy->host_memory && copy->was_timed ? copy->time_s : 0;
    return time_s;
}

// Real kernels seldom keep any part more than two thirds in use.
static struct limit limit_of(const struct analysis *analysis, const struct gpu_duty *duty)
{
    static const double least_busy_percent = 75, limiting_share = 0.3;
    double busy_percent = gpu_duty_percent(duty);
    if (!(busy_percent >= least_busy_percent))
        return duty->site.function ? by_pause[duty->pause] : (struct limit){0};
    AUTO(sheet_free) struct sheet totals = query_run(analysis, &gpu_totals_table);
    double half_s = SHEET_ROWS(gpu_totals, &totals)->work_s / 2;
    if (host_copies_s(analysis) > half_s)
        return (struct limit){"input", "copies between the host and the GPU"};
    const double *percents = duty->percents;
    double arithmetic = fmax(percents[PART_TENSOR_CORES], fmax(percents[PART_FP64], percents[PART_FP32]));
    if (isnan(arithmetic))
        return gpu_products_find(analysis, KERNEL_PRODUCT | KERNEL_PLAIN_FP32_PRODUCT).time_s > half_s
                   ? (struct limit){"arithmetic", "arithmetic, to judge by its kernels' names"}
                   : (struct limit){0};
    // No part tells of integer arithmetic, caches or shared memory.
    if (fmax(arithmetic, percents[PART_MEMORY]) < limiting_share * busy_percent)
        return (struct limit){"kernels", percents[PART_MULTIPROCESSORS] < busy_percent / 2
                                             ? "kernels that leave most of the GPU unused"
                                             : "its kernels, but not by floating-point work or bandwidth"};
    return arithmetic > percents[PART_MEMORY] ? (struct limit){"arithmetic", "arithmetic"}
                                              : (struct limit){"memory", "the bandwidth of the GPU's memory"};
}

static void emit(struct query *query)
{
    struct gpu_limit_row *row = query_append(query);
    *row = (struct gpu_limit_row){NULL, NULL, NAN, NAN, NAN, NAN, NAN, {NAN, NAN, NAN, NAN, NAN, NAN}};
    const struct analysis *analysis = query->analysis;
    if (!profile_count(query->profile, ROW_GPU_BUSY) || query->is_timed || analysis_is_narrowed(analysis))
        return;
    AUTO(evidence_free) struct evidence evidence = evidence_new(analysis);
    const struct gpu_duty *duty = evidence_gpu_duty(&evidence);
    row->importing_s = duty->startup_s[STARTUP_IMPORTING];
    row->compiling_s = duty->startup_s[STARTUP_COMPILING];
    // Less time than a few polls is no loop.
    if (duty->busy_s + duty->idle_s < 0.3)
        return;
    struct limit limit = limit_of(analysis, duty);
    row->limited_by = limit.name;
    row->words = limit.words;
    row->start_s = duty->start_s;
    row->end_s = duty->end_s;
    row->busy_percent = gpu_duty_percent(duty);
    for (size_t part = 0; part < GPU_PARTS; part++)
        row->percents[part] = duty->percents[part];
}

#define PART_COLUMN(part, key, title)                                                  \
    {                                                                                  \
        key, FIELD_PERCENT, title, ROLE_WHOLE_RUN, CELL(gpu_limit_row, percents[part]) \
    }

static const struct field fields[] = {
    COLUMN(gpu_limit_row, limited_by, FIELD_TEXT, .role = ROLE_WHOLE_RUN),
    COLUMN(gpu_limit_row, importing_s, FIELD_SECONDS, .role = ROLE_WHOLE_RUN),
    COLUMN(gpu_limit_row, compiling_s, FIELD_SECONDS, .role = ROLE_WHOLE_RUN),
    COLUMN(gpu_limit_row, start_s, FIELD_SECONDS, .role = ROLE_WHOLE_RUN),
    COLUMN(gpu_limit_row, end_s, FIELD_SECONDS, .role = ROLE_WHOLE_RUN),
    COLUMN(gpu_limit_row, busy_percent, FIELD_PERCENT, .role = ROLE_WHOLE_RUN),
    GPU_PART_COLUMNS(PART_COLUMN),
    {0},
};

const struct table_spec gpu_limit_table = {
    "steady",         fields, sizeof(struct gpu_limit_row), .emit = emit, .within = &gpu_totals_table,
    .is_single = true};
