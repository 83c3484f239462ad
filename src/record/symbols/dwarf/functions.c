#include "record/symbols/dwarf/functions.h"

#include "core/alloc.h"
#include "core/match.h"
#include "record/symbols/names.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

enum { NESTING_LIMIT = 32 };

struct description_row {
    const void *origin;
    struct description description;
};

// The function being described.
struct subject {
    struct functions *functions;
    struct units *units;
    struct unit *code_unit;
    Dwarf_Die origin;
    struct description description;
    struct buffer name;
};

struct functions functions_new(void)
{
    return (struct functions){TABLE_OF(struct description_row, description)};
}

void functions_free(struct functions *functions)
{
    TABLE_EACH (struct description_row, row, &functions->descriptions)
        free(row->description.name);
    table_free(&functions->descriptions);
}

// Its mangled name, or else its plain one, or else "".
static const char *function_symbol(Dwarf_Die *function)
{
    static const unsigned attributes[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name};
    const char *symbol = NULL;
    for (size_t i = 0; i < COUNT_OF(attributes) && !symbol; i++)
        symbol = entry_string(function, attributes[i]);
    return symbol ? symbol : "";
}

static bool scope_of(struct units *units, Dwarf_Die entry, Dwarf_Die *scope)
{
    entry = entry_follow(entry, DW_AT_specification);
    return entries_scope_of(&units_holding(units, entry.cu)->entries, &entry, scope);
}

static void find_definition(struct subject *subject, Dwarf_Die *entry)
{
    Dwarf_Attribute attribute;
    Dwarf_Word file;
    uint32_t line = (uint32_t)entry_number(entry, DW_AT_decl_line);
    if (!line || dwarf_formudata(dwarf_attr_integrate(entry, DW_AT_decl_file, &attribute), &file) != 0)
        return;
    subject->description.file = unit_path(units_holding(subject->units, attribute.cu), file);
    subject->description.line = subject->description.file ? line : 0;
}

// Without its OpenMP mark: the constructs and lambdas in a construct belong to the same function.
static bool append_function(struct subject *subject, Dwarf_Die function, struct buffer *out)
{
    struct description other = functions_describe(subject->functions, subject->units, function);
    if (other.name)
        buffer_append(out, other.name,
                      strlen(other.name) - (other.is_outlined ? strlen(NAME_OPENMP_MARK) : 0));
    return other.name;
}

static bool is_lambda_member(const char *name)
{
    return name && (starts_with(name, "operator()") || strstr(name, "<lambda>") || !strcmp(name, "_FUN"));
}

static void append_scopes(struct subject *subject, Dwarf_Die entry, unsigned depth, struct buffer *out)
{
    Dwarf_Die scope;
    if (depth > NESTING_LIMIT || !scope_of(subject->units, entry, &scope))
        return;
    if (dwarf_tag(&scope) == DW_TAG_subprogram) {
        if (append_function(subject, scope, out))
            buffer_text(out, "::");
        return;
    }
    append_scopes(subject, scope, depth + 1, out);
    const char *name = dwarf_diename(&scope);
    if (!name && dwarf_tag(&scope) == DW_TAG_namespace)
        name = "(anonymous namespace)";
    else if (!name)
        name = is_lambda_member(dwarf_diename(&entry)) ? "{lambda}" : "{unnamed type}";
    buffer_format(out, "%s::", name);
}

// GCC gives no mangled name to what other units cannot call, and that includes most lambdas.
static void name_by_scopes(struct subject *subject, const char *name)
{
    AUTO(buffer_free) struct buffer text = {0};
    append_scopes(subject, subject->origin, 0, &text);
    buffer_text(&text, name);
    name_from_identifier(text.bytes, &subject->name);
}

// The innermost function at an address, unless it is outlined.
static bool plain_function_at(struct unit *unit, uint64_t address, Dwarf_Die *function)
{
    if (!entries_function_at(&unit->entries, address, function))
        return false;
    while (entries_step_inward(&unit->entries, address, function))
        continue;
    return !name_is_outlined(function_symbol(function));
}

// Before version 17, Clang records nothing of where a construct is but its line. The parent is the function
// with code on that line, or nearest before it. Instances of a template all have such code, and which of
// them it was cannot be told.
static void name_by_pragma(struct subject *subject)
{
    struct unit *unit = subject->code_unit;
    struct buffer *name = &subject->name;
    uint32_t best_line = 0;
    VEC_EACH (row, &unit_lines(unit)->rows) {
        if (!row->line || row->line < best_line || row->line > subject->description.line)
            continue;
        const char *path = unit_path(unit, row->file);
        Dwarf_Die function;
        AUTO(buffer_free) struct buffer candidate = {0};
        if (!path || strcmp(path, subject->description.file) != 0 ||
            !plain_function_at(unit, row->address, &function) ||
            !append_function(subject, function, &candidate))
            continue;
        bool is_ambiguous = row->line == best_line && strcmp(candidate.bytes, name->bytes) != 0;
        buffer_truncate(name, 0);
        (is_ambiguous ? name_without_arguments : name_tidy)(candidate.bytes, name);
        best_line = row->line;
    }
}

static void name_outlined(struct subject *subject, const char *symbol)
{
    Dwarf_Die parent;
    if (scope_of(subject->units, subject->origin, &parent) && dwarf_tag(&parent) == DW_TAG_subprogram)
        append_function(subject, parent, &subject->name);
    else if (symbol[0] == '.')
        name_by_pragma(subject);
    if (subject->name.size)
        buffer_text(&subject->name, NAME_OPENMP_MARK);
    else
        name_from_symbol(symbol, &subject->name);
}

// GCC gives a lambda's line to its class alone.
static void find_lambda_definition(struct subject *subject)
{
    Dwarf_Die scope;
    if (is_lambda_member(dwarf_diename(&subject->origin)) &&
        scope_of(subject->units, subject->origin, &scope))
        find_definition(subject, &scope);
}

static void describe(struct subject *subject)
{
    struct description *description = &subject->description;
    const char *symbol = function_symbol(&subject->origin), *name = dwarf_diename(&subject->origin);
    // With link-time optimisation the code is in a unit of no one language; what dwz shares may have none.
    enum language language = units_holding(subject->units, subject->origin.cu)->language;
    description->language = language = language ? language : subject->code_unit->language;
    description->is_outlined = name_is_outlined(symbol);
    find_definition(subject, &subject->origin);
    if (!description->line)
        find_lambda_definition(subject);

    bool is_mangled = starts_with(symbol, "_Z") || starts_with(symbol, "_R");
    if (description->is_outlined)
        name_outlined(subject, symbol);
    else if (!name || (is_mangled && language != LANGUAGE_C))
        name_from_symbol(symbol, &subject->name);
    else if (language == LANGUAGE_CXX || language == LANGUAGE_FORTRAN)
        name_by_scopes(subject, name);
    else if (language == LANGUAGE_JULIA) // it puts a semicolon after the name of what it inlines
        buffer_append(&subject->name, name, strcspn(name, ";"));
    else
        buffer_text(&subject->name, name);
    // So it is with assembly, and with Clang's -g1, whose names lack their scopes.
    description->is_vague =
        !is_mangled && !description->line && !description->is_outlined && language != LANGUAGE_JULIA;
    description->name = subject->name.size ? text_copy(subject->name.bytes) : NULL;
}

struct description functions_describe(struct functions *functions, struct units *units, Dwarf_Die entry)
{
    struct subject subject = {functions, units, .origin = entry_follow(entry, DW_AT_abstract_origin)};
    if (functions->depth > NESTING_LIMIT)
        return subject.description;
    // The row is added first, so that a function that is its own parent has no name there.
    bool added;
    struct description_row *row =
        table_upsert(&functions->descriptions, (void *)&subject.origin.addr, &added);
    if (!added)
        return row->description;
    uint32_t index = table_index(&functions->descriptions, row);
    subject.code_unit = units_holding(units, entry.cu);
    functions->depth++;
    describe(&subject);
    functions->depth--;
    buffer_free(&subject.name);
    row = table_row(&functions->descriptions, index);
    return row->description = subject.description;
}
