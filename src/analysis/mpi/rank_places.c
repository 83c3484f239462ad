#include "analysis/mpi/rank_places.h"

#include "analysis/mpi/calls.h"
#include "analysis/mpi/leaders.h"
#include "analysis/mpi/stacks.h"
#include "analysis/threads/positions.h"
#include "analysis/threads/sightings.h"
#include "channel/mpi_counters.h"
#include "core/alloc.h"

// All zeros for a rank that was never seen.
struct rank_sighting {
    uint32_t stack, state, mpi_name, step;
    bool has_finished; // with status 0
};

static struct rank_sighting sight(const struct profile *profile, uint32_t stack, uint32_t state,
                                  uint32_t step)
{
    return (struct rank_sighting){stack, state,
                                  profile_function(profile, stack_mpi_function(profile, stack))->name, step};
}

// By rank, the last that was seen of it.
static struct rank_sighting *sight_last(const struct analysis *analysis, const struct leader *leaders)
{
    const struct profile *profile = analysis->profile;
    struct rank_sighting *sightings = alloc_zeroed(profile_count(profile, ROW_RANK), sizeof *sightings);
    TABLE_EACH (const struct position, position, &profile->tables[ROW_POSITION]) {
        uint32_t rank = rank_of_thread(profile, position->thread);
        if (position->thread == leaders[rank].thread)
            sightings[rank] = sight(profile, position->stack, position->state, 0);
    }
    // A call that a rank never came back from, such as MPI_Abort, may have been too short for any sample.
    TALLIES_EACH (id, &analysis->tallies, TALLY_MPI_SITE) {
        const struct tally *tally = mpi_tally(analysis, id, TALLY_MPI_SITE);
        uint32_t rank = tally ? rank_of_thread(profile, tally->thread) : 0;
        if (rank && analysis->job.ranks[rank].end && tally->thread == leaders[rank].thread &&
            tallies_get(&analysis->tallies, id, SITE_OPEN) &&
            (tally->name != sightings[rank].mpi_name || analysis->stacks[tally->stack].own_frame))
            sightings[rank] = (struct rank_sighting){tally->stack, STATE_RUNNING, tally->name};
    }
    for (uint32_t id = 1; id < profile_count(profile, ROW_RANK); id++) {
        const struct end *end = analysis->job.ranks[id].end;
        if (end && end->ending == ENDING_EXIT && !end->code)
            sightings[id] = (struct rank_sighting){.has_finished = true};
    }
    return sightings;
}

static void add_rank(struct query *query, const struct site *sites, uint32_t rank, struct rank_sighting seen)
{
    struct site site = site_of(sites, seen.stack, seen.mpi_name ? STATE_RUNNING : seen.state);
    const struct frame *own = profile_frame(query->profile, site.own_frame);
    enum rank_standing standing = seen.has_finished ? RANK_FINISHED
                                  : seen.mpi_name   ? RANK_IN_MPI
                                  : site.function   ? RANK_IN_OWN_STATE
                                                    : RANK_UNSEEN;
    struct rank_group *group =
        query_row(query, &(struct whereabouts){seen.step, standing, seen.mpi_name, site.state, site.function,
                                               own->file, own->line});
    group->own_frame = site.own_frame;
    group->count++;
    rank_list_add(&group->list, profile_rank(query->profile, rank)->number);
}

static void emit(struct query *query)
{
    AUTO(alloc_free) struct leader *leaders = leaders_find(query->analysis);
    AUTO(alloc_free) struct site *sites = sites_find(query->analysis);
    if (!query_looks_back(query)) {
        AUTO(alloc_free) struct rank_sighting *last = sight_last(query->analysis, leaders);
        for (uint32_t id = 1; id < profile_count(query->profile, ROW_RANK); id++)
            add_rank(query, sites, id, last[id]);
        return;
    }
    AUTO(vec_free) sighting_list sightings = sightings_find(query);
    VEC_EACH (seen, &sightings) {
        uint32_t rank = rank_of_thread(query->profile, seen->thread);
        if (seen->thread == leaders[rank].thread)
            add_rank(query, sites, rank, sight(query->profile, seen->stack, seen->state, seen->step));
    }
}

static bool describe(struct query *query, void *row)
{
    enum { MOST_RANGES_IN_STEP = 8 };
    static const char *const words[] = {
        [RANK_UNSEEN] = "unseen", [RANK_IN_MPI] = "mpi", [RANK_FINISHED] = "finished"};
    struct rank_group *group = row;
    const struct whereabouts *where = &group->key;
    rank_list_order(&group->list);
    group->ranks =
        sheet_keep(&query->sheet, rank_list_text(&group->list, query->steps ? MOST_RANGES_IN_STEP : SIZE_MAX))
            .text;
    rank_list_free(&group->list);
    group->step = where->step;
    group->place = place_of_site(query->analysis, &query->sheet,
                                 &(struct site){where->state, group->own_frame, where->function});
    group->place.call = cell_string(query->profile, where->mpi_name).text;
    group->place.state = words[where->standing] ?: group->place.state;
    return true;
}

static bool matters(const struct analysis *analysis, __attribute__((unused)) const struct sheet *sheet)
{
    return analysis->job.rank_count > 1 && job_is_unfinished(analysis);
}

static const struct field fields[] = {
    SITE_COLUMNS(rank_group),
    COLUMN(rank_group, ranks, FIELD_TEXT),
    COLUMN(rank_group, count, FIELD_INTEGER),
    STEP_COLUMN(rank_group),
    {0},
};

const struct table_spec rank_places_table = {
    "rank_places",
    fields,
    TYPED_ROWS(rank_group),
    emit,
    describe,
    .order = {CELL(rank_group, count)},
    .is_snapshot = true,
    .views = {{"where-ranks",
               "the ranks, grouped by where they are",
               {{"count", "state", "call", "file", "function", "ranks"}},
               "The profile has no ranks."}},
    .page = {"Ranks", "Last seen", .overview = {10, .matters = matters}}};
