#include "analysis/gpu/work.h"

#include "analysis/gpu/collectives.h"
#include "analysis/gpu/host.h"
#include "analysis/gpu/launches.h"
#include "analysis/gpu/sites.h"
#include "core/buffer.h"

enum { KERNELS, COPIES, ALL_BY_SITE, SITES_ALONE };

static void add_tally(const struct launches *launches, struct gpu_work_row *row, uint32_t id)
{
    const struct tallies *tallies = &launches->query->analysis->tallies;
    launches_add(launches, &row->calls, id, WORK_CALLS, 1);
    launches_add(launches, &row->timed_calls, id, WORK_CALLS, 1);
    launches_add(launches, &row->timed_calls, id, WORK_UNTIMED, -1);
    launches_add(launches, &row->estimated_calls, id, WORK_GUESSED, 1);
    launches_add(launches, &row->time_s, id, WORK_TIME_NS, 1e-9);
    launches_add(launches, &row->bytes, id, WORK_BYTES, 1);
    launches_add(launches, &row->untraced_calls, id, WORK_SKIPPED, 1);
    row->variance_s2 += (double)tallies_get(tallies, id, WORK_VARIANCE) * pow(VARIANCE_UNIT_NS / 1e9, 2);
    row->was_timed |= tallies_get(tallies, id, WORK_UNTIMED) < tallies_get(tallies, id, WORK_CALLS);
    if (!row->longest ||
        tallies_get(tallies, id, WORK_LONGEST_NS) > tallies_get(tallies, row->longest, WORK_LONGEST_NS))
        row->longest = id;
}

static void emit(struct query *query)
{
    struct site_time {
        struct site site;
        uint64_t row;
        double time_ns;
    };
    const struct analysis *analysis = query->analysis;
    AUTO(gpu_sites_free) struct gpu_sites sites = {analysis};
    AUTO(launches_free) struct launches launches = launches_find(query);
    AUTO(table_free) struct table times = TABLE_OF(struct site_time, time_ns);
    for (uint32_t id = 1; id < profile_count(query->profile, ROW_TALLY); id++) {
        const struct tally *tally = profile_tally(query->profile, id);
        if (tally->kind != TALLY_GPU_WORK || !gpu_tally_is_selected(analysis, tally) ||
            !tallies_get(&analysis->tallies, id, WORK_CALLS))
            continue;
        struct gpu_work_key key = {tally->name, (uint32_t)tallies_get(&analysis->tallies, id, WORK_KIND),
                                   (uint32_t)tallies_get(&analysis->tallies, id, WORK_HOST_MEMORY)};
        if (query->variant == (key.kind == GPU_KERNEL ? COPIES : KERNELS) ||
            (query->variant == SITES_ALONE && tally_is_collective(query->profile, tally)))
            continue;
        struct site site = gpu_site_of(&sites, tally->stack);
        key.site = query->variant == ALL_BY_SITE ? site : key.site;
        key = query->variant == SITES_ALONE ? (struct gpu_work_key){.site = site} : key;
        struct gpu_work_row *row = query_row(query, &key);
        if (query->variant == SITES_ALONE)
            launches_add(&launches, NULL, id, WORK_TIME_NS, 1e-9);
        add_tally(&launches, row, id);
        if (query->steps && query->variant <= COPIES)
            launches_add(&launches, query_site(query, row, site), id, WORK_TIME_NS, 1e-9);
        struct site_time *time =
            table_upsert(&times, &(struct site_time){site, table_index(&query->rows, row)}, NULL);
        time->time_ns += growth_in_stretch(analysis, id, WORK_TIME_NS);
        if (time->time_ns >= row->heaviest_ns) {
            row->heaviest_ns = time->time_ns;
            row->heaviest_site = site;
        }
    }
}

static union cell cell_shape(struct sheet *sheet, const uint64_t *sizes)
{
    struct buffer text = {0};
    int axes = sizes[2] > 1 ? 3 : sizes[1] > 1 ? 2 : 1;
    for (int axis = 0; axis < axes; axis++)
        buffer_format(&text, "%s%llu", axis ? "x" : "", (unsigned long long)sizes[axis]);
    return sheet_keep(sheet, text.bytes);
}

static bool describe(struct query *query, void *untyped)
{
    static const char *const memories[] = {NULL, "pageable", "pinned", "managed"};
    struct gpu_work_row *row = untyped;
    row->name = sheet_keep(&query->sheet, gpu_readable_name(query->profile, row->key.name)).text;
    row->symbol = cell_string(query->profile, row->key.name).text;
    row->host_memory = row->key.memory < COUNT_OF(memories) ? memories[row->key.memory] : NULL;
    row->place = gpu_place_of(query->analysis, &query->sheet, &row->heaviest_site);
    row->time_s = row->was_timed ? row->time_s : NAN;
    row->error_s = row->variance_s2 > 0 ? 1.96 * sqrt(row->variance_s2) : NAN;
    row->bytes = row->key.kind == GPU_KERNEL ? NAN : row->bytes;
    return true;
}

static bool describe_kernel(struct query *query, void *untyped)
{
    struct gpu_work_row *row = untyped;
    uint64_t longest[WORK_COUNTERS];
    for (size_t counter = 0; counter < WORK_COUNTERS; counter++)
        longest[counter] = tallies_get(&query->analysis->tallies, row->longest, counter);
    row->longest_s = cell_nonzero((double)longest[WORK_LONGEST_NS] / 1e9).number;
    row->grid = cell_shape(&query->sheet, &longest[WORK_GRID_X]).text;
    row->block = cell_shape(&query->sheet, &longest[WORK_BLOCK_X]).text;
    row->registers = (double)longest[WORK_REGISTERS];
    row->shared_bytes = (double)(longest[WORK_STATIC_SHARED_BYTES] + longest[WORK_DYNAMIC_SHARED_BYTES]);
    row->dynamic_shared_bytes = (double)longest[WORK_DYNAMIC_SHARED_BYTES];
    row->occupancy_percent = (cell_nonzero((double)longest[WORK_OCCUPANCY_PPM]).number - 1) / 1e4;
    return describe(query, row);
}

#define CALLS_COLUMN COLUMN(gpu_work_row, calls, FIELD_COUNT, .role = ROLE_SUM)
#define BYTES_COLUMN COLUMN(gpu_work_row, bytes, FIELD_BYTES, .role = ROLE_SUM)
#define TIME_COLUMNS                                                                           \
    COLUMN(gpu_work_row, time_s, FIELD_DURATION, "time", ROLE_SUM),                            \
        COLUMN(gpu_work_row, error_s, FIELD_DURATION, "±", ROLE_WHOLE_RUN, .is_sparse = true), \
        COLUMN(gpu_work_row, untraced_calls, FIELD_COUNT, "untraced", ROLE_SUM, .is_sparse = true)

static const struct field kernel_fields[] = {
    COLUMN(gpu_work_row, name, FIELD_FUNCTION, "kernel"),
    COLUMN(gpu_work_row, symbol, FIELD_TEXT),
    CALLS_COLUMN,
    TIME_COLUMNS,
    COLUMN(gpu_work_row, mean_s, FIELD_DURATION, "mean", RATIO(gpu_work_row, time_s, timed_calls)),
    COLUMN(gpu_work_row, longest_s, FIELD_DURATION, .role = ROLE_WHOLE_RUN),
    COLUMN(gpu_work_row, grid, FIELD_TEXT),
    COLUMN(gpu_work_row, block, FIELD_TEXT),
    COLUMN(gpu_work_row, registers, FIELD_INTEGER, "regs"),
    COLUMN(gpu_work_row, shared_bytes, FIELD_BYTES, "shared"),
    COLUMN(gpu_work_row, dynamic_shared_bytes, FIELD_BYTES),
    COLUMN(gpu_work_row, occupancy_percent, FIELD_PERCENT, "occupancy"),
    PLACE_COLUMNS(gpu_work_row),
    {0},
};

static const struct field copy_fields[] = {
    {"direction", FIELD_TEXT, .cell = CELL(gpu_work_row, symbol)},
    COLUMN(gpu_work_row, host_memory, FIELD_TEXT, "memory"),
    CALLS_COLUMN,
    BYTES_COLUMN,
    TIME_COLUMNS,
    COLUMN(gpu_work_row, bytes_per_s, FIELD_BYTES, "each second", RATIO(gpu_work_row, bytes, time_s)),
    PLACE_COLUMNS(gpu_work_row),
    {0},
};

static const struct field line_fields[] = {
    COLUMN(gpu_work_row, name, FIELD_FUNCTION, "work"),
    COLUMN(gpu_work_row, host_memory, FIELD_TEXT, "memory"),
    CALLS_COLUMN,
    COLUMN(gpu_work_row, estimated_calls, FIELD_COUNT, "estimated", ROLE_SUM),
    BYTES_COLUMN,
    TIME_COLUMNS,
    PLACE_COLUMNS(gpu_work_row),
    {0},
};

static const struct field own_line_fields[] = {
    CALLS_COLUMN,
    TIME_COLUMNS,
    COLUMN(gpu_work_row, percent, FIELD_PERCENT, "share", OF_WHOLE(gpu_work_row, time_s)),
    PLACE_COLUMNS(gpu_work_row),
    {0},
};

#define WORK_ROWS .order = {CELL(gpu_work_row, time_s)}, .within = &gpu_totals_table, TYPED_ROWS(gpu_work_row)

const struct table_spec gpu_kernels_table = {
    "kernels",
    kernel_fields,
    WORK_ROWS,
    emit,
    describe_kernel,
    KERNELS,
    .views = {{"kernels",
               "GPU time by kernel",
               {{"time_s", "error_s", "calls", "mean_s", "name", "file", "grid", "block", "registers",
                 "shared_bytes", "occupancy_percent"}},
               no_gpu_work}},
    .page = {"GPU", "Kernels", .overview = {30}, .sites = "your line"},
    .diff = {"kernels", "GPU kernels", CELL(gpu_work_row, time_s), MEASURE_CLOCK, 2, true}};

const struct table_spec gpu_copies_table = {
    "copies",
    copy_fields,
    WORK_ROWS,
    emit,
    describe,
    COPIES,
    .views = {{"copies",
               "copies and memsets on GPUs, by direction",
               {{"time_s", "error_s", "calls", "bytes", "bytes_per_s", "direction", "host_memory", "file"}},
               no_gpu_work}},
    .page = {"GPU", "Copies", .sites = "your line"},
    .diff = {"copies", "GPU copies", CELL(gpu_work_row, time_s), MEASURE_CLOCK, 1, true}};

const struct table_spec gpu_lines_table = {
    "lines",
    line_fields,
    WORK_ROWS,
    emit,
    describe,
    ALL_BY_SITE,
    .views = {{"gpu-lines",
               "GPU time by the line that launched it",
               {{"time_s", "error_s", "calls", "estimated_calls", "name", "host_memory", "file", "source"}},
               no_gpu_work}},
    .page = {"GPU", "Work by line"}};

const struct table_spec gpu_own_lines_table = {
    "own_lines",
    own_line_fields,
    WORK_ROWS,
    .emit = emit,
    .variant = SITES_ALONE,
    .describe = describe,
    .views = {{"gpu-own-lines",
               "all the GPU time of each of your lines",
               {{"percent", "time_s", "error_s", "calls", "file", "source"}},
               no_gpu_work}},
    .page = {"GPU", "GPU time by your line"}};

struct gpu_products gpu_products_find(const struct analysis *analysis, unsigned kinds)
{
    AUTO(sheet_free) struct sheet kernels = query_run(analysis, &gpu_kernels_table);
    struct gpu_products products = {0};
    SHEET_EACH (gpu_work_row, kernel, &kernels) {
        if (!kernel->was_timed || !(kernel_kind_of(kernel->symbol ?: "") & kinds))
            continue;
        products.site = products.time_s > 0 ? products.site : kernel->heaviest_site;
        products.time_s += kernel->time_s;
    }
    return products;
}
