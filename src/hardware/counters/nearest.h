#pragma once

#include <stddef.h>

// Says that there is no such counter, and which known names are most like it.
void nearest_explain(const char *typed, char *message, size_t capacity);
