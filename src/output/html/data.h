// A page's data: one JSON object, which web/page/data.js describes.
#pragma once

#include "output/report/page.h"

// A page whose text stays in memory. It must not be moved while it is open.
struct capture {
    struct page page;
    struct buffer kept;
};

void capture_open(struct capture *capture);

// All that was written so far.
const char *capture_text(struct capture *capture);
void capture_close(struct capture *capture);

// Both put a comma first, unless they begin an object or an array.
void put_key(struct page *page, const char *key);
void put_comma(struct page *page);

// An item of an array, rounded to a whole number. NaN is null.
void put_integer(struct page *page, double value);
void put_integers(struct page *page, const char *key, const double *values, size_t count);

// The same as its change from `*before`, which then becomes it. Ids compress far better so.
void put_change(struct page *page, uint32_t *before, uint32_t value);

// Writes the whole HTML file round the data. They begin with {"page":"NAME", and web/page/NAME.js shows them.
void shell_write(FILE *out, struct capture *data);
