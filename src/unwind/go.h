// Go's code has no .eh_frame. Its runtime has a table of its own, from which it walks stacks.
#pragma once

#include "unwind/rule.h"

// `table` is the address of .gopclntab, of Go 1.18 or later. `offset` is from the start of Go's code. False
// if the table does not cover it.
bool go_rule(struct memory *memory, uint64_t table, uint64_t offset, struct rule *rule);

// Where the table says that Go's code starts; 0 if it leaves that to the loader.
uint64_t go_code_start(struct memory *memory, uint64_t table);
