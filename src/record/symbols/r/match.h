// Finds the line of a position in R code, in the tree of a script.
#pragma once

#include "record/symbols/r/syntax.h"
#include "unwind/r/site.h"

// The first line of the statement that the site is in; 0 if it could be on more than one. `root` must have
// the shape of the site's root. The bodies of loops, branches and functions count as statements.
uint32_t r_match_line(const struct r_syntax *syntax, uint32_t root, const struct r_site *site);
