#include "analysis/threads/waits.h"

#include "analysis/mpi/stacks.h"
#include "analysis/place.h"
#include "analysis/site.h"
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
    TIER_MACHINERY, // a launcher, or a thread of MPI's own
    TIER_UNPLACED,  // between two looks, so no line could be blamed
    TIER_COUNT
};

struct wait {
    struct site site;
    uint32_t stack; // 0 if waits are grouped by site alone
    uint32_t threads;
    double time_us, variance_ms2;
    double tier_us[TIER_COUNT]; // the time that could be a delay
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
    double time_us, idle_us, variance_ms2;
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
        return TIER_DORMANT;
    if (stay->state == STATE_CHILD || stay->state == STATE_SIGNAL)
        return TIER_CHILD;
    if (stay->state == STATE_LOCK)
        return thread->is_main ? TIER_MAIN_SYNC : TIER_SYNC;
    if (!thread->is_main)
        return TIER_WORKER;
    return thread->running_us > thread->waiting_us / 5 ? TIER_BUSY_MAIN : TIER_MAIN;
}

// The waits in the selection of `analysis`. `whole` is of the same profile, and selects all of it.
static struct table gather_waits(const struct analysis *analysis, const struct analysis *whole,
                                 const struct idleness *idleness, bool by_stack)
{
    const struct profile *profile = analysis->profile;
    AUTO(table_free) struct table stays = TABLE_OF(struct stay, time_us);
    TABLE_EACH (const struct sample, sample, &profile->tables[ROW_SAMPLE]) {
        struct stay key = {sample->thread, sample->stack, sample->state};
        if (sample->state == STATE_RUNNING || !analysis_selects(analysis, sample))
            continue;
        uint32_t rank = rank_of_thread(profile, sample->thread);
        struct stay *stay = table_upsert(&stays, &key, NULL);
        stay->time_us += (double)sample->weight;
        stay->variance_ms2 += (double)sample->variance_ms2;
        stay->idle_us += idleness_during(idleness, rank, sample);
    }

    struct table waits = TABLE_OF(struct wait, threads);
    AUTO(alloc_free) struct site *sites = stays.count ? sites_find(analysis) : NULL;
    AUTO(alloc_free) uint8_t *machinery = stays.count ? machinery_find(analysis) : NULL;
    AUTO(table_free) struct table visits = SET_OF(uint32_t[2]);
    TABLE_EACH (const struct stay, stay, &stays) {
        struct wait key = {site_of(sites, stay->stack, stay->state), by_stack ? stay->stack : 0};
        struct wait *wait = table_upsert(&waits, &key, NULL);
        wait->threads += table_insert(&visits, (uint32_t[]){table_index(&waits, wait), stay->thread});
        wait->time_us += stay->time_us;
        wait->variance_ms2 += stay->variance_ms2;
        enum tier tier = tier_of(whole, machinery, stay);
        wait->tier_us[tier] += tier == TIER_CONTENDED ? stay->time_us : stay->idle_us;
    }
    return waits;
}

// The part of each tier's waiting that held the job up.
static void blame_tiers(const struct analysis *analysis, const struct idleness *idleness,
                        const struct table *waits, double *blame)
{
    double left_us = idleness->total_us;
    for (int tier = 0; tier < TIER_COUNT; tier++) {
        double sum_us = 0;
        TABLE_EACH (const struct wait, wait, waits)
            sum_us += wait->tier_us[tier];
        // Threads that mostly wait are not at fault while those that work lack a core.
        left_us -= tier == TIER_MAIN ? fmin(starved_us(analysis), idleness->while_running_us) : 0;
        blame[tier] = sum_us > 0 ? fmin(1, fmax(0, left_us) / sum_us) : 0;
        left_us -= sum_us;
    }
    blame[TIER_CONTENDED] = 1;
    blame[TIER_MPI] = blame[TIER_MACHINERY] = blame[TIER_UNPLACED] = 0;
}

// A wait is no more to blame because a selection hides the likelier causes.
static struct table weigh_waits(const struct analysis *analysis, bool by_stack, double *blame)
{
    const struct profile *profile = analysis->profile;
    AUTO(idleness_free) struct idleness idleness = idleness_measure(profile);
    struct selection everything = {.own_directories = analysis->selection.own_directories};
    AUTO(analysis_free)
    struct analysis *widened = analysis_is_narrowed(analysis) ? analysis_new(profile, &everything) : NULL;
    const struct analysis *whole = widened ?: analysis;
    struct table waits = gather_waits(whole, whole, &idleness, by_stack);
    blame_tiers(whole, &idleness, &waits, blame);
    if (!widened)
        return waits;
    table_free(&waits);
    return gather_waits(analysis, whole, &idleness, by_stack);
}

#define WAIT_FIELDS                                                                        \
    SITE_FIELDS, {"time_s", FIELD_SECONDS, "waited s"}, {"error_s", FIELD_SECONDS, "± s"}, \
        {"delay_s", FIELD_SECONDS, "delay s"},                                             \
    {                                                                                      \
        "threads", FIELD_INTEGER                                                           \
    }
static const struct field site_fields[] = {WAIT_FIELDS, {0}};
static const struct field stack_fields[] = {WAIT_FIELDS, {"stack", FIELD_STACK}, {0}};

static struct sheet sheet_of_waits(const struct analysis *analysis, bool by_stack)
{
    struct sheet sheet = sheet_new(analysis->profile, by_stack ? stack_fields : site_fields);
    double blame[TIER_COUNT];
    bool has_errors = analysis->job.first_rank->flags & RANK_HAS_ERRORS;
    AUTO(table_free) struct table waits = weigh_waits(analysis, by_stack, blame);
    TABLE_EACH (const struct wait, wait, &waits) {
        double delay_us = 0;
        for (int tier = 0; tier < TIER_COUNT; tier++)
            delay_us += wait->tier_us[tier] * blame[tier];
        union cell cells[] = {[SITE_FIELD_COUNT] = cell_seconds(wait->time_us),
                              cell_number(has_errors ? wait_error_s(wait->variance_ms2) : NAN),
                              cell_seconds(delay_us),
                              cell_number(wait->threads),
                              cell_id(wait->stack)};
        site_cells(analysis, &wait->site, &sheet, cells);
        sheet_add(&sheet, cells);
    }
    sheet_sort(&sheet, "time_s");
    return sheet;
}

struct sheet waits_sheet(const struct analysis *analysis)
{
    return sheet_of_waits(analysis, false);
}

struct sheet wait_stacks_sheet(const struct analysis *analysis)
{
    return sheet_of_waits(analysis, true);
}
