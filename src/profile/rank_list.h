// Lists of ranks as people write them: "0, 2–63".
#pragma once

#include "core/error.h"
#include "core/vec.h"

#include <stdbool.h>
#include <stdint.h>

struct rank_range {
    uint32_t first, last;
};

struct rank_list {
    VEC(struct rank_range) ranges;
};

void rank_list_add(struct rank_list *list, uint32_t rank);
void rank_list_free(struct rank_list *list);

// Adds the ranks of a text such as "0,2-63".
struct error *rank_list_parse(struct rank_list *list, const char *text);

// Sorts the ranges, and joins those that meet. The two that follow need this.
void rank_list_order(struct rank_list *list);

bool rank_list_has(const struct rank_list *list, uint32_t rank);

// After `most_ranges`, it says how many ranks are left out. The caller frees it.
char *rank_list_text(const struct rank_list *list, size_t most_ranges);
