#include "job/cuda/divert.h"

#include "base/compiler.h"
#include "job/probe/lookup.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct diversion {
    const struct link_map *library;
    const char *file_stem, *prefix;
    diverter *choose;
    struct image image;  // that is being changed
    uint64_t start, end; // of the library
};

// Only a hash table tells how many there are. GNU's has a chain for each bucket, whose last entry is odd.
static uint32_t count_symbols(const struct link_map *link)
{
    const uint32_t *old = lookup_table(link, DT_HASH), *gnu = lookup_table(link, DT_GNU_HASH);
    if (old || !gnu)
        return old ? old[1] : 0;
    const uint32_t *buckets = gnu + 4 + 2 * (size_t)gnu[2], *chains = buckets + gnu[0];
    uint32_t last = 0;
    for (uint32_t i = 0; i < gnu[0]; i++)
        last = MAX(last, buckets[i]);
    while (last >= gnu[1] && !(chains[last - gnu[1]] & 1))
        last++;
    return last + 1;
}

// The table lies in a segment that is not for writing, and may hold code too.
static void replace_export(const struct image *image, Elf64_Sym *symbol, const void *function)
{
    uint64_t address = (uint64_t)&symbol->st_value, page_bytes = (uint64_t)getpagesize();
    void *page = (void *)(address - address % page_bytes);
    for (const Elf64_Phdr *segment = image->headers; segment < image->headers + image->header_count;
         segment++) {
        int protection = PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                         (segment->p_flags & PF_X ? PROT_EXEC : 0);
        if (segment->p_type != PT_LOAD ||
            address - image->link->l_addr - segment->p_vaddr >= segment->p_memsz ||
            mprotect(page, page_bytes, protection | PROT_WRITE) < 0)
            continue;
        symbol->st_value = (uint64_t)function - image->link->l_addr;
        mprotect(page, page_bytes, protection);
    }
}

static void divert_exports(const struct diversion *diversion)
{
    const struct link_map *link = diversion->library;
    Elf64_Sym *symbols = (Elf64_Sym *)lookup_table(link, DT_SYMTAB);
    const char *names = lookup_table(link, DT_STRTAB);
    for (uint32_t i = count_symbols(link); i--;) {
        const char *name = names + symbols[i].st_name;
        if (symbols[i].st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbols[i].st_info) != STT_FUNC ||
            strncmp(name, diversion->prefix, strlen(diversion->prefix)) != 0)
            continue;
        void *original = (void *)(link->l_addr + symbols[i].st_value),
             *chosen = diversion->choose(name, original);
        if (chosen != original)
            replace_export(&diversion->image, &symbols[i], chosen);
    }
}

// A slot that is yet to be filled, or that another library's function fills, is left alone.
static void divert_import(void *context, const struct import *import)
{
    const struct diversion *diversion = context;
    uint64_t bound = (uint64_t)*import->slot;
    if (bound < diversion->start || bound >= diversion->end)
        return;
    void *chosen = diversion->choose(import->name, *import->slot);
    if (chosen != *import->slot)
        import_replace(&diversion->image, import, chosen);
}

// Only their tables are read: those of a large framework's other libraries would take a long time to page in.
static bool needs(const struct link_map *link, const char *file_stem)
{
    const char *texts = lookup_table(link, DT_STRTAB);
    for (const Elf64_Dyn *entry = link->l_ld; texts && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_NEEDED && strstr(texts + entry->d_un.d_val, file_stem))
            return true;
    return false;
}

// It runs under the loader's lock, so that no module goes meanwhile.
static int divert_imports(struct dl_phdr_info *unused, size_t size, void *context)
{
    (void)unused, (void)size;
    struct diversion *diversion = context;
    for (const struct link_map *link = _r_debug.r_map; link; link = link->l_next)
        if (needs(link, diversion->file_stem) && image_of(link, &diversion->image))
            imports_visit(&diversion->image, (const char *const[]){diversion->prefix, NULL}, divert_import,
                          diversion);
    return 1;
}

void divert(const struct link_map *library, const char *file_stem, const char *prefix, diverter *choose)
{
    struct diversion diversion = {library, file_stem, prefix, choose};
    if (!image_of(library, &diversion.image))
        return;
    diversion.start = diversion.image.start;
    diversion.end = diversion.image.end;
    divert_exports(&diversion);
    dl_iterate_phdr(divert_imports, &diversion);
}
