// R's code, as an expression or compiled, and the hashes and paths by which a place in it is described.
#pragma once

#include "unwind/r/object.h"
#include "unwind/r/site.h"

struct r_code {
    uint64_t address;
    uint64_t key;        // tells it from what has the same address after a garbage collection
    uint64_t expression; // that it is, or was compiled from
    uint64_t instructions, constants, constant_count; // 0 unless it is compiled
};

// False if it cannot be read.
bool r_code_read(struct script_walk *walk, uint64_t address, struct r_code *code);

// Makes the key depend on more of an expression. A script's statements are freed as soon as they have run,
// and the next may well be built from the same cells.
void r_code_strengthen_key(struct script_walk *walk, struct r_code *code);

// See unwind/r/shape.h. 0 if it is too large, or cannot be read.
uint64_t r_code_shape(struct script_walk *walk, const struct r_code *code);

// The shape of a name. Anything else has one that is no name's.
uint64_t r_name_shape(struct script_walk *walk, uint64_t address);

enum r_whereabouts { R_INSIDE, R_OUTSIDE, R_UNSETTLED };

// Whether the expression at `address` is a part of the code's. If so, it sets the site's steps.
enum r_whereabouts r_code_find(struct script_walk *walk, const struct r_code *code, uint64_t address,
                               struct r_site *site);

// Sets the site's labels for the instruction with this index. Returns its source reference, or 0.
uint64_t r_code_label(struct script_walk *walk, const struct r_code *code, uint64_t instruction,
                      struct r_site *site);

// The expression that an instruction was compiled from, or an equal one; 0 if unknown.
uint64_t r_code_expression_at(struct script_walk *walk, const struct r_code *code, uint64_t instruction);
