#include "analysis/gpu/collectives.h"

#include "analysis/gpu/host.h"
#include "analysis/gpu/sites.h"
#include "analysis/gpu/stretches.h"
#include "base/hash.h"
#include "base/words.h"
#include "core/alloc.h"

bool tally_is_collective(const struct profile *profile, const struct tally *tally)
{
    return tally->kind == TALLY_GPU_WORK && gpu_collective_in(profile_string(profile, tally->name));
}

// Idle time is recorded only between the first work and the last. Outside that, each sample is of an idle
// GPU.
static void add_stalls(const struct analysis *analysis, double *stalls_us)
{
    const struct profile *profile = analysis->profile;
    TABLE_EACH (const struct gpu_idle, idle, &profile->tables[ROW_GPU_IDLE])
        if (analysis->stacks[idle->stack].spin == SPIN_FOR_GPU)
            stalls_us[rank_of_thread(profile, idle->thread)] += (double)idle->weight_us;
    AUTO(vec_free) gpu_stretches stretches = gpu_stretches_find(analysis);
    double first_us = INFINITY, last_us = 0;
    VEC_EACH (each, &stretches) {
        first_us = fmin(first_us, each->start_us);
        last_us = fmax(last_us, each->end_us);
    }
    TABLE_EACH (const struct sample, sample, &profile->tables[ROW_SAMPLE]) {
        if (sample->event || analysis->stacks[sample->stack].spin != SPIN_FOR_GPU)
            continue;
        uint32_t rank = rank_of_thread(profile, sample->thread);
        double time_us = (double)analysis->job.ranks[rank].offset_us + (double)sample->time_us;
        if (time_us < first_us || time_us - (double)sample->weight > last_us)
            stalls_us[rank] += (double)sample->weight;
    }
}

double *collectives_find_exposed_shares(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    uint32_t ranks = profile_count(profile, ROW_RANK);
    double *shares = alloc_zeroed(ranks, sizeof *shares);
    AUTO(alloc_free) double *nccl_us = alloc_zeroed(ranks, sizeof *nccl_us);
    add_stalls(analysis, shares);
    for (uint32_t id = 1; id < profile_count(profile, ROW_TALLY); id++)
        if (tally_is_collective(profile, profile_tally(profile, id)))
            nccl_us[rank_of_thread(profile, profile_tally(profile, id)->thread)] +=
                (double)tallies_get(&analysis->tallies, id, WORK_TIME_NS) / 1e3;
    for (uint32_t rank = 0; rank < ranks; rank++)
        shares[rank] = fmin(shares[rank] / fmax(nccl_us[rank], 1), 1);
    return shares;
}

// One kernel serves both ncclSend and ncclRecv. The caller frees it.
static char *collective_of(const struct profile *profile, const struct tally *tally)
{
    AUTO(text_free) char *readable = gpu_readable_name(profile, tally->name);
    const char *name = gpu_collective_in(readable) ?: text_after(readable, "nccl") ?: readable;
    name = strcmp(name, "Send") == 0 || strcmp(name, "Recv") == 0 ? "SendRecv" : name;
    return text_format("%.*s", (int)strcspn(name, "_"), name);
}

static void emit(struct query *query)
{
    AUTO(gpu_sites_free) struct gpu_sites sites = {query->analysis};
    for (uint32_t id = 1; id < profile_count(query->profile, ROW_TALLY); id++) {
        const struct tally *tally = profile_tally(query->profile, id);
        bool is_call = tally->kind == TALLY_NCCL_CALL;
        if (!(is_call || tally_is_collective(query->profile, tally)) ||
            !gpu_tally_is_selected(query->analysis, tally))
            continue;
        AUTO(text_free) char *name = collective_of(query->profile, tally);
        struct collective_row *row =
            query_row(query, &(struct collective_key){hash_bytes(name, strlen(name)),
                                                      gpu_site_of(&sites, tally->stack)});
        row->name = row->name ?: sheet_keep(&query->sheet, text_copy(name)).text;
        if (is_call) {
            query_add_counter(query, &row->calls, id, NCCL_CALLS, 1);
            query_add_counter(query, &row->bytes, id, NCCL_BYTES, 1);
        } else {
            query_add_counter(query, &row->time_s, id, WORK_TIME_NS, 1e-9);
        }
    }
    QUERY_EACH (collective_row, row, query)
        row->place = gpu_place_of(query->analysis, &query->sheet, &row->key.site);
}

static const struct field fields[] = {
    COLUMN(collective_row, name, FIELD_FUNCTION, "collective"),
    COLUMN(collective_row, calls, FIELD_COUNT, .role = ROLE_SUM),
    COLUMN(collective_row, bytes, FIELD_BYTES, .role = ROLE_SUM),
    COLUMN(collective_row, time_s, FIELD_DURATION, "time", ROLE_SUM),
    PLACE_COLUMNS(collective_row),
    {0},
};

const struct table_spec gpu_collectives_table = {
    "collectives",
    fields,
    TYPED_ROWS(collective_row),
    emit,
    .order = {CELL(collective_row, time_s)},
    .within = &gpu_totals_table,
    .views = {{"nccl",
               "NCCL's calls, bytes and time, by collective and line",
               {{"time_s", "calls", "bytes", "name", "file", "source"}},
               "No call of NCCL was seen."}},
    .page = {"GPU", "NCCL"}};
