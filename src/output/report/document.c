#include "output/report/document.h"

#include "analysis/code/call_counts.h"
#include "analysis/code/events.h"
#include "analysis/code/hotspots.h"
#include "analysis/code/scripts.h"
#include "analysis/findings/findings.h"
#include "analysis/gpu/devices.h"
#include "analysis/gpu/host.h"
#include "analysis/gpu/work.h"
#include "analysis/job/resources.h"
#include "analysis/mpi/balance.h"
#include "analysis/mpi/calls.h"
#include "analysis/mpi/rank_places.h"
#include "analysis/mpi/rank_times.h"
#include "analysis/regions/counters.h"
#include "analysis/regions/regions.h"
#include "analysis/threads/cores.h"
#include "analysis/threads/positions.h"
#include "analysis/threads/tasks.h"
#include "analysis/threads/waits.h"
#include "analysis/trust.h"
#include "output/report/counters.h"
#include "output/report/json.h"

#include <string.h>

// It rises only when a name goes or changes its meaning.
enum { SCHEMA_VERSION = 1 };

static void put_problems(struct page *page, const struct analysis *analysis)
{
    buffer_text(&page->text, "[");
    for (size_t i = 0; i < analysis->profile->problems.count; i++) {
        buffer_text(&page->text, i ? ", " : "");
        json_put_string(page, analysis->profile->problems.items[i]);
    }
    buffer_text(&page->text, "]");
}

static void put_findings_withheld(struct page *page, const struct analysis *analysis)
{
    json_put_string(page, findings_withheld(analysis));
}

// Each has `rows`, `object` or `put`.
struct part {
    const char *key; // null ends a table
    struct sheet (*rows)(const struct analysis *analysis);
    struct sheet (*object)(const struct analysis *analysis);
    void (*put)(struct page *page, const struct analysis *analysis);
    const struct part *inner; // more members of the object
    bool has_counters;        // the rows do, as in analysis/regions/counters.h
};

static const struct part gpu_parts[] = {
    {"devices", gpu_devices_sheet},   {"kernels", gpu_kernels_sheet},
    {"copies", gpu_copies_sheet},     {"lines", gpu_lines_sheet},
    {"waits", gpu_waits_sheet},       {"idle", gpu_idle_sheet},
    {"timeline", gpu_timeline_sheet}, {0},
};

static const struct part parts[] = {
    {"cpu_percent", .object = cpu_sheet},
    {"memory_bytes", .object = memory_sheet},
    {"machine_memory_bytes", .object = machine_memory_sheet},
    {"samples", .object = samples_sheet},
    {"scripts", .object = scripts_sheet},
    {"functions", functions_sheet},
    {"lines", lines_sheet},
    {"own_lines", own_lines_sheet},
    {"calls", call_counts_sheet},
    {"modules", modules_sheet},
    {"waits", waits_sheet},
    {"threads", threads_sheet},
    {"processes", processes_sheet},
    {"unsampled", unsampled_sheet},
    {"positions", positions_sheet},
    {"timeline", timeline_sheet},
    {"ranks", ranks_sheet},
    {"rank_places", rank_places_sheet},
    {"balance", .object = balance_sheet},
    {"mpi", mpi_functions_sheet},
    {"mpi_sites", mpi_sites_sheet},
    {"mpi_sizes", mpi_sizes_sheet},
    {"mpi_peers", mpi_peers_sheet},
    {"regions", regions_sheet, .has_counters = true},
    {"region_mistakes", region_mistakes_sheet},
    {"counters", run_counters_sheet, .has_counters = true},
    {"event_functions", event_functions_sheet},
    {"event_lines", event_lines_sheet},
    {"cores", cores_sheet},
    {"affinity", .object = affinity_sheet},
    {"gpu", .object = gpu_totals_sheet, .inner = gpu_parts},
    {"findings", findings_sheet},
    {"findings_withheld", .put = put_findings_withheld},
    {"unavailable", unavailable_sheet},
    {"problems", .put = put_problems},
    {0},
};

static void put_value(struct page *page, const struct analysis *analysis, const struct part *part);

// Of an object, without its braces.
static void put_members(struct page *page, const struct analysis *analysis, const struct part *part)
{
    AUTO(sheet_free) struct sheet sheet = part->object(analysis);
    json_put_members(page, &sheet, 0);
    for (const struct part *inner = part->inner; inner && inner->key; inner++) {
        buffer_format(&page->text, ",\n\"%s\": ", inner->key);
        put_value(page, analysis, inner);
    }
}

static void put_value(struct page *page, const struct analysis *analysis, const struct part *part)
{
    if (part->rows) {
        AUTO(sheet_free) struct sheet sheet = part->rows(analysis);
        (part->has_counters ? counters_put_rows : json_put_rows)(page, &sheet);
    } else if (part->object) {
        buffer_text(&page->text, "{");
        put_members(page, analysis, part);
        buffer_text(&page->text, "}");
    } else {
        part->put(page, analysis);
    }
}

void document_put_part(struct page *page, const struct analysis *analysis, const char *key)
{
    for (const struct part *part = parts; part->key; part++)
        if (strcmp(part->key, key) == 0)
            put_value(page, analysis, part);
}

void document_print(struct page *page, const struct analysis *analysis)
{
    buffer_format(&page->text, "{\"schema\": %d, ", SCHEMA_VERSION);
    put_members(page, analysis, &(struct part){.object = job_sheet, .inner = parts});
    buffer_text(&page->text, "}\n");
}
