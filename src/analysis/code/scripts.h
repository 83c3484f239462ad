// How the time under a script's lines divides. What the interpreter takes can be vectorised away; what a
// native library takes cannot.
#pragma once

#include "analysis/query/spec.h"

enum script_work { WORK_INTERPRETER, WORK_NATIVE, WORK_IMPORT, WORK_KINDS };

struct script_times {
    double seconds[WORK_KINDS];
};

// clang-format off
#define SCRIPT_COLUMNS(first_cell)                                                                    \
    {"interpreter_s", FIELD_SECONDS, "interpreter s", ROLE_OTHER, (first_cell) + WORK_INTERPRETER},   \
    {"native_s", FIELD_SECONDS, "native s", ROLE_OTHER, (first_cell) + WORK_NATIVE},                  \
    {"import_s", FIELD_SECONDS, "import s", ROLE_OTHER, (first_cell) + WORK_IMPORT}
// clang-format on

static inline bool function_is_script(const struct function *function)
{
    return function->language == LANGUAGE_PYTHON || function->language == LANGUAGE_R;
}

// Charges each sample to its innermost line of a script, or else to its innermost own line if that is a
// script's.
struct table script_lines_measure(const struct analysis *analysis, bool charges_own_frame);

// Unknown unless the frame is a script's.
struct script_times script_line_times(const struct analysis *analysis, const struct table *script_lines,
                                      const struct frame *frame);

// Of all the samples that have a script's frame. It is unknown if there are none.
struct script_times scripts_measure(const struct analysis *analysis);
extern const struct table_spec scripts_table;
