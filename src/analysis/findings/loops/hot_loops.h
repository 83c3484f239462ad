// The faults in the hot machine code that the user can rebuild. No other code is decoded.
#pragma once

#include "analysis/analysis.h"

enum fault {
    FAULT_UNOPTIMISED,
    FAULT_STRIDE,
    FAULT_SAME_DIVISOR,
    FAULT_DIVISIONS,
    FAULT_SCALAR,
    FAULT_SCALAR_REDUCTION,
    FAULT_KINDS
};

// All the code that has a fault, and the worst piece of it.
struct fault_total {
    double cpu_s, worst_s;
    uint32_t own_frame, function;
    const char *compiler; // with its flags, where it records them; never null if there is a piece
    bool is_integer;      // of a division
};

struct faults {
    struct fault_total of[FAULT_KINDS];
    double decoded_s;
};

// The caller frees it.
struct faults *faults_find(const struct analysis *analysis);

// Whether a program or library is in no system's or package's folder.
bool module_is_own(const struct profile *profile, uint32_t module);

// The letter or digit of the last -O among a compiler's flags; 0 if the flags are not recorded.
char optimisation_level(const char *compiler);
