#include "analysis/mpi/rank_places.h"

#include "analysis/mpi/calls.h"
#include "analysis/mpi/rank_times.h"
#include "analysis/mpi/stacks.h"
#include "analysis/site.h"
#include "channel/mpi_counters.h"
#include "core/alloc.h"
#include "profile/rank_list.h"

// All zeros for a rank that was never seen.
struct whereabouts {
    uint32_t mpi_name; // string
    uint32_t state;    // outside MPI
    uint32_t function, file, line;
    uint32_t has_finished; // with status 0
};

struct group {
    struct whereabouts where;
    uint32_t own_frame, count;
    struct rank_list ranks;
};

// The last that was seen of a rank.
struct sighting {
    uint32_t stack, state, mpi_name;
};

static struct sighting *sight_ranks(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    AUTO(alloc_free) struct rank_time *ranks = rank_times_measure(analysis);
    struct sighting *sightings = alloc_zeroed(profile_count(profile, ROW_RANK), sizeof *sightings);
    TABLE_EACH (const struct position, position, &profile->tables[ROW_POSITION]) {
        uint32_t rank = rank_of_thread(profile, position->thread);
        uint32_t mpi_name = profile_function(profile, stack_mpi_function(profile, position->stack))->name;
        if (position->thread == ranks[rank].thread)
            sightings[rank] = (struct sighting){position->stack, position->state, mpi_name};
    }
    // A call that a rank never came back from, such as MPI_Abort, may have been too short for any sample.
    for (uint32_t id = 1; id < profile_count(profile, ROW_TALLY); id++) {
        const struct tally *tally = mpi_tally(analysis, id, TALLY_MPI_SITE);
        uint32_t rank = tally ? rank_of_thread(profile, tally->thread) : 0;
        if (rank && analysis->job.ranks[rank].end && tally->thread == ranks[rank].thread &&
            tallies_get(&analysis->tallies, id, SITE_OPEN) &&
            (tally->name != sightings[rank].mpi_name || analysis->stacks[tally->stack].own_frame))
            sightings[rank] = (struct sighting){tally->stack, STATE_RUNNING, tally->name};
    }
    return sightings;
}

static struct table group_ranks(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    AUTO(alloc_free) struct sighting *sightings = sight_ranks(analysis);
    AUTO(alloc_free) struct site *sites = sites_find(analysis);
    struct table groups = TABLE_OF(struct group, own_frame);
    for (uint32_t id = 1; id < profile_count(profile, ROW_RANK); id++) {
        const struct end *end = analysis->job.ranks[id].end;
        bool has_finished = end && end->ending == ENDING_EXIT && !end->code;
        struct sighting seen = has_finished ? (struct sighting){0} : sightings[id];
        struct site site = site_of(sites, seen.stack, seen.mpi_name ? STATE_RUNNING : seen.state);
        const struct frame *own = profile_frame(profile, site.own_frame);
        struct whereabouts key = {seen.mpi_name, site.state, site.function,
                                  own->file,     own->line,  has_finished};
        struct group *group = table_upsert(&groups, &key, NULL);
        group->own_frame = site.own_frame;
        group->count++;
        rank_list_add(&group->ranks, profile_rank(profile, id)->number);
    }
    return groups;
}

static const struct field place_fields[] = {
    SITE_FIELDS,
    {"ranks", FIELD_TEXT},
    {"count", FIELD_INTEGER},
    {0},
};

struct sheet rank_places_sheet(const struct analysis *analysis)
{
    struct sheet sheet = sheet_new(analysis->profile, place_fields);
    AUTO(table_free) struct table groups = group_ranks(analysis);
    TABLE_EACH (struct group, group, &groups) {
        const struct whereabouts *where = &group->where;
        rank_list_order(&group->ranks);
        union cell cells[] = {[SITE_FIELD_COUNT] =
                                  sheet_keep(&sheet, rank_list_text(&group->ranks, SIZE_MAX)),
                              cell_number(group->count)};
        rank_list_free(&group->ranks);
        site_cells(analysis, &(struct site){where->state, group->own_frame, where->function}, &sheet, cells);
        cells[sheet_field(&sheet, "call")] = cell_string(analysis->profile, where->mpi_name);
        if (where->has_finished || where->mpi_name || !where->function)
            cells[sheet_field(&sheet, "state")] = cell_text(where->has_finished ? "finished"
                                                            : where->mpi_name   ? "mpi"
                                                                                : "unseen");
        sheet_add(&sheet, cells);
    }
    sheet_sort(&sheet, "count");
    return sheet;
}
