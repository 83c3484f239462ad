// PAPI's presets, such as PAPI_L2_TCA, are formulas over a CPU's own events. PAPI is asked only for the
// formula, when it is first needed, and in a process of its own.
#pragma once

#include "hardware/counters/event.h"
#include "hardware/counters/papi_presets.h"

enum preset_answer { PRESET_FOUND, PRESET_NOT_HERE, PRESET_UNKNOWN };

// Gives the preset as a sum, such as "A+-1*B".
enum preset_answer papi_formula(const char *name, char *formula, size_t capacity);

void papi_each_name(name_visitor *visit, void *context);

// Null if the presets could be read.
const struct problem_words *papi_trouble(void);

// Of those that can be counted on this CPU.
size_t papi_count_formulas(void);

// The weight of each term in a formula such as "N0|N1|2|*|+|". False unless it is a weighted sum.
bool papi_postfix_weights(const char *postfix, long weights[PRESET_MAX_TERMS]);
