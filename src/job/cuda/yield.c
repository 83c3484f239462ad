// CUPTI does not tell its client that another wants it: it only refuses the other. So the functions with
// which a client begins are diverted.
#include "job/cuda/yield.h"

#include "base/compiler.h"
#include "job/cuda/divert.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <string.h>

// None has more arguments than this, and all are words.
typedef int cupti_function(void *, void *, void *, void *);

static const char *const names[] = {
    "cuptiSubscribe",      "cuptiSubscribe_v2",         "cuptiActivityRegisterCallbacks",
    "cuptiActivityEnable", "cuptiActivitySetAttribute", "cuptiActivityRegisterTimestampCallback",
    "cuptiFinalize",
};

static cupti_function *originals[COUNT_OF(names)];
static void (*before_each)(void);

#define DIVERSION(index)                                             \
    static int diversion_##index(void *a, void *b, void *c, void *d) \
    {                                                                \
        before_each();                                               \
        return originals[index](a, b, c, d);                         \
    }
DIVERSION(0)
DIVERSION(1)
DIVERSION(2)
DIVERSION(3)
DIVERSION(4)
DIVERSION(5)
DIVERSION(6)

static cupti_function *const diversions[COUNT_OF(names)] = {
    diversion_0, diversion_1, diversion_2, diversion_3, diversion_4, diversion_5, diversion_6};

static void *choose(const char *name, void *original)
{
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(name, names[i]) == 0) {
            originals[i] = (cupti_function *)original;
            return (void *)diversions[i];
        }
    return original;
}

static void *base_of(const void *address)
{
    Dl_info info;
    return dladdr(address, &info) ? info.dli_fbase : NULL;
}

bool yield_is_inside(void *cupti)
{
    void *callers[32], *base = base_of(dlsym(cupti, names[0]));
    for (int count = backtrace(callers, COUNT_OF(callers)); count > 0; count--)
        if (base_of(callers[count - 1]) == base)
            return true;
    return false;
}

void yield_arrange(const struct link_map *cupti, void (*give_up)(void))
{
    before_each = give_up;
    divert(cupti, "libcupti", "cupti", choose);
}
