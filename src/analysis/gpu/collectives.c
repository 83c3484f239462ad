#include "analysis/gpu/collectives.h"

#include "analysis/gpu/host.h"
#include "analysis/gpu/sites.h"
#include "base/hash.h"
#include "base/words.h"
#include "core/alloc.h"

bool tally_is_collective(const struct profile *profile, const struct tally *tally)
{
    return tally->kind == TALLY_GPU_WORK && gpu_collective_in(profile_string(profile, tally->name));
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
