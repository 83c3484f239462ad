#include "unwind/interpreter.h"

#include "unwind/python/walk.h"
#include "unwind/r/walk.h"

const struct interpreter_type interpreter_types[INTERPRETER_KINDS] = {
    [INTERPRETER_PYTHON] = {"PyEval_EvalCode", "python", python_detect, python_walk, python_anchor},
    [INTERPRETER_R] = {"R_InBCInterpreter", "R", r_detect, r_walk},
};

void interpreters_unload(struct interpreter *interpreters, uint64_t start)
{
    for (enum interpreter_kind kind = 0; kind < INTERPRETER_KINDS; kind++) {
        if (interpreters[kind].code.start != start)
            continue;
        interpreters[kind].is_known = false;
        interpreters[kind].lock = (struct extent){0};
    }
}
