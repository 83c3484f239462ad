#include "stack/rule.h"

#include <string.h>

static bool fits_slot(const struct cfi_rule *saved, uint8_t *slot)
{
    uint64_t bytes_below = -saved->operand;
    *slot = saved->place == PLACE_AT_OFFSET ? (uint8_t)(bytes_below / sizeof(uint64_t)) : 0;
    return saved->place == PLACE_UNCHANGED || (*slot && *slot * sizeof(uint64_t) == bytes_below);
}

// Whether the expression is "the frame pointer plus an offset", and then a load if `loads`.
static bool is_near_fp(struct memory *tables, const struct cfi_rule *rule, bool loads, int64_t *offset)
{
    enum { OP_DEREF = 0x06, OP_BREG_FP = 0x70 + REGISTER_FP };
    struct cursor in = memory_view(tables, rule->operand, rule->number);
    bool matches = cursor_uint(&in, 1) == OP_BREG_FP;
    *offset = cursor_sleb(&in);
    return matches && (!loads || cursor_uint(&in, 1) == OP_DEREF) && !in.failed && !cursor_remaining(&in);
}

// GCC's frame for code that needs an aligned stack, which is most vector code.
static bool is_realigned(struct memory *tables, const struct cfi_row *row, int64_t *offset)
{
    const struct cfi_rule *fp = &row->registers[REGISTER_FP];
    int64_t fp_offset;
    return row->cfa.place == PLACE_IS_EXPRESSION && is_near_fp(tables, &row->cfa, true, offset) &&
           fp->place == PLACE_AT_EXPRESSION && is_near_fp(tables, fp, false, &fp_offset) && fp_offset == 0;
}

struct rule rule_from_row(struct memory *tables, const struct unwind_entry *entry, const struct cfi_row *row)
{
    const struct cfi_rule *return_address = &row->registers[entry->return_register];
    if (return_address->place == PLACE_UNDEFINED)
        return (struct rule){.kind = RULE_ROOT};

    struct rule rule = {.kind = RULE_GENERAL}, general = rule;
    uint8_t return_slot;
    if (entry->is_signal_frame || !fits_slot(return_address, &return_slot) || return_slot != 1 ||
        row->registers[REGISTER_SP].place != PLACE_UNCHANGED)
        return general;

    int64_t offset;
    if (is_realigned(tables, row, &offset)) {
        rule.kind = RULE_REALIGNED;
    } else {
        offset = (int64_t)row->cfa.operand;
        if (row->cfa.place == PLACE_IN_REGISTER && fits_slot(&row->registers[REGISTER_FP], &rule.fp_slot) &&
            fits_slot(&row->registers[REGISTER_SPARE], &rule.spare_slot) &&
            (row->cfa.number == REGISTER_SP || row->cfa.number == REGISTER_FP))
            rule.kind = row->cfa.number == REGISTER_SP ? RULE_FROM_SP : RULE_FROM_FP;
    }
    rule.offset = (int32_t)offset;
    return rule.offset == offset ? rule : general;
}

void rule_cache_add(struct rule_cache *cache, uint64_t pc, struct rule rule)
{
    uint64_t word;
    memcpy(&word, &rule, sizeof word);
    struct rule_entry *entry = rule_cache_entry(cache, pc);
    atomic_store_explicit(&entry->rule, word, memory_order_relaxed);
    atomic_store_explicit(&entry->pc_xor_rule, pc ^ rule_cache_check(word), memory_order_relaxed);
}

void rule_cache_forget(struct rule_cache *cache, uint64_t start, uint64_t end)
{
    for (struct rule_entry *entry = cache->entries; entry < cache->entries + COUNT_OF(cache->entries);
         entry++) {
        uint64_t check = rule_cache_check(atomic_load_explicit(&entry->rule, memory_order_relaxed));
        if ((atomic_load_explicit(&entry->pc_xor_rule, memory_order_relaxed) ^ check) - start < end - start)
            atomic_store_explicit(&entry->pc_xor_rule, check, memory_order_relaxed);
    }
}
