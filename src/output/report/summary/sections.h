// The parts of the summary. Each prints nothing if it has nothing to say, and has a line in summary.c.
#pragma once

#include "analysis/job/wall_split.h"
#include "analysis/query/query.h"
#include "output/report/page.h"

// Returns the seconds of wall time that it is about, or INFINITY to come first. Where the summary is too
// long, its tables lose their last rows.
typedef double costed_section(struct page *page, const struct analysis *analysis,
                              const struct wall_times *wall);
#define NO_WALL __attribute__((unused)) const struct wall_times *wall

// For page_mark_row: a line that is cut before any row of a table.
#define PLACE_OF_EXTRA SIZE_MAX

// If there are more rows than were shown, says how many, and which option of `sonde report` shows them.
void section_say_more(struct page *page, size_t count, size_t shown, const char *option);

// job.c
char *describe_fate(const struct totals *job); // the caller frees it
void section_title(struct page *page, const struct analysis *analysis);
void section_stretch(struct page *page, const struct analysis *analysis);
void section_moment(struct page *page, const struct analysis *analysis); // the job, and when a snapshot is of
costed_section section_resources;

// failure.c
void section_failure(struct page *page, const struct analysis *analysis);

// code.c
costed_section section_functions;

// lines.c
costed_section section_own_lines;
void section_scripts(struct page *page, const struct analysis *analysis);

// workers.c
costed_section section_programs;
costed_section section_idle_lines;
costed_section section_pools;

// memory.c
costed_section section_memory, section_gpu_memory;

// mpi.c
costed_section section_mpi, section_nccl;
costed_section section_rank_places;

// regions.c
costed_section section_regions;
costed_section section_counters;
costed_section section_events;

// counts.c
void section_counts(struct page *page, const struct analysis *analysis);
bool section_count_gaps(struct page *page, const struct analysis *analysis); // false if none are missing

// waits.c
costed_section section_waits;
void section_starvation(struct page *page, const struct analysis *analysis);
costed_section section_places;

// files.c
costed_section section_files;

// gpu.c
void section_gpus(struct page *page, const struct analysis *analysis);
costed_section section_gpu_work;

// findings.c
void section_findings(struct page *page, const struct analysis *analysis);
void findings_print_all(struct page *page, const struct analysis *analysis, size_t row_limit); // 0 for none

// trust.c
void section_gaps(struct page *page, const struct analysis *analysis);
void section_problems(struct page *page, const struct analysis *analysis);
void section_samples(struct page *page, const struct analysis *analysis);
