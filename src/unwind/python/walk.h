// CPython, for struct interpreter_type.
#pragma once

#include "unwind/script.h"

enum python_fact {
    PYTHON_IS_FREE_THREADED,
    PYTHON_CODE_TYPE,
    PYTHON_INTERPRETERS, // the address of the list's head
    PYTHON_NEXT_INTERPRETER,
    PYTHON_FIRST_THREAD,
    PYTHON_COLLECTING,
    PYTHON_EVALUATOR_START,
    PYTHON_EVALUATOR_END,
    PYTHON_OWN_STATE, // PyGILState_GetThisThreadState
};

void python_detect(struct exported exported, struct interpreter *interpreter);
bool python_walk(struct script_walk *walk);
void python_anchor(struct script_walk *walk);

// The frame of the start of the code object at `address`; 0 if it is not one to show.
uint64_t python_first_frame(struct script_walk *walk, uint64_t address);

// See script_glance in struct probe_api.
uint64_t python_glance(const struct interpreter *interpreter);
