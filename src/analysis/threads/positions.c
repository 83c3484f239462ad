#include "analysis/threads/positions.h"

#include "analysis/threads/sightings.h"
#include "base/clock.h"
#include "core/alloc.h"

// A job's last threads are seen to end before the job does, by the time it takes to free its memory.
enum { DYING_US = 50000, FREED_BYTES_PER_US = 5000 };

// A running thread ends at its last sample, and a blocked one at the poll that misses it.
enum { LATE_POLL_US = 300000 };

static uint64_t rank_wall_us(const struct analysis *analysis, uint32_t thread)
{
    return analysis->job.ranks[rank_of_thread(analysis->profile, thread)].wall_us;
}

// A driver, such as a GPU's, can hold a killed process for long after most of its threads have gone. The main
// thread owes no word, so it is known to be one of those only by when it went.
static uint64_t end_of(const struct analysis *analysis, uint32_t thread)
{
    const struct thread_account *account = &analysis->threads[thread];
    const struct process_account *process =
        &analysis->processes[profile_thread(analysis->profile, thread)->process];
    bool was_killed = account->was_cut_off || (account->is_main && process->cut_off_us &&
                                               account->end_us + LATE_POLL_US >= process->cut_off_us);
    return was_killed && process->use ? MAX(process->use->time_us, account->end_us) : account->end_us;
}

// A stretch's own peak does not say how much there was to free.
static double peak_of_run_bytes(const struct analysis *analysis)
{
    if (!analysis->stretch.is_part)
        return analysis->job.peak_bytes;
    AUTO(totals_free) struct totals whole = totals_measure(analysis->profile);
    return whole.peak_bytes;
}

static bool lasted(const struct analysis *analysis, uint32_t thread, double peak_bytes)
{
    if (!analysis->threads[thread].has_ended)
        return true;
    double early_us = (double)since(end_of(analysis, thread), rank_wall_us(analysis, thread));
    return early_us <= DYING_US + fmax(0, peak_bytes) / FREED_BYTES_PER_US;
}

static sighting_list last_sightings(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    AUTO(alloc_free) struct position *last = alloc_zeroed(profile_count(profile, ROW_THREAD), sizeof *last);
    TABLE_EACH (const struct position, position, &profile->tables[ROW_POSITION])
        last[position->thread] = *position;
    double peak_bytes = peak_of_run_bytes(analysis);
    sighting_list sightings = {0};
    for (uint32_t id = 1; id < profile_count(profile, ROW_THREAD); id++)
        if (last[id].thread && analysis->threads[id].is_selected &&
            analysis->is_selected_region[last[id].region] && lasted(analysis, id, peak_bytes))
            VEC_PUSH(&sightings, ((struct sighting){0, id, last[id].stack, last[id].state,
                                                    (double)last[id].time_us, last[id].object}));
    return sightings;
}

enum { BY_PLACE, BY_THREAD };

static void emit(struct query *query)
{
    const struct analysis *analysis = query->analysis;
    AUTO(vec_free)
    sighting_list sightings = query_looks_back(query) ? sightings_find(query) : last_sightings(analysis);
    AUTO(alloc_free) struct site *sites = sightings.count ? sites_find(analysis) : NULL;
    VEC_EACH (seen, &sightings) {
        struct position_row *row =
            query_row(query, &(struct position_key){site_of(sites, seen->stack, seen->state), seen->step,
                                                    query->variant == BY_THREAD ? seen->thread : 0});
        if (row->threads++ == 0)
            row->place = place_of_site(analysis, &query->sheet, &row->key.site);
        else if (!(seen->since_us > row->since_us))
            continue;
        const struct thread *thread = profile_thread(query->profile, seen->thread);
        double for_us = (double)rank_wall_us(analysis, seen->thread) - seen->since_us;
        row->step = seen->step;
        row->tid = cell_nonzero(thread->tid).number;
        row->pid = cell_nonzero(profile_process(query->profile, thread->process)->pid).number;
        row->for_s = seen->state == STATE_RUNNING ? NAN : for_us < 0 ? 0 : for_us / 1e6;
        row->since_us = seen->since_us;
        row->name = cell_string(query->profile, analysis->threads[seen->thread].name).text;
        row->object = cell_string(query->profile, (uint32_t)seen->object).text;
        row->stack = cell_id(seen->stack);
        row->order = (size_t)(seen - sightings.items);
    }
}

// The odd one out is what explains a hang, so a lone thread goes before a crowd.
static int most_telling_first(const void *first, const void *second)
{
    const struct position_row *a = first, *b = second;
    if (!a->key.site.own_frame != !b->key.site.own_frame)
        return a->key.site.own_frame ? -1 : 1;
    return a->threads != b->threads ? COMPARE(a->threads, b->threads) : COMPARE(a->order, b->order);
}

static bool matters(const struct analysis *analysis, __attribute__((unused)) const struct sheet *sheet)
{
    return analysis->job.rank_count < 2 && job_is_unfinished(analysis);
}

#define POSITION_COLUMNS                                                                               \
    SITE_COLUMNS(position_row), COLUMN(position_row, tid, FIELD_INTEGER),                              \
        COLUMN(position_row, pid, FIELD_INTEGER), COLUMN(position_row, name, FIELD_TEXT, "thread"),    \
        COLUMN(position_row, for_s, FIELD_SECONDS, "for s"), COLUMN(position_row, stack, FIELD_STACK), \
        COLUMN(position_row, object, FIELD_LONG_PATH, "for")

static const struct field position_fields[] = {POSITION_COLUMNS, {0}};
static const struct field place_fields[] = {
    POSITION_COLUMNS, COLUMN(position_row, threads, FIELD_INTEGER), STEP_COLUMN(position_row), {0}};

const struct table_spec positions_table = {"positions", position_fields,      TYPED_ROWS(position_row),
                                           emit,        .variant = BY_THREAD, .is_snapshot = true};

const struct table_spec places_table = {
    NULL,
    place_fields,
    TYPED_ROWS(position_row),
    emit,
    .variant = BY_PLACE,
    .compare = most_telling_first,
    .is_snapshot = true,
    .views = {{"where",
               "where the threads are now, or last were",
               {{"threads", "state", "object", "for_s", "tid", "name", "file", "source", "stack"}},
               "No thread was seen that lived to the end of the job."}},
    .page = {"Waits", "Last seen", .overview = {10, .matters = matters}}};
