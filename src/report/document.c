#include "report/document.h"

#include "analysis/call_counts.h"
#include "analysis/cores.h"
#include "analysis/events.h"
#include "analysis/hotspots.h"
#include "analysis/mpi/balance.h"
#include "analysis/mpi/calls.h"
#include "analysis/mpi/rank_places.h"
#include "analysis/mpi/rank_times.h"
#include "analysis/positions.h"
#include "analysis/regions.h"
#include "analysis/resources.h"
#include "analysis/scripts.h"
#include "analysis/tasks.h"
#include "analysis/trust.h"
#include "analysis/waits.h"
#include "findings/findings.h"
#include "report/counters.h"
#include "report/json.h"
#include "report/sections.h"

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

// Each has one of the members after its key.
static const struct part {
    const char *key;
    struct sheet (*rows)(const struct analysis *analysis);
    struct sheet (*object)(const struct analysis *analysis);
    void (*put)(struct page *page, const struct analysis *analysis);
} parts[] = {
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
    {"regions", .put = put_regions},
    {"region_mistakes", region_mistakes_sheet},
    {"counters", .put = put_run_counters},
    {"event_functions", event_functions_sheet},
    {"event_lines", event_lines_sheet},
    {"cores", cores_sheet},
    {"affinity", .object = affinity_sheet},
    {"gpu", .put = gpu_put_json},
    {"findings", findings_sheet},
    {"findings_withheld", .put = findings_put_withheld},
    {"unavailable", unavailable_sheet},
    {"problems", .put = put_problems},
};

static void put_part(struct page *page, const struct analysis *analysis, const struct part *part)
{
    if (part->rows) {
        AUTO(sheet_free) struct sheet sheet = part->rows(analysis);
        json_put_rows(page, &sheet);
    } else if (part->object) {
        AUTO(sheet_free) struct sheet sheet = part->object(analysis);
        buffer_text(&page->text, "{");
        json_put_members(page, &sheet, 0);
        buffer_text(&page->text, "}");
    } else {
        part->put(page, analysis);
    }
}

void document_put_part(struct page *page, const struct analysis *analysis, const char *key)
{
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (strcmp(parts[i].key, key) == 0)
            put_part(page, analysis, &parts[i]);
}

void document_print(struct page *page, const struct analysis *analysis)
{
    AUTO(sheet_free) struct sheet job = job_sheet(analysis);
    buffer_format(&page->text, "{\"schema\": %d, ", SCHEMA_VERSION);
    json_put_members(page, &job, 0);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        buffer_format(&page->text, ",\n\"%s\": ", parts[i].key);
        put_part(page, analysis, &parts[i]);
    }
    buffer_text(&page->text, "}\n");
}
