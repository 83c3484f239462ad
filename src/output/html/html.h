// The offline pages. Errors show in ferror(out).
#pragma once

#include "analysis/diff/comparison.h"
#include "analysis/scaling/study.h"
#include "analysis/sets/set.h"

#include <stdio.h>

void html_write_run(FILE *out, const struct analysis *analysis);
void html_write_set(FILE *out, const struct set *set);
void html_write_difference(FILE *out, const struct side sides[2], const struct comparison *comparison,
                           const char *const paths[2]);
void html_write_study(FILE *out, const struct study *study);
