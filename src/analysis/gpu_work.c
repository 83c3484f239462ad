#include "analysis/gpu_work.h"

#include "analysis/place.h"
#include "analysis/site.h"
#include "channel/gpu.h"
#include "core/alloc.h"
#include "symbols/names.h"

#include <string.h>

// The tallies of one kernel or kind of copy, from one site or from all.
struct group {
    uint32_t name, kind, host_memory;
    struct site site;
    uint32_t unused; // so that the key has no padding
    double sums[WORK_KIND];
    uint32_t longest; // the tally with the longest launch
    struct site heaviest_site;
    double heaviest_ns;
};

static bool is_selected(const struct analysis *analysis, const struct tally *tally)
{
    // Work is added up by a thread of the probe's, whichever launched it.
    uint32_t process = profile_thread(analysis->profile, tally->thread)->process;
    return tally->kind == TALLY_GPU_WORK ? analysis->processes[process].is_selected
                                         : analysis->threads[tally->thread].is_selected;
}

static char *readable(const struct profile *profile, uint32_t symbol)
{
    struct buffer name = {0};
    name_from_symbol(profile_string(profile, symbol), &name);
    buffer_text(&name, "");
    return name.bytes;
}

static bool have_one_name(const char *left, const char *right)
{
    AUTO(buffer_free) struct buffer a = {0}, b = {0};
    name_without_arguments(left, &a);
    name_without_arguments(right, &b);
    return a.size && b.size && strcmp(a.bytes, b.bytes) == 0;
}

// `kernel<<<...>>>()` calls a host function that has the kernel's name and its line, and that one a stub.
// Neither is where the kernel was launched.
static uint32_t above_stubs(const struct profile *profile, uint32_t stack, uint32_t kernel)
{
    uint32_t above = 0;
    for (uint32_t at = stack; at; at = profile_stack(profile, at)->parent)
        if (strstr(function_name(profile, stack_tip(profile, at)->function), "__device_stub_"))
            above = profile_stack(profile, at)->parent;
    if (!above)
        return stack;
    AUTO(text_free) char *name = readable(profile, kernel);
    bool is_namesake = have_one_name(name, function_name(profile, stack_tip(profile, above)->function));
    return is_namesake ? profile_stack(profile, above)->parent : above;
}

static void add_to(struct group *group, const struct analysis *analysis, const double *sums, uint32_t longest)
{
    for (int counter = 0; counter < WORK_KIND; counter++)
        group->sums[counter] += sums[counter];
    if (!group->longest || tallies_get(&analysis->tallies, longest, WORK_LONGEST_NS) >
                               tallies_get(&analysis->tallies, group->longest, WORK_LONGEST_NS))
        group->longest = longest;
}

static struct table group_by_site(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    struct table groups = TABLE_OF(struct group, sums);
    AUTO(alloc_free) struct site *sites = NULL;
    for (uint32_t id = 1; id < profile_count(profile, ROW_TALLY); id++) {
        const struct tally *tally = profile_tally(profile, id);
        if (tally->kind != TALLY_GPU_WORK || !is_selected(analysis, tally) ||
            !tallies_get(&analysis->tallies, id, WORK_CALLS))
            continue;
        sites = sites ? sites : sites_find(analysis);
        struct group key = {tally->name, (uint32_t)tallies_get(&analysis->tallies, id, WORK_KIND),
                            (uint32_t)tallies_get(&analysis->tallies, id, WORK_HOST_MEMORY),
                            site_of(sites, above_stubs(profile, tally->stack, tally->name), STATE_RUNNING)};
        key.site.call = 0;
        for (int counter = 0; counter < WORK_KIND; counter++)
            key.sums[counter] = (double)tallies_get(&analysis->tallies, id, (size_t)counter);
        struct group *group = table_upsert(&groups, &key, NULL);
        add_to(group, analysis, key.sums, id);
        group->heaviest_site = key.site;
    }
    return groups;
}

static struct table group_by_name(const struct analysis *analysis)
{
    AUTO(table_free) struct table by_site = group_by_site(analysis);
    struct table groups = TABLE_OF(struct group, sums);
    TABLE_EACH (const struct group, part, &by_site) {
        struct group *group =
            table_upsert(&groups, &(struct group){part->name, part->kind, part->host_memory}, NULL);
        add_to(group, analysis, part->sums, part->longest);
        if (part->sums[WORK_TIME_NS] >= group->heaviest_ns) {
            group->heaviest_ns = part->sums[WORK_TIME_NS];
            group->heaviest_site = part->site;
        }
    }
    return groups;
}

enum { PLACE_FIELD_COUNT = 5, MOST_FIELDS = 24 };
// clang-format off
#define PLACE_FIELDS {"function", FIELD_FUNCTION}, {"file", FIELD_PLACE, "your line"}, {"line", FIELD_INTEGER}, \
                     {"source", FIELD_TEXT}, {"stale", FIELD_FLAG}
// clang-format on

// The fields of the place come last.
static void add_row(struct sheet *sheet, const struct analysis *analysis, const struct site *site,
                    union cell cells[MOST_FIELDS])
{
    const struct frame *own = profile_frame(analysis->profile, site->own_frame);
    union cell *place = cells + sheet->field_count - PLACE_FIELD_COUNT;
    *place++ = site->function ? cell_function(analysis->profile, site->function) : cell_text(NULL);
    *place++ = cell_file(analysis->profile, own->file);
    *place++ = cell_nonzero(own->line);
    *place++ = cell_source(analysis, sheet, own);
    *place = cell_is_stale(analysis->profile, own);
    sheet_add(sheet, cells);
}

static union cell cell_time(const struct group *group)
{
    bool is_timed = group->sums[WORK_UNTIMED] < group->sums[WORK_CALLS];
    return cell_number(is_timed ? group->sums[WORK_TIME_NS] / 1e9 : NAN);
}

static union cell cell_shape(struct sheet *sheet, const uint64_t *sizes)
{
    struct buffer text = {0};
    int axes = sizes[2] > 1 ? 3 : sizes[1] > 1 ? 2 : 1;
    for (int axis = 0; axis < axes; axis++)
        buffer_format(&text, "%s%llu", axis ? "x" : "", (unsigned long long)sizes[axis]);
    return sheet_keep(sheet, text.bytes);
}

static const struct field kernel_fields[] = {
    {"name", FIELD_FUNCTION, "kernel"},
    {"symbol", FIELD_TEXT},
    {"calls", FIELD_INTEGER},
    {"time_s", FIELD_SECONDS, "seconds"},
    {"mean_ns", FIELD_INTEGER, "mean ns"},
    {"longest_ns", FIELD_INTEGER},
    {"grid", FIELD_TEXT},
    {"block", FIELD_TEXT},
    {"registers", FIELD_INTEGER, "regs"},
    {"shared_bytes", FIELD_BYTES, "shared"},
    {"dynamic_shared_bytes", FIELD_BYTES},
    {"occupancy_percent", FIELD_PERCENT, "occupancy"},
    PLACE_FIELDS,
    {0},
};

struct sheet gpu_kernels_sheet(const struct analysis *analysis)
{
    struct sheet sheet = sheet_new(analysis->profile, kernel_fields);
    AUTO(table_free) struct table groups = group_by_name(analysis);
    TABLE_EACH (const struct group, group, &groups) {
        if (group->kind != GPU_KERNEL)
            continue;
        uint64_t longest[WORK_COUNTERS];
        for (size_t counter = 0; counter < WORK_COUNTERS; counter++)
            longest[counter] = tallies_get(&analysis->tallies, group->longest, counter);
        add_row(
            &sheet, analysis, &group->heaviest_site,
            (union cell[MOST_FIELDS]){
                sheet_keep(&sheet, readable(analysis->profile, group->name)),
                cell_string(analysis->profile, group->name),
                cell_number(group->sums[WORK_CALLS]),
                cell_time(group),
                cell_number(group->sums[WORK_TIME_NS] /
                            (group->sums[WORK_CALLS] - group->sums[WORK_UNTIMED])),
                cell_nonzero((double)longest[WORK_LONGEST_NS]),
                cell_shape(&sheet, &longest[WORK_GRID_X]),
                cell_shape(&sheet, &longest[WORK_BLOCK_X]),
                cell_number((double)longest[WORK_REGISTERS]),
                cell_number((double)(longest[WORK_STATIC_SHARED_BYTES] + longest[WORK_DYNAMIC_SHARED_BYTES])),
                cell_number((double)longest[WORK_DYNAMIC_SHARED_BYTES]),
                cell_number((cell_nonzero((double)longest[WORK_OCCUPANCY_PPM]).number - 1) / 1e4),
            });
    }
    sheet_sort(&sheet, "time_s");
    return sheet;
}

static const char *host_memory_name(uint32_t kind)
{
    static const char *const names[] = {NULL, "pageable", "pinned", "managed"};
    return kind < COUNT_OF(names) ? names[kind] : NULL;
}

static const struct field copy_fields[] = {
    {"direction", FIELD_TEXT},
    {"host_memory", FIELD_TEXT, "memory"},
    {"calls", FIELD_INTEGER},
    {"bytes", FIELD_BYTES},
    {"time_s", FIELD_SECONDS, "seconds"},
    {"bytes_per_s", FIELD_BYTES, "each second"},
    PLACE_FIELDS,
    {0},
};

struct sheet gpu_copies_sheet(const struct analysis *analysis)
{
    struct sheet sheet = sheet_new(analysis->profile, copy_fields);
    AUTO(table_free) struct table groups = group_by_name(analysis);
    TABLE_EACH (const struct group, group, &groups)
        if (group->kind != GPU_KERNEL)
            add_row(&sheet, analysis, &group->heaviest_site,
                    (union cell[MOST_FIELDS]){
                        cell_string(analysis->profile, group->name),
                        cell_text(host_memory_name(group->host_memory)),
                        cell_number(group->sums[WORK_CALLS]),
                        cell_number(group->sums[WORK_BYTES]),
                        cell_time(group),
                        cell_number(group->sums[WORK_BYTES] / cell_time(group).number),
                    });
    sheet_sort(&sheet, "time_s");
    return sheet;
}

static const struct field line_fields[] = {
    {"name", FIELD_FUNCTION, "work"},
    {"host_memory", FIELD_TEXT, "memory"},
    {"calls", FIELD_INTEGER},
    {"estimated_calls", FIELD_INTEGER, "estimated"},
    {"bytes", FIELD_BYTES},
    {"time_s", FIELD_SECONDS, "seconds"},
    PLACE_FIELDS,
    {0},
};

struct sheet gpu_lines_sheet(const struct analysis *analysis)
{
    struct sheet sheet = sheet_new(analysis->profile, line_fields);
    AUTO(table_free) struct table groups = group_by_site(analysis);
    TABLE_EACH (const struct group, group, &groups)
        add_row(&sheet, analysis, &group->site,
                (union cell[MOST_FIELDS]){
                    sheet_keep(&sheet, readable(analysis->profile, group->name)),
                    cell_text(host_memory_name(group->host_memory)),
                    cell_number(group->sums[WORK_CALLS]),
                    cell_number(group->sums[WORK_GUESSED]),
                    cell_number(group->kind == GPU_KERNEL ? NAN : group->sums[WORK_BYTES]),
                    cell_time(group),
                });
    sheet_sort(&sheet, "time_s");
    return sheet;
}

struct host_time {
    struct site site;
    uint32_t name, unused;
    double calls, time_s;
};

static const struct field wait_fields[] = {{"call", FIELD_FUNCTION, "in"},
                                           {"calls", FIELD_INTEGER},
                                           {"time_s", FIELD_SECONDS, "seconds"},
                                           PLACE_FIELDS,
                                           {0}};

struct sheet gpu_waits_sheet(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    AUTO(table_free) struct table waits = TABLE_OF(struct host_time, calls);
    AUTO(alloc_free) struct site *sites = NULL;
    for (uint32_t id = 1; id < profile_count(profile, ROW_TALLY); id++) {
        const struct tally *tally = profile_tally(profile, id);
        if (tally->kind != TALLY_GPU_CALL || tally->key == CALL_LAUNCH || !is_selected(analysis, tally))
            continue;
        sites = sites ? sites : sites_find(analysis);
        struct host_time key = {site_of(sites, tally->stack, STATE_RUNNING), tally->name};
        key.site.call = 0;
        struct host_time *wait = table_upsert(&waits, &key, NULL);
        wait->calls += (double)tallies_get(&analysis->tallies, id, CALL_COUNT);
        wait->time_s += (double)tallies_get(&analysis->tallies, id, CALL_TIME) / 1e9;
    }
    struct sheet sheet = sheet_new(profile, wait_fields);
    TABLE_EACH (const struct host_time, wait, &waits)
        if (wait->calls > 0)
            add_row(&sheet, analysis, &wait->site,
                    (union cell[MOST_FIELDS]){cell_string(profile, wait->name), cell_number(wait->calls),
                                              cell_number(wait->time_s)});
    sheet_sort(&sheet, "time_s");
    return sheet;
}

static const struct field idle_fields[] = {{"time_s", FIELD_SECONDS, "seconds"}, SITE_FIELDS, {0}};

struct sheet gpu_idle_sheet(const struct analysis *analysis)
{
    const struct table *rows = &analysis->profile->tables[ROW_GPU_IDLE];
    AUTO(table_free) struct table places = TABLE_OF(struct host_time, calls);
    AUTO(alloc_free) struct site *sites = rows->count ? sites_find(analysis) : NULL;
    TABLE_EACH (const struct gpu_idle, idle, rows) {
        struct host_time key = {site_of(sites, idle->stack, (uint32_t)idle->state)};
        key.site.call = key.site.own_frame ? 0 : key.site.call;
        if (analysis->threads[idle->thread].is_selected)
            ((struct host_time *)table_upsert(&places, &key, NULL))->time_s += (double)idle->weight_us / 1e6;
    }
    struct sheet sheet = sheet_new(analysis->profile, idle_fields);
    TABLE_EACH (const struct host_time, place, &places) {
        union cell cells[1 + SITE_FIELD_COUNT] = {cell_number(place->time_s)};
        site_cells(analysis, &place->site, &sheet, cells + 1);
        sheet_add(&sheet, cells);
    }
    sheet_sort(&sheet, "time_s");
    return sheet;
}

static const struct field total_fields[] = {
    {"operations", FIELD_INTEGER},
    {"untimed_operations", FIELD_INTEGER},
    {"estimated_operations", FIELD_INTEGER},
    {"work_s", FIELD_SECONDS},
    {"launch_s", FIELD_SECONDS},
    {"wait_s", FIELD_SECONDS},
    {"spans", FIELD_INTEGER},
    {"spans_thinned", FIELD_FLAG},
    {0},
};

struct sheet gpu_totals_sheet(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    double work[WORK_KIND] = {0}, launch_ns = 0, wait_ns = 0;
    bool is_traced = false, is_thinned = false;
    for (uint32_t id = 1; id < profile_count(profile, ROW_TALLY); id++) {
        const struct tally *tally = profile_tally(profile, id);
        if (!is_selected(analysis, tally))
            continue;
        for (size_t counter = 0; tally->kind == TALLY_GPU_WORK && counter < WORK_KIND; counter++)
            work[counter] += (double)tallies_get(&analysis->tallies, id, counter);
        if (tally->kind == TALLY_GPU_CALL)
            *(tally->key == CALL_LAUNCH ? &launch_ns : &wait_ns) +=
                (double)tallies_get(&analysis->tallies, id, CALL_TIME);
    }
    TABLE_EACH (const struct gpu, gpu, &profile->tables[ROW_GPU])
        is_traced |= (gpu->flags & GPU_TRACED) != 0;
    TABLE_EACH (const struct gpu_span, span, &profile->tables[ROW_GPU_SPAN])
        is_thinned |= span->count > 1;
    double known = is_traced ? 1 : NAN;
    struct sheet sheet = sheet_new(profile, total_fields);
    sheet_add(&sheet,
              (union cell[]){cell_number(known * work[WORK_CALLS]), cell_number(known * work[WORK_UNTIMED]),
                             cell_number(known * work[WORK_GUESSED]),
                             cell_number(known * work[WORK_TIME_NS] / 1e9),
                             cell_number(known * launch_ns / 1e9), cell_number(known * wait_ns / 1e9),
                             cell_number(profile->tables[ROW_GPU_SPAN].count), cell_number(is_thinned)});
    return sheet;
}
