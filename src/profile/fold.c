#include "profile/fold.h"

#include "base/clock.h"
#include "base/hash.h"
#include "channel/mpi_counters.h"
#include "core/alloc.h"
#include "profile/count_totals.h"
#include "profile/holdings.h"
#include "profile/schema.h"

#include <string.h>

enum { MOST_SLICES = 32, WORD_BYTES = sizeof(uint32_t), MOST_WORDS = SCHEMA_MAX_ROW_BYTES / WORD_BYTES };

// Rows that agree in all their keys become one, and this is what becomes of their other members.
enum treatment {
    KEY,
    SUM,
    LAST,
    LAST_KNOWN, // 0 is unknown, here and in the next two
    LEAST_KNOWN,
    AGREED, // unknown, unless all say the same
    LEAST,
    MOST,
    UNION,    // of bits
    SLICE,    // a time, whose slice is a key; the latest is kept
    STEP,     // the same, by steps
    STEP_NS,  // a time in nanoseconds, whose step is a key; the earliest is kept
    ADJUSTED, // by the rule's function
};

struct fold_rule {
    uint8_t treatments[MOST_WORDS];
    // Both may be null. The first is called before the other members of `more` are added to `sum`.
    void (*adjust)(const struct profile *profile, void *sum, const void *more);
    bool (*is_timeless)(const void *row); // so its step is the key, and not its slice
};

static void add_count(const struct profile *profile, void *sum, const void *more)
{
    struct count *total = sum;
    total->value = count_apply(profile, more, total->value);
}

static uint64_t weighted_mean(uint64_t a, uint64_t a_weight, uint64_t b, uint64_t b_weight)
{
    double weight = (double)a_weight + (double)b_weight;
    double sum = (double)a * (double)a_weight + (double)b * (double)b_weight;
    return weight > 0 ? (uint64_t)MIN(sum / weight + 0.5, (double)INT64_MAX) : a;
}

static void average_memory(const struct profile *profile, void *sum, const void *more)
{
    (void)profile;
    struct reading *a = sum;
    const struct reading *b = more;
    a->memory_mean_kib = weighted_mean(a->memory_mean_kib, a->memory_mean_kib ? a->span_us : 0,
                                       b->memory_mean_kib, b->memory_mean_kib ? b->span_us : 0);
}

static void average_gauges(const struct profile *profile, void *sum, const void *more)
{
    (void)profile;
    struct gpu_reading *a = sum;
    const struct gpu_reading *b = more;
    a->memory_mean_kib = weighted_mean(a->memory_mean_kib, a->span_us, b->memory_mean_kib, b->span_us);
    a->permille_mean = (uint32_t)weighted_mean(a->permille_mean, a->span_us, b->permille_mean, b->span_us);
    a->power_mean_mw = (uint32_t)weighted_mean(a->power_mean_mw, a->span_us, b->power_mean_mw, b->span_us);
}

static void join_stretches(const struct profile *profile, void *sum, const void *more)
{
    (void)profile;
    struct gpu_busy *a = sum;
    const struct gpu_busy *b = more;
    a->span_us =
        MAX(a->time_us, b->time_us) - MIN(since(a->span_us, a->time_us), since(b->span_us, b->time_us));
}

// A wait is weighed against the idle time of its slice.
static bool is_running(const void *sample)
{
    return ((const struct sample *)sample)->state == STATE_RUNNING;
}

#define AT(type, member) [offsetof(struct type, member) / WORD_BYTES]

// clang-format off
static const struct fold_rule *const rules[ROW_KINDS] = {
    [ROW_SAMPLE] = &(const struct fold_rule){{
        AT(sample, time_us) = SLICE, AT(sample, cpu_number) = AGREED, AT(sample, count) = SUM,
        AT(sample, weight) = SUM, AT(sample, variance_ms2) = SUM}, .is_timeless = is_running},
    [ROW_READING] = &(const struct fold_rule){{
        AT(reading, time_us) = SLICE, AT(reading, span_us) = SUM, AT(reading, user_us) = SUM,
        AT(reading, system_us) = SUM, AT(reading, memory_min_kib) = LEAST_KNOWN,
        AT(reading, memory_mean_kib) = ADJUSTED, AT(reading, memory_max_kib) = MOST,
        AT(reading, machine_used_kib) = MOST, AT(reading, read_bytes) = SUM, AT(reading, written_bytes) = SUM,
        AT(reading, disk_read_bytes) = SUM, AT(reading, disk_written_bytes) = SUM,
        AT(reading, minor_faults) = SUM, AT(reading, major_faults) = SUM, AT(reading, switches) = SUM,
        AT(reading, threads) = MOST, AT(reading, io_calls) = SUM, AT(reading, mpi_us) = SUM}, average_memory},
    [ROW_THREAD_USE] = &(const struct fold_rule){{
        AT(thread_use, time_us) = STEP, AT(thread_use, running_us) = SUM, AT(thread_use, starved_us) = SUM,
        AT(thread_use, name) = LAST_KNOWN, AT(thread_use, ended) = MOST, AT(thread_use, is_main) = MOST,
        AT(thread_use, biased_us) = SUM}},
    [ROW_PROCESS_USE] = &(const struct fold_rule){{
        AT(process_use, time_us) = STEP, AT(process_use, cpu_us) = LAST, AT(process_use, peak_kib) = LAST,
        AT(process_use, unsampled) = LAST, AT(process_use, ended) = LAST, AT(process_use, threads) = LAST,
        AT(process_use, read_bytes) = LAST, AT(process_use, written_bytes) = LAST, AT(process_use, has_exited) = LAST}},
    [ROW_POSITION] = &(const struct fold_rule){{
        AT(position, time_us) = LAST, AT(position, stack) = LAST, AT(position, region) = LAST,
        AT(position, state) = LAST, AT(position, object) = LAST}},
    [ROW_ADDRESS] = &(const struct fold_rule){{AT(address, weight_us) = SUM}},
    [ROW_NOTE] = &(const struct fold_rule){{AT(note, lost_samples) = SUM}},
    [ROW_COUNT] = &(const struct fold_rule){{AT(count, time_us) = STEP, AT(count, value) = ADJUSTED}, add_count},
    [ROW_BINDING] = &(const struct fold_rule){{AT(binding, cpu_list) = LAST, AT(binding, cores) = LAST}},
    [ROW_GPU_READING] = &(const struct fold_rule){{
        AT(gpu_reading, time_us) = SLICE, AT(gpu_reading, span_us) = SUM, AT(gpu_reading, memory_min_kib) = LEAST,
        AT(gpu_reading, memory_mean_kib) = ADJUSTED, AT(gpu_reading, memory_max_kib) = MOST,
        AT(gpu_reading, job_memory_kib) = MOST, AT(gpu_reading, energy_mj) = SUM,
        AT(gpu_reading, throttled_us) = SUM, AT(gpu_reading, percent_min) = LEAST,
        AT(gpu_reading, permille_mean) = ADJUSTED, AT(gpu_reading, percent_max) = MOST,
        AT(gpu_reading, power_min_mw) = LEAST, AT(gpu_reading, power_mean_mw) = ADJUSTED,
        AT(gpu_reading, power_max_mw) = MOST, AT(gpu_reading, throttle_reasons) = UNION,
        AT(gpu_reading, other_processes) = MOST, AT(gpu_reading, polls) = SUM,
        AT(gpu_reading, slowed_us) = SUM, AT(gpu_reading, effort_us) = SUM,
        AT(gpu_reading, parts_us[PART_MULTIPROCESSORS]) = SUM, AT(gpu_reading, parts_us[PART_WARPS]) = SUM,
        AT(gpu_reading, parts_us[PART_TENSOR_CORES]) = SUM, AT(gpu_reading, parts_us[PART_FP64]) = SUM,
        AT(gpu_reading, parts_us[PART_FP32]) = SUM, AT(gpu_reading, parts_us[PART_MEMORY]) = SUM,
        AT(gpu_reading, pcie_kib) = SUM, AT(gpu_reading, nvlink_kib) = SUM}, average_gauges},
    [ROW_GPU_BUSY] = &(const struct fold_rule){{
        AT(gpu_busy, time_us) = SLICE, AT(gpu_busy, span_us) = ADJUSTED, AT(gpu_busy, busy_ns) = SUM},
        join_stretches},
    [ROW_GPU_IDLE] = &(const struct fold_rule){{
        AT(gpu_idle, weight_us) = SUM, AT(gpu_idle, time_us) = STEP, AT(gpu_idle, since_us) = LEAST}},
    [ROW_GPU_SPAN] = &(const struct fold_rule){{
        AT(gpu_span, start_ns) = STEP_NS, AT(gpu_span, duration_ns) = SUM, AT(gpu_span, gaps_ns) = SUM,
        AT(gpu_span, count) = SUM, AT(gpu_span, stream) = AGREED}},
    [ROW_COUNT_SPAN] = &(const struct fold_rule){{AT(count_span, time_us) = STEP, AT(count_span, since_us) = LEAST}},
};
// clang-format on

// A rule, laid out for the loop over rows.
struct plan {
    const struct fold_rule *rule;
    struct column keys[MOST_WORDS], values[MOST_WORDS];
    uint32_t key_count, value_count;
    const struct column *time; // or null
    unsigned slice_bits, step_bits;
};

static enum treatment treatment_of(const struct fold_rule *rule, const struct column *column)
{
    return rule->treatments[column->offset / WORD_BYTES];
}

static void make_plan(struct plan *plan, enum row_kind kind, unsigned slice_bits, unsigned step_bits)
{
    *plan = (struct plan){.rule = rules[kind], .slice_bits = slice_bits, .step_bits = step_bits};
    for (uint32_t i = 0; i < schemas[kind].column_count; i++) {
        const struct column *column = &schemas[kind].columns[i];
        enum treatment treatment = treatment_of(plan->rule, column);
        if (treatment == KEY)
            plan->keys[plan->key_count++] = *column;
        else
            plan->values[plan->value_count++] = *column;
        plan->time = treatment == SLICE || treatment == STEP || treatment == STEP_NS ? column : plan->time;
    }
}

static uint64_t slice_of(const struct plan *plan, const void *row)
{
    if (!plan->time)
        return 0;
    enum treatment treatment = treatment_of(plan->rule, plan->time);
    uint64_t time_us =
        treatment == STEP_NS ? column_get(plan->time, row) / NS_PER_US : column_get(plan->time, row);
    bool is_by_slice = treatment == SLICE && !(plan->rule->is_timeless && plan->rule->is_timeless(row));
    return time_us >> (is_by_slice ? plan->slice_bits : plan->step_bits);
}

static uint64_t hash_keys(const struct plan *plan, const void *row)
{
    uint64_t hash = slice_of(plan, row);
    for (uint32_t i = 0; i < plan->key_count; i++)
        hash = hash * 0x100000001b3 + column_get(&plan->keys[i], row);
    return hash_mix(hash, 0);
}

static bool have_same_keys(const struct plan *plan, const void *a, const void *b)
{
    for (uint32_t i = 0; i < plan->key_count; i++)
        if (column_get(&plan->keys[i], a) != column_get(&plan->keys[i], b))
            return false;
    return slice_of(plan, a) == slice_of(plan, b);
}

static uint64_t combine(enum treatment treatment, uint64_t sum, uint64_t more)
{
    switch (treatment) {
    case SUM:
        return sum + more;
    case LAST:
        return more;
    case LAST_KNOWN:
        return more ? more : sum;
    case LEAST_KNOWN:
        return sum && (!more || sum < more) ? sum : more;
    case AGREED:
        return sum == more ? sum : 0;
    case LEAST:
    case STEP_NS:
        return MIN(sum, more);
    case UNION:
        return sum | more;
    case MOST:
    case SLICE:
    case STEP:
        return MAX(sum, more);
    default:
        return sum;
    }
}

static void add_row(const struct profile *profile, const struct plan *plan, void *sum, const void *more)
{
    if (plan->rule->adjust)
        plan->rule->adjust(profile, sum, more);
    for (const struct column *column = plan->values; column < plan->values + plan->value_count; column++)
        column_set(
            column, sum,
            combine(treatment_of(plan->rule, column), column_get(column, sum), column_get(column, more)));
}

// In place, through an index of its own, since keys and values lie mixed in a row.
static void fold_table(const struct profile *profile, const struct plan *plan, struct table *table,
                       uint32_t first)
{
    size_t slot_count = 16;
    while (slot_count < 2 * (size_t)(table->count - first))
        slot_count *= 2;
    AUTO(alloc_free) uint32_t *slots = alloc_zeroed(slot_count, sizeof *slots); // a row's index, plus 1
    uint32_t kept = first;
    for (uint32_t i = first; i < table->count; i++) {
        const void *row = table_row(table, i);
        size_t at = hash_keys(plan, row) & (slot_count - 1);
        while (slots[at] && !have_same_keys(plan, table_row(table, slots[at] - 1), row))
            at = (at + 1) & (slot_count - 1);
        if (slots[at]) {
            add_row(profile, plan, table_row(table, slots[at] - 1), row);
        } else {
            memmove(table_row(table, kept), row, table->row_size);
            slots[at] = ++kept;
        }
    }
    table->count = kept;
}

struct fold_mark fold_mark_now(const struct profile *profile)
{
    struct fold_mark mark;
    for (int kind = 0; kind < ROW_KINDS; kind++)
        mark.counts[kind] = profile_count(profile, kind);
    return mark;
}

// Before the counts lose their times, each reading takes the MPI time of its slice. Both are in order of
// time.
static void keep_mpi_times(struct profile *profile, const struct fold_mark *mark)
{
    struct open_call {
        uint64_t tally, age_ns;
    };
    const struct table *readings = &profile->tables[ROW_READING], *counts = &profile->tables[ROW_COUNT];
    uint32_t at = mark->counts[ROW_READING];
    for (uint32_t i = at; i < readings->count; i++)
        if (((const struct reading *)table_row(readings, i))->mpi_us)
            return;
    AUTO(table_free) struct table open_calls = TABLE_OF(struct open_call, age_ns);
    uint64_t reached_ns = 0, given_ns = 0;
    for (uint32_t i = mark->counts[ROW_COUNT]; at < readings->count && i < counts->count; i++) {
        const struct count *count = table_row(counts, i);
        if (!site_counter_is_time(count->counter) ||
            profile_tally(profile, count->tally)->kind != TALLY_MPI_SITE)
            continue;
        struct reading *reading = table_row(readings, at);
        for (; at + 1 < readings->count && count->time_us > reading->time_us + reading[1].span_us / 2;
             at++, reading++)
            given_ns += NS_PER_US * reading->mpi_us;
        reached_ns += count->value;
        if (count->counter == SITE_OPEN) {
            struct open_call *call = table_upsert(&open_calls, &(uint64_t){count->tally}, NULL);
            reached_ns -= call->age_ns;
            call->age_ns = count->value;
        }
        reading->mpi_us = (MAX(reached_ns, given_ns) - given_ns) / NS_PER_US;
    }
}

unsigned fold_step_bits(uint64_t run_us, uint32_t most_steps)
{
    unsigned bits = 0;
    while (bits < 63 && run_us >> bits >= most_steps)
        bits++;
    return bits;
}

// Counts are most of a rank's rows. In this order, an analysis needs no copy of them.
static void replace_counts_by_totals(struct profile *profile, uint32_t first)
{
    AUTO(table_free) struct table totals = count_totals(profile, first);
    struct table *counts = &profile->tables[ROW_COUNT];
    if (totals.count)
        memcpy(table_row(counts, first), totals.rows, (size_t)totals.count * totals.row_size);
    counts->count = first + totals.count;
}

void profile_fold(struct profile *profile, const struct fold_mark *mark)
{
    keep_mpi_times(profile, mark);
    uint64_t run_us = 0;
    const struct table *readings = &profile->tables[ROW_READING];
    for (uint32_t i = mark->counts[ROW_READING]; i < readings->count; i++)
        run_us = MAX(run_us, ((const struct reading *)table_row(readings, i))->time_us);
    holdings_fold(profile, mark->counts[ROW_HOLDING], run_us);
    unsigned slice_bits = fold_step_bits(run_us, MOST_SLICES);
    unsigned step_bits = fold_step_bits(run_us, run_us ? profile->most_steps : 0);
    if (!profile->most_steps) {
        profile->tables[ROW_GPU_SPAN].count = mark->counts[ROW_GPU_SPAN];
        profile->tables[ROW_COUNT_SPAN].count = mark->counts[ROW_COUNT_SPAN];
        replace_counts_by_totals(profile, mark->counts[ROW_COUNT]);
    }
    for (int kind = 0; kind < ROW_KINDS; kind++) {
        if (!rules[kind] || profile_count(profile, kind) <= mark->counts[kind] + 1 ||
            (kind == ROW_COUNT && !profile->most_steps))
            continue;
        struct plan plan;
        make_plan(&plan, kind, slice_bits, step_bits);
        fold_table(profile, &plan, &profile->tables[kind], mark->counts[kind]);
    }
    profile->is_folded = true;
}
