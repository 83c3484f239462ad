#include "analysis/scaling/losses.h"

const char *cause_name(enum cause cause)
{
    static const char *const names[CAUSES] = {[CAUSE_SERIAL] = "serial code",
                                              [CAUSE_IMBALANCE] = "imbalance",
                                              [CAUSE_COMMUNICATION] = "communication",
                                              [CAUSE_WAITING] = "waiting",
                                              [CAUSE_WORK] = "slower work",
                                              [CAUSE_STARTUP] = "start-up",
                                              [CAUSE_NO_CORE] = "no free core"};
    return names[cause];
}

enum cause largest_cause(const double seconds[CAUSES])
{
    enum cause largest = 0;
    for (enum cause cause = 0; cause < CAUSES; cause++)
        largest = fabs(seconds[cause]) > fabs(seconds[largest]) ? cause : largest;
    return largest;
}

static struct table mean_spendings(const struct point *point)
{
    struct table means = TABLE_OF(struct spending, seconds);
    for (size_t run = 0; run < (size_t)point->runs; run++)
        TABLE_EACH (const struct spending, spending, &point->trials[run]->spendings) {
            struct spending *mean = table_upsert(&means, spending, NULL);
            for (int cause = 0; cause < CAUSES; cause++)
                mean->seconds[cause] += spending->seconds[cause] / point->runs;
        }
    return means;
}

// A line may take each rank as long as before because every rank repeats it. But so does one that has used up
// a host's memory bandwidth, which takes more than two cores, or that shares physical cores.
static bool can_tell_repetition(const struct point *base, const struct point *point)
{
    const struct scale_trial *before = base->trials[0], *after = point->trials[0];
    return point->ranks > base->ranks && !after->shares_cores &&
           (base->cores <= 2 * before->hosts || point->cores / after->hosts <= base->cores / before->hosts);
}

static void move(double *from, double *to, double seconds)
{
    *from -= seconds;
    *to += seconds;
}

// Idle cores that wait for a helper are better told by the line that calls it, if it has other callers too.
static void blame_callers(struct table *losses, const struct table *spent)
{
    static const double most_of_work = 0.9;
    static const enum cause causes[] = {CAUSE_SERIAL, CAUSE_IMBALANCE};
    AUTO(table_free) struct table lines = TABLE_OF(struct amount, value);
    TABLE_EACH (const struct spending, spending, spent)
        ((struct amount *)table_upsert(&lines, &spending->line, NULL))->value +=
            spending->seconds[CAUSE_WORK];
    TABLE_EACH (const struct spending, spending, spent) {
        const struct amount *line = table_upsert(&lines, &spending->line, NULL);
        if (!spending->caller_line || spending->seconds[CAUSE_WORK] >= most_of_work * line->value)
            continue;
        struct spending *caller =
            table_upsert(losses, &(struct spending){spending->caller_line, spending->caller_function}, NULL);
        struct spending *callee = table_find(losses, spending);
        for (size_t i = 0; callee && i < COUNT_OF(causes); i++)
            move(&callee->seconds[causes[i]], &caller->seconds[causes[i]], callee->seconds[causes[i]]);
    }
}

struct table losses_measure(const struct point *base, const struct point *point, bool is_weak)
{
    static const double least_repeated_s = 0.05, least_repeated_part = 0.85;
    AUTO(table_free) struct table before = mean_spendings(base), after = mean_spendings(point);
    struct table losses = mean_spendings(point);
    double growth = is_weak ? point->cores / base->cores : 1, ranks = point->ranks / base->ranks;
    bool seeks_repetition = !is_weak && can_tell_repetition(base, point);
    TABLE_EACH (const struct spending, ideal, &before) {
        double *lost_s = ((struct spending *)table_upsert(&losses, ideal, NULL))->seconds;
        double work_s = ideal->seconds[CAUSE_WORK];
        bool is_repeated = seeks_repetition && work_s >= least_repeated_s &&
                           lost_s[CAUSE_WORK] >= least_repeated_part * ranks * work_s;
        for (int cause = 0; cause < CAUSES; cause++)
            lost_s[cause] -= growth * ideal->seconds[cause];
        if (is_repeated)
            move(&lost_s[CAUSE_WORK], &lost_s[CAUSE_SERIAL], fmin(lost_s[CAUSE_WORK], (ranks - 1) * work_s));
        // Serial code that does not grow with the problem was in the first point's time too, and loses
        // nothing.
        if (is_weak && lost_s[CAUSE_WORK] < 0 && lost_s[CAUSE_SERIAL] > 0)
            move(&lost_s[CAUSE_SERIAL], &lost_s[CAUSE_WORK], fmin(lost_s[CAUSE_SERIAL], -lost_s[CAUSE_WORK]));
    }
    blame_callers(&losses, &after);
    return losses;
}

#define LOSS_FIGURES                                                                                         \
    COLUMN(loss, lost_s, FIELD_SECONDS, "core-seconds"), COLUMN(loss, lost_percent, FIELD_PERCENT, "share"), \
        COLUMN(loss, cause, FIELD_TEXT, "mostly"), CAUSE_COLUMNS(loss, causes_s, "_s", FIELD_SECONDS)

static const struct field line_fields[] = {COLUMN(loss, function, FIELD_FUNCTION),
                                           COLUMN(loss, file, FIELD_PLACE, "your line"),
                                           COLUMN(loss, line, FIELD_INTEGER),
                                           COLUMN(loss, source, FIELD_TEXT),
                                           LOSS_FIGURES,
                                           {0}};
static const struct field function_fields[] = {
    COLUMN(loss, function, FIELD_FUNCTION), COLUMN(loss, file, FIELD_PATH), LOSS_FIGURES, {0}};

struct sheet losses_sheet(const struct table *losses, const struct point *point,
                          const struct catalogue *catalogue, bool by_function)
{
    struct sum {
        uint64_t id;
        double seconds[CAUSES];
    };
    AUTO(table_free) struct table sums = TABLE_OF(struct sum, seconds);
    TABLE_EACH (const struct spending, lost, losses) {
        struct sum *sum = table_upsert(&sums, by_function ? &lost->function : &lost->line, NULL);
        for (int cause = 0; cause < CAUSES; cause++)
            sum->seconds[cause] += lost->seconds[cause];
    }
    struct sheet sheet = SHEET_OF(loss, NULL, by_function ? function_fields : line_fields);
    TABLE_EACH (const struct sum, sum, &sums) {
        const struct catalogue_entry *entry = catalogue_find(catalogue, sum->id);
        struct loss loss = {entry->name, entry->file, entry->line, entry->source};
        for (int cause = 0; cause < CAUSES; cause++)
            loss.lost_s += loss.causes_s[cause] = sum->seconds[cause];
        enum cause cause = largest_cause(sum->seconds);
        loss.lost_percent = 100 * loss.lost_s / point->core_s;
        loss.cause = cause_name(cause);
        if (sum->seconds[cause] != 0)
            sheet_add(&sheet, &loss);
    }
    SHEET_SORT(loss, &sheet, lost_s);
    return sheet;
}
