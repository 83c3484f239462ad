#include "analysis/mpi/balance.h"

#include "analysis/mpi/late_step.h"
#include "analysis/mpi/rank_times.h"
#include "analysis/mpi/stacks.h"
#include "analysis/site.h"
#include "core/alloc.h"
#include "profile/rank_list.h"

struct balance {
    const struct rank_row **ranks; // by id; null for one that does not call MPI, and for the manager
    const struct rank_row *slowest, *manager;
    uint32_t count;
    struct rank_row sum;
    double longest_s; // computing and communicating
    double most_starved_s;
};

// It hardly works, sends more than once to each of the others, and listens for them meanwhile. Between polls
// it may sleep.
static bool is_manager(const struct rank_row *rank, const struct sheet *ranks, double most_work_s)
{
    enum { LEAST_POLLS = 100 };
    return rank->work_s <= most_work_s / 5 && rank->sends >= 2 * ((double)ranks->row_count - 1) &&
           rank->listening_s + (rank->polls >= LEAST_POLLS ? rank->blocked_s : 0) >= most_work_s / 2;
}

// Only the lowest rank is taken for one. Any other that idles like this is a worker with no work.
static const struct rank_row *find_manager(const struct sheet *ranks)
{
    double most_work_s = 0;
    SHEET_EACH (rank_row, rank, ranks)
        most_work_s = fmax(most_work_s, rank->work_s);
    const struct rank_row *first = SHEET_ROWS(rank_row, ranks);
    return is_manager(first, ranks, most_work_s) ? first : NULL;
}

static struct balance weigh(const struct analysis *analysis, const struct sheet *ranks,
                            const struct rank_row **by_id)
{
    struct balance balance = {by_id, .manager = find_manager(ranks)};
    SHEET_EACH (rank_row, rank, ranks) {
        if (isnan(rank->compute_s) || rank == balance.manager)
            continue;
        balance.sum.meeting_s += rank->meeting_s;
        balance.most_starved_s =
            fmax(balance.most_starved_s, (double)analysis->threads[rank->leader.thread].starved_us / 1e6);
        by_id[rank->key] = rank;
        if (!balance.count++ || rank->compute_s > balance.slowest->compute_s)
            balance.slowest = rank;
        balance.sum.compute_s += rank->compute_s;
        balance.sum.work_s += rank->work_s;
        balance.sum.blocked_s += rank->blocked_s;
        balance.sum.starved_s += rank->starved_s;
        balance.longest_s = fmax(balance.longest_s, rank->compute_s + rank->communication_s);
    }
    return balance;
}

// On a crowded machine every rank starves in proportion to its work. Only what is beyond that is the rank's
// own.
static enum imbalance find_cause(const struct balance *balance)
{
    const struct rank_row *slowest = balance->slowest, *sum = &balance->sum;
    double usual_starving = sum->starved_s / fmax(1e-6, sum->work_s);
    double excess_s[IMBALANCES] = {
        [IMBALANCE_WORK] = (slowest->work_s - sum->work_s / balance->count) * (1 + usual_starving),
        [IMBALANCE_BLOCKED] = slowest->blocked_s - sum->blocked_s / balance->count,
        [IMBALANCE_STARVED] = slowest->starved_s - usual_starving * slowest->work_s,
    };
    enum imbalance largest = IMBALANCE_WORK;
    for (enum imbalance cause = IMBALANCE_WORK; cause <= IMBALANCE_STARVED; cause++)
        largest = excess_s[cause] > excess_s[largest] ? cause : largest;
    return largest;
}

// Those that are at least three quarters of the way from the mean to the slowest.
static char *list_slow_ranks(const struct analysis *analysis, const struct balance *balance, double *count)
{
    enum { MOST_RANGES = 6 };
    double most_s = balance->slowest->compute_s;
    double least_s = most_s - fmax(0, most_s - balance->sum.compute_s / balance->count) / 4;
    AUTO(rank_list_free) struct rank_list list = {0};
    for (uint32_t id = 1; id < profile_count(analysis->profile, ROW_RANK); id++)
        if (balance->ranks[id] && balance->ranks[id]->compute_s >= least_s) {
            rank_list_add(&list, profile_rank(analysis->profile, id)->number);
            ++*count;
        }
    rank_list_order(&list);
    return rank_list_text(&list, MOST_RANGES);
}

struct contrast {
    double slowest_us, others_us; // the second is a mean
};

static double excess_of(struct contrast contrast)
{
    return contrast.slowest_us - contrast.others_us;
}

// By stack, the leading threads' time outside MPI that is of the cause's kind.
static struct contrast *contrast_stacks(const struct analysis *analysis, const struct balance *balance,
                                        enum imbalance cause)
{
    const struct profile *profile = analysis->profile;
    struct contrast *stacks = alloc_zeroed(profile_count(profile, ROW_STACK), sizeof *stacks);
    AUTO(alloc_free) bool *is_in_step = cause == IMBALANCE_STEPS ? late_step_find(analysis) : NULL;
    TABLE_EACH (const struct sample, sample, &profile->tables[ROW_SAMPLE]) {
        uint32_t id = rank_of_thread(profile, sample->thread);
        if (!balance->ranks[id] || sample->thread != balance->ranks[id]->leader.thread ||
            !analysis_selects(analysis, sample) ||
            (sample->state == STATE_RUNNING) != (cause != IMBALANCE_BLOCKED) ||
            stack_mpi_function(profile, sample->stack) || (is_in_step && !is_in_step[sample->stack]))
            continue;
        if (cause == IMBALANCE_STEPS)
            stacks[sample->stack].slowest_us += (double)sample->weight / balance->count;
        else if (id == balance->slowest->key)
            stacks[sample->stack].slowest_us += (double)sample->weight;
        else
            stacks[sample->stack].others_us += (double)sample->weight / (balance->count - 1);
    }
    return stacks;
}

struct culprit {
    struct contrast time;
    uint32_t function, own_frame, caller;
};

static uint32_t caller_of(const struct profile *profile, uint32_t stack, uint32_t function)
{
    while (stack && stack_tip(profile, stack)->function != function)
        stack = profile_stack(profile, stack)->parent;
    while (stack && stack_tip(profile, stack)->function == function)
        stack = profile_stack(profile, stack)->parent;
    return stack_tip(profile, stack)->function;
}

// The function in which the slowest rank most exceeds the others, and the place in it where it does so most.
static struct culprit find_culprit(const struct analysis *analysis, const struct balance *balance,
                                   enum imbalance cause)
{
    const struct profile *profile = analysis->profile;
    AUTO(alloc_free) struct contrast *stacks = contrast_stacks(analysis, balance, cause);
    AUTO(alloc_free) struct site *sites = sites_find(analysis);
    AUTO(alloc_free)
    struct contrast *functions = alloc_zeroed(profile_count(profile, ROW_FUNCTION), sizeof *functions);
    AUTO(alloc_free) uint32_t *homes = alloc_zeroed(profile_count(profile, ROW_STACK), sizeof *homes);
    for (uint32_t id = 1; id < profile_count(profile, ROW_STACK); id++) {
        // With no source of the user's, the function that runs says more than the one that led to it.
        homes[id] = sites[id].own_frame || cause == IMBALANCE_BLOCKED ? sites[id].function
                                                                      : stack_tip(profile, id)->function;
        functions[homes[id]].slowest_us += stacks[id].slowest_us;
        functions[homes[id]].others_us += stacks[id].others_us;
    }
    struct culprit culprit = {0};
    for (uint32_t id = 1; id < profile_count(profile, ROW_FUNCTION); id++)
        if (excess_of(functions[id]) > excess_of(culprit.time))
            culprit = (struct culprit){functions[id], id};
    uint32_t worst = 0;
    for (uint32_t id = 1; culprit.function && id < profile_count(profile, ROW_STACK); id++)
        if (homes[id] == culprit.function && (!worst || excess_of(stacks[id]) > excess_of(stacks[worst])))
            worst = id;
    culprit.own_frame = sites[worst].own_frame;
    culprit.caller = caller_of(profile, worst, culprit.function);
    return culprit;
}

// What even work in every step would save is a rank's mean wait. That is no more than the others' work, and a
// rank that lacks a core both waits and is waited for. Workers wait for a manager, and not for each other.
static double saving_in_steps_s(const struct balance *balance)
{
    double waiting_s = balance->sum.meeting_s / balance->count - 2 * balance->most_starved_s;
    double others_s = balance->sum.compute_s * (1 - 1.0 / balance->count);
    return balance->manager ? 0 : fmin(waiting_s, others_s);
}

static void give_verdict(struct query *query, const struct balance *balance, struct balance_row *row)
{
    static const char *const names[IMBALANCES] = {NULL, "work", "blocked", "starved", "steps"};
    const struct profile *profile = query->profile;
    const struct rank_row *slowest = balance->slowest;
    double mean_s = balance->sum.compute_s / balance->count;
    double saving_s = fmax(0, slowest->compute_s - mean_s), in_steps_s = saving_in_steps_s(balance);
    bool is_in_steps = in_steps_s > 2 * saving_s;
    enum imbalance cause = is_in_steps ? IMBALANCE_STEPS : find_cause(balance);
    struct culprit culprit = {{1e6 * slowest->starved_s,
                               1e6 * (balance->sum.starved_s - slowest->starved_s) / (balance->count - 1)}};
    if (cause != IMBALANCE_STARVED)
        culprit = find_culprit(query->analysis, balance, cause);
    row->saving_s = is_in_steps ? in_steps_s : saving_s;
    row->load_balance_percent = cell_percent(mean_s, mean_s + row->saving_s).number;
    row->communication_percent = cell_percent(mean_s + row->saving_s, balance->longest_s).number;
    row->slowest_rank = slowest->rank;
    row->slow_ranks =
        sheet_keep(&query->sheet, list_slow_ranks(query->analysis, balance, &row->slow_count)).text;
    row->kind = excess_of(culprit.time) > 0 ? cause : IMBALANCE_NONE;
    row->cause = names[row->kind];
    row->slowest_s = culprit.time.slowest_us / 1e6;
    row->others_s = is_in_steps ? NAN : culprit.time.others_us / 1e6;
    row->place = place_of_frame(query->analysis, &query->sheet, profile_frame(profile, culprit.own_frame));
    row->place.function = cell_string(profile, profile_function(profile, culprit.function)->name).text;
    row->caller = cell_string(profile, profile_function(profile, culprit.caller)->name).text;
}

static void emit(struct query *query)
{
    struct balance_row *row = query_append(query);
    *row = (struct balance_row){
        NAN, NAN, NAN, NAN, .slowest_s = NAN, .others_s = NAN, .manager_rank = NAN, .place.line = NAN};
    if (query->analysis->job.rank_count < 2)
        return;
    AUTO(sheet_free) struct sheet ranks = query_run(query->analysis, &ranks_table);
    AUTO(alloc_free)
    const struct rank_row **by_id =
        alloc_zeroed(profile_count(query->profile, ROW_RANK), sizeof(struct rank_row *));
    struct balance balance = weigh(query->analysis, &ranks, by_id);
    row->manager_rank = balance.manager ? balance.manager->rank : NAN;
    if (balance.count > 1)
        give_verdict(query, &balance, row);
}

static const struct field fields[] = {
    COLUMN(balance_row, load_balance_percent, FIELD_PERCENT),
    COLUMN(balance_row, communication_percent, FIELD_PERCENT),
    COLUMN(balance_row, saving_s, FIELD_SECONDS),
    COLUMN(balance_row, slowest_rank, FIELD_INTEGER),
    COLUMN(balance_row, slow_ranks, FIELD_TEXT),
    COLUMN(balance_row, manager_rank, FIELD_INTEGER),
    COLUMN(balance_row, cause, FIELD_TEXT),
    COLUMN(balance_row, slowest_s, FIELD_SECONDS),
    COLUMN(balance_row, others_s, FIELD_SECONDS),
    PLACE_COLUMN(balance_row, function, FIELD_FUNCTION),
    LINE_COLUMNS(balance_row, NULL),
    COLUMN(balance_row, caller, FIELD_FUNCTION),
    {0},
};

const struct table_spec balance_table = {
    "balance", fields, sizeof(struct balance_row), .emit = emit, .is_single = true, .is_shelved = true};
