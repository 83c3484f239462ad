#include "output/report/views.h"

#include "analysis/code/call_counts.h"
#include "analysis/code/calls.h"
#include "analysis/code/events.h"
#include "analysis/code/hotspots.h"
#include "analysis/figures.h"
#include "analysis/findings/findings.h"
#include "analysis/gpu/devices.h"
#include "analysis/gpu/host.h"
#include "analysis/gpu/work.h"
#include "analysis/job/resources.h"
#include "analysis/mpi/calls.h"
#include "analysis/mpi/rank_places.h"
#include "analysis/mpi/rank_times.h"
#include "analysis/regions/counters.h"
#include "analysis/regions/regions.h"
#include "analysis/threads/cores.h"
#include "analysis/threads/positions.h"
#include "analysis/threads/tasks.h"
#include "analysis/threads/waits.h"
#include "output/report/counters.h"
#include "output/report/csv.h"
#include "output/report/json.h"
#include "output/report/summary/sections.h"

enum { DEFAULT_ROWS = 40 };

static const char no_samples[] = "No samples were taken.";
static const char no_own_lines[] =
    "No sample is in your own source: build with -g, or name its folder with --own.";
static const char no_mpi[] = "No MPI calls were counted.";
static const char no_regions[] = "The job named no regions.";
static const char no_events[] = "No event was sampled: see --sample-on.";
static const char no_gpus[] = "No GPU was seen.";
static const char no_gpu_work[] = "No such work on a GPU was traced.";
static const char no_waits[] = "No thread was seen waiting.";

const struct view views[VIEWS_MAX] = {
    {"functions",
     "CPU time by function",
     functions_sheet,
     {{"self_percent", "self_s", "total_percent", "total_s", "name", "module", "file"}},
     no_samples},
    {"findings", "all that is worth trying", findings_sheet, .print_prose = findings_print_all},
    {"lines",
     "CPU time by the innermost source line",
     lines_sheet,
     {{"self_percent", "self_s", "total_percent", "file", "function", "source"}},
     "No sample has a source line: build with -g."},
    {"own-lines",
     "CPU time by your own lines, with the libraries they call",
     own_lines_sheet,
     {{"self_percent", "self_s", "total_percent", "file", "function", "source"}},
     no_own_lines},
    {"script-lines",
     "your Python and R lines, split into interpreter, native and import time",
     own_lines_sheet,
     {{"self_percent", "self_s", "interpreter_s", "native_s", "import_s", "file", "function", "source"}},
     "No sample is in your own source: name its folder with --own."},
    {"tree",
     "the call tree",
     tree_sheet,
     {{"total_percent", "total_s", "self_percent", "depth", "module"}},
     no_samples,
     .limit_by = "total_s"},
    {"callers",
     "the lines that call a function",
     NULL,
     {{"percent", "time_s", "function", "file", "own_file"}},
     no_samples,
     .value_name = "FUNCTION",
     .build_for = callers_sheet},
    {"calls",
     "exact counts of calls, by caller",
     call_counts_sheet,
     {{"calls", "self_s", "function", "caller_calls", "caller", "file"}},
     "No calls were counted: build with -pg, or run Python with `sonde --calls`. A thread, process or "
     "region has no counts of its own.",
     .print_gaps = section_count_gaps},
    {"modules",
     "CPU time by program and library",
     modules_sheet,
     {{"self_percent", "self_s", "total_percent", "total_s", "module", "names", "path"}},
     no_samples},
    {"threads",
     "each thread's running, waiting and starved time",
     threads_sheet,
     {{"pid", "tid", "running_s", "waiting_s", "starved_s", "life_s", "name"}},
     "No thread was seen."},
    {"processes",
     "each process's CPU time and memory",
     processes_sheet,
     {{"pid", "parent_pid", "start_s", "cpu_s", "peak_bytes", "threads", "unsampled", "command"}},
     "No process was seen."},
    {"waits",
     "blocked time by your own lines",
     waits_sheet,
     {{"time_s", "delay_s", "threads", "state", "file", "function", "call", "source"}},
     no_waits},
    {"wait-stacks",
     "blocked time by stack",
     wait_stacks_sheet,
     {{"time_s", "delay_s", "threads", "state", "file", "source", "stack"}},
     no_waits},
    {"where",
     "where the threads are now, or last were",
     places_sheet,
     {{"threads", "state", "for_s", "tid", "name", "file", "source", "stack"}},
     "No thread was seen that lived to the end of the job."},
    {"where-ranks",
     "the ranks, grouped by where they are",
     rank_places_sheet,
     {{"count", "state", "call", "file", "function", "ranks"}},
     "The profile has no ranks."},
    {"ranks",
     "each rank's computing and MPI time, host and cores",
     ranks_sheet,
     {{"rank", "wall_s", "compute_s", "mpi_s", "mpi_percent", "work_s", "blocked_s", "starved_s",
       "peak_bytes", "host", "cores"}},
     "The profile has no ranks."},
    {"balance",
     "each function's least, mean and most CPU time over the ranks",
     functions_sheet,
     {{"rank_min_s", "rank_mean_s", "rank_max_s", "max_rank", "name", "module", "file"}},
     no_samples},
    {"balance-lines",
     "the same for your own lines",
     own_lines_sheet,
     {{"rank_min_s", "rank_mean_s", "rank_max_s", "max_rank", "file", "function", "source"}},
     no_own_lines},
    {"mpi",
     "MPI calls by function",
     mpi_functions_sheet,
     {{"percent", "time_s", "calls", "bytes", "mean_bytes", "function"}},
     no_mpi},
    {"mpi-sites",
     "MPI calls by call site",
     mpi_sites_sheet,
     {{"percent", "time_s", "calls", "bytes", "function", "file", "caller", "source"}},
     no_mpi},
    {"mpi-sizes",
     "a histogram of each MPI function's message sizes",
     mpi_sizes_sheet,
     {{"function", "min_bytes", "below_bytes", "messages", "percent"}},
     "No MPI call moved any data.",
     .is_unlimited = true},
    {"mpi-peers",
     "who sends how much to whom",
     mpi_peers_sheet,
     {{"from", "to", "messages", "bytes", "mean_bytes"}},
     "No point-to-point message was counted."},
    {"timeline",
     "CPU, memory and I/O over time",
     timeline_sheet,
     {{"time_s", "cpu_percent", "memory_mean_bytes", "memory_max_bytes", "threads", "read_bytes",
       "written_bytes", "minor_faults", "switches"}},
     "The profile has no readings.",
     .is_unlimited = true},
    {"regions",
     "the regions that the program named, with their counters",
     regions_sheet,
     {{"depth", "calls", "total_s", "self_s", "min_s", "mean_s", "max_s", "threads", "slowest_thread_s"}},
     no_regions,
     .limit_by = "total_s",
     .has_counters = true},
    {"regions-by",
     "the same, with a row for each",
     NULL,
     {{"depth", "where", "calls", "total_s", "self_s", "min_s", "mean_s", "max_s"}},
     no_regions,
     .has_counters = true,
     .value_name = "PART",
     .values = region_parts,
     .build_for = regions_by_sheet},
    {"counters",
     "the whole run's counters, and each core's",
     run_counters_sheet,
     {{"where"}},
     "The whole run was not counted, or only a part of it is selected: see `sonde --counters`.",
     .has_counters = true},
    {"cores",
     "the cores that each thread ran on",
     cores_sheet,
     {{"rank", "tid", "core", "physical_core", "sampled_s", "percent", "name", "host"}},
     no_samples},
    {"events",
     "the event of --sample-on, by function",
     event_functions_sheet,
     {{"percent", "count", "samples", "function", "module", "file"}},
     no_events},
    {"event-lines",
     "the same by your own lines",
     event_lines_sheet,
     {{"percent", "count", "samples", "file", "function", "source"}},
     no_events},
    {"gpus",
     "each GPU's use, memory, power and idle time",
     gpu_devices_sheet,
     {{"host", "number", "used", "utilisation_mean_percent", "memory_max_bytes", "job_memory_bytes",
       "power_mean_w", "energy_j", "busy_s", "idle_s", "other_processes", "name"}},
     no_gpus},
    {"gpu-timeline",
     "each GPU's use, memory and power over time",
     gpu_timeline_sheet,
     {{"time_s", "host", "number", "utilisation_percent", "job_busy_percent", "memory_bytes",
       "job_memory_bytes", "power_w", "other_processes", "throttled_by"}},
     no_gpus,
     .is_unlimited = true},
    {"kernels",
     "GPU time by kernel",
     gpu_kernels_sheet,
     {{"time_s", "calls", "mean_s", "name", "file", "grid", "block", "registers", "shared_bytes",
       "occupancy_percent"}},
     no_gpu_work},
    {"copies",
     "copies and memsets on GPUs, by direction",
     gpu_copies_sheet,
     {{"time_s", "calls", "bytes", "bytes_per_s", "direction", "host_memory", "file"}},
     no_gpu_work},
    {"gpu-lines",
     "GPU time by the line that launched it",
     gpu_lines_sheet,
     {{"time_s", "calls", "estimated_calls", "name", "host_memory", "file", "source"}},
     no_gpu_work},
    {"gpu-waits",
     "the host's time waiting for GPUs, by line",
     gpu_waits_sheet,
     {{"time_s", "calls", "call", "file", "function", "source"}},
     no_gpu_work},
    {"gpu-idle",
     "what the host did while its GPUs had no work",
     gpu_idle_sheet,
     {{"time_s", "state", "file", "function", "call", "source"}},
     "No GPU was seen idle between its first work and its last."},
};

static void print_text(struct page *page, const struct view_request *request, struct sheet *sheet)
{
    const struct view *view = request->view;
    size_t count = sheet->row_count;
    size_t limit = request->row_limit ? request->row_limit : view->is_unlimited ? count : DEFAULT_ROWS;
    if (!count) {
        page_say(page, STYLE_PLAIN, "%s", view->if_empty);
        return;
    }
    if (view->limit_by)
        sheet_keep_largest(sheet, view->limit_by, limit);
    (view->has_counters ? counters_print_sheet : text_print_sheet)(page, sheet, &view->layout, limit);
    if (count > limit)
        page_say(page, STYLE_FAINT, "%s of %s rows; --limit N or --all shows more.",
                 figure_count((double)limit).text, figure_count((double)count).text);
}

void view_print_sheet(struct page *page, const struct view_request *request, struct sheet *sheet)
{
    if (request->format == FORMAT_TEXT) {
        print_text(page, request, sheet);
    } else if (request->format == FORMAT_CSV) {
        csv_print_sheet(page, sheet);
    } else {
        json_put_rows(page, sheet);
        page_end_line(page);
    }
}

struct error *view_print(struct page *page, const struct analysis *analysis,
                         const struct view_request *request)
{
    if (request->view->print_prose && request->format == FORMAT_TEXT) {
        request->view->print_prose(page, analysis, request->row_limit);
        return NULL;
    }
    AUTO(sheet_free) struct sheet sheet = {0};
    if (request->view->build) {
        sheet = request->view->build(analysis);
    } else {
        struct error *err = request->view->build_for(analysis, request->value, &sheet);
        if (err)
            return err;
    }
    view_print_sheet(page, request, &sheet);
    if (request->view->print_gaps && request->format == FORMAT_TEXT)
        request->view->print_gaps(page, analysis);
    return NULL;
}
