#include "analysis/tables.h"

#include "analysis/code/call_counts.h"
#include "analysis/code/calls.h"
#include "analysis/code/events.h"
#include "analysis/code/hotspots.h"
#include "analysis/files/files.h"
#include "analysis/findings/findings.h"
#include "analysis/findings/gpu_limit.h"
#include "analysis/gpu/collectives.h"
#include "analysis/gpu/devices.h"
#include "analysis/gpu/host.h"
#include "analysis/gpu/memory.h"
#include "analysis/gpu/work.h"
#include "analysis/job/crashes.h"
#include "analysis/job/resources.h"
#include "analysis/job/wall_split.h"
#include "analysis/memory/lines.h"
#include "analysis/memory/refusals.h"
#include "analysis/mpi/balance.h"
#include "analysis/mpi/calls.h"
#include "analysis/mpi/rank_places.h"
#include "analysis/mpi/rank_times.h"
#include "analysis/regions/regions.h"
#include "analysis/threads/cores.h"
#include "analysis/threads/positions.h"
#include "analysis/threads/tasks.h"
#include "analysis/threads/waits.h"
#include "analysis/trust.h"
#include "analysis/workers/pools.h"
#include "analysis/workers/programs.h"

// clang-format off
const struct table_spec *const all_tables[] = {
    &own_lines_table,
    &functions_table,
    &lines_table,
    &modules_table,
    &event_functions_table,
    &event_lines_table,
    &tree_table,
    &callers_table,
    &call_counts_table,
    &scripts_table,
    &waits_table,
    &wait_stacks_table,
    &crashes_table,
    &files_table,
    &places_table,
    &positions_table,
    &memory_lines_table,
    &memory_stacks_table,
    &refusals_table,
    &regions_table,
    &region_parts_table,
    &region_mistakes_table,
    &run_counters_table,
    &mpi_functions_table,
    &mpi_sites_table,
    &mpi_sizes_table,
    &mpi_peers_table,
    &ranks_table,
    &rank_places_table,
    &balance_table,
    &gpu_totals_table,
    &gpu_limit_table,
    &gpu_kernels_table,
    &gpu_own_lines_table,
    &gpu_copies_table,
    &gpu_lines_table,
    &gpu_collectives_table,
    &gpu_memory_table,
    &gpu_waits_table,
    &gpu_idle_table,
    &gpu_devices_table,
    &gpu_timeline_table,
    &programs_table,
    &threads_table,
    &processes_table,
    &idle_lines_table,
    &pools_table,
    &unsampled_table,
    &cores_table,
    &affinity_table,
    &timeline_table,
    &wall_table,
    &cpu_table,
    &memory_table,
    &machine_memory_table,
    &samples_table,
    &findings_table,
    &unavailable_table,
    NULL,
};
// clang-format on
