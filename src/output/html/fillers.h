// Each of these fills an empty series for one view of the report.
#pragma once

#include "output/html/row_index.h"
#include "output/html/series.h"
#include "output/report/views.h"

struct filling {
    struct series *series;
    const struct analysis *analysis;
    const struct view *view;
    const struct sheet *whole;    // the view's sheet for the whole run
    const struct row_index *rows; // of that, by the keys that tables.c gives
};

typedef void series_filler(const struct filling *filling);

// tally_series.c
series_filler fill_mpi_calls, fill_mpi_sizes, fill_regions, fill_counters, fill_gpu_waits;

// task_series.c
series_filler fill_threads, fill_processes, fill_ranks;

// sample_series.c
series_filler fill_waits, fill_events;

// gpu_series.c
series_filler fill_gpu_work, fill_gpu_idle, fill_gpus;

// The rows of a table of sites, which are named by SITE_KEYS, each found once.
#define SITE_KEYS "function", "file", "line", "state", "call"
struct site;
struct site_rows {
    const struct filling *filling;
    struct site *by_stack;
    struct table known;
};

struct site_rows site_rows_new(const struct filling *filling);
uint32_t site_rows_find(struct site_rows *rows, const struct site *site);
void site_rows_free(struct site_rows *rows);
