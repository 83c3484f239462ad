// CUPTI serves one client, and a program that profiles itself must be that one.
#pragma once

#include <link.h>
#include <stdbool.h>

// Whether the caller was reached from inside this CUPTI, which is then being started by someone else.
bool yield_is_inside(void *cupti);

// From now on `give_up` runs before any other code in the process begins to use this CUPTI.
void yield_arrange(const struct link_map *cupti, void (*give_up)(void));
