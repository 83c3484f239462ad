#include "analysis/sets/names.h"

#include <string.h>

// Returns how many tasks it has left out.
static size_t append_indices(struct buffer *text, struct rank_list *tasks, size_t most)
{
    rank_list_order(tasks);
    size_t left_out = 0;
    for (size_t i = 0; i < tasks->ranges.count; i++) {
        struct rank_range range = tasks->ranges.items[i];
        if (i >= most)
            left_out += (size_t)range.last - range.first + 1;
        else
            buffer_format(text, range.last > range.first ? "%s%u-%u" : "%s%u", i ? "," : "", range.first,
                          range.last);
    }
    return left_out;
}

char *tasks_array(struct rank_list *tasks)
{
    struct buffer text = {0};
    append_indices(&text, tasks, SIZE_MAX);
    return text.bytes;
}

static size_t append_tasks(struct buffer *text, struct run_row *const *runs, size_t count, size_t most)
{
    AUTO(rank_list_free) struct rank_list tasks = {0};
    for (size_t i = 0; i < count; i++)
        rank_list_add(&tasks, runs[i]->asked.task - 1);
    return append_indices(text, &tasks, most);
}

char *runs_array(const run_list *runs)
{
    VEC_EACH (run, runs)
        if (!(*run)->asked.task)
            return NULL;
    struct buffer text = {0};
    append_tasks(&text, runs->items, runs->count, SIZE_MAX);
    return text.bytes;
}

char *runs_name(const run_list *runs, bool names_job, size_t most)
{
    enum { PARTS_OF_NAME = 4 };
    struct buffer text = {0};
    size_t left_out = 0, parts = 0;
    for (size_t first = 0, end; first < runs->count; first = end, parts += PARTS_OF_NAME) {
        const struct run_row *run = runs->items[first];
        for (end = first + 1; run->asked.task && end < runs->count && runs->items[end]->asked.task &&
                              runs->items[end]->asked.job == run->asked.job;)
            end++;
        if (parts >= most) {
            left_out += end - first;
            continue;
        }
        buffer_text(&text, first ? ", " : "");
        if (!run->asked.task) {
            buffer_text(&text, run->profile);
            continue;
        }
        bool are_several = run->asked.task != runs->items[end - 1]->asked.task;
        if (names_job)
            buffer_format(&text, "%u_%s", run->asked.job, are_several ? "[" : "");
        else
            buffer_text(&text, are_several ? "tasks " : "task ");
        left_out += append_tasks(&text, runs->items + first, end - first, most);
        buffer_text(&text, names_job && are_several ? "]" : "");
    }
    if (left_out)
        buffer_format(&text, " and %zu more", left_out);
    return text.bytes;
}

static int by_task(const void *first, const void *second)
{
    const struct run_row *a = *(struct run_row *const *)first, *b = *(struct run_row *const *)second;
    return COMPARE(a->asked.job, b->asked.job) ?: COMPARE(a->asked.task, b->asked.task) ?: strverscmp(a->profile, b->profile);
}

void runs_sort(run_list *runs)
{
    VEC_SORT(runs, by_task);
}
