#include "analysis/code/events.h"

#include "analysis/query/query.h"

enum { BY_FUNCTION, BY_LINE };

static void emit(struct query *query)
{
    bool is_by_line = query->variant == BY_LINE;
    const struct analysis *analysis = query->analysis;
    const struct profile *profile = query->profile;
    TABLE_EACH (const struct sample, sample, &profile->tables[ROW_SAMPLE]) {
        if (!sample->event || !analysis_selects_source(analysis, sample))
            continue;
        uint32_t own_frame = is_by_line ? analysis->stacks[sample->stack].own_frame : 0;
        const struct frame *frame =
            own_frame ? profile_frame(profile, own_frame) : stack_tip(profile, sample->stack);
        const struct function *function = profile_function(profile, frame->function);
        struct event_row *row =
            query_row(query, &(struct event_key){sample->event, frame->function,
                                                 is_by_line ? frame->file : function->file,
                                                 is_by_line ? frame->line : function->line});
        struct when when = query_when_sampled(query, sample);
        query_add(query, &row->count, when, (double)sample->weight);
        query_add(query, &row->samples, when, (double)sample->count);
        query_add_whole(query, when, (double)sample->weight);
    }
}

static bool describe(struct query *query, void *untyped)
{
    struct event_row *row = untyped;
    const struct frame frame = {row->key.function, row->key.file, row->key.line};
    row->event = profile_string(query->profile, row->key.event);
    row->module = cell_module(query->profile, profile_function(query->profile, frame.function)->module).text;
    row->place = place_of_frame(query->analysis, &query->sheet, &frame);
    row->place.source = query->variant == BY_LINE ? row->place.source : NULL;
    return true;
}

static const struct field fields[] = {
    COLUMN(event_row, event, FIELD_TEXT),
    COLUMN(event_row, count, FIELD_COUNT, .role = ROLE_SUM),
    COLUMN(event_row, percent, FIELD_PERCENT, "share", OF_WHOLE(event_row, count)),
    COLUMN(event_row, samples, FIELD_INTEGER, .role = ROLE_SUM),
    PLACE_COLUMN(event_row, function, FIELD_FUNCTION),
    COLUMN(event_row, module, FIELD_PATH),
    LINE_COLUMNS(event_row, "line"),
    SOURCE_COLUMNS(event_row),
    {0},
};

static const char no_events[] = "No event was sampled: see --sample-on.";

const struct table_spec event_functions_table = {
    "event_functions",
    fields,
    TYPED_ROWS(event_row),
    emit,
    describe,
    BY_FUNCTION,
    .order = {CELL(event_row, count)},
    .views = {{"events",
               "the event of --sample-on, by function",
               {{"percent", "count", "samples", "function", "module", "file"}},
               no_events}},
    .page = {"Code", "Events"}};

const struct table_spec event_lines_table = {
    "event_lines",
    fields,
    TYPED_ROWS(event_row),
    emit,
    describe,
    BY_LINE,
    .order = {CELL(event_row, count)},
    .views = {{"event-lines",
               "the event of --sample-on, by your own lines",
               {{"percent", "count", "samples", "file", "function", "source"}},
               no_events}}};
