#include "analysis/memory/lines.h"

#include "analysis/code/scripts.h"
#include "analysis/diff/item.h"
#include "analysis/figures.h"
#include "analysis/gpu/sites.h"
#include "analysis/memory/growth.h"
#include "analysis/query/query.h"
#include "core/alloc.h"
#include "core/file.h"
#include "core/match.h"

static const struct {
    const char *key, *words, *named; // the last has a place for the name
} kinds[HOLDING_KINDS] = {
    [HOLDING_UNEXPLAINED] = {"unexplained", "unexplained", "%s, which sonde could not look into"},
    [HOLDING_HEAP] = {"heap", "heap, from the start or an unsampled thread"},
    [HOLDING_MAPPING] = {"mmap", "mmap"},
    [HOLDING_FIRST_TOUCH] = {"first_touch", "a private allocator"},
    [HOLDING_STATIC] = {"static", "static data", "%s (static)"},
    [HOLDING_STACK] = {"stack", "stacks of threads"},
    [HOLDING_FILE] = {"mapped_file", "mapped files", "%s (mapped file)"},
    [HOLDING_SHARED] = {"shared", "shared memory", "%s (shared memory)"},
    [HOLDING_TMPFS] = {"tmpfs", "files in memory", "%s (file in memory)"},
    [HOLDING_CODE] = {"code", "programs and libraries"},
    [HOLDING_FREED] = {"freed", "freed, but kept by malloc for reuse"},
};

// Where a stack has no line of the user's: its innermost script, or else what called the allocator's
// wrappers.
static uint32_t holding_function(const struct profile *profile, uint32_t stack)
{
    uint32_t native = 0;
    for (uint32_t id = stack; id; id = profile_stack(profile, id)->parent) {
        uint32_t at = stack_tip(profile, id)->function;
        const struct function *function = profile_function(profile, at);
        if (function_is_script(function) && (function->file || !native))
            return at;
        if (!native && !(function->flags & FUNCTION_UNNAMED) &&
            !fits_pattern(function_name(profile, at), "@(*[Aa]lloc*|operator new*|std::*|__gnu_cxx::*|*+?)"))
            native = at;
    }
    return native ?: stack_tip(profile, stack)->function;
}

static const char *words_for(struct sheet *sheet, const struct memory_row *row)
{
    const struct function *function = profile_function(sheet->profile, row->key.function);
    const char *home = function_is_script(function) ? cell_file(sheet->profile, function->file).text
                                                    : cell_module(sheet->profile, function->module).text;
    const char *line = row->place.source ?: row->place.function;
    if (line && !row->place.file && home && !strchr("[<", *home) && !strstr(line, path_name(home)))
        line = sheet_keep(sheet, text_format("%s, in %s", line, path_name(home))).text;
    if (line && row->key.kind == HOLDING_FIRST_TOUCH)
        return sheet_keep(sheet, text_format("(first touch) %s", line)).text;
    if (row->name && kinds[row->key.kind].named)
        return sheet_keep(sheet, text_format(kinds[row->key.kind].named, row->name)).text;
    return line ?: kinds[row->key.kind].words;
}

static void describe(const struct analysis *analysis, struct sheet *sheet, struct memory_row *row)
{
    const struct memory_key *key = &row->key;
    row->kind = kinds[key->kind].key;
    row->name = cell_string(analysis->profile, key->name).text;
    row->place = place_of_frame(analysis, sheet, &(struct frame){key->function, key->file, key->line});
    row->place.function = key->function ? row->place.function : NULL;
    row->what = words_for(sheet, row);
    row->stack = cell_id(key->stack);
    row->resident_bytes = round(row->resident_bytes);
    row->allocated_bytes = cell_nonzero(row->allocated_bytes).number;
}

struct builder {
    const struct analysis *analysis;
    struct table rows;
    bool is_by_stack;
    struct gpu_sites gpu_sites;
    uint32_t *functions; // by stack: its holding function plus 1, once that has been asked for
};

static uint32_t function_of(struct builder *builder, uint32_t stack)
{
    uint32_t *known = &builder->functions[stack];
    *known = *known ?: 1 + holding_function(builder->analysis->profile, stack);
    return *known - 1;
}

// To a script, it is all one whether its interpreter takes memory by malloc or by mmap.
static struct memory_key key_of(struct builder *builder, const struct holding *holding)
{
    const struct analysis *analysis = builder->analysis;
    const struct frame *frame = profile_frame(
        analysis->profile, holding->device ? gpu_site_of(&builder->gpu_sites, holding->stack).own_frame
                                           : analysis->stacks[holding->stack].own_frame);
    struct memory_key key = {holding->kind < HOLDING_KINDS ? holding->kind : HOLDING_UNEXPLAINED,
                             holding->name, frame->function ?: function_of(builder, holding->stack),
                             frame->file, frame->line};
    if (key.kind == HOLDING_MAPPING &&
        (!key.function || function_is_script(profile_function(analysis->profile, key.function))))
        key.kind = HOLDING_HEAP;
    key.stack = builder->is_by_stack ? holding->stack : 0;
    return key;
}

static struct memory_row *row_of(void *builder, const struct holding *holding)
{
    struct memory_key key = key_of(builder, holding);
    return table_find(&((struct builder *)builder)->rows, &key);
}

// A rank that has none of a row counts as 0. Until the end, a row's `rank_mean_bytes` counts those that have
// it.
static void add_rank(struct builder *builder, const struct memory_peak *peak, uint32_t rank)
{
    HOLDINGS_EACH (holding, peak->ranks[rank]) {
        struct memory_key key = key_of(builder, holding);
        struct memory_row *row = table_upsert(&builder->rows, &key, NULL);
        row->last_bytes += memory_peak_bytes(peak, holding);
        row->is_cached |= holding->device && gpu_stack_has_cache(builder->analysis->profile, holding->stack);
        row->allocated_bytes += 1024 * (double)holding->allocated_kib;
    }
    HOLDINGS_EACH (holding, peak->ranks[rank]) {
        struct memory_row *row = row_of(builder, holding);
        double bytes = row->last_bytes;
        if (bytes == 0)
            continue;
        row->rank_min_bytes = row->rank_mean_bytes++ > 0 ? fmin(row->rank_min_bytes, bytes) : bytes;
        row->max_rank = bytes > row->rank_max_bytes ? profile_rank(builder->analysis->profile, rank)->number
                                                    : row->max_rank;
        row->rank_max_bytes = fmax(row->rank_max_bytes, bytes);
        row->resident_bytes += bytes;
        row->last_bytes = 0;
    }
}

static void finish_spread(struct memory_row *row, double ranks)
{
    row->rank_min_bytes = row->rank_mean_bytes < ranks ? 0 : round(row->rank_min_bytes);
    row->rank_mean_bytes = round(row->resident_bytes / ranks);
    row->rank_max_bytes = round(row->rank_max_bytes);
    if (ranks < 2 || row->rank_max_bytes == 0)
        row->rank_min_bytes = row->rank_mean_bytes = row->rank_max_bytes = row->max_rank = NAN;
}

static void add_last(struct builder *builder, const uint32_t *devices)
{
    const struct analysis *analysis = builder->analysis;
    AUTO(alloc_free) struct holdings *last = memory_snapshots_at(analysis, devices, INFINITY);
    for (uint32_t id = 1; id <= analysis->job.rank_count; id++)
        HOLDINGS_EACH (holding, last[id]) {
            struct memory_row *row = analysis->job.ranks[id].end ? NULL : row_of(builder, holding);
            if (row)
                row->last_bytes += 1024 * (double)holding->resident_kib;
        }
}

// With no span, it does not look for growth.
static struct sheet build(const struct analysis *analysis, const struct field *fields, bool is_by_stack,
                          const struct memory_peak *peak, const struct growth_span *span)
{
    struct sheet sheet = SHEET_OF(memory_row, analysis->profile, fields);
    AUTO(alloc_free)
    uint32_t *functions = alloc_zeroed(profile_count(analysis->profile, ROW_STACK), sizeof *functions);
    struct builder builder = {
        analysis, TABLE_OF(struct memory_row, kind), is_by_stack, {analysis}, functions};
    for (uint32_t id = 1; id <= analysis->job.rank_count; id++)
        add_rank(&builder, peak, id);
    if (peak->has_rows && peak->unseen_bytes >= 1)
        ((struct memory_row *)table_upsert(&builder.rows, &(struct memory_key){HOLDING_UNEXPLAINED}, NULL))
            ->resident_bytes += peak->unseen_bytes;
    bool is_running = analysis->job.fate == FATE_RUNNING && !analysis->stretch.is_part;
    if (is_running)
        add_last(&builder, peak->devices);
    if (span)
        growth_find(analysis, peak, *span, &builder.rows, row_of, &builder);
    TABLE_EACH (struct memory_row, row, &builder.rows) {
        finish_spread(row, analysis->job.rank_count);
        describe(analysis, &sheet, row);
        row->kind = !peak->devices ? row->kind : row->is_cached ? "gpu_cache" : "gpu";
        row->percent = cell_percent(row->resident_bytes, peak->bytes).number;
        row->last_bytes = is_running ? row->last_bytes : NAN;
        sheet_add(&sheet, row);
    }
    table_free(&builder.rows);
    gpu_sites_free(&builder.gpu_sites);
    SHEET_SORT(memory_row, &sheet, resident_bytes);
    return sheet;
}

const struct memory_row *memory_fastest_growing(const struct sheet *lines)
{
    const struct memory_row *fastest = NULL;
    SHEET_EACH (memory_row, row, lines)
        if (row->growth_bytes_per_s > (fastest ? fastest->growth_bytes_per_s : 0))
            fastest = row;
    return fastest;
}

char *memory_row_title(const struct memory_row *row)
{
    struct buffer title = {0};
    if (row->place.file)
        figure_append_place(&title, row->place.file, row->place.line);
    else
        buffer_text(&title, row->what);
    return title.bytes;
}

#define MEMORY_COLUMNS                                                                                     \
    COLUMN(memory_row, kind, FIELD_TEXT), COLUMN(memory_row, name, FIELD_TEXT), PLACE_COLUMNS(memory_row), \
        {"held_by", FIELD_TEXT, "held by", .cell = CELL(memory_row, what)},                                \
        COLUMN(memory_row, resident_bytes, FIELD_BYTES, "resident", ROLE_OTHER),                           \
        COLUMN(memory_row, percent, FIELD_PERCENT, "share", ROLE_OTHER),                                   \
        COLUMN(memory_row, allocated_bytes, FIELD_BYTES, "allocated", ROLE_OTHER, .is_sparse = true)

static const struct field line_fields[] = {
    MEMORY_COLUMNS,
    COLUMN(memory_row, growth_bytes_per_s, FIELD_BYTES, "growth/s", ROLE_OTHER, .is_sparse = true),
    {"now_bytes", FIELD_BYTES, "now", ROLE_OTHER, CELL(memory_row, last_bytes), .is_sparse = true},
    COLUMN(memory_row, rank_min_bytes, FIELD_BYTES, "rank min", ROLE_OTHER, .is_sparse = true),
    COLUMN(memory_row, rank_mean_bytes, FIELD_BYTES, "mean", ROLE_OTHER, .is_sparse = true),
    COLUMN(memory_row, rank_max_bytes, FIELD_BYTES, "max", ROLE_OTHER, .is_sparse = true),
    COLUMN(memory_row, max_rank, FIELD_INTEGER, "on rank", ROLE_OTHER, .is_sparse = true),
    {0},
};

static const struct field stack_fields[] = {MEMORY_COLUMNS, COLUMN(memory_row, stack, FIELD_STACK), {0}};

struct sheet memory_lines_at(const struct analysis *analysis, const struct memory_peak *peak,
                             struct growth_span span)
{
    return build(analysis, line_fields, false, peak, &span);
}

static struct sheet lines_sheet(const struct analysis *analysis)
{
    AUTO(memory_peak_free) struct memory_peak peak = memory_peak_find(analysis);
    return memory_lines_at(analysis, &peak, growth_span_of_host(analysis));
}

static struct sheet stacks_sheet(const struct analysis *analysis)
{
    AUTO(memory_peak_free) struct memory_peak peak = memory_peak_find(analysis);
    return build(analysis, stack_fields, true, &peak, NULL);
}

static struct sheet peaks_sheet(const struct bins *bins)
{
    enum { MOST_ROWS_IN_BIN = 20, LEAST_PERCENT = 1 };
    static const struct field fields[] = {
        MEMORY_COLUMNS, COLUMN(memory_row, step, FIELD_INTEGER, .is_for_page = true), {0}};
    struct sheet all = SHEET_OF(memory_row, bins->analysis->profile, fields);
    for (uint32_t bin = 0; bin < bins_count(bins); bin++) {
        AUTO(memory_peak_free)
        struct memory_peak peak = memory_peak_within(
            bins->analysis, (struct when){bins->edges_us.items[bin], bins->edges_us.items[bin + 1]});
        AUTO(sheet_free) struct sheet lines = build(bins->analysis, fields, false, &peak, NULL);
        for (size_t i = 0; i < MIN(lines.row_count, MOST_ROWS_IN_BIN); i++) {
            struct memory_row row = SHEET_ROWS(memory_row, &lines)[i];
            if (!(row.percent >= LEAST_PERCENT))
                break;
            describe(bins->analysis, &all, &row); // so that its texts outlive `lines`
            row.step = bin;
            sheet_add(&all, &row);
        }
    }
    return all;
}

static void identify(struct item *item, const void *untyped)
{
    const struct memory_row *row = untyped;
    if (row->place.function)
        item_identify_place(item, &row->place);
    else
        buffer_text(&item->identity, (item->name = row->what));
}

static bool matters(const struct analysis *analysis, __attribute__((unused)) const struct sheet *sheet)
{
    return memory_matters(analysis);
}

static const char no_rows[] =
    "Memory was not measured by line: the job was too small or too short, or it ran with --no-memory-trace.";

const struct table_spec memory_lines_table = {
    "memory_lines",
    .build = lines_sheet,
    .is_shelved = true,
    .views = {{"memory",
               "which of your lines held the memory at its peak",
               {{"resident_bytes", "percent", "allocated_bytes", "now_bytes", "growth_bytes_per_s",
                 "rank_min_bytes", "rank_max_bytes", "max_rank", "file", "held_by"}},
               no_rows}},
    .page = {"Memory", "Memory at its peak", .overview = {25, .matters = matters}, .peaks = peaks_sheet},
    .diff = {"memory_lines", "Memory by line", CELL(memory_row, resident_bytes), MEASURE_DRAWN_BYTES, 1,
             .identify = identify},
};

const struct table_spec memory_stacks_table = {
    .build = stacks_sheet,
    .views = {{"memory-stacks",
               "which call stacks held the memory at its peak",
               {{"resident_bytes", "percent", "allocated_bytes", "file", "held_by", "stack"}},
               no_rows}},
};
