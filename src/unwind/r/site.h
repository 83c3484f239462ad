// A place in R code, as the walker describes it to the collector, which looks for it in the scripts' text.
// It is the `detail` of a struct script_code, whose name is the one that the function was called by. Its
// file and first line are those of R's source references, if it kept any; the file of a package's function
// is otherwise "<package>".
#pragma once

#include <stdint.h>

// Whose code it is.
enum r_owner {
    R_OWNER_FUNCTION,
    R_OWNER_TOP_LEVEL,
    R_OWNER_UNKNOWN, // it runs in an environment that is no live call's
};

enum { R_SITE_MAX_STEPS = 48, R_SITE_REACH = 24, R_SITE_LABELS = 2 * R_SITE_REACH + 1 };

struct r_site {
    uint64_t body;       // the shape of the owner's body; 0 in a package
    uint64_t parameters; // and of its parameters
    uint64_t root;       // the shape of the code that is being evaluated; 0 if unknown
    uint8_t owner;
    uint8_t is_guest; // the root is a lazy argument or is run by `eval`, and so may be any part of the owner
    uint8_t is_in_builtin; // that the expression at the end of the steps has called
    uint8_t step_count;
    uint32_t line; // by source reference, or 0; with no file, it counts from the top-level expression's start

    // From the root down to the running expression, or to the one that was compiled: an index for each list.
    uint16_t steps[R_SITE_MAX_STEPS];
    // In byte code, the expressions that the instructions round the running one came from, without repeats
    // in a row. The running one's is in the middle. 0 is none.
    uint32_t labels[R_SITE_LABELS];
    uint32_t is_compiled;
};
