// Sheets in few bytes: they go column by column, and texts stand once in a page. web/page/packing.js undoes
// it.
#pragma once

#include "analysis/sheet.h"
#include "output/html/data.h"

// It must not be moved while it is open.
struct texts {
    struct table hashes;
    struct capture items; // a JSON array that is still open
};

void texts_open(struct texts *texts);
void texts_close(struct texts *texts);

// Writes the member "texts", after the last rows.
void put_texts(struct page *page, struct texts *texts);

void put_rows(struct page *page, struct texts *texts, const char *key, const struct sheet *sheet);

// As web/page/figures.js knows it.
const char *type_name(enum field_type type);
