// CPython, for struct interpreter_type.
#pragma once

#include "stack/script.h"

void python_detect(struct exported exported, struct interpreter *interpreter);
bool python_walk(struct script_walk *walk);
void python_anchor(struct script_walk *walk);

// See script_glance in struct probe_api.
uint64_t python_glance(const struct interpreter *interpreter);
