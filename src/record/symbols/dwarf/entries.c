#include "record/symbols/dwarf/entries.h"

#include <dwarf.h>

// Only damaged entries nest deeper, or refer further.
enum { DEPTH_LIMIT = 1000, REFERENCE_LIMIT = 16 };

struct inlines {
    uint64_t distance;
    struct ranges calls;
};

struct entries entries_of(Dwarf_Die root, uint64_t code_start)
{
    return (struct entries){root, code_start, .inlines = TABLE_OF(struct inlines, calls)};
}

void entries_free(struct entries *entries)
{
    TABLE_EACH (struct inlines, row, &entries->inlines)
        ranges_free(&row->calls);
    table_free(&entries->inlines);
    ranges_free(&entries->functions);
    ranges_free(&entries->scopes);
}

const char *entry_string(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

uint64_t entry_number(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value;
    return dwarf_formudata(dwarf_attr_integrate(entry, name, &attribute), &value) == 0 ? value : 0;
}

Dwarf_Die entry_follow(Dwarf_Die entry, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Die target;
    for (int i = 0; i < REFERENCE_LIMIT && dwarf_formref_die(dwarf_attr(&entry, name, &attribute), &target);
         i++)
        entry = target;
    return entry;
}

void entry_add_ranges(Dwarf_Die *entry, uint64_t code_start, uint64_t value, struct ranges *ranges)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(entry, at, &base, &start, &end)) > 0;)
        if (start >= code_start)
            ranges_add(ranges, start, end, value);
}

static uint64_t distance_to(const struct entries *entries, const void *place)
{
    return (uint64_t)((const char *)place - (const char *)entries->root.addr);
}

static Dwarf_Die entry_at(const struct entries *entries, uint64_t distance)
{
    return (Dwarf_Die){.addr = (char *)entries->root.addr + distance, .cu = entries->root.cu};
}

static bool is_scope(int tag)
{
    return tag == DW_TAG_subprogram || tag == DW_TAG_namespace || tag == DW_TAG_module ||
           tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

// Indexes `entry` and the siblings after it. Returns the distance of what follows their closing zero, or
// UINT64_MAX if nothing does. Going on from there, not by dwarf_siblingof, reads each entry only once.
static uint64_t walk(struct entries *entries, Dwarf_Die entry, unsigned depth)
{
    for (int tag; depth < DEPTH_LIMIT && (tag = dwarf_tag(&entry)) != DW_TAG_invalid;) {
        uint64_t distance = distance_to(entries, entry.addr);
        bool can_hold_functions = is_scope(tag) || tag == DW_TAG_lexical_block;
        if (tag == DW_TAG_subprogram && dwarf_hasattr(&entry, DW_AT_declaration))
            can_hold_functions = false;
        else if (tag == DW_TAG_subprogram)
            entry_add_ranges(&entry, entries->code_start, distance, &entries->functions);
        Dwarf_Die next = {0};
        if (!can_hold_functions || dwarf_child(&entry, &next) != 0) {
            int status = dwarf_siblingof(&entry, &next);
            if (status != 0)
                return status > 0 && next.addr ? distance_to(entries, next.addr) + 1 : UINT64_MAX;
            entry = next;
            continue;
        }
        uint64_t end = walk(entries, next, depth + 1);
        if (is_scope(tag))
            ranges_add(&entries->scopes, distance + 1, end, distance);
        if (end >= entries->size)
            break;
        entry = entry_at(entries, end);
        if (*(const char *)entry.addr == 0)
            return end + 1;
    }
    return UINT64_MAX;
}

static void walk_once(struct entries *entries)
{
    if (entries->is_walked)
        return;
    entries->is_walked = true;
    Dwarf_Die *root = &entries->root, child;
    Dwarf_Off offset = dwarf_dieoffset(root), next;
    if (dwarf_nextcu(dwarf_cu_getdwarf(root->cu), offset - dwarf_cuoffset(root), &next, NULL, NULL, NULL,
                     NULL) != 0 ||
        dwarf_child(root, &child) != 0)
        return;
    entries->size = next - offset;
    walk(entries, child, 0);
}

const struct range *entries_function_at(struct entries *entries, uint64_t address, Dwarf_Die *function)
{
    walk_once(entries);
    const struct range *range = ranges_find(&entries->functions, address);
    if (range)
        *function = entry_at(entries, range->value);
    return range;
}

bool entries_scope_of(struct entries *entries, const Dwarf_Die *entry, Dwarf_Die *scope)
{
    walk_once(entries);
    const struct range *range = ranges_find(&entries->scopes, distance_to(entries, entry->addr));
    if (range)
        *scope = entry_at(entries, range->value);
    return range;
}

static void add_inlined_calls(struct entries *entries, Dwarf_Die *parent, unsigned depth,
                              struct ranges *calls)
{
    Dwarf_Die child;
    for (int status = dwarf_child(parent, &child); status == 0; status = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_inlined_subroutine)
            entry_add_ranges(&child, entries->code_start, distance_to(entries, child.addr), calls);
        else if (tag == DW_TAG_lexical_block && depth < DEPTH_LIMIT)
            add_inlined_calls(entries, &child, depth + 1, calls);
    }
}

bool entries_step_inward(struct entries *entries, uint64_t address, Dwarf_Die *entry)
{
    bool added;
    uint64_t distance = distance_to(entries, entry->addr);
    struct inlines *inlines = table_upsert(&entries->inlines, &distance, &added);
    if (added)
        add_inlined_calls(entries, entry, 0, &inlines->calls);
    const struct range *call = ranges_find(&inlines->calls, address);
    if (call)
        *entry = entry_at(entries, call->value);
    return call;
}
