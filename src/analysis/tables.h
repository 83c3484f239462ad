// The one list of tables, in the order of the help, the JSON report and the page's tabs. It ends with a null.
#pragma once

#include "analysis/query/query.h"

extern const struct table_spec *const all_tables[];

#define TABLES_EACH(spec) \
    for (const struct table_spec *const *spec##_at = all_tables, *spec; (spec = *spec##_at); spec##_at++)
