#include "record/collect/memory/snapshot.h"

#include "base/hash.h"

#include <math.h>
#include <string.h>

// A snapshot has about this many rows at most.
enum { PEAK_ROWS = 2000, USUAL_ROWS = 100 };

void snapshot_free(struct snapshot *snapshot)
{
    table_free(&snapshot->lines);
}

static struct held *line_of(struct snapshot *snapshot, const struct holder *holder)
{
    if (!snapshot->lines.row_size)
        snapshot->lines = TABLE_OF(struct held, resident_bytes);
    return table_upsert(&snapshot->lines, holder, NULL);
}

void snapshot_copy(struct snapshot *to, const struct snapshot *from)
{
    table_clear(&to->lines);
    to->time_us = from->time_us;
    TABLE_EACH (const struct held, line, &from->lines)
        *line_of(to, &line->holder) = *line;
}

void snapshot_add(struct snapshot *snapshot, struct holder holder, double resident_bytes,
                  double allocated_bytes)
{
    if (resident_bytes <= 0 && allocated_bytes <= 0)
        return;
    struct held *line = line_of(snapshot, &holder);
    line->resident_bytes += MAX(resident_bytes, 0);
    line->allocated_bytes += allocated_bytes;
}

void snapshot_add_variance(struct snapshot *snapshot, struct holder holder, double variance)
{
    if (variance > 0 && isfinite(variance))
        line_of(snapshot, &holder)->variance += variance;
}

void snapshot_merge(struct snapshot *job, const struct snapshot *process)
{
    TABLE_EACH (const struct held, line, &process->lines) {
        struct held *sum = line_of(job, &line->holder);
        bool is_shared = line->holder.kind == HOLDING_FILE || line->holder.kind == HOLDING_SHARED ||
                         line->holder.kind == HOLDING_CODE;
        sum->resident_bytes = is_shared ? MAX(sum->resident_bytes, line->resident_bytes)
                                        : sum->resident_bytes + line->resident_bytes;
        sum->allocated_bytes = is_shared ? MAX(sum->allocated_bytes, line->allocated_bytes)
                                         : sum->allocated_bytes + line->allocated_bytes;
        sum->variance += line->variance;
    }
}

double snapshot_bytes(const struct snapshot *snapshot, uint32_t kinds)
{
    double bytes = 0;
    TABLE_EACH (const struct held, line, &snapshot->lines)
        bytes += kinds & KIND_BIT(line->holder.kind) ? line->resident_bytes : 0;
    return bytes;
}

// Both return how much they took.
static double take_from_kinds(struct snapshot *snapshot, uint32_t kinds, double excess)
{
    double present = snapshot_bytes(snapshot, kinds), taken = MIN(present, excess);
    TABLE_EACH (struct held, line, &snapshot->lines)
        if (kinds & KIND_BIT(line->holder.kind) && taken > 0)
            line->resident_bytes *= 1 - taken / present;
    return taken;
}

// By least squares, and up to three standard deviations.
static double take_from_draws(struct snapshot *snapshot, double excess)
{
    double variance = 0, taken = 0;
    TABLE_EACH (const struct held, line, &snapshot->lines)
        variance += line->variance;
    TABLE_EACH (struct held, line, &snapshot->lines) {
        if (!(line->variance > 0 && line->resident_bytes > 0))
            continue;
        double part = MIN(MIN(excess, 3 * sqrt(variance)) * line->variance / variance, line->resident_bytes);
        line->allocated_bytes *= 1 - part / line->resident_bytes;
        line->resident_bytes -= part;
        taken += part;
    }
    return taken;
}

void snapshot_fit(struct snapshot *snapshot, double bytes)
{
    double excess = snapshot_bytes(snapshot, ALL_KINDS) - bytes;
    snapshot_add(snapshot, (struct holder){HOLDING_UNEXPLAINED}, -excess, 0);
    if (excess <= 0)
        return;
    excess -= take_from_kinds(snapshot, KIND_BIT(HOLDING_UNEXPLAINED), excess);
    excess -= take_from_kinds(snapshot, KIND_BIT(HOLDING_FREED), excess);
    excess -= take_from_draws(snapshot, excess);
    take_from_kinds(snapshot, ALL_KINDS, excess);
}

double snapshot_distance(const struct snapshot *a, const struct snapshot *b)
{
    double distance = snapshot_bytes(b, ALL_KINDS);
    TABLE_EACH (const struct held, line, &a->lines) {
        const struct held *other = b->lines.count ? table_find(&b->lines, line) : NULL;
        double bytes = other ? other->resident_bytes : 0;
        distance += fabs(line->resident_bytes - bytes) - bytes;
    }
    return distance;
}

static int by_holder(const void *left, const void *right)
{
    const struct holder *a = left, *b = right;
    return COMPARE(a->kind, b->kind) ?: COMPARE(a->stack, b->stack) ?: COMPARE(a->name, b->name);
}

// Light lines are thinned as samples are: see recording_end_slice. A line that has much allocated is not
// light.
void snapshot_write(const struct snapshot *snapshot, struct recording *recording, uint32_t device,
                    bool is_peak)
{
    AUTO(vec_free) VEC(struct held) lines = {0};
    TABLE_EACH (const struct held, line, &snapshot->lines)
        VEC_PUSH(&lines, *line);
    VEC_SORT(&lines, by_holder);
    double unit = snapshot_bytes(snapshot, ALL_KINDS) / (is_peak ? PEAK_ROWS : USUAL_ROWS);
    double filled = unit * (double)(hash_mix(recording->seed, 0) % 1024) / 1024;
    VEC_EACH (line, &lines) {
        if (line->resident_bytes < unit && !(is_peak && line->allocated_bytes > 16 * unit)) {
            filled += line->resident_bytes;
            if (filled < unit)
                continue;
            filled -= unit;
            line->allocated_bytes *= unit / line->resident_bytes;
            line->resident_bytes = unit;
        }
        struct holding row = {snapshot->time_us,
                              (uint64_t)(line->resident_bytes / 1024 + 0.5),
                              (uint64_t)MIN(line->allocated_bytes / 1024 + 0.5, 0x1p53),
                              recording->rank,
                              device,
                              line->holder.kind,
                              line->holder.stack,
                              line->holder.name,
                              is_peak};
        recording_write(recording, ROW_HOLDING, &row);
    }
}
