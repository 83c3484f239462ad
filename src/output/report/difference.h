// A comparison as text or JSON.
#pragma once

#include "analysis/diff/comparison.h"
#include "output/report/page.h"

struct difference_request {
    const char *paths[2];
    bool is_json;
    size_t row_limit; // of each table in text; 0 for a few
};

void difference_print(struct page *page, const struct side sides[2], const struct comparison *comparison,
                      const struct difference_request *request);
