#include "analysis/diff/item.h"

#include "analysis/query/query.h"
#include "base/hash.h"
#include "core/alloc.h"
#include "core/file.h"
#include "core/match.h"

#include <ctype.h>
#include <string.h>

// A profile keeps one copy of each string, so the texts in its sheets can be told by their addresses.
struct first_line {
    const char *function, *file;
    double line;
};

struct matching matching_new(const struct analysis *analysis, bool by_text, const struct table *other_side)
{
    const struct profile *profile = analysis->profile;
    struct matching matching = {analysis, by_text, other_side, TABLE_OF(struct first_line, line)};
    TABLE_EACH (const struct function, function, &profile->tables[ROW_FUNCTION]) {
        struct first_line key = {profile_string(profile, function->name),
                                 cell_file(profile, function->file).text};
        struct first_line *first = table_upsert(&matching.first_lines, &key, NULL);
        first->line = first->line > 0 ? fmin(first->line, function->line) : function->line;
    }
    return matching;
}

void matching_free(struct matching *matching)
{
    table_free(&matching->first_lines);
}

static uint64_t home_of(const char *name, const char *path_end)
{
    return hash_mix(hash_bytes(name, strlen(name)), hash_bytes(path_end, strlen(path_end)));
}

// The same path without its first folder; or null.
static const char *shorter_end(const char *path)
{
    const char *slash = strchr(path, '/');
    return slash ? slash + 1 : NULL;
}

void homes_add(struct table *homes, const struct profile *profile)
{
    TABLE_EACH (const struct function, function, &profile->tables[ROW_FUNCTION])
        for (const char *end = cell_file(profile, function->file).text; end; end = shorter_end(end))
            table_insert(homes, &(uint64_t){home_of(profile_string(profile, function->name), end)});
}

static const char *path_from_folder(const struct analysis *analysis, const char *path)
{
    const char *folder = profile_string(analysis->profile, analysis->job.first_rank->directory);
    return starts_with(path, folder) && path[strlen(folder)] == '/' ? path + strlen(folder) + 1 : path;
}

// Files may be moved or renamed, and several may have a function of one name. So a function is also known by
// as much of the end of its path as the other side has for that name: "a/__init__.py", or nothing at all.
static void append_name(struct item *item, const char *name, const char *path)
{
    const struct table *other_side = item->matching->other_side;
    if (path && !other_side)
        path = path_from_folder(item->matching->analysis, path);
    while (path && other_side && !table_find(other_side, &(uint64_t){home_of(name, path)}))
        path = shorter_end(path);
    buffer_format(&item->identity, "%s\n%s\n", name, path ?: "");
}

// The user's code and the program may be renamed. Other code is also known by its library, less the version.
void item_identify_function(struct item *item, uint32_t id, bool is_own)
{
    const struct profile *profile = item->matching->analysis->profile;
    const struct function *function = profile_function(profile, id);
    const char *module = cell_module(profile, function->module).text,
               *file = cell_file(profile, function->file).text;
    const char *name = item->name = function_name(profile, id), *home = path_name(module ?: file ?: "");
    bool shows_module = !is_own && module;
    item->file = shows_module ? module : file;
    item->line = shows_module ? NAN : cell_nonzero(function->line).number;
    // Code without a symbol is named for its module and address.
    append_name(item, starts_with(name, home) && name[strlen(home)] == '+' ? name + strlen(home) : name,
                file);
    if (!is_own && !(profile_module(profile, function->module)->flags & MODULE_PROGRAM))
        buffer_append(&item->identity, home, strcspn(home, "."));
}

// A line may move. It is known by its text, or else by how far down its function it is.
void item_identify_place(struct item *item, const struct place *place)
{
    *item = (struct item){item->matching, item->identity, place->function,
                          place->file,    place->source,  .line = place->line};
    append_name(item, item->name, item->file);
    if (item->matching->by_text && item->source) {
        for (const char *at = item->source; *at; at++)
            buffer_append(&item->identity, at, !isspace((unsigned char)*at));
    } else if (item->file) {
        const struct first_line *first =
            table_find(&item->matching->first_lines, &(struct first_line){item->name, item->file});
        buffer_format(&item->identity, "%.0f", item->line - (first ? first->line : 0));
    }
}

uint32_t item_intern_name(const struct item *item, struct profile *names)
{
    AUTO(text_free)
    char *nested = item->parent ? text_format("%s / %s", item->parent, item->name ?: "") : NULL;
    return profile_intern(names, nested ? nested : item->name);
}

void items_visit(const struct matching *matching, const struct table_spec *table, item_taker *take,
                 void *context)
{
    AUTO(sheet_free) struct sheet sheet = query_run(matching->analysis, table);
    AUTO(buffer_free) struct buffer identity = {0};
    for (size_t row = 0; row < sheet.row_count; row++) {
        double value = sheet_row(&sheet, row)[table->diff.cell - 1].number;
        if (isnan(value) || (value == 0 && table->diff.measure != MEASURE_CLOCK))
            continue;
        buffer_truncate(&identity, 0);
        struct item item = {matching, identity, .line = NAN};
        if (table->diff.identify)
            table->diff.identify(&item, sheet_row(&sheet, row));
        else
            buffer_text(&item.identity, (item.name = sheet_value(&sheet, row, 0)->text) ?: "");
        identity = item.identity;
        take(context, &item, value);
    }
}
