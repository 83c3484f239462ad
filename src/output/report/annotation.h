// Source, or instructions between their source lines, with the time beside each.
#pragma once

#include "analysis/listing/listing.h"
#include "output/report/views.h"

struct annotation_request {
    const char *wanted; // as for subjects_find
    enum format format;
    bool shows_assembly;
    bool is_whole; // cold stretches are not left out
};

struct error *annotation_print(struct page *page, const struct analysis *analysis,
                               const struct annotation_request *request);
