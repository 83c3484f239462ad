#include "hardware/counters/plan.h"

#include "base/compiler.h"
#include "hardware/counters/groups.h"
#include "hardware/counters/nearest.h"
#include "hardware/counters/papi.h"
#include "hardware/counters/usage.h"

#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    TEXT_BYTES = 4096,
    SHARED_SET_EVENTS = 4, // every CPU has so many counters free, and a set that does not fit never counts
};

static PRINTF(2) bool refuse(struct plan *plan, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): the checker loses va_start after its first file
    (void)vsnprintf(plan->message, sizeof plan->message, format, arguments);
    va_end(arguments);
    return false;
}

// As strsep, but what is between braces or slashes stays whole.
static char *next_part(char **rest, char separator)
{
    char *part = *rest;
    bool is_in_braces = false, is_in_slashes = false;
    for (char *at = part; at && *at; at++) {
        is_in_braces = *at == '{' || (is_in_braces && *at != '}');
        is_in_slashes ^= *at == '/';
        if (*at == separator && !is_in_braces && !is_in_slashes) {
            *at = 0;
            *rest = at + 1;
            return part + strspn(part, " ");
        }
    }
    *rest = NULL;
    return part ? part + strspn(part, " ") : NULL;
}

// Returns the name that could not be encoded, or null.
static const char *encode_sum(char *sum, struct counter *counter)
{
    counter->event_count = 0;
    for (char *term; (term = next_part(&sum, '+'));) {
        char *end;
        long weight = strtol(term, &end, 10);
        bool has_weight = *end == '*' && end > term;
        const char *name = has_weight ? end + 1 : term;
        if (counter->event_count == SET_MAX_EVENTS) {
            counter->problem = PROBLEM_REFUSED;
            return NULL;
        }
        counter->weights[counter->event_count] = has_weight ? weight : 1;
        counter->problem = event_encode(name, &counter->events[counter->event_count++]);
        if (counter->problem)
            return name;
    }
    return NULL;
}

static const char *encode_preset(const char *name, struct counter *counter)
{
    char formula[TEXT_BYTES];
    enum preset_answer answer = papi_formula(name, formula, sizeof formula);
    if (answer != PRESET_FOUND || encode_sum(formula, counter))
        counter->problem = PROBLEM_NO_PRESET;
    return answer == PRESET_UNKNOWN ? name : NULL;
}

// In a group, an event that this CPU lacks is n/a; from the user, it is a mistake.
static bool add_counter(struct plan *plan, char *text, bool is_in_group)
{
    if (plan->counter_count == PLAN_MAX_COUNTERS)
        return refuse(plan, "at most %d counters can be counted at once", PLAN_MAX_COUNTERS);
    size_t length = strcspn(text, "=:/");
    bool has_label = text[length] == '=' && length;
    bool is_optional = is_in_group && has_label && text[length - 1] == '?';
    struct counter *counter = &plan->counters[plan->counter_count];
    *counter = (struct counter){0};
    length = has_label ? length - is_optional : strlen(text);
    if (length >= LABEL_BYTES || memchr(text, '\n', length))
        return refuse(plan, "'%.40s...' needs a shorter name: write NAME=%.20s...", text, text);
    memcpy(counter->label, text, length);

    char *rest = has_label ? strchr(text, '=') + 1 : text;
    const char *unknown = "";
    for (char *sum; unknown && (sum = next_part(&rest, '|'));)
        unknown =
            strncmp(sum, "PAPI_", strlen("PAPI_")) ? encode_sum(sum, counter) : encode_preset(sum, counter);
    if (unknown && !is_in_group) {
        nearest_explain(unknown, plan->message, sizeof plan->message);
        return false;
    }
    plan->counter_count += !(unknown && is_optional);
    return true;
}

// Each source has sets of its own, so that nothing waits for a CPU's counter that does not need one.
static uint64_t source_of(const struct counter *counter)
{
    uint32_t type = counter->events[0].type;
    if (usage_offers(counter))
        return UINT64_MAX;
    return type == PERF_TYPE_HW_CACHE || type == PERF_TYPE_RAW ? PERF_TYPE_HARDWARE : type;
}

static size_t count_events(const struct counter *first, const struct counter *end, size_t set,
                           uint64_t source)
{
    size_t count = 0;
    for (; first < end; first++)
        count += !first->problem && first->set == set && source_of(first) == source ? first->event_count : 0;
    return count;
}

#define NO_SET SIZE_MAX

// Puts the counters from `first` on that have this source into one set: the first that has room.
static bool place_together(struct plan *plan, struct counter *first, uint64_t source)
{
    struct counter *end = plan->counters + plan->counter_count;
    size_t wanted = count_events(first, end, NO_SET, source), set = 0;
    if (wanted > SET_MAX_EVENTS)
        return refuse(plan, "at most %d events fit in one pair of braces", SET_MAX_EVENTS);
    for (; set < plan->set_count; set++) {
        size_t present = count_events(plan->counters, first, set, source);
        if (present &&
            present + wanted <= (source == PERF_TYPE_HARDWARE ? SHARED_SET_EVENTS : SET_MAX_EVENTS))
            break;
    }
    plan->set_count = MAX(plan->set_count, set + 1);
    for (; first < end; first++)
        if (!first->problem && source_of(first) == source)
            first->set = set;
    return true;
}

static bool add_bundle(struct plan *plan, char *text, bool is_in_group)
{
    struct counter *first = plan->counters + plan->counter_count;
    size_t length = strlen(text);
    if (*text == '{' && text[length - 1] == '}') {
        text[length - 1] = 0;
        text++;
    }
    for (char *part; (part = next_part(&text, ','));)
        if (!add_counter(plan, part, is_in_group))
            return false;
    struct counter *end = plan->counters + plan->counter_count;
    for (struct counter *counter = first; counter < end; counter++)
        counter->set = NO_SET;
    for (struct counter *counter = first; counter < end; counter++)
        if (!counter->problem && counter->set == NO_SET && !place_together(plan, first, source_of(counter)))
            return false;
    return true;
}

static bool add_group(struct plan *plan, const struct counter_group *group)
{
    char text[TEXT_BYTES], *rest = text;
    (void)snprintf(text, sizeof text, "%s", group->counters);
    size_t count_before = plan->counter_count;
    for (char *part; (part = next_part(&rest, ','));)
        if (!add_bundle(plan, part, true))
            return false;
    if (plan->counter_count == count_before) { // the last that was left out says why
        struct counter *counter = &plan->counters[plan->counter_count++];
        (void)snprintf(counter->label, sizeof counter->label, "%s", group->name);
        counter->set = NO_SET;
    }
    return true;
}

bool plan_parse(const char *text, struct plan *plan)
{
    char copy[TEXT_BYTES], *rest = copy;
    plan->counter_count = plan->set_count = 0;
    if (snprintf(copy, sizeof copy, "%s", text) >= TEXT_BYTES)
        return refuse(plan, "the list of counters has more than %d bytes", TEXT_BYTES - 1);
    for (char *part; (part = next_part(&rest, ','));) {
        const struct counter_group *group = counter_groups;
        while (group->name && strcmp(group->name, part) != 0)
            group++;
        if (*part && !(group->name ? add_group(plan, group) : add_bundle(plan, part, false)))
            return false;
    }
    return true;
}

// Where a group defines the counter with this label, or null.
static const char *find_label(const char *label)
{
    size_t length = strlen(label);
    for (const struct counter_group *group = counter_groups; length && group->name; group++)
        for (const char *at = group->counters; (at = strstr(at, label)); at++)
            if ((at == group->counters || strchr("{,", at[-1])) && at[length] == '=')
                return at;
    return NULL;
}

bool plan_parse_event(const char *text, struct plan *plan)
{
    char copy[TEXT_BYTES];
    const char *defined = find_label(text);
    (void)snprintf(copy, sizeof copy, "%.*s", defined ? (int)strcspn(defined, ",}") : TEXT_BYTES - 1,
                   defined ?: text);
    plan->counter_count = plan->set_count = 0;
    if (!add_counter(plan, copy, defined))
        return false;
    return plan->counters->event_count <= 1 || refuse(plan, "'%.100s' is a sum of events, not one", text);
}
