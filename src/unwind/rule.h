// How to step from one address to its caller, in a word, and a cache of those.
#pragma once

#include "unwind/cfi.h"

#include <stdatomic.h>

// A frame's *anchor* is the address just above its return address. Where a call pushes that, it is the CFA.
enum rule_kind {
    RULE_NONE,      // no unwind entry covers the address
    RULE_FROM_SP,   // the anchor is the stack pointer plus the offset
    RULE_FROM_FP,   // the anchor is the frame pointer plus the offset
    RULE_REALIGNED, // the anchor is stored at the frame pointer plus the offset
    RULE_ROOT,      // a thread starts here
    RULE_GENERAL,   // the tables must be run each time
    RULE_LINKED,    // the link register has the return address; the CFA is the stack pointer plus the offset
    RULE_SIGNAL,    // the kernel's frame for a signal is at the stack pointer
};

enum { RULE_UNKNOWN_RISE = (1 << 13) - 1 };

struct rule {
    int32_t offset;
    uint32_t kind : 3;
    uint32_t rise_words : 13;             // from the anchor up to the CFA
    uint32_t fp_slot : 8, spare_slot : 8; // saved so many words below the anchor; 0 if unchanged
};

static inline uint64_t rule_rise_bytes(struct rule rule)
{
    return MACHINE_LINKS ? rule.rise_words * sizeof(uint64_t) : 0;
}

struct rule rule_from_row(struct memory *tables, const struct unwind_entry *entry, const struct cfi_row *row);

enum { RULE_CACHE_BITS = 13 };

// The cache's keys are addresses of code. With one of these bits, a key stands for something else, which is
// forgotten together with the code at that address.
#define RULE_KEY_BLOCK (1ULL << 63) // the rule of a whole block; the address is that of its middle
#define RULE_KEY_INDEX (1ULL << 62) // entry n of a module's index; the address is n bytes into its code

// Threads and signal handlers share it with no lock: an entry that was read half-written does not match.
struct rule_cache {
    struct rule_entry {
        _Atomic uint64_t pc_xor_rule, rule;
    } entries[1 << RULE_CACHE_BITS];
};

// Addresses that are near each other get entries that are too, so a hot loop touches few pages.
static inline struct rule_entry *rule_cache_entry(struct rule_cache *cache, uint64_t pc)
{
    uint64_t scatter = (pc >> 8) * 0x9e3779b97f4a7c15 >> (64 - RULE_CACHE_BITS);
    return &cache->entries[(scatter + (pc >> 1 & 0x7f)) % COUNT_OF(cache->entries)];
}

// Spreads a rule over all the bits, so that two rules never differ as two addresses do.
static inline uint64_t rule_cache_check(uint64_t word)
{
    return word * 0xd6e8feb86659fd93;
}

static inline bool rule_cache_find_word(struct rule_cache *cache, uint64_t key, uint64_t *word)
{
    struct rule_entry *entry = rule_cache_entry(cache, key);
    *word = atomic_load_explicit(&entry->rule, memory_order_relaxed);
    return (atomic_load_explicit(&entry->pc_xor_rule, memory_order_relaxed) ^ rule_cache_check(*word)) == key;
}

static inline bool rule_cache_find(struct rule_cache *cache, uint64_t pc, struct rule *rule)
{
    uint64_t word;
    bool is_found = rule_cache_find_word(cache, pc, &word);
    __builtin_memcpy(rule, &word, sizeof word);
    return is_found;
}

void rule_cache_add_word(struct rule_cache *cache, uint64_t key, uint64_t word);
void rule_cache_add(struct rule_cache *cache, uint64_t pc, struct rule rule);

// Most samples stop at an instruction that none has met before, but near one that has. So a rule that holds
// for all of `span` is also kept for the largest aligned block round `pc` that lies inside that.
void rule_cache_add_nearby(struct rule_cache *cache, uint64_t pc, struct address_range span,
                           struct rule rule);
bool rule_cache_find_nearby(struct rule_cache *cache, uint64_t pc, struct rule *rule);

// For code that is unloaded.
void rule_cache_forget(struct rule_cache *cache, uint64_t start, uint64_t end);
