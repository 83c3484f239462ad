// sonde doctor: what can be measured on this machine, and how to get the rest.
#include "record/doctor/doctor.h"
#include "cli/command.h"
#include "cli/counter_choices.h"
#include "core/alloc.h"
#include "output/report/glyphs.h"
#include "output/report/json.h"
#include "record/doctor/trial_jobs.h"
#include "record/launch/counters.h"

#include <string.h>

enum { USUAL_LIMIT_S = 10, SUBJECT_COLUMNS = 18 };

struct settings {
    const char *counters, *trial_job;
    uint32_t limit_s;
    bool json;
};

#define SETTING(member) offsetof(struct settings, member)

static const struct option options[] = {
    {"counters", 0, OPTION_TEXT, SETTING(counters), "LIST", "try only these, and show their encodings",
     .list_choices = list_groups_and_events},
    {"timeout", 0, OPTION_NUMBER, SETTING(limit_s), "SECONDS", "stop a check that takes longer (10)", 1,
     3600},
    {"json", 0, OPTION_FLAG, SETTING(json), NULL, "the answer as JSON, with a row for each item"},
    {"trial-job", 0, OPTION_TEXT, SETTING(trial_job), "JOB"},
    {0},
};

// Items of which the same is said share a line. Returns how many verdicts that took.
static size_t describe(const struct verdict *first, size_t most, size_t room, struct buffer *text)
{
    size_t count = 1;
    buffer_text(text, first->item ?: "");
    for (; count < most && first->item && first[count].item && verdicts_agree(first, &first[count]); count++)
        buffer_format(text, ", %s", first[count].item);
    AUTO(text_free) char *whole = verdict_whole_detail(first);
    bool is_brief = count > 1 || (first->works && first->detail && text->size + 2 + strlen(whole) > room);
    const char *detail = is_brief ? first->detail : whole;
    if (detail)
        buffer_format(text, text->size ? ": %s" : "%s", detail);
    return count;
}

// A remedy is given once, however many gaps it would mend.
static bool has_new_remedy(const struct verdict *all, const struct verdict *verdict)
{
    while (verdict->remedy && strcmp(all->remedy ?: "", verdict->remedy) != 0)
        all++;
    return verdict->remedy && all == verdict;
}

static void print_answer(struct page *page, const struct answer *answer)
{
    const struct verdict *all = answer->verdicts.items;
    for (size_t at = 0; at < answer->verdicts.count;) {
        const struct verdict *verdict = &all[at];
        AUTO(buffer_free) struct buffer text = {0}, label = {0};
        at += describe(verdict, answer->verdicts.count - at, page->width - strlen("yes ") - SUBJECT_COLUMNS,
                       &text);
        buffer_text(&label, !verdict->works ? "no  " : verdict->is_untried ? "?   " : "yes ");
        glyphs_append(&label, verdict->subject);
        buffer_format(&label, "%*s", MAX(SUBJECT_COLUMNS - (int)strlen(verdict->subject), 1), "");
        if (text.size && label.size < page->width / 2)
            page_say_item(page, label.bytes, text.bytes);
        else
            page_say(page, STYLE_PLAIN, "%s%s", label.bytes, text.bytes);
        if (has_new_remedy(all, verdict))
            page_say_item(page, "      to get it: ", verdict->remedy);
    }
}

static struct error *doctor(void *untyped_settings, char **operands, int *status)
{
    const struct settings *settings = untyped_settings;
    *status = EXIT_USAGE;
    if (settings->trial_job)
        return trial_job_run(settings->trial_job, operands[0]);
    if (operands[0])
        return error_new("doctor takes no argument, but was given '%s'", operands[0]);
    struct error *err = counters_check(&(struct launch_options){.counters = settings->counters});
    if (err)
        return err;
    *status = 0;

    AUTO(answer_free) struct answer answer = {0};
    if (settings->counters)
        doctor_examine_counters(settings->counters, settings->limit_s ?: USUAL_LIMIT_S, &answer);
    else
        doctor_examine(settings->limit_s ?: USUAL_LIMIT_S, &answer);
    AUTO(page_close) struct page page = page_open(stdout);
    if (settings->json) {
        AUTO(sheet_free) struct sheet sheet = answer_sheet(&answer);
        json_put_rows(&page, &sheet);
        page_end_line(&page);
    } else {
        print_answer(&page, &answer);
    }
    return NULL;
}

static const struct example examples[] = {
    {"sonde doctor", "this machine; put srun before it for a compute node"},
    {"sonde doctor --counters cache,page-faults", "can these be counted?"},
    {0},
};

const struct command doctor_command = {
    .name = "doctor",
    .usage = "[OPTIONS]",
    .summary = "Tell what can be measured on this machine, and how to get the rest.",
    .examples = examples,
    .statuses = doctor_statuses,
    .options = options,
    .settings_size = sizeof(struct settings),
    .run = doctor,
};
