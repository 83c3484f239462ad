// Shows where threads are now, with like threads together: see record/attach/where.h.
#pragma once

#include "output/report/page.h"

#include <jansson.h>

void where_print(struct page *page, const json_t *snapshot);
