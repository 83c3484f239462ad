#include "analysis/mpi/calls.h"

#include "analysis/mpi/leaders.h"
#include "analysis/mpi/roles.h"
#include "base/clock.h"
#include "channel/mpi_counters.h"
#include "core/alloc.h"

const struct tally *mpi_tally(const struct analysis *analysis, uint32_t id, enum tally_kind kind)
{
    const struct tally *tally = profile_tally(analysis->profile, id);
    return tally->kind == kind && analysis_selects_tally(analysis, tally) ? tally : NULL;
}

// The user's own line, even where it inlines a binding's code.
static uint32_t frame_of(const struct analysis *analysis, uint32_t stack)
{
    uint32_t own = analysis->stacks[stack].own_frame;
    return own ? own : profile_stack(analysis->profile, stack)->frame;
}

static void add_site(struct query *query, struct mpi_call_row *row, uint32_t id)
{
    const struct tallies *tallies = &query->analysis->tallies;
    query_add_counter(query, &row->calls, id, SITE_CALLS, 1);
    query_add_counter(query, &row->bytes, id, SITE_BYTES, 1);
    for (size_t counter = 0; counter < SITE_COUNTERS; counter++)
        if (site_counter_is_time(counter))
            query_add_counter(query, &row->time_s, id, counter, 1e-9);
    row->unsized +=
        (double)since(tallies_get(tallies, id, SITE_COMPLETED), tallies_get(tallies, id, SITE_POSTED));
    row->has_size |= (profile_tally(query->profile, id)->key & SITE_HAS_BYTES) != 0;
    row->moved_bytes |= tallies_get(tallies, id, SITE_BYTES) != 0;
}

enum { BY_FUNCTION, BY_SITE };

static void emit(struct query *query)
{
    bool by_site = query->variant == BY_SITE;
    const struct analysis *analysis = query->analysis;
    for (uint32_t id = 1; id < profile_count(query->profile, ROW_TALLY); id++) {
        const struct tally *tally = mpi_tally(analysis, id, TALLY_MPI_SITE);
        if (!tally)
            continue;
        uint32_t frame = frame_of(analysis, tally->stack);
        struct mpi_call_row *row = query_row(query, &(struct mpi_call_key){tally->name, by_site ? frame : 0});
        add_site(query, row, id);
        uint64_t time_ns = tallies_get(&analysis->tallies, id, SITE_TIME);
        if (by_site || (profile_frame(query->profile, frame)->file && time_ns >= row->slowest_ns)) {
            row->slowest_ns = time_ns;
            row->frame = frame;
        }
    }
    if (!query->rows.count)
        return;
    AUTO(alloc_free) struct leader *leaders = leaders_find(analysis);
    AUTO(vec_free) lifetime_list lives = lifetimes_find(query, leaders);
    VEC_EACH (life, &lives)
        query_add_whole(query, life->when, life->time_s);
}

static bool describe(struct query *query, void *untyped)
{
    struct mpi_call_row *row = untyped;
    row->function = profile_string(query->profile, row->key.name);
    const struct frame *frame = profile_frame(query->profile, row->frame);
    row->place = place_of_frame(query->analysis, &query->sheet, frame);
    row->module = cell_module(query->profile, profile_function(query->profile, frame->function)->module).text;
    row->role = mpi_role_of(row->function);
    row->bytes = row->unsized > 0 && !row->moved_bytes ? NAN : row->bytes;
    row->mean_bytes = row->has_size && row->unsized == 0 ? 0 : NAN;
    return true;
}

#define CALL_COLUMNS                                                                              \
    COLUMN(mpi_call_row, function, FIELD_FUNCTION),                                               \
        COLUMN(mpi_call_row, calls, FIELD_INTEGER, .role = ROLE_SUM),                             \
        COLUMN(mpi_call_row, bytes, FIELD_BYTES, .role = ROLE_SUM),                               \
        COLUMN(mpi_call_row, time_s, FIELD_SECONDS, "seconds", ROLE_SUM),                         \
        COLUMN(mpi_call_row, percent, FIELD_PERCENT, "share", OF_WHOLE(mpi_call_row, time_s)),    \
        COLUMN(mpi_call_row, mean_bytes, FIELD_BYTES, "each", RATIO(mpi_call_row, bytes, calls)), \
        COLUMN(mpi_call_row, unsized, FIELD_INTEGER, .role = ROLE_WHOLE_RUN)

static const struct field function_fields[] = {CALL_COLUMNS, LINK_COLUMNS(mpi_call_row), {0}};
static const struct field site_fields[] = {
    CALL_COLUMNS,
    {"caller", FIELD_FUNCTION, .cell = CELL(mpi_call_row, place.function)},
    COLUMN(mpi_call_row, module, FIELD_PATH),
    LINE_COLUMNS(mpi_call_row, "at"),
    SOURCE_COLUMNS(mpi_call_row),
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
               {{"percent", "time_s", "calls", "bytes", "mean_bytes", "function"}},
               no_mpi}},
    .page = {"MPI", "Calls"},
    .diff = {"mpi", "MPI calls", CELL(mpi_call_row, time_s), MEASURE_CLOCK, 2, true}};

const struct table_spec mpi_sites_table = {
    "mpi_sites",
    site_fields,
    TYPED_ROWS(mpi_call_row),
    emit,
    describe,
    BY_SITE,
    .order = {CELL(mpi_call_row, time_s)},
    .views = {{"mpi-sites",
               "MPI calls by call site",
               {{"percent", "time_s", "calls", "bytes", "function", "file", "caller", "source"}},
               no_mpi}},
    .page = {"MPI", "Call sites", .overview = {50, "MPI calls"}}};
