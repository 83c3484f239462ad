#include "job/probe/lookup.h"

#include "base/hash.h"
#include "base/syscall.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

enum { VERSION_HIDDEN = 0x8000 };

// musl's name for it. Its list begins each entry as glibc's does: see struct dso in its ldso/dynlink.c.
extern const struct r_debug *const _dl_debug_addr __attribute__((weak));

// As hidden, it is found without a relocation.
extern Elf64_Dyn own_dynamic[] __asm__("_DYNAMIC") __attribute__((visibility("hidden")));

struct exports {
    const Elf64_Sym *symbols;
    const char *names;
    const Elf64_Half *versions;
    const uint32_t *gnu_hash, *sysv_hash;
    bool wants_older; // than the default version
};

// The loader relocates these in place, except where they are read-only, as in the vDSO.
static const void *table_of(const struct link_map *module, const Elf64_Dyn *entry)
{
    return (const void *)(entry->d_un.d_ptr + (entry->d_un.d_ptr < module->l_addr ? module->l_addr : 0));
}

const void *lookup_table(const struct link_map *module, int64_t tag)
{
    for (const Elf64_Dyn *entry = module->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return table_of(module, entry);
    return NULL;
}

static struct exports exports_of(const struct link_map *module)
{
    struct exports exports = {0};
    for (const Elf64_Dyn *entry = module->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
        const void *table = table_of(module, entry);
        if (entry->d_tag == DT_SYMTAB)
            exports.symbols = table;
        else if (entry->d_tag == DT_STRTAB)
            exports.names = table;
        else if (entry->d_tag == DT_VERSYM)
            exports.versions = table;
        else if (entry->d_tag == DT_GNU_HASH)
            exports.gnu_hash = table;
        else if (entry->d_tag == DT_HASH)
            exports.sysv_hash = table;
    }
    return exports;
}

static bool defines(const struct exports *exports, uint32_t index, const char *name)
{
    const Elf64_Sym *symbol = &exports->symbols[index];
    return symbol->st_shndx != SHN_UNDEF &&
           (exports->versions && exports->versions[index] & VERSION_HIDDEN) == exports->wants_older &&
           strcmp(exports->names + symbol->st_name, name) == 0;
}

static uint32_t find_by_gnu_hash(const struct exports *exports, const char *name)
{
    uint32_t hash = hash_of_symbol(name);
    uint32_t bucket_count = exports->gnu_hash[0], first_index = exports->gnu_hash[1];
    uint32_t filter_words = exports->gnu_hash[2], shift = exports->gnu_hash[3];
    // The loader has just read this Bloom filter, and not the buckets (do_lookup_x in glibc's
    // elf/dl-lookup.c).
    const uint64_t *filter = (const uint64_t *)(exports->gnu_hash + 4);
    uint64_t word = bucket_count ? filter[hash / 64 & (filter_words - 1)] : 0;
    if (!(word >> hash % 64 & word >> (hash >> shift) % 64 & 1))
        return 0;
    const uint32_t *buckets = (const uint32_t *)(filter + filter_words);
    for (uint32_t index = buckets[hash % bucket_count]; index; index++) {
        uint32_t link = buckets[bucket_count + index - first_index];
        if ((link | 1) == (hash | 1) && defines(exports, index, name))
            return index;
        if (link & 1)
            break;
    }
    return 0;
}

// Only old or unusual linkers give no GNU hash.
static uint32_t find_by_scanning(const struct exports *exports, const char *name)
{
    for (uint32_t index = 1; exports->sysv_hash && index < exports->sysv_hash[1]; index++)
        if (defines(exports, index, name))
            return index;
    return 0;
}

static const Elf64_Sym *find_symbol(const struct link_map *module, const char *name, bool wants_older)
{
    struct exports exports = exports_of(module);
    exports.wants_older = wants_older;
    if (!exports.symbols || !exports.names)
        return NULL;
    uint32_t index = exports.gnu_hash ? find_by_gnu_hash(&exports, name) : find_by_scanning(&exports, name);
    return index ? &exports.symbols[index] : NULL;
}

struct extent lookup_extent(const struct link_map *module, const char *name)
{
    const Elf64_Sym *symbol = find_symbol(module, name, false);
    uint64_t start = symbol ? module->l_addr + symbol->st_value : 0;
    return (struct extent){start, symbol ? start + symbol->st_size : 0};
}

void *lookup_in(const struct link_map *module, const char *name)
{
    const Elf64_Sym *symbol = find_symbol(module, name, false);
    if (!symbol)
        return NULL;
    void *address = (void *)(module->l_addr + symbol->st_value);
    bool is_chosen_at_run_time = ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC;
    // On aarch64 the chooser is told the CPU's features. With none, it picks what runs everywhere.
    return is_chosen_at_run_time ? ((void *(*)(uint64_t))address)(0) : address;
}

void *lookup_from(const struct link_map *first, const char *name)
{
    void *address = NULL;
    for (const struct link_map *module = first; module && !address; module = module->l_next)
        address = lookup_in(module, name);
    return address;
}

const struct link_map *lookup_definer(const struct link_map *last, const char *name)
{
    for (const struct link_map *link = _r_debug.r_map; link; link = link->l_next) {
        if (lookup_in(link, name))
            return link;
        if (link == last)
            break;
    }
    return NULL;
}

// Another library's IFUNC resolver can call ours before the loader has relocated it. The loader's list is
// then found as a debugger finds it, by the program's DT_DEBUG.
static __attribute__((noinline, cold)) const struct r_debug *debug_before_relocation(void)
{
    const Elf64_Phdr *headers = NULL;
    uint64_t count = 0, bias = 0;
    long fd = SYSCALL(openat, AT_FDCWD, "/proc/self/auxv", O_RDONLY | O_CLOEXEC);
    for (Elf64_auxv_t entry = {0}; SYSCALL(read, fd, &entry, sizeof entry) == sizeof entry;) {
        headers = entry.a_type == AT_PHDR ? (const Elf64_Phdr *)entry.a_un.a_val : headers;
        count = entry.a_type == AT_PHNUM ? entry.a_un.a_val : count;
    }
    SYSCALL(close, fd);
    struct link_map program = {0};
    for (uint64_t i = 0; headers && i < count; i++) { // PT_PHDR comes first: see elf(5)
        bias = headers[i].p_type == PT_PHDR ? (uint64_t)headers - headers[i].p_vaddr : bias;
        program.l_ld =
            headers[i].p_type == PT_DYNAMIC ? (Elf64_Dyn *)(bias + headers[i].p_vaddr) : program.l_ld;
    }
    return lookup_table(&program, DT_DEBUG);
}

const struct link_map *lookup_self(void)
{
    const struct r_debug *debug = &_r_debug ?: &_dl_debug_addr ? _dl_debug_addr : debug_before_relocation();
    const struct link_map *module = debug ? debug->r_map : NULL;
    while (module && module->l_ld != own_dynamic)
        module = module->l_next;
    return module;
}

void *lookup_next(void *_Atomic *cache, const char *name)
{
    void *address = atomic_load_explicit(cache, memory_order_relaxed);
    if (address)
        return address;
    const struct link_map *self = lookup_self();
    address = self ? lookup_from(self->l_next, name) : NULL;
    // The C library itself may have been preloaded before us.
    for (const struct link_map *module = self; module && module->l_prev && !address; module = module->l_prev)
        address = lookup_in(module->l_prev, name);
    atomic_store_explicit(cache, address, memory_order_relaxed);
    return address;
}

void *lookup_next_older(const char *name)
{
    const struct link_map *module = lookup_self();
    do
        module = module ? module->l_next : NULL;
    while (module && !find_symbol(module, name, false) && !find_symbol(module, name, true));
    const Elf64_Sym *older = module ? find_symbol(module, name, true) : NULL;
    void *_Atomic cache = NULL;
    return older ? (void *)(module->l_addr + older->st_value) : lookup_next(&cache, name);
}
