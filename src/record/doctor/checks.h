// The checks of `sonde doctor`. Each has a line in doctor.c, and runs as a check.
#pragma once

#include "record/doctor/check_runner.h"

typedef void check_function(const struct check *check, struct answer *answer);

check_function check_machine;                                                    // machine.c
check_function check_sampling, check_ptrace;                                     // sampling.c
check_function check_perf_events, check_counter_libraries, check_counter_groups; // counters.c
check_function check_outside;                                                    // outside.c
check_function check_counter_list;         // those in the check's operand
check_function check_mpi, check_launchers; // mpi.c
check_function check_gpu, check_cupti;     // gpu.c
check_function check_python, check_r;      // interpreters.c
