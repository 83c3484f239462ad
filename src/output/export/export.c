#include "output/export/export.h"

const struct exporter exporters[] = {
    {"pprof", ".pb.gz", export_pprof, true, "pprof"},
    {"pprof-heap", ".heap.gz", export_pprof_heap, true, "pprof"},
    {"speedscope", ".speedscope.json", export_speedscope, false, "speedscope"},
    {"folded", ".folded", export_folded, false, "flamegraph.pl"},
    {"flamegraph", ".svg", export_flamegraph, false, "a web browser"},
    {"perfetto", ".trace.json", export_perfetto, false, "ui.perfetto.dev"},
    {"pstats", ".pstats", export_pstats, true, "python3 -m pstats"},
    {"rprof", ".Rprof", export_rprof, false, "summaryRprof(lines = \"show\") in R"},
    {0},
};
