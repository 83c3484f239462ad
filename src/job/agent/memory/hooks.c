#include "job/agent/memory/hooks.h"

#include "job/agent/agent.h"
#include "job/agent/memory/draw.h"
#include "job/files/files.h"
#include "job/probe/lookup.h"

#include <elf.h>
#include <errno.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/mman.h>

#define CALLER __builtin_return_address(0)
#define APART __attribute__((noinline))

bool memory_has_private_allocator;

// Each is set before malloc is traced.
static struct {
    void *(*malloc)(size_t);
    void *(*calloc)(size_t, size_t);
    void *(*realloc)(void *, size_t);
    void (*_Atomic free)(void *);
    bool is_glibc, traces_mappings;
} next;

static bool is_tracing(void)
{
    return atomic_load_explicit(&draw_certain_bytes, memory_order_relaxed);
}

// In glibc a chunk has a word before it, is a multiple of 16 bytes, and has at least 32 (malloc/malloc.c).
static struct block heap_block(size_t size)
{
    size_t chunk_bytes = next.is_glibc ? MAX((size + 8 + 15) & ~15ULL, 32) : MAX(size, 8);
    return (struct block){size, .overhead_bytes = (uint8_t)(chunk_bytes - size)};
}

static APART void *failed(size_t size)
{
    if (size)
        draw_failure(size);
    return NULL;
}

static inline void *passed(void *address, size_t size)
{
    return LIKELY(address) ? address : failed(size);
}

static void *drawn(void *address, size_t size, const void *caller)
{
    if (address)
        draw_block(address, heap_block(size), caller);
    return passed(address, size);
}

static APART void *malloc_slowly(size_t size, const void *caller)
{
    return is_tracing() ? drawn(next.malloc(size), size, caller) : NEXT(malloc)(size);
}

EXPORT void *malloc(size_t size)
{
    return LIKELY(draw_passes(size)) ? passed(next.malloc(size), size) : malloc_slowly(size, CALLER);
}

static APART void *calloc_slowly(size_t count, size_t size, size_t bytes, const void *caller)
{
    return is_tracing() ? drawn(next.calloc(count, size), bytes, caller) : NEXT(calloc)(count, size);
}

EXPORT void *calloc(size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes))
        bytes = SIZE_MAX;
    return LIKELY(draw_passes(bytes)) ? passed(next.calloc(count, size), bytes)
                                      : calloc_slowly(count, size, bytes, CALLER);
}

static APART void *realloc_slowly(void *old, size_t size, const void *caller)
{
    if (!is_tracing())
        return NEXT(realloc)(old, size);
    struct block block;
    bool was_held = blocks_may_hold(old) && draw_release(old, &block);
    void *address = next.realloc(old, size);
    if (!address && size && was_held)
        draw_restore(old, block);
    return draw_passes(size) ? passed(address, size) : drawn(address, size, caller);
}

EXPORT void *realloc(void *old, size_t size)
{
    return LIKELY(!blocks_may_hold(old) && draw_passes(size)) ? passed(next.realloc(old, size), size)
                                                              : realloc_slowly(old, size, CALLER);
}

static APART void forget(void *address)
{
    draw_release(address, &(struct block){0});
}

static APART void free_slowly(void *address)
{
    if (blocks_may_hold(address))
        forget(address);
    if (!next.free)
        next.free = NEXT(free);
    next.free(address);
}

EXPORT void free(void *address)
{
    void (*next_free)(void *) = atomic_load_explicit(&next.free, memory_order_relaxed);
    if (LIKELY(next_free && !blocks_may_hold(address)))
        next_free(address);
    else
        free_slowly(address);
}

// A bad alignment is no want of memory.
static void *aligned(void *address, size_t size, int error, const void *caller)
{
    if (!address)
        return error == ENOMEM ? failed(size) : NULL;
    return draw_passes(size) ? address : drawn(address, size, caller);
}

EXPORT int posix_memalign(void **address, size_t alignment, size_t size)
{
    if (!is_tracing())
        return NEXT(posix_memalign)(address, alignment, size);
    int error = NEXT(posix_memalign)(address, alignment, size);
    aligned(error ? NULL : *address, size, error, CALLER);
    return error;
}

#define DEFINE_ALIGNED(name)                                        \
    EXPORT void *name(size_t alignment, size_t size)                \
    {                                                               \
        if (!is_tracing())                                          \
            return NEXT(name)(alignment, size);                     \
        void *address = NEXT(name)(alignment, size);                \
        return aligned(address, size, address ? 0 : errno, CALLER); \
    }
DEFINE_ALIGNED(aligned_alloc)
DEFINE_ALIGNED(memalign)

// The blocks that begin where the range does, one after the other. The collector sees other holes by itself.
static void forget_range(char *start, size_t size)
{
    uint64_t page_mask = agent_auxiliary(AT_PAGESZ) - 1;
    char *end = start + ((size + page_mask) & ~page_mask);
    struct block block;
    while (start < end && blocks_may_hold(start) && draw_release(start, &block)) {
        start += (block.size + page_mask) & ~page_mask;
        block.size = (uint64_t)(start - end);
        if (start > end)
            draw_restore(end, block);
    }
}

static void *mapped(void *address, size_t size, bool is_block, const void *caller)
{
    if (address == MAP_FAILED && errno == ENOMEM)
        failed(size);
    else if (address != MAP_FAILED && is_block && !draw_passes(size))
        draw_block(address, (struct block){size, .is_mapping = true}, caller);
    return address;
}

// An allocator that reserves its addresses at once has not yet given them to any line. Files and shared
// memory have names, which the collector finds.
static bool is_block(int protection, int flags)
{
    if ((flags & (MAP_ANONYMOUS | MAP_SHARED | MAP_STACK)) != MAP_ANONYMOUS)
        return false;
    bool is_reserve = flags & (MAP_NORESERVE | MAP_FIXED) || protection == PROT_NONE;
    if (is_reserve && !memory_has_private_allocator)
        memory_has_private_allocator = true;
    return !is_reserve;
}

// UCX, Open MPI and libfabric learn which pages are gone, and so which registrations with the network are
// void, by overwriting the code that dlsym gives for these names (ucm_reloc_get_orig in UCX;
// patcher_overwrite_module.c in Open MPI). That must be the C library's, which its free calls too. A version
// that is not the default binds the job's calls, and dlsym passes it over (check_match in elf/dl-lookup.c).
#define DECLARE_UNSEEN(name, type, ...)    \
    EXPORT type sonde_##name(__VA_ARGS__); \
    __asm__(".symver sonde_" #name ", " #name "@" FIRST_GLIBC)

#define DEFINE_MAPPER(name)                                                                                 \
    DECLARE_UNSEEN(name, void *, void *hint, size_t size, int protection, int flags, int fd, off_t offset); \
    void *sonde_##name(void *hint, size_t size, int protection, int flags, int fd, off_t offset)            \
    {                                                                                                       \
        if (flags & MAP_FIXED)                                                                              \
            files_unmapping(hint, size);                                                                    \
        bool is_data = !(flags & MAP_ANONYMOUS) && protection != PROT_NONE && !(protection & PROT_EXEC);    \
        if (!next.traces_mappings && !is_data)                                                              \
            return NEXT(name)(hint, size, protection, flags, fd, offset);                                   \
        void *address = NEXT(name)(hint, size, protection, flags, fd, offset);                              \
        if (is_data && address != MAP_FAILED)                                                               \
            files_mapped(address, size, fd);                                                                \
        return next.traces_mappings ? mapped(address, size, is_block(protection, flags), CALLER) : address; \
    }
DEFINE_MAPPER(mmap)
DEFINE_MAPPER(mmap64)

DECLARE_UNSEEN(munmap, int, void *address, size_t size);

int sonde_munmap(void *address, size_t size)
{
    files_unmapping(address, size);
    if (blocks_may_hold(address))
        forget_range(address, size);
    return NEXT(munmap)(address, size);
}

// It is variadic in the C library, whose last argument is passed on whether or not it was given.
DECLARE_UNSEEN(mremap, void *, void *old, size_t old_size, size_t size, int flags, void *target);

static APART void *remap_block(void *old, size_t old_size, size_t size, int flags, void *target,
                               const void *caller)
{
    struct block block;
    bool was_held = draw_release(old, &block);
    void *address = NEXT(mremap)(old, old_size, size, flags, target);
    if (address == MAP_FAILED && was_held)
        draw_restore(old, block);
    if (address != MAP_FAILED && was_held && block.multiple > 1) { // it stands for those that were not drawn
        block.size = size;
        draw_restore(address, block);
        return address;
    }
    return mapped(address, size, was_held, caller);
}

void *sonde_mremap(void *old, size_t old_size, size_t size, int flags, void *target)
{
    files_unmapping(old, old_size);
    return blocks_may_hold(old) ? remap_block(old, old_size, size, flags, target, CALLER)
                                : NEXT(mremap)(old, old_size, size, flags, target);
}

// A sanitizer or another tool's wrapper may look at its caller, who must stay the job.
static bool is_known_allocator(const struct link_map *module)
{
    static const char marks[][24] = {"gnu_get_libc_version", "mallctl", "tc_malloc", "mi_malloc",
                                     "__TBB_malloc_proxy"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (lookup_in(module, marks[i]))
            return lookup_in(module, "free") == (void *)NEXT(free);
    return false;
}

void memory_hooks_start(void)
{
    if (!agent.settings.traces_memory)
        return;
    const struct link_map *self = lookup_self(), *allocator = self ? self->l_next : NULL;
    while (allocator && !lookup_in(allocator, "malloc"))
        allocator = allocator->l_next;
    memory_has_private_allocator = true;
    // Valgrind would take our change of stacks for the job's.
    if (!allocator || !is_known_allocator(allocator) || agent.is_under_valgrind)
        return;
    next.malloc = NEXT(malloc);
    next.calloc = NEXT(calloc);
    next.realloc = NEXT(realloc);
    next.is_glibc = lookup_in(allocator, "gnu_get_libc_version");
    // Other allocators call mmap, and have ways in of their own, such as C++'s new.
    next.traces_mappings = next.is_glibc && lookup_definer(self, "malloc") == self &&
                           lookup_in(allocator, "mmap") == (void *)NEXT(mmap);
    memory_has_private_allocator = !next.traces_mappings;
    draw_start(next.traces_mappings);
}
