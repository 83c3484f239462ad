#include "analysis/code/hotspots.h"

#include "analysis/diff/item.h"
#include "analysis/query/query.h"
#include "analysis/workers/givers.h"
#include "core/alloc.h"

#include <string.h>

#define NO_KEY UINT64_MAX

enum { BY_FUNCTION, BY_LINE, BY_OWN_LINE, BY_MODULE };

static uint64_t key_of(const struct query *query, const struct frame *frame)
{
    if (query->variant == BY_LINE || query->variant == BY_OWN_LINE)
        return frame->file && frame->line ? (uint64_t)frame->file << 32 | frame->line : NO_KEY;
    return query->variant == BY_MODULE ? profile_function(query->profile, frame->function)->module
                                       : frame->function;
}

// Returns, by row of a table of lines, the frame that has most of its self time. The caller frees it.
static uint32_t *charge_stacks(struct query *query)
{
    const struct analysis *analysis = query->analysis;
    const struct profile *profile = query->profile;
    struct frame_account {
        uint64_t self_us;
        uint32_t row;
        bool is_known;
    };
    uint32_t frame_count = profile_count(profile, ROW_FRAME), stack_count = profile_count(profile, ROW_STACK);
    AUTO(alloc_free) struct frame_account *frames = alloc_zeroed(frame_count, sizeof *frames);
    AUTO(alloc_free)
    uint32_t *rows = memset(alloc_resize(NULL, stack_count, sizeof *rows), 0xff, stack_count * sizeof *rows);
    uint32_t *hottest = alloc_zeroed(frame_count + query->rows.count, sizeof *hottest);
    for (uint32_t at = 0; at < analysis->stacks[0].size; at++) {
        uint32_t later = analysis_prefetch_stack(analysis, at);
        __builtin_prefetch(profile_stack(profile, later));
        __builtin_prefetch(&rows[later]);
        const struct stack_account *stack = &analysis->stacks[analysis->preorder[at]];
        uint32_t id = query->variant == BY_OWN_LINE ? stack->own_frame
                                                    : profile_stack(profile, analysis->preorder[at])->frame;
        struct frame_account *frame = &frames[id];
        if (!frame->is_known) {
            uint64_t key = key_of(query, profile_frame(profile, id));
            *frame = (struct frame_account){
                0, key == NO_KEY ? NO_ROW : table_index(&query->rows, query_row(query, &key)), true};
        }
        rows[analysis->preorder[at]] = frame->row;
        frame->self_us += stack->self_us;
        if (query->variant != BY_FUNCTION && !query->steps && frame->row != NO_ROW &&
            (!hottest[frame->row] || frame->self_us >= frames[hottest[frame->row]].self_us))
            hottest[frame->row] = id;
    }
    query_add_stacks(query, rows);
    AUTO(alloc_free)
    struct rank_spread *spreads = query->steps || query->variant == BY_MODULE
                                      ? NULL
                                      : rank_spreads_measure(analysis, rows, query->rows.count);
    for (uint32_t row = 0; spreads && row < query->rows.count; row++)
        ((struct hotspot *)table_row(&query->rows, row))->spread = spreads[row];
    return hottest;
}

static int by_key(const void *first, const void *second)
{
    return COMPARE(((const struct hotspot *)first)->key, ((const struct hotspot *)second)->key);
}

#define HOTSPOT_ROWS .order = {CELL(hotspot, self_s), CELL(hotspot, total_s)}, by_key, TYPED_ROWS(hotspot)
#define TIME_COLUMNS                                                                     \
    COLUMN(hotspot, self_s, FIELD_SECONDS, "self s", ROLE_SELF),                         \
        COLUMN(hotspot, total_s, FIELD_SECONDS, "total s", ROLE_TOTAL),                  \
        COLUMN(hotspot, self_percent, FIELD_PERCENT, "self", OF_WHOLE(hotspot, self_s)), \
        COLUMN(hotspot, total_percent, FIELD_PERCENT, "total", OF_WHOLE(hotspot, total_s))

static const char no_samples[] = "No samples were taken.";
static const char no_own_lines[] =
    "No sample is in your own source: build with -g, or name its folder with --own.";

struct origin {
    uint32_t function, own_frame;
    uint64_t self_us;
};

// By function, the user's line under which it spends most of its self time.
static struct origin *find_origins(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    struct origin *largest = alloc_zeroed(profile_count(profile, ROW_FUNCTION), sizeof *largest);
    AUTO(table_free) struct table origins = TABLE_OF(struct origin, self_us);
    for (uint32_t id = 1; id < profile_count(profile, ROW_STACK); id++) {
        const struct stack_account *stack = &analysis->stacks[id];
        if (!stack->self_us)
            continue;
        struct origin key = {stack_tip(profile, id)->function, stack->own_frame};
        struct origin *origin = table_upsert(&origins, &key, NULL);
        origin->self_us += stack->self_us;
        if (origin->self_us > largest[key.function].self_us)
            largest[key.function] = *origin;
    }
    return largest;
}

static const char *language_name(uint32_t language)
{
    static const char *const names[] = {
        [LANGUAGE_C] = "c",           [LANGUAGE_CXX] = "c++",     [LANGUAGE_FORTRAN] = "fortran",
        [LANGUAGE_PYTHON] = "python", [LANGUAGE_R] = "r",         [LANGUAGE_GPU] = "gpu",
        [LANGUAGE_OTHER] = "other",   [LANGUAGE_JULIA] = "julia",
    };
    return language < COUNT_OF(names) ? names[language] : "other";
}

static void emit_functions(struct query *query)
{
    const struct analysis *analysis = query->analysis;
    free(charge_stacks(query));
    if (query->steps)
        return;
    for (uint64_t id = 1; id < profile_count(query->profile, ROW_FUNCTION); id++)
        if (analysis->counts.calls[id] && !table_find(&query->rows, &id))
            ((struct hotspot *)query_row(query, &id))->spread.max_rank = NAN;
    AUTO(alloc_free) struct origin *origins = find_origins(analysis);
    QUERY_EACH (hotspot, row, query) {
        const struct frame *own = profile_frame(query->profile, origins[row->key].own_frame);
        row->own = analysis->is_own_file[profile_function(query->profile, (uint32_t)row->key)->file] ||
                   (row->key && own->function == row->key);
        row->own_file = cell_file(query->profile, own->file).text;
        row->own_line = cell_nonzero(own->line).number;
        row->own_s = own->line ? (double)origins[row->key].self_us / 1e6 : NAN;
    }
}

static bool describe_function(struct query *query, void *untyped)
{
    struct hotspot *row = untyped;
    const struct profile *profile = query->profile;
    const struct function *function = profile_function(profile, (uint32_t)row->key);
    row->place = (struct place){function_name(profile, (uint32_t)row->key),
                                cell_file(profile, function->file).text, cell_nonzero(function->line).number};
    row->module = cell_module(profile, function->module).text;
    row->language = language_name(function->language);
    row->count = cell_nonzero((double)query->analysis->counts.calls[row->key]).number;
    return row->total_s > 0 || row->count > 0;
}

static void identify_function(struct item *item, const void *untyped)
{
    const struct hotspot *row = untyped;
    item_identify_function(item, (uint32_t)row->key, row->own != 0);
}

static const struct field function_fields[] = {
    {"name", FIELD_FUNCTION, "function", .cell = CELL(hotspot, place.function)},
    COLUMN(hotspot, module, FIELD_PATH),
    LINE_COLUMNS(hotspot, "defined at"),
    COLUMN(hotspot, language, FIELD_TEXT),
    TIME_COLUMNS,
    {"calls", FIELD_INTEGER, .role = ROLE_WHOLE_RUN, .cell = CELL(hotspot, count)},
    COLUMN(hotspot, own, FIELD_FLAG),
    COLUMN(hotspot, own_file, FIELD_PLACE, "your line"),
    COLUMN(hotspot, own_line, FIELD_INTEGER),
    COLUMN(hotspot, own_s, FIELD_SECONDS, .role = ROLE_OTHER),
    RANK_SPREAD_COLUMNS(hotspot),
    {0},
};

const struct table_spec functions_table = {
    "functions",
    function_fields,
    HOTSPOT_ROWS,
    emit_functions,
    describe_function,
    BY_FUNCTION,
    .views = {{"functions",
               "CPU time by function",
               {{"self_percent", "self_s", "total_percent", "total_s", "name", "module", "file"}},
               no_samples},
              {"balance",
               "each function's least, mean and most CPU time over the ranks",
               {{"rank_min_s", "rank_mean_s", "rank_max_s", "max_rank", "name", "module", "file"}},
               no_samples}},
    .page = {"Code", "Functions", .overview = {70, .by = "self_s"}, .sites = "your line"},
    .diff = {"functions", "Functions (self time)", CELL(hotspot, self_s), MEASURE_SAMPLES, 12, true,
             identify_function}};

static struct hotspot *line_row(struct query *query, uint32_t frame)
{
    return query_row(query, &(uint64_t){key_of(query, profile_frame(query->profile, frame))});
}

static void emit_lines(struct query *query)
{
    const struct analysis *analysis = query->analysis;
    AUTO(vec_free)
    charge_list charges = query->variant == BY_OWN_LINE ? charge_work(analysis) : (charge_list){0};
    VEC_EACH (charge, &charges)
        query_add(query, &line_row(query, charge->own_frame)->worker_s,
                  query_when(query, charge->rank, charge->time_us), charge->weight_us / 1e6);
    AUTO(alloc_free) uint32_t *hottest = charge_stacks(query);
    if (query->steps)
        return;
    VEC_EACH (charge, &charges) {
        uint32_t *frame = &hottest[table_index(&query->rows, line_row(query, charge->own_frame))];
        *frame = *frame ?: charge->own_frame;
    }
    AUTO(table_free)
    struct table script_lines = script_lines_measure(analysis, query->variant == BY_OWN_LINE);
    QUERY_EACH (hotspot, row, query) {
        const struct frame *frame = profile_frame(query->profile, hottest[table_index(&query->rows, row)]);
        row->place = place_of_frame(analysis, &query->sheet, frame);
        row->count = counts_of_line(&analysis->counts, frame);
        row->script = script_line_times(analysis, &script_lines, frame);
        row->work_s = row->self_s + row->worker_s;
    }
}

static void identify_line(struct item *item, const void *row)
{
    item_identify_place(item, &((const struct hotspot *)row)->place);
}

#define LINE_FIELDS                                                                               \
    LINE_COLUMNS(hotspot, "line"), PLACE_COLUMN(hotspot, function, FIELD_FUNCTION), TIME_COLUMNS, \
        COLUMN(hotspot, count, FIELD_INTEGER, .role = ROLE_WHOLE_RUN), SOURCE_COLUMNS(hotspot),   \
        SCRIPT_COLUMNS(CELL(hotspot, script)), RANK_SPREAD_COLUMNS(hotspot)

static const struct field line_fields[] = {LINE_FIELDS, {0}};
static const struct field own_line_fields[] = {
    LINE_FIELDS, COLUMN(hotspot, worker_s, FIELD_SECONDS, "workers s", ROLE_SUM), {0}};

const struct table_spec lines_table = {
    "lines",
    line_fields,
    HOTSPOT_ROWS,
    emit_lines,
    .variant = BY_LINE,
    .views = {{"lines",
               "CPU time by the innermost source line",
               {{"self_percent", "self_s", "total_percent", "file", "function", "source"}},
               "No sample has a source line: build with -g."}},
    .page = {"Code", "All lines", {"total_s", "count"}}};

const struct table_spec own_lines_table = {
    "own_lines",
    own_line_fields,
    TYPED_ROWS(hotspot),
    .order = {CELL(hotspot, work_s), CELL(hotspot, total_s)},
    .compare = by_key,
    .emit = emit_lines,
    .variant = BY_OWN_LINE,
    .views = {{"own-lines",
               "CPU time by your own lines, with their workers and the libraries they call",
               {{"self_percent", "self_s", "worker_s", "total_percent", "file", "function", "source"}},
               no_own_lines},
              {"script-lines",
               "your Python and R lines, split into interpreter, native and import time",
               {{"self_percent", "self_s", "interpreter_s", "native_s", "import_s", "file", "function",
                 "source"}},
               "No sample is in your own source: name its folder with --own."},
              {"balance-lines",
               "your own lines' least, mean and most CPU time over the ranks",
               {{"rank_min_s", "rank_mean_s", "rank_max_s", "max_rank", "file", "function", "source"}},
               no_own_lines}},
    .page = {"Code", "Your lines", {"total_s", "count"}, {20, .by = "self_s+worker_s"}},
    .diff = {"lines", "Your lines", CELL(hotspot, work_s), MEASURE_SAMPLES, 8, true, identify_line}};

static const char *module_detail(const struct module *module)
{
    if (module->flags & MODULE_UNREADABLE)
        return "unreadable";
    if (module->flags & MODULE_STRIPPED)
        return "exports";
    return module->flags & MODULE_NO_LINES ? "functions" : "lines";
}

static void emit_modules(struct query *query)
{
    free(charge_stacks(query));
}

static bool describe_module(struct query *query, void *untyped)
{
    struct hotspot *row = untyped;
    const struct module *module = profile_module(query->profile, (uint32_t)row->key);
    row->path = cell_string(query->profile, module->path).text;
    row->module = row->path ?: "[no module]";
    row->names = row->key ? module_detail(module) : NULL;
    row->program = (module->flags & MODULE_PROGRAM) != 0;
    row->build_id = cell_string(query->profile, module->build_id).text;
    return row->key || row->self_s > 0;
}

static const struct field module_fields[] = {
    COLUMN(hotspot, module, FIELD_PATH),
    COLUMN(hotspot, path, FIELD_TEXT),
    TIME_COLUMNS,
    COLUMN(hotspot, names, FIELD_TEXT),
    COLUMN(hotspot, program, FIELD_FLAG),
    COLUMN(hotspot, build_id, FIELD_TEXT),
    {0},
};

const struct table_spec modules_table = {
    "modules",
    module_fields,
    HOTSPOT_ROWS,
    emit_modules,
    describe_module,
    BY_MODULE,
    .views = {{"modules",
               "CPU time by program and library",
               {{"self_percent", "self_s", "total_percent", "total_s", "module", "names", "path"}},
               no_samples}},
    .page = {"Code", "Libraries", .sites = "your line"}};
