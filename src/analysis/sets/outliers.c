// Sonde cannot see an input's size, but it sees what follows from it: the bytes read and written, and the
// memory. A host is blamed only if those are as elsewhere, and its runs are too often slow for chance.
#include "analysis/sets/outliers.h"

#include "analysis/sets/quantiles.h"

enum { FEWEST_RUNS = 3, FAR_DISTANCES = 5 };

// A smaller difference than this is noise.
static const double least_change[RUN_FIGURES] = {
    [RUN_WALL] = 0.2, [RUN_CPU] = 0.1, [RUN_PEAK] = 8 << 20, [RUN_READ] = 64 << 10, [RUN_WRITTEN] = 64 << 10};
static const enum measured sizes[] = {RUN_READ, RUN_PEAK, RUN_WRITTEN};

static bool exceeds(double value, double usual, enum measured figure, double factor)
{
    return value >= factor * usual && value - usual >= least_change[figure];
}

static bool is_far_above(const struct run_row *run, const struct norm *norms, enum measured figure,
                         double factor)
{
    return exceeds(run->figures[figure], norms[figure].median, figure, factor) &&
           run->figures[figure] > norms[figure].median + FAR_DISTANCES * norms[figure].distance;
}

bool outlier_has_more(const struct run_row *run, enum measured figure)
{
    return exceeds(run->figures[figure], run->usual[figure], figure, 1.1);
}

static void compare_with(struct run_row *run, const struct norm *norms)
{
    for (enum measured figure = 0; figure < RUN_FIGURES; figure++)
        run->usual[figure] = norms[figure].median;
}

// The number of values below `limit`.
static double count_below(const value_list *values, double limit)
{
    size_t low = 0;
    for (size_t high = values->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (values->items[middle] < limit)
            low = middle + 1;
        else
            high = middle;
    }
    return (double)low;
}

// At most the chance that four in five of a host's runs are this slow, if runs are dealt out at random.
static double chance_of_slowness(const value_list *here, const value_list *all)
{
    double limit = quantile(here, 0.2), count = (double)here->count, slow = count - count_below(here, limit);
    double slow_anywhere = (double)all->count - count_below(all, limit), chance = 1;
    for (size_t i = 0; i < (size_t)slow; i++) {
        double drawn = (double)i;
        chance *= (count - drawn) / (slow - drawn) * (slow_anywhere - drawn) / ((double)all->count - drawn);
    }
    return chance;
}

static void judge_host(const run_list *here, const run_list *all, struct run_texts *texts)
{
    const struct run_row *first = here->items[0];
    AUTO(vec_free) run_list elsewhere = {0};
    bool has_like_cpu = false;
    VEC_EACH (run, all) {
        if ((*run)->host == first->host)
            continue;
        VEC_PUSH(&elsewhere, *run);
        has_like_cpu |= (*run)->cpu_model == first->cpu_model;
    }
    struct norm own[RUN_FIGURES], others[RUN_FIGURES];
    norms_measure(here, own);
    norms_measure(&elsewhere, others);
    if (!exceeds(own[RUN_WALL].median, others[RUN_WALL].median, RUN_WALL, 1.25))
        return;
    bool is_crowded = own[RUN_STARVED].median - others[RUN_STARVED].median >=
                      (own[RUN_WALL].median - others[RUN_WALL].median) / 2;
    for (size_t i = 0; i < COUNT_OF(sizes) && !is_crowded; i++)
        if (exceeds(own[sizes[i]].median, others[sizes[i]].median, sizes[i], 1.05))
            return;
    VEC_EACH (run, here) {
        compare_with(*run, others);
        if (is_crowded)
            run_set_cause(*run, texts, WHY_CROWDED_HOST, "waited for a free core on %s", first->host);
        else
            run_set_cause(*run, texts, WHY_SLOW_HOST, "%s is probably a slow host%s", first->host,
                          has_like_cpu ? "" : ", with another CPU");
    }
}

struct host_runs {
    const char *host;
    run_list runs;
    struct norm norms[RUN_FIGURES];
};

static void hosts_runs_free(struct table *hosts)
{
    TABLE_EACH (struct host_runs, host, hosts)
        vec_free(&host->runs);
    table_free(hosts);
}

static struct table judge_hosts(const run_list *runs, struct run_texts *texts)
{
    static const double false_alarm_chance = 0.05;
    struct table hosts = TABLE_OF(struct host_runs, runs);
    VEC_EACH (run, runs) {
        struct host_runs *host = table_upsert(&hosts, (const void *)&(*run)->host, NULL);
        VEC_PUSH(&host->runs, *run);
    }
    AUTO(vec_free) value_list all = values_of(runs, RUN_WALL);
    TABLE_EACH (struct host_runs, host, &hosts) {
        norms_measure(&host->runs, host->norms);
        AUTO(vec_free) value_list here = values_of(&host->runs, RUN_WALL);
        if (host->host && here.count > 1 &&
            chance_of_slowness(&here, &all) * hosts.count <= false_alarm_chance)
            judge_host(&host->runs, runs, texts);
    }
    return hosts;
}

static void explain_length(struct run_row *run, struct run_texts *texts, const struct norm *norms,
                           const struct host_runs *host)
{
    double more[RUN_FIGURES];
    for (enum measured figure = 0; figure < RUN_FIGURES; figure++)
        more[figure] = run->figures[figure] - norms[figure].median;
    bool is_larger = false;
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        is_larger |= is_far_above(run, norms, sizes[i], 1.1);
    // On a crowded host more work also waits more, which is the work's doing.
    bool computed_more = is_far_above(run, norms, RUN_CPU, 1.5);
    bool host_is_usual = host->runs.count > 1 && 1.5 * host->norms[RUN_CPU].median <= run->figures[RUN_CPU];
    if (more[RUN_STARVED] >= more[RUN_WALL] / 2 && !computed_more)
        run_set_cause(run, texts, WHY_CROWDED_HOST, "waited for a free core on %s", run->host ?: "its host");
    else if (is_larger)
        run_set_cause(run, texts, WHY_INPUT, "a larger input");
    else if (!computed_more)
        run_set_cause(run, texts, WHY_WAITING, "waited longer");
    else if (host_is_usual)
        run_set_cause(run, texts, WHY_WORK, "more work, on a host whose other runs were faster");
    else
        run_set_cause(run, texts, WHY_WORK_OR_HOST, "more work or a slow host: too few runs there to tell");
}

static bool ended_early(const struct run_row *run, const struct norm *wall)
{
    return exceeds(wall->median, run->figures[RUN_WALL], RUN_WALL, 4) &&
           run->figures[RUN_WALL] < wall->median - FAR_DISTANCES * wall->distance;
}

static run_list runs_without_cause(const run_list *runs)
{
    run_list plain = {0};
    VEC_EACH (run, runs)
        if (!(*run)->cause)
            VEC_PUSH(&plain, *run);
    return plain;
}

// Next time, any task may land on the slowest host.
static void allow_for_slow_hosts(const run_list *runs, const struct table *hosts)
{
    double factor = 1;
    TABLE_EACH (const struct host_runs, host, hosts)
        if (cause_is_host(host->runs.items[0]->cause))
            factor = fmax(factor, host->norms[RUN_WALL].median / host->runs.items[0]->usual[RUN_WALL]);
    VEC_EACH (run, runs)
        if (!(*run)->cause)
            (*run)->job_s += (factor - 1) * (*run)->figures[RUN_WALL];
}

void outliers_find(const run_list *runs, struct run_texts *texts)
{
    AUTO(vec_free) run_list succeeded = runs_without_cause(runs);
    if (succeeded.count < FEWEST_RUNS)
        return;
    AUTO(hosts_runs_free) struct table hosts = judge_hosts(&succeeded, texts);
    allow_for_slow_hosts(&succeeded, &hosts);
    AUTO(vec_free) run_list usual = runs_without_cause(runs);
    struct norm all[RUN_FIGURES];
    norms_measure(&usual, all);
    VEC_EACH (at, runs) {
        struct run_row *run = *at;
        const struct host_runs *host = table_find(&hosts, (const void *)&run->host);
        const struct norm *norms = cause_is_host(run->cause) ? host->norms : all;
        bool is_long = is_far_above(run, norms, RUN_WALL, 2),
             is_large = is_far_above(run, norms, RUN_PEAK, 1.5);
        bool is_early = ended_early(run, &norms[RUN_WALL]);
        if (!cause_is_failure(run->cause) && (is_long || is_large || is_early)) {
            compare_with(run, norms);
            if (is_long)
                explain_length(run, texts, norms, host);
            else if (is_large)
                run_set_cause(run, texts, WHY_MEMORY, "more memory");
            else
                run_set_cause(run, texts, WHY_EARLY, "ended early, with exit 0");
        }
        run->needs_more = is_large || (is_long && !cause_is_host(run->cause));
    }
}
