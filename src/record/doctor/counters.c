// What this machine can count. Nothing is inferred from settings: each event is tried.
#include "core/alloc.h"
#include "core/buffer.h"
#include "hardware/counters/gauge.h"
#include "hardware/counters/groups.h"
#include "hardware/counters/libpfm.h"
#include "hardware/counters/papi.h"
#include "record/doctor/checks.h"

static struct plan *try_list(const char *text, bool takes_usage)
{
    struct plan *plan = alloc_zeroed(1, sizeof *plan);
    if (plan_parse(text, plan))
        plan_try(plan, takes_usage);
    return plan;
}

static enum counter_problem try_any_event(void)
{
    AUTO(alloc_free) struct plan *plan = try_list("page-faults:u", false);
    return plan->counters[0].problem;
}

// Where every event is refused, the setting that does it is named.
static struct verdict judge(const char *subject, enum counter_problem problem, struct answer *answer)
{
    struct problem_words words = problem ? problem_describe(problem) : (struct problem_words){0};
    struct verdict verdict = {subject, !problem, words.why, words.remedy};
    if ((problem == PROBLEM_PARANOID || problem == PROBLEM_FILTERED) && problem == try_any_event())
        verdict_blame(&verdict, refusal_of_perf(guards_read(), problem == PROBLEM_PARANOID), answer);
    return verdict;
}

void check_perf_events(const struct check *check, struct answer *answer)
{
    struct verdict events = judge(check->subject, try_any_event(), answer);
    events.detail = events.detail ?: "for --sample-on, and for --rate above the tick";
    answer_add(answer, events);

    AUTO(alloc_free) struct plan *plan = try_list("{cpu-cycles}", false);
    struct counter_set set;
    struct gauge gauge = {0};
    enum counter_problem problem = plan->counters[0].problem;
    if (set_gather(plan, plan->counters[0].set, &set))
        problem = gauge_open(&gauge, &set);
    struct verdict hardware = judge("hardware counters", problem, answer);
    if (!problem)
        hardware.detail = gauge_reads_registers(&gauge) ? "read from the CPU's registers"
                                                        : "read by a system call at each boundary";
    answer_add(answer, hardware);
    gauge_close(&gauge);
}

void check_counter_libraries(const struct check *check, struct answer *answer)
{
    (void)check;
    const char *cpu = libpfm_cpu();
    struct verdict names = {"libpfm4's names", cpu && *cpu, cpu};
    if (!names.works) {
        names.detail = cpu ? "libpfm4 does not know this CPU" : "libpfm.so.4 was not found";
        names.remedy = "load a recent libpfm4 or PAPI module, or ask your administrator";
    }
    answer_add(answer, names);
    size_t count = papi_count_formulas();
    struct verdict presets = {"PAPI's presets", count, "PAPI has none for this CPU",
                              "use the groups, or a newer PAPI"};
    if (papi_trouble()) {
        presets.detail = papi_trouble()->why;
        presets.remedy = papi_trouble()->remedy;
    } else if (count) {
        presets.detail = answer_text(answer, "%zu have a formula for this CPU; papi_avail lists them", count);
        presets.remedy = NULL;
    }
    answer_add(answer, presets);
}

void check_counter_groups(const struct check *check, struct answer *answer)
{
    for (const struct counter_group *group = counter_groups; group->name; group++) {
        AUTO(alloc_free) struct plan *plan = try_list(group->name, true);
        AUTO(buffer_free) struct buffer working = {0}, missing = {0};
        enum counter_problem problem = PROBLEM_NONE;
        for (const struct counter *counter = plan->counters; counter < plan->counters + plan->counter_count;
             counter++) {
            struct buffer *list = counter->problem ? &missing : &working;
            buffer_format(list, list->size ? ", %s" : "%s", counter->label);
            problem = problem ?: counter->problem;
        }
        struct verdict verdict = judge(check->subject, problem, answer);
        verdict.item = group->name;
        verdict.works = working.size;
        verdict.extra = working.bytes;
        if (working.size && missing.size)
            verdict.detail = answer_text(answer, "not %s: %s", missing.bytes, verdict.detail);
        answer_add(answer, verdict);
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

void check_counter_list(const struct check *check, struct answer *answer)
{
    AUTO(alloc_free) struct plan *plan = try_list(check->operand, true);
    for (const struct counter *counter = plan->counters; counter < plan->counters + plan->counter_count;
         counter++) {
        AUTO(buffer_free) struct buffer encoding = {0};
        if (counter->set < plan->set_count)
            append_encoding(&encoding, counter);
        struct verdict verdict = judge(counter->label, counter->problem, answer);
        verdict.extra = encoding.bytes;
        answer_add(answer, verdict);
    }
}
