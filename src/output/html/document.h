// A page's data while they are written, from their kind to the finished file.
#pragma once

#include "output/html/rows.h"

// It must not be moved while it is open.
struct document {
    struct capture data;
    struct texts texts;
};

// web/page/KIND.js will show it. Returns where the members go; the first needs no comma.
struct page *document_open(struct document *document, const char *kind);
void document_write(FILE *out, struct document *document);
void document_close(struct document *document);
