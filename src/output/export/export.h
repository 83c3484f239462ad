// Other tools' formats. Each is written to a page, and errors show in its stream.
#pragma once

#include "analysis/analysis.h"
#include "output/report/page.h"

struct exporter {
    const char *name; // null ends the table
    const char *suffix;
    void (*write)(struct page *page, const struct analysis *analysis);
    bool is_binary;
    const char *reader; // what to open it with
};

extern const struct exporter exporters[];

void export_pprof(struct page *page, const struct analysis *analysis);
void export_pprof_heap(struct page *page, const struct analysis *analysis);
void export_speedscope(struct page *page, const struct analysis *analysis);
void export_folded(struct page *page, const struct analysis *analysis);
void export_flamegraph(struct page *page, const struct analysis *analysis);
void export_perfetto(struct page *page, const struct analysis *analysis);
void export_pstats(struct page *page, const struct analysis *analysis);
void export_rprof(struct page *page, const struct analysis *analysis);
