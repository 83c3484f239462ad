#include "analysis/mpi/calls.h"

#include "analysis/mpi/leaders.h"
#include "analysis/mpi/roles.h"
#include "analysis/mpi/waiting.h"
#include "base/clock.h"
#include "channel/mpi_counters.h"
#include "core/alloc.h"
#include "profile/rank_list.h"

const struct tally *mpi_tally(const struct analysis *analysis, uint32_t id, enum tally_kind kind)
{
    const struct tally *tally = profile_tally(analysis->profile, id);
    return tally->kind == kind && analysis_selects_tally(analysis, tally) ? tally : NULL;
}

uint32_t mpi_site_frame(const struct analysis *analysis, uint32_t stack)
{
    uint32_t own = analysis->stacks[stack].own_frame;
    return own ? own : profile_stack(analysis->profile, stack)->frame;
}

static void add_time(struct query *query, double *cell, uint32_t id)
{
    for (size_t counter = 0; counter < SITE_COUNTERS; counter++)
        if (site_counter_is_time(counter))
            query_add_counter(query, cell, id, counter, 1e-9);
}

static void add_site(struct query *query, struct mpi_call_row *row, uint32_t id, double waiting_share)
{
    const struct tallies *tallies = &query->analysis->tallies;
    query_add_counter(query, &row->calls, id, SITE_CALLS, 1);
    query_add_counter(query, &row->bytes, id, SITE_BYTES, 1);
    add_time(query, &row->time_s, id);
    waiting_add(query, &row->waiting_s, id, waiting_share);
    row->is_split = !isnan(waiting_share);
    if (row->is_split)
        query_add_counter(query, &row->transfer_s, id, SITE_TIME, 1e-9 * (1 - waiting_share));
    row->unsized +=
        (double)since(tallies_get(tallies, id, SITE_COMPLETED), tallies_get(tallies, id, SITE_POSTED));
    row->has_size |= (profile_tally(query->profile, id)->key & SITE_HAS_BYTES) != 0;
    row->moved_bytes |= tallies_get(tallies, id, SITE_BYTES) != 0;
}

enum { BY_FUNCTION, BY_SITE };

// One rank at one site.
struct visitor {
    struct mpi_call_key site;
    uint64_t rank;
    double waiting_ns;
};

struct meeting {
    struct mpi_call_key site;
    double ranks, waiting_ns;
    struct rank_list late;
};

// A rank is late at a site if it waits there for under a quarter of the mean.
static void find_late_ranks(struct query *query, const double *shares)
{
    enum { MOST_RANGES = 6 };
    const struct analysis *analysis = query->analysis;
    AUTO(table_free) struct table visitors = TABLE_OF(struct visitor, waiting_ns);
    AUTO(table_free) struct table meetings = TABLE_OF(struct meeting, ranks);
    TALLIES_EACH (id, &analysis->tallies, TALLY_MPI_SITE) {
        const struct tally *tally = mpi_tally(analysis, id, TALLY_MPI_SITE);
        double time_ns = growth_in_stretch(analysis, id, SITE_TIME);
        if (!tally || isnan(shares[id]) || time_ns <= 0)
            continue;
        struct visitor key = {{tally->name, mpi_site_frame(analysis, tally->stack)},
                              rank_of_thread(query->profile, tally->thread)};
        double waiting_ns = shares[id] * time_ns;
        bool is_new;
        ((struct visitor *)table_upsert(&visitors, &key, &is_new))->waiting_ns += waiting_ns;
        struct meeting *meeting = table_upsert(&meetings, &key.site, NULL);
        meeting->ranks += is_new;
        meeting->waiting_ns += waiting_ns;
    }
    TABLE_EACH (const struct visitor, visitor, &visitors) {
        struct meeting *meeting = table_upsert(&meetings, &visitor->site, NULL);
        double mean_ns = meeting->waiting_ns / meeting->ranks;
        if (mean_ns >= NS_PER_MS && visitor->waiting_ns < mean_ns / 4)
            rank_list_add(&meeting->late, profile_rank(query->profile, (uint32_t)visitor->rank)->number);
    }
    TABLE_EACH (struct meeting, meeting, &meetings) {
        rank_list_order(&meeting->late);
        if (meeting->late.ranges.count)
            ((struct mpi_call_row *)query_row(query, &meeting->site))->late_ranks =
                sheet_keep(&query->sheet, rank_list_text(&meeting->late, MOST_RANGES)).text;
        rank_list_free(&meeting->late);
    }
}

static void emit(struct query *query)
{
    bool by_site = query->variant == BY_SITE;
    const struct analysis *analysis = query->analysis;
    AUTO(alloc_free) double *shares = waiting_shares_find(analysis);
    TALLIES_EACH (id, &analysis->tallies, TALLY_MPI_SITE) {
        const struct tally *tally = mpi_tally(analysis, id, TALLY_MPI_SITE);
        if (!tally)
            continue;
        uint32_t frame = mpi_site_frame(analysis, tally->stack);
        struct mpi_call_row *row = query_row(query, &(struct mpi_call_key){tally->name, by_site ? frame : 0});
        add_site(query, row, id, shares[id]);
        if (!by_site && query->steps)
            add_time(query,
                     query_site(query, row,
                                (struct site){.own_frame = frame,
                                              .function = profile_frame(query->profile, frame)->function}),
                     id);
    }
    if (!query->rows.count)
        return;
    if (by_site && !query->steps)
        find_late_ranks(query, shares);
    AUTO(alloc_free) struct leader *leaders = leaders_find(analysis);
    AUTO(vec_free) lifetime_list lives = lifetimes_find(query, leaders);
    VEC_EACH (life, &lives)
        query_add_whole(query, life->when, life->time_s);
}

static bool describe(struct query *query, void *untyped)
{
    struct mpi_call_row *row = untyped;
    row->function = profile_string(query->profile, row->key.name);
    const struct frame *frame = profile_frame(query->profile, row->key.frame);
    row->place = place_of_frame(query->analysis, &query->sheet, frame);
    row->module = cell_module(query->profile, profile_function(query->profile, frame->function)->module).text;
    row->role = mpi_role_of(row->function);
    row->bytes = row->unsized > 0 && !row->moved_bytes ? NAN : row->bytes;
    if (!row->is_split)
        row->waiting_s = row->transfer_s = NAN;
    row->mean_bytes = row->has_size && row->unsized == 0 ? 0 : NAN;
    return true;
}

#define CALL_COLUMNS                                                                              \
    COLUMN(mpi_call_row, function, FIELD_FUNCTION),                                               \
        COLUMN(mpi_call_row, calls, FIELD_INTEGER, .role = ROLE_SUM),                             \
        COLUMN(mpi_call_row, bytes, FIELD_BYTES, .role = ROLE_SUM),                               \
        COLUMN(mpi_call_row, time_s, FIELD_SECONDS, "seconds", ROLE_SUM),                         \
        COLUMN(mpi_call_row, waiting_s, FIELD_SECONDS, "waiting s", ROLE_SUM),                    \
        COLUMN(mpi_call_row, transfer_s, FIELD_SECONDS, "transfer s", ROLE_SUM),                  \
        COLUMN(mpi_call_row, percent, FIELD_PERCENT, "share", OF_WHOLE(mpi_call_row, time_s)),    \
        COLUMN(mpi_call_row, mean_bytes, FIELD_BYTES, "each", RATIO(mpi_call_row, bytes, calls)), \
        COLUMN(mpi_call_row, unsized, FIELD_INTEGER, .role = ROLE_WHOLE_RUN)

static const struct field function_fields[] = {CALL_COLUMNS, {0}};
static const struct field site_fields[] = {
    CALL_COLUMNS,
    {"caller", FIELD_FUNCTION, .cell = CELL(mpi_call_row, place.function)},
    COLUMN(mpi_call_row, module, FIELD_PATH),
    LINE_COLUMNS(mpi_call_row, "at"),
    SOURCE_COLUMNS(mpi_call_row),
    COLUMN(mpi_call_row, late_ranks, FIELD_TEXT, "late ranks", ROLE_OTHER),
    {0},
};
static const char no_mpi[] = "No MPI calls were counted.";

const struct table_spec mpi_functions_table = {
    "mpi",
    function_fields,
    TYPED_ROWS(mpi_call_row),
    emit,
    describe,
    BY_FUNCTION,
    .order = {CELL(mpi_call_row, time_s)},
    .views = {{"mpi",
               "MPI calls by function",
               {{"percent", "time_s", "waiting_s", "transfer_s", "calls", "bytes", "mean_bytes", "function"}},
               no_mpi}},
    .page = {"MPI", "Calls", .sites = "at"},
    .diff = {"mpi", "MPI calls", CELL(mpi_call_row, time_s), MEASURE_CLOCK, 2, true}};

const struct table_spec mpi_sites_table = {
    "mpi_sites",
    site_fields,
    TYPED_ROWS(mpi_call_row),
    emit,
    describe,
    BY_SITE,
    .order = {CELL(mpi_call_row, time_s)},
    .is_shelved = true,
    .views = {{"mpi-sites",
               "MPI calls by call site",
               {{"percent", "time_s", "waiting_s", "late_ranks", "calls", "bytes", "function", "file",
                 "caller", "source"}},
               no_mpi}},
    .page = {"MPI", "Call sites", .overview = {50, "MPI calls"}}};
