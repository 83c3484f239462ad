#include "analysis/gpu/launch_stubs.h"

#include "analysis/place.h"
#include "core/alloc.h"
#include "core/buffer.h"
#include "record/symbols/names.h"

#include <string.h>

static const char stub_mark[] = "__device_stub_", wrapper_mark[] = "__wrapper";

static const char *name_at(const struct profile *profile, uint32_t stack)
{
    return function_name(profile, stack_tip(profile, stack)->function);
}

bool *launch_stubs_find(const struct profile *profile)
{
    bool *is_stub = alloc_zeroed(profile_count(profile, ROW_FUNCTION), sizeof *is_stub);
    for (uint32_t id = 1; id < profile_count(profile, ROW_FUNCTION); id++)
        is_stub[id] = strstr(function_name(profile, id), stub_mark) != NULL;
    return is_stub;
}

bool stack_ends_in_launch_stub(const struct analysis *analysis, uint32_t stack)
{
    return analysis->is_launch_stub[stack_tip(analysis->profile, stack)->function];
}

// A stub is named as __device_stub__ZN2ns4spinEi, or as ns::__wrapper__device_stub_scale<float>.
static void name_kernel(const char *stub, struct buffer *kernel)
{
    const char *mark = strstr(stub, stub_mark), *wrapper = strstr(stub, wrapper_mark);
    buffer_append(kernel, stub, (size_t)((wrapper && wrapper < mark ? wrapper : mark) - stub));
    name_from_symbol(mark + strlen(stub_mark), kernel);
    buffer_text(kernel, "");
}

static bool have_one_name(const char *left, const char *right)
{
    AUTO(buffer_free) struct buffer a = {0}, b = {0};
    name_without_arguments(left, &a);
    name_without_arguments(right, &b);
    return a.size && b.size && strcmp(a.bytes, b.bytes) == 0;
}

uint32_t stack_caller(const struct analysis *analysis, uint32_t stack)
{
    const struct profile *profile = analysis->profile;
    uint32_t parent = profile_stack(profile, stack)->parent;
    if (!stack_ends_in_launch_stub(analysis, stack))
        return parent;
    AUTO(buffer_free) struct buffer kernel = {0};
    name_kernel(name_at(profile, stack), &kernel);
    return have_one_name(kernel.bytes, name_at(profile, parent)) ? profile_stack(profile, parent)->parent
                                                                 : parent;
}
