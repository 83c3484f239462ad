#include "job/files/wrap.h"

#include "base/words.h"

static long no_such_call(void)
{
    errno = ENOSYS;
    return -1;
}

void *wrap_find_hidden(void *_Atomic *cache, const char *name, void *otherwise)
{
    // From 1.2.4, musl has no names that end in 64, and its loader takes those without (get_lfs64 in
    // ldso/dynlink.c).
    char narrow[32];
    size_t size = 0;
    for (; name[size] && !text_after(name + size, "64"); size++)
        narrow[size] = name[size];
    narrow[size] = 0;
    // lookup_next also searches the libraries before us. One of those may wrap a name that the C library
    // lacks and pass the call on to us, so it is the last resort.
    const struct link_map *self = lookup_self();
    void *function = (self ? lookup_from(self->l_next, name) : NULL) ?: otherwise;
    // glibc 2.33 keeps __xstat and its kin only as older versions.
    function = function ?: lookup_next_older(name);
    if (!function && name[size] && !name[size + 2])
        function = lookup_next(cache, narrow);
    function = function ?: (void *)no_such_call;
    *cache = function;
    return function;
}
