// Where every thread is now. It is JSON, as in docs/attach.md, since it also travels between hosts.
#pragma once

#include "record/attach/target.h"

#include <jansson.h>

json_t *where_take(const target_list *targets, const struct attach_options *options);

// Adds those of another host.
void where_add(json_t *snapshot, const json_t *more);
