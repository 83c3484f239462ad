// Has the compiler's own gcov turn counters into counts of lines.
#pragma once

#include "record/collect/counts/gcda.h"

#include <jansson.h>

// What a job has added to one .gcda file.
struct covered_object {
    char *path;
    struct gcda sum;
    uint64_t compiled_ns; // when its .gcno was written; set by gcov_run
};

// Gives an array with gcov's document for each object. $GCOV names the program, or else it is gcov-N for
// GCC N, or gcov. It is an error if that is another GCC's, or a .gcno is not of the compilation that ran.
struct error *gcov_run(struct covered_object *objects, size_t count, json_t **documents);
