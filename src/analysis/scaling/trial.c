#include "analysis/scaling/trial.h"

#include "analysis/figures.h"
#include "analysis/query/query.h"
#include "analysis/scaling/width.h"
#include "analysis/threads/cores.h"
#include "core/alloc.h"

static char *find_problem(const struct totals *job)
{
    if (job->fate == FATE_RUNNING)
        return text_copy("it is still running");
    if (job->fate == FATE_SIGNAL || job->fate == FATE_OUT_OF_MEMORY)
        return text_format("it was ended by %s", figure_signal(job->code).text);
    if (job->fate == FATE_EXIT && job->code)
        return text_format("it ended with status %u", job->code);
    if (!job->is_complete || job->rank_count < job->first_rank->size || !(job->wall_us > 0))
        return text_copy("its profile is incomplete");
    return NULL;
}

// Ranks that no launcher of ours started, as a script's or a pool's, are seen as the threads of one rank.
static void settle_shape(struct scale_trial *trial)
{
    struct shape asked = trial->asked, *seen = &trial->seen;
    if (seen->ranks == 1 && asked.ranks > 1) {
        trial->shape = (struct shape){asked.ranks, asked.threads ?: 1};
        *seen = (struct shape){MAX(seen->threads / trial->shape.threads, 1), trial->shape.threads};
    } else {
        trial->shape = (struct shape){seen->ranks, asked.threads ?: seen->threads};
    }
}

static uint64_t enter(struct catalogue *catalogue, const struct matching *matching, const struct place *place,
                      bool is_function, double seconds)
{
    struct item item = {matching};
    item_identify_place(&item, is_function ? &(struct place){place->function, place->file, NAN} : place);
    uint64_t id = catalogue_enter(catalogue, is_function ? "function" : "line", &item, seconds);
    buffer_free(&item.identity);
    return id;
}

static void add_spendings(struct scale_trial *trial, const struct sharing *sharing,
                          struct catalogue *catalogue)
{
    const struct analysis *analysis = sharing->analysis;
    struct core_time_request request = {sharing, shape_cores(trial->shape) / analysis->job.rank_count};
    AUTO(sheet_free) struct sheet sheet = query_run_for(analysis, &core_time_table, &request);
    AUTO(matching_free) struct matching matching = matching_among_runs(analysis);
    trial->spendings = TABLE_OF(struct spending, seconds);
    SHEET_EACH (core_time_row, row, &sheet) {
        double sum_s = 0;
        for (int cause = 0; cause < CAUSES; cause++)
            sum_s += row->seconds[cause];
        trial->is_stale |= row->place.stale != 0;
        struct spending key = {enter(catalogue, &matching, &row->place, false, sum_s),
                               enter(catalogue, &matching, &row->place, true, sum_s)};
        if (row->key.caller) {
            key.caller_line = enter(catalogue, &matching, &row->caller, false, 0);
            key.caller_function = enter(catalogue, &matching, &row->caller, true, 0);
        }
        struct spending *spending = table_upsert(&trial->spendings, &key, NULL);
        for (int cause = 0; cause < CAUSES; cause++)
            spending->seconds[cause] += row->seconds[cause];
    }
}

void scale_trial_measure(struct scale_trial *trial, const struct analysis *analysis,
                         struct catalogue *catalogue)
{
    const struct profile *profile = analysis->profile;
    const struct totals *job = &analysis->job;
    if ((trial->problem = find_problem(job)))
        return;
    AUTO(sharing_free) struct sharing sharing = sharing_measure(analysis);
    trial->seen = (struct shape){job->rank_count, width_measure(&sharing)};
    settle_shape(trial);
    add_spendings(trial, &sharing, catalogue);

    AUTO(table_free) struct table hosts = SET_OF(uint32_t);
    for (uint32_t id = 1; id <= job->rank_count; id++)
        trial->hosts += table_insert(&hosts, &profile_rank(profile, id)->host);
    trial->wall_s = job->wall_us / 1e6;
    TABLE_EACH (const struct spending, spending, &trial->spendings)
        trial->starved_percent +=
            100 * spending->seconds[CAUSE_NO_CORE] / (shape_cores(trial->shape) * trial->wall_s);
    trial->allowed_cores = job->cpu_limit_percent / 100;
    trial->unsampled = (analysis->cpu_us - analysis->sampled_us) / fmax(analysis->cpu_us, job->wall_us);
    trial->shares_cores = affinity_measure(analysis).smt_threads > 0;
    struct buffer command = {0};
    figure_append_job(&command, profile);
    trial->command = command.bytes ?: text_copy("");
    marks_take(analysis, trial->marks);
    trial->cpu_model = text_copy(profile_string(profile, job->first_rank->cpu_model));
}

void scale_trial_free(struct scale_trial *trial)
{
    text_free(&trial->path);
    text_free(&trial->problem);
    text_free(&trial->command);
    text_free(&trial->cpu_model);
    table_free(&trial->spendings);
}
