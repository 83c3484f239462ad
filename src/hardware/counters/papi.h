// PAPI's presets, such as PAPI_L2_TCA, are formulas over a CPU's own events. PAPI is asked only for the
// formula, and is loaded when it is first needed.
#pragma once

#include "hardware/counters/event.h"

enum preset_answer { PRESET_FOUND, PRESET_NOT_HERE, PRESET_UNKNOWN };

// Gives the preset as a sum, such as "A+-1*B".
enum preset_answer papi_formula(const char *name, char *formula, size_t capacity);

void papi_each_name(name_visitor *visit, void *context);

bool papi_is_installed(void);

enum { PRESET_MAX_TERMS = 12 };

// The weight of each term in a formula such as "N0|N1|2|*|+|". False unless it is a weighted sum.
bool papi_postfix_weights(const char *postfix, long weights[PRESET_MAX_TERMS]);
