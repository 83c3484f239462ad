// With --calls: counts each time that a Python function starts or resumes, as cProfile does.
#pragma once

#include "unwind/interpreter.h"

// For a Python that has been loaded and has yet to start.
void python_calls_prepare(struct exported exported, const struct interpreter *interpreter);
