#include "record/attach/slurm/cluster.h"

#include "base/clock.h"
#include "base/hash.h"
#include "core/alloc.h"
#include "core/table.h"
#include "profile/folder/store.h"
#include "profile/read.h"
#include "record/attach/slurm/step.h"
#include "record/attach/slurm/tasks.h"
#include "record/attach/where.h"
#include "record/launch/ranks/gather.h"
#include "record/system/procfs.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct placed_task {
    uint32_t node, pid, rank;
};

struct survey_of_job {
    struct slurm_job job;
    VEC(struct placed_task) tasks;
};

static void survey_free(struct survey_of_job *survey)
{
    vec_free(&survey->tasks);
}

PRINTF(2) static void add_word(struct buffer *words, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO(text_free) char *word = text_vformat(format, arguments);
    va_end(arguments);
    buffer_append(words, word, strlen(word) + 1);
}

static void take_tasks(const json_t *answers, bool wants_ranks, struct survey_of_job *survey)
{
    for (uint32_t node = 0; node < survey->job.nodes; node++) {
        const json_t *tasks = json_array_get(answers, node);
        for (size_t i = 0; i < json_array_size(tasks); i++) {
            const json_t *pid = json_object_get(json_array_get(tasks, i), "pid");
            const json_t *rank = json_object_get(json_array_get(tasks, i), "rank");
            if (json_is_integer(rank) == wants_ranks)
                VEC_PUSH(&survey->tasks, ((struct placed_task){node, (uint32_t)json_integer_value(pid),
                                                               (uint32_t)json_integer_value(rank)}));
        }
    }
}

// Several steps may run at once, and each has a rank 0.
static void renumber_if_repeated(struct survey_of_job *survey)
{
    AUTO(table_free) struct table seen = SET_OF(uint32_t);
    VEC_EACH (task, &survey->tasks)
        table_insert(&seen, &task->rank);
    for (uint32_t i = 0; seen.count < survey->tasks.count && i < survey->tasks.count; i++)
        survey->tasks.items[i].rank = i;
}

// A job with no ranks is its script.
static struct error *survey_job(const char *name, struct survey_of_job *survey)
{
    static char words[] = "attach\0--" ON_NODE_OPTION "=find";
    json_auto_t *answers = NULL;
    struct error *err = slurm_find_job(name, &survey->job);
    if (!err)
        err = step_run(survey->job, &(struct buffer){words, sizeof words}, &(struct attach_options){0}, NULL,
                       &answers);
    if (err)
        return err;
    take_tasks(answers, true, survey);
    if (!survey->tasks.count)
        take_tasks(answers, false, survey);
    renumber_if_repeated(survey);
    return survey->tasks.count ? NULL : error_new("job %s is not running any process now", name);
}

static uint32_t rank_count(const struct survey_of_job *survey)
{
    uint32_t count = 0;
    VEC_EACH (task, &survey->tasks)
        count = MAX(count, task->rank + 1);
    return count;
}

// The operands are "RANKS LAUNCH", and "NODE PID RANK" for each task.
static struct buffer spell_action(const char *action, const struct buffer *spelled,
                                  const struct survey_of_job *survey, uint64_t launch_id)
{
    struct buffer words = {0};
    add_word(&words, "attach");
    buffer_append(&words, spelled->bytes, spelled->size);
    add_word(&words, "--" ON_NODE_OPTION "=%s", action);
    add_word(&words, "%u %ju", rank_count(survey), (uintmax_t)launch_id);
    VEC_EACH (task, &survey->tasks)
        add_word(&words, "%u %u %u", task->node, task->pid, task->rank);
    return words;
}

struct error *cluster_snapshot(const char *job, const struct buffer *spelled, json_t **snapshot)
{
    AUTO(survey_free) struct survey_of_job survey = {0};
    struct error *err = survey_job(job, &survey);
    if (err)
        return err;
    AUTO(buffer_free) struct buffer words = spell_action("where", spelled, &survey, 0);
    json_auto_t *answers = NULL;
    if ((err = step_run(survey.job, &words, &(struct attach_options){0}, NULL, &answers)))
        return err;
    *snapshot = json_incref(json_array_get(answers, 0));
    for (uint32_t node = 1; node < survey.job.nodes; node++)
        where_add(*snapshot, json_array_get(answers, node));
    return NULL;
}

struct error *cluster_record(const char *job, const struct buffer *spelled,
                             const struct attach_options *options, progress_function *progress,
                             struct launch_result *result)
{
    AUTO(survey_free) struct survey_of_job survey = {0};
    struct error *err = survey_job(job, &survey);
    if (err)
        return err;
    uint64_t launch_id = hash_mix(clock_ns(CLOCK_REALTIME), (uint64_t)getpid()) | 1;
    AUTO(text_free) char *name = text_format("job-%u", survey.job.id);
    result->folder = store_reserve(options->output, NULL, name, launch_id, 0);
    AUTO(text_free) char *folder = result->folder ? realpath(result->folder, NULL) : NULL;
    if (!folder)
        return error_new("the profile cannot be saved anywhere");
    AUTO(buffer_free) struct buffer words = spell_action("record", spelled, &survey, launch_id);
    add_word(&words, "--output=%s", folder);
    json_auto_t *answers = NULL;
    if ((err = step_run(survey.job, &words, options, progress, &answers))) {
        folder_release(folder);
        return err;
    }
    if (!options->is_quiet && (err = gather_read(folder, clock_ns(CLOCK_MONOTONIC), &result->profile)))
        return error_append(err, "; the nodes save it, so give -o a folder that they share with this host");
    return NULL;
}

// A rank that has ended since the first step is left out.
static struct error *read_operands(char **operands, struct attach_options *options, target_list *targets)
{
    uint64_t numbers[3];
    if (!*operands || proc_numbers(*operands, numbers, 2) < 2)
        return error_new("--" ON_NODE_OPTION " is for sonde's own use");
    options->rank_count = (uint32_t)numbers[0];
    options->launch_id = numbers[1];
    while (*++operands && proc_numbers(*operands, numbers, 3) == 3) {
        struct target target;
        AUTO(error_free) struct error *err = NULL;
        if (numbers[0] != step_node() || (err = target_find((uint32_t)numbers[1], &target)))
            continue;
        target.rank = (uint32_t)numbers[2];
        VEC_PUSH(targets, target);
    }
    return NULL;
}

struct error *cluster_serve(const char *action, char **operands, struct attach_options *options)
{
    AUTO(vec_free) target_list targets = {0};
    bool is_survey = strcmp(action, "find") == 0;
    struct error *err = is_survey ? NULL : read_operands(operands, options, &targets);
    if (err)
        return err;
    json_auto_t *answer = is_survey                      ? tasks_find()
                          : strcmp(action, "where") == 0 ? where_take(&targets, options)
                                                         : json_object();
    if (strcmp(action, "record") == 0 && targets.count) {
        AUTO(launch_result_free) struct launch_result result = {0};
        options->is_quiet = true;
        session_record(&targets, options, NULL, &result);
        if (result.trouble)
            return error_new("%s", result.trouble->message);
    }
    step_answer(answer);
    return NULL;
}
