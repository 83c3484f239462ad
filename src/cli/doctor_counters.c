// What this machine can count. Nothing is inferred from settings: each event is tried.
#include "cli/doctor.h"
#include "core/alloc.h"
#include "core/buffer.h"
#include "counters/gauge.h"
#include "counters/groups.h"
#include "counters/libpfm.h"
#include "counters/papi.h"

static struct plan *try_list(const char *text, bool takes_usage)
{
    struct plan *plan = alloc_zeroed(1, sizeof *plan);
    if (plan_parse(text, plan))
        plan_try(plan, takes_usage);
    return plan;
}

static void say(struct sheet *answer, const char *what, enum counter_problem problem, const char *if_working)
{
    struct problem_words words = problem ? problem_describe(problem) : (struct problem_words){if_working};
    doctor_say(answer, what, !problem, text_copy(words.why), words.remedy);
}

void check_perf_events(struct sheet *answer)
{
    AUTO(alloc_free) struct plan *plan = try_list("page-faults:u,{cpu-cycles}", false);
    say(answer, "perf events", plan->counters[0].problem, "for --sample-on, and for --rate above the tick");

    struct counter_set set;
    struct gauge gauge = {0};
    enum counter_problem problem = plan->counters[1].problem;
    if (set_gather(plan, plan->counters[1].set, &set))
        problem = gauge_open(&gauge, &set);
    say(answer, "hardware counters", problem,
        gauge_reads_registers(&gauge) ? "read from the CPU's registers"
                                      : "read by a system call at each boundary");
    gauge_close(&gauge);
}

void check_counter_libraries(struct sheet *answer)
{
    const char *cpu = libpfm_cpu();
    doctor_say(answer, "libpfm4's names", cpu && *cpu,
               text_copy(!cpu   ? "libpfm.so.4 was not found"
                         : *cpu ? cpu
                                : "libpfm4 does not know this CPU"),
               !cpu   ? "install libpfm4"
               : *cpu ? NULL
                      : "update libpfm4");
    bool has_papi = papi_is_installed();
    doctor_say(answer, "PAPI's presets", has_papi,
               text_copy(has_papi ? "PAPI is installed; papi_avail lists those of this CPU"
                                  : "libpapi.so was not found"),
               has_papi ? NULL : "install PAPI, or load its module");
}

void check_counter_groups(struct sheet *answer)
{
    for (const struct counter_group *group = counter_groups; group->name; group++) {
        AUTO(alloc_free) struct plan *plan = try_list(group->name, true);
        AUTO(text_free) char *what = text_format("--counters %s", group->name);
        AUTO(buffer_free) struct buffer working = {0}, missing = {0};
        enum counter_problem problem = PROBLEM_NONE;
        for (const struct counter *counter = plan->counters; counter < plan->counters + plan->counter_count;
             counter++) {
            struct buffer *list = counter->problem ? &missing : &working;
            buffer_format(list, list->size ? ", %s" : "%s", counter->label);
            problem = problem ?: counter->problem;
        }
        if (working.size && missing.size)
            buffer_format(&working, "; not %s: %s", missing.bytes, problem_describe(problem).why);
        say(answer, what, working.size ? PROBLEM_NONE : problem, working.bytes);
    }
}

static void append_encoding(struct buffer *text, const struct counter *counter)
{
    for (size_t i = 0; i < counter->event_count; i++) {
        const struct event *event = &counter->events[i];
        buffer_text(text, i ? "+" : "");
        if (counter->weights[i] != 1)
            buffer_format(text, "%ld*", counter->weights[i]);
        buffer_format(text, "%u:0x%jx", event->type, (uintmax_t)event->config[0]);
        if (event->config[1] || event->config[2])
            buffer_format(text, ":0x%jx:0x%jx", (uintmax_t)event->config[1], (uintmax_t)event->config[2]);
    }
    buffer_format(text, " in set %zu", counter->set + 1);
}

struct error *check_counters(const char *text, struct sheet *answer)
{
    AUTO(alloc_free) struct plan *plan = try_list(text, true);
    if (*plan->message)
        return error_new("--counters: %s", plan->message);
    for (const struct counter *counter = plan->counters; counter < plan->counters + plan->counter_count;
         counter++) {
        struct problem_words words =
            counter->problem ? problem_describe(counter->problem) : (struct problem_words){0};
        struct buffer detail = {0};
        if (counter->set < plan->set_count)
            append_encoding(&detail, counter);
        if (words.why)
            buffer_format(&detail, detail.size ? "; %s" : "%s", words.why);
        doctor_say(answer, counter->label, !counter->problem, detail.bytes, words.remedy);
    }
    return NULL;
}
