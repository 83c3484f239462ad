#include "stack/interpreter.h"

const struct interpreter_type interpreter_types[INTERPRETER_KINDS] = {
    [INTERPRETER_PYTHON] = {0},
    [INTERPRETER_R] = {0},
};
