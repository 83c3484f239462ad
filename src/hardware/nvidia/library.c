#include "hardware/nvidia/library.h"

#include <dlfcn.h>

const char *library_bind(void *handle, const struct library_function *table, void *functions)
{
    for (; table->name; table++) {
        void **slot = (void **)((char *)functions + table->offset);
        if (!*slot)
            *slot = dlsym(handle, table->name);
        if (!*slot && table->is_required)
            return table->name;
    }
    return NULL;
}
