#include "analysis/workers/givers.h"

#include "analysis/code/scripts.h"
#include "analysis/place.h"
#include "analysis/workers/family.h"
#include "core/alloc.h"

#define ANY_TIME UINT64_MAX

// A wait that fills less of a slice than this is too brief to be for the workers.
enum { LEAST_WAIT_SHARE = 4, USUAL_SLICE_US = 100000 };

// What a line does. Any other number is the module of a team's library that it is in.
enum { WAITS = UINT32_MAX, WAITS_FOR_CHILD = WAITS - 1, RUNS_ALONE = WAITS - 2 };

struct descent {
    uint32_t team;        // the library that its thread started in; 0 if it runs a script
    uint32_t called_team; // the innermost team's library below the own frame
    bool is_in_script, is_in_library_script, is_in_import, is_in_openmp;
};

// The time of a process's workers that has no own frame.
struct demand {
    uint32_t process;
    uint32_t team; // or 0
    uint64_t time_us;
    uint64_t is_main;
    double weight_us;
    bool is_met;
};

// The lines of a process that did one thing at one time.
struct offer {
    uint32_t process, deed;
    uint64_t time_us;
    double weight_us;
    uint32_t last_line; // its index, plus 1
};

struct offered_line {
    uint32_t offer, own_frame;
    double weight_us;
    uint32_t previous; // as `last_line`
};

struct study {
    const struct analysis *analysis;
    bool is_of_idling;
    struct descent *descents; // by stack
    struct table demands, offers, lines;
    charge_list charges;
    bool has_own_team; // the user's code runs in an OpenMP region
};

static void find_teams(struct study *study)
{
    const struct profile *profile = study->analysis->profile;
    for (uint32_t id = 1; id < profile_count(profile, ROW_STACK); id++) {
        const struct function *function = profile_function(profile, stack_tip(profile, id)->function);
        struct descent descent = study->descents[profile_stack(profile, id)->parent];
        bool is_own = study->analysis->stacks[id].own_frame == profile_stack(profile, id)->frame;
        descent.is_in_script |= function_is_script(function);
        descent.is_in_import |= (function->flags & FUNCTION_IMPORT) != 0;
        descent.is_in_openmp |= study->analysis->libraries[function->module] == LIBRARY_OPENMP;
        study->has_own_team |= is_own && descent.is_in_openmp;
        descent.is_in_library_script =
            !is_own && (descent.is_in_library_script || function_is_script(function));
        if (descent.is_in_script)
            descent.team = 0;
        else if (!descent.team && !(study->analysis->libraries[function->module] & LIBRARIES_OF_SYSTEM))
            descent.team = function->module;
        study->descents[id] = descent;
    }
}

static void find_called_teams(struct study *study)
{
    const struct profile *profile = study->analysis->profile;
    AUTO(alloc_free) bool *is_team = alloc_zeroed(profile_count(profile, ROW_MODULE), sizeof *is_team);
    TABLE_EACH (const struct demand, demand, &study->demands)
        is_team[demand->team] = demand->team != 0;
    for (uint32_t id = 1; id < profile_count(profile, ROW_STACK); id++) {
        const struct stack *stack = profile_stack(profile, id);
        const struct function *function = profile_function(profile, stack_tip(profile, id)->function);
        if (study->analysis->stacks[id].own_frame != stack->frame)
            study->descents[id].called_team = is_team[function->module] && !function_is_script(function)
                                                  ? function->module
                                                  : study->descents[stack->parent].called_team;
    }
}

// A folded profile does not tell when a thread ran.
static uint64_t slice_of(const struct study *study, uint64_t time_us)
{
    return study->analysis->profile->is_folded ? ANY_TIME : time_us;
}

static void add_demand(struct study *study, uint32_t thread, uint32_t stack, uint64_t time_us,
                       uint64_t weight_us)
{
    bool is_main = study->analysis->threads[thread].is_main;
    struct demand key = {profile_thread(study->analysis->profile, thread)->process,
                         is_main ? 0 : study->descents[stack].team, time_us, is_main};
    ((struct demand *)table_upsert(&study->demands, &key, NULL))->weight_us += (double)weight_us;
}

// A library's team that sleeps, and hardly ever works, is not one that the job relies on.
static bool is_idling(const struct study *study, const struct sample *sample)
{
    const struct analysis *analysis = study->analysis;
    const struct thread_account *thread = &analysis->threads[sample->thread];
    if (analysis->stacks[sample->stack].spin != SPIN_FOR_TEAM || thread->is_main)
        return false;
    return sample->state == STATE_RUNNING ||
           (analysis->libraries[study->descents[sample->stack].team] == LIBRARY_OPENMP &&
            (study->has_own_team || thread->sampled_us - thread->spin_us >= thread->waiting_us / 20));
}

static void find_demands(struct study *study, const struct relative *family)
{
    const struct analysis *analysis = study->analysis;
    const struct profile *profile = analysis->profile;
    TABLE_EACH (const struct sample, sample, &profile->tables[ROW_SAMPLE]) {
        const struct stack_account *stack = &analysis->stacks[sample->stack];
        if (sample->event || !analysis_selects_source(analysis, sample) ||
            (analysis->threads[sample->thread].is_main &&
             !family[profile_thread(profile, sample->thread)->process].parent))
            continue;
        if (study->is_of_idling ? is_idling(study, sample)
                                : sample->state == STATE_RUNNING && !stack->own_frame && !stack->spin)
            add_demand(study, sample->thread, sample->stack, sample->time_us, sample->weight);
    }
    // Only the kernel tells of a program that has no agent.
    TABLE_EACH (const struct thread_use, use, &profile->tables[ROW_THREAD_USE]) {
        const struct process_account *process =
            &analysis->processes[profile_thread(profile, use->thread)->process];
        if (!study->is_of_idling && process->use && process->use->unsampled && !analysis->selection.region &&
            analysis->threads[use->thread].is_selected)
            add_demand(study, use->thread, 0, use->time_us, use->running_us);
    }
}

static void add_offer(struct study *study, const struct sample *sample, uint32_t deed)
{
    const struct analysis *analysis = study->analysis;
    // No line is at fault for a pool that idles during an import.
    bool has_no_line = study->is_of_idling && study->descents[sample->stack].is_in_import;
    uint32_t own_frame = has_no_line ? 0 : analysis->stacks[sample->stack].own_frame;
    uint64_t times_us[] = {ANY_TIME, slice_of(study, sample->time_us)};
    for (size_t i = 0; i < (times_us[1] == ANY_TIME ? 1 : 2); i++) {
        struct offer key = {profile_thread(analysis->profile, sample->thread)->process, deed, times_us[i]};
        struct offer *offer = table_upsert(&study->offers, &key, NULL);
        bool is_new;
        struct offered_line *line = table_upsert(
            &study->lines, &(struct offered_line){table_index(&study->offers, offer), own_frame}, &is_new);
        if (is_new) {
            line->previous = offer->last_line;
            offer->last_line = study->lines.count;
        }
        line->weight_us += (double)sample->weight;
        offer->weight_us += (double)sample->weight;
    }
}

// A library sleeps to poll its workers, as joblib does. A line that sleeps by itself waits for no one.
static bool may_wait_for_workers(const struct sample *sample, const struct descent *descent)
{
    static const bool states[STATE_COUNT] = {
        [STATE_LOCK] = true,  [STATE_PIPE] = true, [STATE_NETWORK] = true,
        [STATE_CHILD] = true, [STATE_POLL] = true, [STATE_SIGNAL] = true};
    return sample->state == STATE_SLEEP ? descent->is_in_library_script
                                        : sample->state < STATE_COUNT && states[sample->state];
}

static void find_offers(struct study *study)
{
    const struct analysis *analysis = study->analysis;
    TABLE_EACH (const struct sample, sample, &analysis->profile->tables[ROW_SAMPLE]) {
        const struct descent *descent = &study->descents[sample->stack];
        bool is_main = analysis->threads[sample->thread].is_main;
        if (sample->event || !analysis->stacks[sample->stack].own_frame)
            continue;
        if (descent->called_team)
            add_offer(study, sample, descent->called_team);
        if (study->is_of_idling && is_main && !descent->called_team)
            add_offer(study, sample, RUNS_ALONE);
        if (study->is_of_idling || !may_wait_for_workers(sample, descent))
            continue;
        if (is_main)
            add_offer(study, sample, WAITS);
        if (sample->state == STATE_CHILD ||
            (!is_main && (sample->state == STATE_PIPE || sample->state == STATE_POLL)))
            add_offer(study, sample, WAITS_FOR_CHILD);
    }
}

static const struct offer *offer_at(const struct study *study, uint32_t process, uint32_t deed,
                                    uint64_t time_us)
{
    return table_find(&study->offers, &(struct offer){process, deed, slice_of(study, time_us)});
}

static const struct offer *find_waiter(const struct study *study, const struct relative *family,
                                       const struct demand *demand)
{
    double least_us = fmin(demand->weight_us, USUAL_SLICE_US) / LEAST_WAIT_SHARE;
    uint32_t process = demand->is_main ? family[demand->process].parent : demand->process;
    for (int step = 0; process && step < MOST_GENERATIONS; step++, process = family[process].parent) {
        const struct offer *offer =
            process == demand->process ? NULL : offer_at(study, process, WAITS_FOR_CHILD, demand->time_us);
        if (!offer || offer->weight_us < least_us)
            offer = offer_at(study, process, WAITS, demand->time_us);
        if (offer && offer->weight_us >= least_us)
            return offer;
    }
    return NULL;
}

static const struct offer *find_giver(const struct study *study, const struct relative *family,
                                      const struct demand *demand)
{
    if (study->is_of_idling)
        return offer_at(study, demand->process, RUNS_ALONE, demand->time_us)
                   ?: offer_at(study, demand->process, demand->team, demand->time_us);
    // A short call may have had no sample in this slice.
    return offer_at(study, demand->process, demand->team, demand->time_us) ?: offer_at(study, demand->process, demand->team, ANY_TIME) ?: find_waiter(study, family, demand);
}

static void add_charge(struct study *study, const struct demand *demand, uint32_t own_frame, double weight_us)
{
    uint32_t rank = profile_process(study->analysis->profile, demand->process)->rank;
    VEC_PUSH(&study->charges, (struct charge){own_frame, rank, demand->process, demand->time_us, weight_us});
}

// What the workers of one team of a process were charged to a line; with no line, to the one that has most.
struct habit {
    uint32_t process, team, own_frame, padding;
    double weight_us;
    uint32_t usual_frame;
};

static void note_habit(struct table *habits, const struct demand *demand, uint32_t own_frame,
                       double weight_us)
{
    struct habit *habit =
        table_upsert(habits, &(struct habit){demand->process, demand->team, own_frame}, NULL);
    double sum_us = habit->weight_us += weight_us;
    habit = table_upsert(habits, &(struct habit){demand->process, demand->team}, NULL);
    if (sum_us > habit->weight_us) {
        habit->weight_us = sum_us;
        habit->usual_frame = own_frame;
    }
}

static void meet_demands(struct study *study, const struct relative *family)
{
    AUTO(table_free) struct table habits = TABLE_OF(struct habit, weight_us);
    TABLE_EACH (struct demand, demand, &study->demands) {
        const struct offer *offer = find_giver(study, family, demand);
        demand->is_met = offer && offer->weight_us > 0;
        for (uint32_t at = demand->is_met ? offer->last_line : 0; at;) {
            const struct offered_line *line = table_row(&study->lines, at - 1);
            double weight_us = demand->weight_us * line->weight_us / offer->weight_us;
            if (line->own_frame) {
                add_charge(study, demand, line->own_frame, weight_us);
                note_habit(&habits, demand, line->own_frame, weight_us);
            }
            at = line->previous;
        }
    }
    TABLE_EACH (const struct demand, demand, &study->demands) {
        const struct habit *habit = table_find(&habits, &(struct habit){demand->process, demand->team});
        if (!demand->is_met && habit && habit->usual_frame)
            add_charge(study, demand, habit->usual_frame, demand->weight_us);
    }
}

static charge_list charge(const struct analysis *analysis, bool is_of_idling)
{
    const struct profile *profile = analysis->profile;
    if (!analysis->has_own_lines || profile_count(profile, ROW_THREAD) <= analysis->job.rank_count + 1)
        return (charge_list){0};
    AUTO(alloc_free)
    struct descent *descents = alloc_zeroed(profile_count(profile, ROW_STACK), sizeof *descents);
    AUTO(alloc_free) struct relative *family = family_find(analysis);
    struct study study = {analysis,
                          is_of_idling,
                          descents,
                          TABLE_OF(struct demand, weight_us),
                          TABLE_OF(struct offer, weight_us),
                          TABLE_OF(struct offered_line, weight_us)};
    find_teams(&study);
    find_demands(&study, family);
    if (study.demands.count) {
        find_called_teams(&study);
        find_offers(&study);
        meet_demands(&study, family);
    }
    table_free(&study.demands);
    table_free(&study.offers);
    table_free(&study.lines);
    return study.charges;
}

charge_list charge_work(const struct analysis *analysis)
{
    return charge(analysis, false);
}

charge_list charge_idling(const struct analysis *analysis)
{
    return charge(analysis, true);
}
