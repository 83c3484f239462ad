// The parts of the summary. Each prints nothing if it has nothing to say, and has a line in summary.c.
#pragma once

#include "analysis/query/query.h"
#include "output/report/page.h"

// If there are more rows than were shown, says how many, and which option of `sonde report` shows them.
void section_say_more(struct page *page, size_t count, size_t shown, const char *option);

// job.c
char *describe_fate(const struct totals *job); // the caller frees it
void section_title(struct page *page, const struct analysis *analysis);
void section_stretch(struct page *page, const struct analysis *analysis);
void section_moment(struct page *page, const struct analysis *analysis); // the job, and when a snapshot is of
void section_resources(struct page *page, const struct analysis *analysis);

// code.c
void section_functions(struct page *page, const struct analysis *analysis);
void section_own_lines(struct page *page, const struct analysis *analysis);

// scripts.c
void section_scripts(struct page *page, const struct analysis *analysis);
// The first rows of own_lines_table, with how each divides. It prints nothing unless one is a script's.
bool print_script_lines(struct page *page, const struct sheet *lines, size_t count);

// mpi.c
void section_mpi(struct page *page, const struct analysis *analysis);
void section_rank_places(struct page *page, const struct analysis *analysis);

// regions.c
void section_regions(struct page *page, const struct analysis *analysis);
void section_counters(struct page *page, const struct analysis *analysis);
void section_events(struct page *page, const struct analysis *analysis);

// counts.c
void section_counts(struct page *page, const struct analysis *analysis);
bool section_count_gaps(struct page *page, const struct analysis *analysis); // false if none are missing

// waits.c
void section_waits(struct page *page, const struct analysis *analysis);
void section_starvation(struct page *page, const struct analysis *analysis);
void section_places(struct page *page, const struct analysis *analysis);

// gpu.c
void section_gpus(struct page *page, const struct analysis *analysis);
void section_gpu_work(struct page *page, const struct analysis *analysis);

// findings.c
void section_findings(struct page *page, const struct analysis *analysis);
void findings_print_all(struct page *page, const struct analysis *analysis, size_t row_limit); // 0 for none

// trust.c
void section_gaps(struct page *page, const struct analysis *analysis);
void section_problems(struct page *page, const struct analysis *analysis);
void section_samples(struct page *page, const struct analysis *analysis);
