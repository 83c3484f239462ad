// The groups that --counters knows by name, and the figures that follow from their counts.
#pragma once

struct counter_group {
    const char *name; // null ends the table
    const char *help;

    // As for plan_parse. Beyond that, `A|B` is the first of the two that this CPU has, and a label that ends
    // in `?` is left out if it has neither.
    const char *counters;
};

extern const struct counter_group counter_groups[];

enum formula_kind { FORMULA_RATIO, FORMULA_PERCENT, FORMULA_DIFFERENCE };

// It is worked out only from two counts that were taken together.
struct formula {
    const char *label; // null ends the table
    enum formula_kind kind;
    const char *first, *second;
};

extern const struct formula counter_formulas[];
