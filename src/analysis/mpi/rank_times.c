#include "analysis/mpi/rank_times.h"

#include "analysis/gpu/collectives.h"
#include "analysis/gpu/sites.h"
#include "analysis/mpi/calls.h"
#include "analysis/mpi/roles.h"
#include "analysis/mpi/stacks.h"
#include "analysis/mpi/waiting.h"
#include "channel/mpi_counters.h"
#include "channel/regions.h"
#include "core/alloc.h"

#include <string.h>

// By a rank's id.
typedef struct rank_row *const *rank_rows;

static void add_computing(struct query *query, struct rank_row *row, struct when when, double time_s)
{
    query_add(query, &row->compute_s, when, time_s);
    query_add(query, &row->unseen_s, when, time_s);
}

static void add_lives(struct query *query, rank_rows rows, const struct leader *leaders)
{
    AUTO(vec_free) lifetime_list walls = lifetimes_find(query, NULL), lives = lifetimes_find(query, leaders);
    VEC_EACH (wall, &walls) {
        struct rank_row *row = rows[wall->rank];
        query_add(query, &row->wall_s, wall->when, wall->time_s);
        query_add(query, &row->most_mpi_s, wall->when, wall->time_s * row->leader.mpi_threads);
        if (!query->analysis->selection.region)
            add_computing(query, row, wall->when, wall->time_s);
    }
    VEC_EACH (life, &lives)
        query_add(query, &rows[life->rank]->life_s, life->when, life->time_s);
    TABLE_EACH (const struct reading, reading, &query->profile->tables[ROW_READING])
        if (reading->rank && reading->memory_max_kib)
            query_add(query, &rows[reading->rank]->peak_bytes,
                      query_when(query, reading->rank, reading->time_us),
                      1024 * (double)reading->memory_max_kib);
}

static void add_call(struct query *query, struct rank_row *row, uint32_t id, const struct tally *tally)
{
    bool is_leader = tally->thread == row->leader.thread;
    bool communicates = is_leader && !query->steps && !(tally->key & SITE_STARTS_OR_ENDS_MPI);
    for (size_t counter = 0; counter < SITE_COUNTERS; counter++) {
        if (!site_counter_is_time(counter))
            continue;
        for (struct growth growth = growth_of(query->analysis, id, counter, query->is_timed);
             growth_next(&growth);) {
            double time_s = growth_change(&growth) / 1e9;
            query_add(query, &row->mpi_s, growth.when, time_s);
            query_add(query, &row->communication_s, growth.when, communicates ? time_s : 0);
            add_computing(query, row, growth.when, is_leader ? -time_s : 0);
        }
    }
}

static void add_waiting(struct query *query, struct rank_row *row, uint32_t id, double share)
{
    const char *function = profile_string(query->profile, profile_tally(query->profile, id)->name);
    waiting_add(query, &row->waiting_s, id, share);
    row->has_waiting |= !isnan(share);
    if (query->steps)
        return;
    enum mpi_role role = mpi_role_of(function);
    bool polls = role == MPI_ROLE_POLLS || role == MPI_ROLE_TESTS, awaits = mpi_awaits_message(function);
    if (!awaits)
        waiting_add(query, &row->meeting_s, id, share);
    if (polls || awaits || strcmp(function, "MPI_Waitany") == 0 || strcmp(function, "MPI_Waitsome") == 0) {
        query_add_counter(query, &row->listening_s, id, SITE_TIME, 1e-9);
        query_add_counter(query, &row->listening_s, id, SITE_SAMPLED_NS, 1e-9);
    }
    if (polls || (role == MPI_ROLE_MOVES && strcasestr(function, "send")))
        query_add_counter(query, polls ? &row->polls : &row->sends, id, SITE_CALLS, 1);
}

static void add_collective(struct query *query, struct rank_row *row, uint32_t id, double exposed)
{
    for (struct growth growth = growth_of(query->analysis, id, WORK_TIME_NS, query->is_timed);
         growth_next(&growth);) {
        double time_s = growth_change(&growth) / 1e9;
        query_add(query, &row->nccl_s, growth.when, time_s);
        query_add(query, &row->communication_s, growth.when, exposed * time_s);
        add_computing(query, row, growth.when, -exposed * time_s);
    }
}

static void add_stay(struct query *query, struct rank_row *row, uint32_t id, const size_t counters[2],
                     double sign)
{
    for (int i = 0; i < 2; i++)
        for (struct growth growth = growth_of(query->analysis, id, counters[i], query->is_timed);
             growth_next(&growth);)
            add_computing(query, row, growth.when, sign * growth_change(&growth) / 1e9);
}

// With regions selected, the leading thread's figures are of its stay in those. What MPI_Pcontrol has hidden
// could have been computing or not, so it is left out.
static void add_tallies(struct query *query, rank_rows rows)
{
    const struct profile *profile = query->profile;
    const bool *is_selected = query->analysis->is_selected_region;
    AUTO(alloc_free) double *shares = waiting_shares_find(query->analysis);
    AUTO(alloc_free) double *exposed = NULL;
    for (uint32_t id = 1; id < profile_count(profile, ROW_TALLY); id++) {
        const struct tally *tally = profile_tally(profile, id);
        struct rank_row *row = rows[rank_of_thread(profile, tally->thread)];
        if (!row)
            continue;
        bool is_call = mpi_tally(query->analysis, id, TALLY_MPI_SITE);
        if (is_call && tally->thread == row->leader.thread)
            add_waiting(query, row, id, shares[id]);
        if (is_call)
            add_call(query, row, id, tally);
        else if (tally_is_collective(profile, tally) && gpu_tally_is_selected(query->analysis, tally)) {
            exposed = exposed ?: collectives_find_exposed_shares(query->analysis);
            add_collective(query, row, id, exposed[row->key]);
        } else if (tally->kind == TALLY_MPI_PAUSE && is_selected[0])
            add_stay(query, row, id, (size_t[]){PAUSE_TIME, PAUSE_OPEN}, -1);
        else if (tally->kind == TALLY_REGION && tally->thread == row->leader.thread &&
                 is_selected[tally->region] && !is_selected[profile_region(profile, tally->region)->parent])
            add_stay(query, row, id, (size_t[]){REGION_TIME, REGION_OPEN}, 1);
    }
}

static void add_leaders(struct query *query, rank_rows rows)
{
    const struct profile *profile = query->profile;
    TABLE_EACH (const struct sample, sample, &profile->tables[ROW_SAMPLE]) {
        struct rank_row *row = rows[rank_of_thread(profile, sample->thread)];
        if (!row || sample->thread != row->leader.thread || !sample_is_outside_mpi(query->analysis, sample))
            continue;
        if (row->leader.has_nccl && query->analysis->stacks[sample->stack].spin == SPIN_FOR_GPU)
            continue;
        struct when when = query_when_sampled(query, sample);
        double time_s = (double)sample->weight / 1e6;
        query_add(query, sample->state == STATE_RUNNING ? &row->work_s : &row->blocked_s, when, time_s);
        query_add(query, &row->unseen_s, when, -time_s);
        query_add_sample_site(query, row, sample);
    }
    TABLE_EACH (const struct thread_use, use, &profile->tables[ROW_THREAD_USE]) {
        uint32_t rank = rank_of_thread(profile, use->thread);
        if (rank && use->thread == rows[rank]->leader.thread)
            query_add(query, &rows[rank]->starved_s, query_when(query, rank, use->time_us),
                      (double)use->starved_us / 1e6);
    }
}

static void emit(struct query *query)
{
    uint32_t count = profile_count(query->profile, ROW_RANK);
    AUTO(alloc_free) struct leader *leaders = leaders_find(query->analysis);
    AUTO(alloc_free) struct rank_row **rows = alloc_zeroed(count, sizeof(struct rank_row *));
    for (uint64_t id = 1; id < count; id++)
        ((struct rank_row *)query_row(query, &id))->leader = leaders[id];
    QUERY_EACH (rank_row, row, query)
        rows[row->key] = row;
    add_lives(query, rows, leaders);
    add_tallies(query, rows);
    add_leaders(query, rows);
}

static bool describe(struct query *query, void *untyped)
{
    struct rank_row *row = untyped;
    const struct rank *rank = profile_rank(query->profile, (uint32_t)row->key);
    const struct rank_span *span = &query->analysis->job.ranks[row->key];
    const struct end *end = span->end;
    row->rank = rank->number;
    row->host = cell_string(query->profile, rank->host).text;
    row->cores = cell_string(query->profile, rank->cpu_list).text;
    row->wall_s = span->wall_us ? row->wall_s : NAN;
    row->waiting_s = row->has_waiting ? row->waiting_s : NAN;
    if (!row->leader.mpi_threads)
        row->mpi_s = NAN;
    row->nccl_s = row->leader.has_nccl ? row->nccl_s : NAN;
    row->compute_s = row->leader.has_nccl      ? fmax(row->compute_s, 0)
                     : row->leader.mpi_threads ? row->compute_s
                                               : NAN;
    if (!row->leader.thread || row->leader.mpi_processes > 1)
        row->compute_s = row->work_s = row->blocked_s = row->starved_s = NAN;
    // The kernel's peak of one process misses nothing, but has no time.
    if (end && end->peak_kib && !query->analysis->stretch.is_part)
        row->peak_bytes = fmax(row->peak_bytes, 1024 * (double)end->peak_kib);
    row->failed_first = row->key == query->analysis->job.first_failed;
    row->exit_code = end && end->ending == ENDING_EXIT ? (double)end->code : NAN;
    row->signal = end && (end->ending == ENDING_SIGNAL || end->ending == ENDING_OUT_OF_MEMORY)
                      ? (double)end->code
                      : NAN;
    return true;
}

static int by_number(const void *first, const void *second)
{
    return COMPARE(((const struct rank_row *)first)->rank, ((const struct rank_row *)second)->rank);
}

static const struct field fields[] = {
    COLUMN(rank_row, rank, FIELD_INTEGER),
    COLUMN(rank_row, host, FIELD_TEXT),
    COLUMN(rank_row, cores, FIELD_TEXT),
    COLUMN(rank_row, wall_s, FIELD_SECONDS, "wall s", ROLE_SUM),
    COLUMN(rank_row, mpi_s, FIELD_SECONDS, "MPI s", ROLE_SUM, .limit = CELL(rank_row, most_mpi_s)),
    COLUMN(rank_row, mpi_percent, FIELD_PERCENT, "MPI", RATIO(rank_row, mpi_s, life_s)),
    COLUMN(rank_row, nccl_s, FIELD_SECONDS, "NCCL s", ROLE_SUM, .is_sparse = true),
    COLUMN(rank_row, waiting_s, FIELD_SECONDS, "waiting for ranks s", ROLE_SUM),
    COLUMN(rank_row, compute_s, FIELD_SECONDS, "outside MPI s", ROLE_SUM),
    COLUMN(rank_row, work_s, FIELD_SECONDS, "work s", ROLE_SUM),
    COLUMN(rank_row, blocked_s, FIELD_SECONDS, "blocked s", ROLE_SUM),
    COLUMN(rank_row, starved_s, FIELD_SECONDS, "no core s", ROLE_SUM, .limit = CELL(rank_row, unseen_s)),
    COLUMN(rank_row, peak_bytes, FIELD_BYTES, "peak", ROLE_PEAK),
    COLUMN(rank_row, exit_code, FIELD_INTEGER),
    COLUMN(rank_row, signal, FIELD_INTEGER),
    COLUMN(rank_row, failed_first, FIELD_FLAG, "failed first"),
    {0},
};

const struct table_spec ranks_table = {
    "ranks",
    fields,
    TYPED_ROWS(rank_row),
    emit,
    describe,
    .compare = by_number,
    .is_shelved = true,
    .views = {{"ranks",
               "each rank's time in and outside MPI, host and cores",
               {{"rank", "wall_s", "compute_s", "mpi_s", "mpi_percent", "nccl_s", "waiting_s", "work_s",
                 "blocked_s", "starved_s", "peak_bytes", "host", "cores"}},
               "The profile has no ranks."}},
    .page = {"Ranks", "Ranks", .sites = "outside MPI at", .most_rows = UINT32_MAX}};
