#include "unwind/rule.h"

#include <string.h>

static bool fits_slot(const struct cfi_rule *saved, uint64_t rise_bytes, uint8_t *slot)
{
    uint64_t bytes_below = -saved->operand - rise_bytes;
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

// A leaf, or the very start or end of another function.
static bool is_linked(const struct unwind_entry *entry, const struct cfi_row *row)
{
    return MACHINE_LINKS && entry->return_register == REGISTER_LINK &&
           row->registers[REGISTER_LINK].place == PLACE_UNCHANGED &&
           row->registers[REGISTER_FP].place == PLACE_UNCHANGED && row->cfa.place == PLACE_IN_REGISTER &&
           row->cfa.number == REGISTER_SP && row->cfa.operand <= INT32_MAX;
}

struct rule rule_from_row(struct memory *tables, const struct unwind_entry *entry, const struct cfi_row *row)
{
    const struct cfi_rule *return_address = &row->registers[entry->return_register];
    if (return_address->place == PLACE_UNDEFINED)
        return (struct rule){.kind = RULE_ROOT};
    if (is_linked(entry, row))
        return (struct rule){(int32_t)row->cfa.operand, RULE_LINKED};

    struct rule rule = {.kind = RULE_GENERAL}, general = rule;
    rule.rise_words = MIN(-return_address->operand / sizeof(uint64_t) - 1, RULE_UNKNOWN_RISE - 1);
    uint64_t rise_bytes = rule_rise_bytes(rule);
    uint8_t return_slot, fp_slot = 0, spare_slot = 0;
    if (entry->is_signal_frame || !fits_slot(return_address, rise_bytes, &return_slot) || return_slot != 1 ||
        row->registers[REGISTER_SP].place != PLACE_UNCHANGED)
        return general;

    int64_t offset;
    if (!rise_bytes && is_realigned(tables, row, &offset)) {
        rule.kind = RULE_REALIGNED;
    } else {
        offset = (int64_t)(row->cfa.operand - rise_bytes);
        if (row->cfa.place == PLACE_IN_REGISTER &&
            fits_slot(&row->registers[REGISTER_FP], rise_bytes, &fp_slot) &&
            fits_slot(&row->registers[REGISTER_SPARE], rise_bytes, &spare_slot) &&
            (row->cfa.number == REGISTER_SP || row->cfa.number == REGISTER_FP))
            rule.kind = row->cfa.number == REGISTER_SP ? RULE_FROM_SP : RULE_FROM_FP;
    }
    rule.offset = (int32_t)offset;
    rule.fp_slot = fp_slot;
    rule.spare_slot = REGISTER_SPARE == REGISTER_FP ? 0 : spare_slot;
    return rule.offset == offset ? rule : general;
}

void rule_cache_add_word(struct rule_cache *cache, uint64_t key, uint64_t word)
{
    struct rule_entry *entry = rule_cache_entry(cache, key);
    atomic_store_explicit(&entry->rule, word, memory_order_relaxed);
    atomic_store_explicit(&entry->pc_xor_rule, key ^ rule_cache_check(word), memory_order_relaxed);
}

void rule_cache_add(struct rule_cache *cache, uint64_t pc, struct rule rule)
{
    uint64_t word;
    memcpy(&word, &rule, sizeof word);
    rule_cache_add_word(cache, pc, word);
}

static const uint16_t block_sizes[] = {2048, 256, 32};

// No two blocks have the same middle.
static uint64_t block_key(uint64_t pc, uint64_t size)
{
    return RULE_KEY_BLOCK | ((pc & -size) + size / 2);
}

void rule_cache_add_nearby(struct rule_cache *cache, uint64_t pc, struct address_range span, struct rule rule)
{
    for (size_t i = 0; i < COUNT_OF(block_sizes); i++) {
        uint64_t size = block_sizes[i], start = pc & -size;
        if (start >= span.start && start + size <= span.end) {
            rule_cache_add(cache, block_key(pc, size), rule);
            return;
        }
    }
}

bool rule_cache_find_nearby(struct rule_cache *cache, uint64_t pc, struct rule *rule)
{
    for (size_t i = 0; i < COUNT_OF(block_sizes); i++)
        if (rule_cache_find(cache, block_key(pc, block_sizes[i]), rule))
            return true;
    return false;
}

void rule_cache_forget(struct rule_cache *cache, uint64_t start, uint64_t end)
{
    for (struct rule_entry *entry = cache->entries; entry < cache->entries + COUNT_OF(cache->entries);
         entry++) {
        uint64_t check = rule_cache_check(atomic_load_explicit(&entry->rule, memory_order_relaxed));
        uint64_t key = atomic_load_explicit(&entry->pc_xor_rule, memory_order_relaxed) ^ check;
        if ((key & ~(RULE_KEY_BLOCK | RULE_KEY_INDEX)) - start < end - start)
            atomic_store_explicit(&entry->pc_xor_rule, check, memory_order_relaxed);
    }
}
