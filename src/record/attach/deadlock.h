// A thread is in a deadlock if every thread that could end its wait is in one too.
#pragma once

#include "record/attach/causes.h"

typedef VEC(char *) text_list;

// A sentence for each cycle. The caller frees them.
text_list deadlocks_find(const look_list *looks, const struct cause *causes);
