#include "hardware/counters/figures.h"

#include "base/compiler.h"
#include "hardware/counters/groups.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

// The kernel's clocks count nanoseconds.
static const char seconds_label[] = "cpu_s";

// Two groups are read one after the other, and so disagree a little about a time that they share.
static const double whole_share = 0.999;

size_t set_place(const struct set_sum *sum, const char *label)
{
    const char *line = sum->labels;
    for (size_t i = 0; i < SET_MAX_EVENTS && *line; i++) {
        size_t length = strcspn(line, "\n");
        if (strlen(label) == length && memcmp(label, line, length) == 0)
            return EVENTS_FIRST + i;
        line += length + (line[length] != 0);
    }
    return 0;
}

// NaN if the set lacks the counter.
static double raw_count(const struct set_sum *sum, const char *label)
{
    size_t place = set_place(sum, label);
    return place ? sum->of[place] : NAN;
}

static double running_share(const struct set_sum *sum)
{
    double enabled_ns = sum->of[EVENTS_ENABLED_NS], running_ns = sum->of[EVENTS_RUNNING_NS];
    return running_ns >= whole_share * enabled_ns ? 1 : running_ns / enabled_ns;
}

static double scaled_value(const struct set_sum *sum, const char *label, double share)
{
    double count = raw_count(sum, label);
    if (!isnan(count))
        return count / share / (strcmp(label, seconds_label) == 0 ? 1e9 : 1);
    for (const struct formula *formula = counter_formulas; formula->label; formula++) {
        if (strcmp(formula->label, label) != 0)
            continue;
        double first = raw_count(sum, formula->first), second = raw_count(sum, formula->second);
        if (formula->kind == FORMULA_DIFFERENCE)
            return (second > first ? 0 : first - second) / share;
        return second > 0 ? first / second * (formula->kind == FORMULA_PERCENT ? 100 : 1) : NAN;
    }
    return NAN;
}

struct counter_figure figure_of_counter(const struct set_sum *sums, size_t count, double calls,
                                        const char *label)
{
    struct counter_figure best = {NAN, 0};
    for (size_t i = 0; i < count; i++) {
        const struct set_sum *sum = &sums[i];
        double share = running_share(sum);
        struct counter_figure figure = {scaled_value(sum, label, share),
                                        share * MIN(sum->of[EVENTS_CALLS] / MAX(calls, 1), 1), sum};
        if (!isnan(figure.value) && figure.counted_share > best.counted_share)
            best = figure;
    }
    return best;
}

static bool has_label(const struct labels *labels, const char *text)
{
    for (size_t i = 0; i < labels->count; i++)
        if (strcmp(labels->items[i].text, text) == 0)
            return true;
    return false;
}

static void add_label(struct labels *labels, const char *text, enum counter_unit unit)
{
    if (labels->count == MOST_LABELS || has_label(labels, text))
        return;
    (void)snprintf(labels->items[labels->count].text, LABEL_BYTES, "%s", text);
    labels->items[labels->count++].unit = unit;
}

void labels_add(struct labels *labels, const char *lines)
{
    static const enum counter_unit units[] = {
        [FORMULA_RATIO] = UNIT_RATIO, [FORMULA_PERCENT] = UNIT_PERCENT, [FORMULA_DIFFERENCE] = UNIT_COUNT};
    while (*lines) {
        char text[LABEL_BYTES];
        size_t length = strcspn(lines, "\n");
        (void)snprintf(text, sizeof text, "%.*s", (int)length, lines);
        lines += length + (lines[length] != 0);
        add_label(labels, text, strcmp(text, seconds_label) == 0 ? UNIT_SECONDS : UNIT_COUNT);
        for (const struct formula *formula = counter_formulas; formula->label; formula++)
            if (has_label(labels, formula->first) && has_label(labels, formula->second))
                add_label(labels, formula->label, units[formula->kind]);
    }
}
