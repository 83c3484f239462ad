#include "analysis/threads/waits.h"

#include "analysis/diff/item.h"
#include "analysis/mpi/stacks.h"
#include "analysis/query/query.h"
#include "analysis/threads/idleness.h"
#include "analysis/threads/tasks.h"
#include "core/alloc.h"
#include "profile/estimates.h"

// From the likeliest cause of a delay to the least likely.
enum tier {
    TIER_CONTENDED, // a disk, a mutex or the GIL
    TIER_MPI,       // inside an MPI call, which is accounted for elsewhere
    TIER_BUSY_MAIN, // a main thread with work of its own waits for something outside the job
    TIER_MAIN,      // one that mostly waits, such as a daemon's, does
    TIER_WORKER,    // another thread does
    TIER_MAIN_SYNC, // a main thread waits for other threads: a join, condition or barrier
    TIER_SYNC,      // another thread does
    TIER_CHILD,
    TIER_DORMANT,   // a library's thread that hardly ever runs
    TIER_MACHINERY, // a launcher, a thread of MPI's own, or a dormant one that waits for work
    TIER_UNPLACED,  // between two looks, so no line could be blamed
    TIER_COUNT
};

static bool is_contended(const struct analysis *analysis, uint32_t stack)
{
    enum { LOCKING_DEPTH = 6 }; // the C library's frames, inlined ones included
    for (int depth = 0; stack && depth < LOCKING_DEPTH; depth++) {
        enum code_kind kind = function_kind(analysis, stack_tip(analysis->profile, stack)->function);
        if (kind == CODE_LOCKING || kind == CODE_MAY_LOCK)
            return true;
        stack = profile_stack(analysis->profile, stack)->parent;
    }
    return false;
}

// One thread's waiting at one stack.
struct stay {
    uint32_t thread, stack, state, padding;
    double time_us, idle_us;
    enum tier tier;
};

static enum tier tier_of(const struct analysis *analysis, const uint8_t *machinery, const struct stay *stay)
{
    const struct thread_account *thread = &analysis->threads[stay->thread];
    if (stack_mpi_function(analysis->profile, stay->stack))
        return TIER_MPI;
    if (machinery_owns(analysis, machinery, stay->thread, stay->stack))
        return TIER_MACHINERY;
    if (stay->state == STATE_DISK || stay->state == STATE_GIL)
        return TIER_CONTENDED;
    if (!stay->stack && stay->state >= STATE_OTHER)
        return TIER_UNPLACED;
    if (stay->state == STATE_LOCK && is_contended(analysis, stay->stack))
        return TIER_CONTENDED;
    if (!thread->is_main && !analysis->stacks[stay->stack].own_frame &&
        thread->running_us < thread->waiting_us / 100)
        return stay->state == STATE_LOCK ? TIER_MACHINERY : TIER_DORMANT;
    if (stay->state == STATE_CHILD || stay->state == STATE_SIGNAL)
        return TIER_CHILD;
    if (stay->state == STATE_LOCK)
        return thread->is_main ? TIER_MAIN_SYNC : TIER_SYNC;
    if (!thread->is_main)
        return TIER_WORKER;
    return thread->running_us > thread->waiting_us / 5 ? TIER_BUSY_MAIN : TIER_MAIN;
}

// The stays in the selection of `analysis`. `whole` is of the same profile, and selects all of it.
static struct table find_stays(const struct analysis *analysis, const struct analysis *whole,
                               const struct idleness *idleness)
{
    const struct profile *profile = analysis->profile;
    struct table stays = TABLE_OF(struct stay, time_us);
    TABLE_EACH (const struct sample, sample, &profile->tables[ROW_SAMPLE]) {
        if (sample->state == STATE_RUNNING || !analysis_selects(analysis, sample))
            continue;
        struct stay *stay =
            table_upsert(&stays, &(struct stay){sample->thread, sample->stack, sample->state}, NULL);
        stay->time_us += (double)sample->weight;
        stay->idle_us += idleness_during(idleness, rank_of_thread(profile, sample->thread), sample);
    }
    AUTO(alloc_free) uint8_t *machinery = machinery_find(analysis);
    TABLE_EACH (struct stay, stay, &stays)
        stay->tier = tier_of(whole, machinery, stay);
    return stays;
}

static double possible_delay_us(const struct stay *stay)
{
    return stay->tier == TIER_CONTENDED ? stay->time_us : stay->idle_us;
}

// The part of each tier's waiting that held the job up.
static void blame_tiers(const struct analysis *analysis, const struct idleness *idleness,
                        const struct table *stays, double *blame)
{
    double left_us = idleness->total_us, sums_us[TIER_COUNT] = {0};
    TABLE_EACH (const struct stay, stay, stays)
        sums_us[stay->tier] += possible_delay_us(stay);
    for (int tier = 0; tier < TIER_COUNT; tier++) {
        // Threads that mostly wait are not at fault while those that work lack a core.
        left_us -= tier == TIER_MAIN ? fmin(starved_us(analysis), idleness->while_running_us) : 0;
        blame[tier] = sums_us[tier] > 0 ? fmin(1, fmax(0, left_us) / sums_us[tier]) : 0;
        left_us -= sums_us[tier];
    }
    blame[TIER_CONTENDED] = 1;
    blame[TIER_MPI] = blame[TIER_MACHINERY] = blame[TIER_UNPLACED] = 0;
}

// A wait is no more to blame because a selection hides the likelier causes.
static struct table weigh_stays(const struct analysis *analysis, double *blame)
{
    AUTO(idleness_free) struct idleness idleness = idleness_measure(analysis);
    struct selection everything = {.own_directories = analysis->selection.own_directories};
    AUTO(analysis_free)
    struct analysis *widened = analysis_is_narrowed(analysis) || analysis->stretch.is_part
                                   ? analysis_new(analysis->profile, &everything)
                                   : NULL;
    const struct analysis *whole = widened ?: analysis;
    struct table stays = find_stays(whole, whole, &idleness);
    blame_tiers(whole, &idleness, &stays, blame);
    if (!widened)
        return stays;
    table_free(&stays);
    return find_stays(analysis, whole, &idleness);
}

struct awaited {
    uint64_t row, object;
    double time_us;
};

static void vote_for_object(struct query *query, struct table *votes, struct wait_row *row,
                            const struct sample *sample)
{
    struct awaited *vote =
        table_upsert(votes, &(struct awaited){table_index(&query->rows, row), sample->object}, NULL);
    vote->time_us += (double)sample->weight;
    if (vote->time_us > row->object_us) {
        row->object_us = vote->time_us;
        row->object = profile_string(query->profile, (uint32_t)sample->object);
    }
}

enum { BY_SITE, BY_STACK };

static void emit(struct query *query)
{
    bool by_stack = query->variant == BY_STACK;
    AUTO(table_free) struct table votes = TABLE_OF(struct awaited, time_us);
    AUTO(alloc_free) struct site *sites = NULL;
    TABLE_EACH (const struct sample, sample, &query->profile->tables[ROW_SAMPLE]) {
        if (sample->state == STATE_RUNNING || !analysis_selects(query->analysis, sample))
            continue;
        sites = sites ?: sites_find(query->analysis);
        struct wait_row *row =
            query_row(query, &(struct wait_key){site_of(sites, sample->stack, sample->state),
                                                by_stack ? sample->stack : 0});
        query_add(query, &row->time_s, query_when_sampled(query, sample), (double)sample->weight / 1e6);
        row->variance_ms2 += (double)sample->variance_ms2;
        if (sample->object)
            vote_for_object(query, &votes, row, sample);
    }
    if (!sites || query->steps)
        return;
    double blame[TIER_COUNT];
    AUTO(table_free) struct table stays = weigh_stays(query->analysis, blame), visits = SET_OF(uint32_t[2]);
    TABLE_EACH (const struct stay, stay, &stays) {
        struct wait_row *row = query_row(
            query, &(struct wait_key){site_of(sites, stay->stack, stay->state), by_stack ? stay->stack : 0});
        row->threads += table_insert(&visits, (uint32_t[]){table_index(&query->rows, row), stay->thread});
        row->delay_s += possible_delay_us(stay) * blame[stay->tier] / 1e6;
    }
}

static bool describe(struct query *query, void *untyped)
{
    struct wait_row *row = untyped;
    row->place = place_of_site(query->analysis, &query->sheet, &row->key.site);
    row->error_s =
        query->analysis->job.first_rank->flags & RANK_HAS_ERRORS ? wait_error_s(row->variance_ms2) : NAN;
    row->stack = cell_id((uint32_t)row->key.stack);
    if (row->object && row->object_us < 0.5e6 * row->time_s)
        row->object = sheet_keep(&query->sheet, text_format("%s and others", row->object)).text;
    return true;
}

static void identify(struct item *item, const void *row)
{
    item_identify_place(item, &((const struct wait_row *)row)->place);
}

static bool held_job_up(const struct analysis *analysis, const struct sheet *waits)
{
    SHEET_EACH (wait_row, row, waits)
        if (row->delay_s >= notable_delay_s(analysis))
            return true;
    return false;
}

#define WAIT_COLUMNS                                                                       \
    SITE_COLUMNS(wait_row), COLUMN(wait_row, time_s, FIELD_SECONDS, "waited s", ROLE_SUM), \
        COLUMN(wait_row, error_s, FIELD_SECONDS, "± s", ROLE_OTHER),                       \
        COLUMN(wait_row, delay_s, FIELD_SECONDS, "delay s", ROLE_OTHER),                   \
        COLUMN(wait_row, threads, FIELD_INTEGER, .role = ROLE_OTHER),                      \
        COLUMN(wait_row, object, FIELD_LONG_PATH, "for")

static const struct field site_fields[] = {WAIT_COLUMNS, {0}};
static const struct field stack_fields[] = {WAIT_COLUMNS, COLUMN(wait_row, stack, FIELD_STACK), {0}};
static const char no_waits[] = "No thread was seen waiting.";

const struct table_spec waits_table = {
    "waits",
    site_fields,
    TYPED_ROWS(wait_row),
    emit,
    describe,
    BY_SITE,
    .order = {CELL(wait_row, time_s)},
    .views = {{"waits",
               "blocked time by your own lines",
               {{"time_s", "delay_s", "threads", "state", "object", "file", "function", "call", "source"}},
               no_waits}},
    .page = {"Waits", "Waits", .overview = {80, .by = "delay_s", .matters = held_job_up},
             .related = "threads"},
    .diff = {"waits", "Waits that delayed the job", CELL(wait_row, delay_s), MEASURE_POLLS, 2, true,
             identify}};

const struct table_spec wait_stacks_table = {
    NULL,
    stack_fields,
    TYPED_ROWS(wait_row),
    emit,
    describe,
    BY_STACK,
    .order = {CELL(wait_row, time_s)},
    .views = {{"wait-stacks",
               "blocked time by stack",
               {{"time_s", "delay_s", "threads", "state", "object", "file", "source", "stack"}},
               no_waits}}};
