// The costly sheets that several readers of one analysis ask for. Each is worked out once.
#pragma once

#include "analysis/sheet.h"

struct table_spec;

struct shelf *shelf_new(void);
void shelf_free(struct shelf **shelf);

// Null if the table's sheet is not there yet.
const struct sheet *shelf_find(const struct shelf *shelf, const struct table_spec *spec);

// The shelf takes over the sheet.
const struct sheet *shelf_put(struct shelf *shelf, const struct table_spec *spec, struct sheet sheet);
