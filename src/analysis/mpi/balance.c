#include "analysis/mpi/balance.h"

#include "analysis/mpi/rank_times.h"
#include "analysis/mpi/stacks.h"
#include "analysis/site.h"
#include "core/alloc.h"
#include "profile/rank_list.h"

enum cause { CAUSE_WORK, CAUSE_BLOCKED, CAUSE_STARVED, CAUSES };

struct balance {
    const struct rank_time *ranks;
    uint32_t count, slowest; // of the ranks that call MPI; an id
    struct rank_time sum;
    double longest_us; // computing and communicating
};

static struct balance weigh(const struct analysis *analysis, const struct rank_time *ranks)
{
    struct balance balance = {ranks};
    for (uint32_t id = 1; id < profile_count(analysis->profile, ROW_RANK); id++) {
        const struct rank_time *rank = &ranks[id];
        if (!rank->calls_mpi)
            continue;
        if (!balance.count++ || rank->compute_us > ranks[balance.slowest].compute_us)
            balance.slowest = id;
        balance.sum.compute_us += rank->compute_us;
        balance.sum.work_us += rank->work_us;
        balance.sum.blocked_us += rank->blocked_us;
        balance.sum.starved_us += rank->starved_us;
        balance.longest_us = fmax(balance.longest_us, rank->compute_us + rank->communication_us);
    }
    return balance;
}

// On a crowded machine every rank starves in proportion to its work. Only what is beyond that is the rank's
// own.
static enum cause find_cause(const struct balance *balance)
{
    const struct rank_time *slowest = &balance->ranks[balance->slowest], *sum = &balance->sum;
    double usual_starving = sum->starved_us / fmax(1, sum->work_us);
    double excess_us[CAUSES] = {
        [CAUSE_WORK] = (slowest->work_us - sum->work_us / balance->count) * (1 + usual_starving),
        [CAUSE_BLOCKED] = slowest->blocked_us - sum->blocked_us / balance->count,
        [CAUSE_STARVED] = slowest->starved_us - usual_starving * slowest->work_us,
    };
    enum cause largest = CAUSE_WORK;
    for (enum cause cause = 0; cause < CAUSES; cause++)
        largest = excess_us[cause] > excess_us[largest] ? cause : largest;
    return largest;
}

// Those that are at least three quarters of the way from the mean to the slowest.
static char *list_slow_ranks(const struct analysis *analysis, const struct balance *balance)
{
    enum { MOST_RANGES = 6 };
    double most_us = balance->ranks[balance->slowest].compute_us;
    double least_us = most_us - fmax(0, most_us - balance->sum.compute_us / balance->count) / 4;
    AUTO(rank_list_free) struct rank_list list = {0};
    for (uint32_t id = 1; id < profile_count(analysis->profile, ROW_RANK); id++)
        if (balance->ranks[id].calls_mpi && balance->ranks[id].compute_us >= least_us)
            rank_list_add(&list, profile_rank(analysis->profile, id)->number);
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
                                        enum cause cause)
{
    const struct profile *profile = analysis->profile;
    struct contrast *stacks = alloc_zeroed(profile_count(profile, ROW_STACK), sizeof *stacks);
    TABLE_EACH (const struct sample, sample, &profile->tables[ROW_SAMPLE]) {
        uint32_t id = rank_of_thread(profile, sample->thread);
        if (sample->thread != balance->ranks[id].thread || !balance->ranks[id].calls_mpi ||
            !analysis_selects(analysis, sample) ||
            (sample->state == STATE_RUNNING) != (cause == CAUSE_WORK) ||
            stack_mpi_function(profile, sample->stack))
            continue;
        if (id == balance->slowest)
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
                                   enum cause cause)
{
    const struct profile *profile = analysis->profile;
    AUTO(alloc_free) struct contrast *stacks = contrast_stacks(analysis, balance, cause);
    AUTO(alloc_free) struct site *sites = sites_find(analysis);
    AUTO(alloc_free)
    struct contrast *functions = alloc_zeroed(profile_count(profile, ROW_FUNCTION), sizeof *functions);
    AUTO(alloc_free) uint32_t *homes = alloc_zeroed(profile_count(profile, ROW_STACK), sizeof *homes);
    for (uint32_t id = 1; id < profile_count(profile, ROW_STACK); id++) {
        // With no source of the user's, the function that runs says more than the one that led to it.
        homes[id] = sites[id].own_frame || cause != CAUSE_WORK ? sites[id].function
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

static const struct field balance_fields[] = {
    {"load_balance_percent", FIELD_PERCENT},
    {"communication_percent", FIELD_PERCENT},
    {"saving_s", FIELD_SECONDS},
    {"slowest_rank", FIELD_INTEGER},
    {"slow_ranks", FIELD_TEXT},
    {"cause", FIELD_TEXT},
    {"slowest_s", FIELD_SECONDS},
    {"others_s", FIELD_SECONDS},
    {"function", FIELD_FUNCTION},
    {"file", FIELD_PLACE},
    {"line", FIELD_INTEGER},
    {"caller", FIELD_FUNCTION},
    {0},
};

static void add_verdict(const struct analysis *analysis, const struct balance *balance, struct sheet *sheet)
{
    static const char *const causes[CAUSES] = {"work", "blocked", "starved"};
    const struct profile *profile = analysis->profile;
    const struct rank_time *slowest = &balance->ranks[balance->slowest];
    double mean_us = balance->sum.compute_us / balance->count;
    enum cause cause = find_cause(balance);
    struct culprit culprit = {
        {slowest->starved_us, (balance->sum.starved_us - slowest->starved_us) / (balance->count - 1)}};
    if (cause != CAUSE_STARVED)
        culprit = find_culprit(analysis, balance, cause);
    sheet_add(sheet, (union cell[]){
                         cell_percent(mean_us, slowest->compute_us),
                         cell_percent(slowest->compute_us, balance->longest_us),
                         cell_seconds(slowest->compute_us - mean_us),
                         cell_number(profile_rank(profile, balance->slowest)->number),
                         sheet_keep(sheet, list_slow_ranks(analysis, balance)),
                         cell_text(excess_of(culprit.time) > 0 ? causes[cause] : NULL),
                         cell_seconds(culprit.time.slowest_us),
                         cell_seconds(culprit.time.others_us),
                         cell_string(profile, profile_function(profile, culprit.function)->name),
                         cell_file(profile, profile_frame(profile, culprit.own_frame)->file),
                         cell_nonzero(profile_frame(profile, culprit.own_frame)->line),
                         cell_string(profile, profile_function(profile, culprit.caller)->name),
                     });
}

struct sheet balance_sheet(const struct analysis *analysis)
{
    struct sheet sheet = sheet_new(analysis->profile, balance_fields);
    AUTO(alloc_free)
    struct rank_time *ranks = analysis->job.rank_count > 1 ? rank_times_measure(analysis) : NULL;
    struct balance balance = ranks ? weigh(analysis, ranks) : (struct balance){0};
    if (balance.count > 1) {
        add_verdict(analysis, &balance, &sheet);
        return sheet;
    }
    union cell unknown[COUNT_OF(balance_fields)];
    for (size_t i = 0; i < COUNT_OF(unknown); i++)
        unknown[i] = balance_fields[i].type >= FIELD_FLAG ? cell_number(NAN) : cell_text(NULL);
    sheet_add(&sheet, unknown);
    return sheet;
}
