#pragma once

#include <stdbool.h>
#include <stdio.h>

// The table of all regions, for a person or with tabs for a program. With counters, a region that ran on
// several cores also has a row for each. False if there is no memory.
bool table_print(FILE *out, bool has_tabs);
