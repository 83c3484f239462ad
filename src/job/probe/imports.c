#include "job/probe/imports.h"

#include "base/compiler.h"
#include "base/syscall.h"
#include "job/probe/lookup.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static int match_image(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct image *image = context;
    if (info->dlpi_addr != image->link->l_addr || info->dlpi_name != image->link->l_name)
        return 0;
    image->headers = info->dlpi_phdr;
    image->header_count = info->dlpi_phnum;
    for (const Elf64_Phdr *header = info->dlpi_phdr; header < info->dlpi_phdr + info->dlpi_phnum; header++) {
        if (header->p_type != PT_LOAD)
            continue;
        image->start = MIN(image->start, info->dlpi_addr + header->p_vaddr);
        image->end = MAX(image->end, info->dlpi_addr + header->p_vaddr + header->p_memsz);
    }
    return 1;
}

bool image_of(const struct link_map *link, struct image *image)
{
    *image = (struct image){link, .start = UINT64_MAX};
    return dl_iterate_phdr(match_image, image);
}

static uint64_t dynamic_value(const struct link_map *link, int64_t tag)
{
    for (const Elf64_Dyn *entry = link->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

static bool has_prefix(const char *name, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (**prefixes == *name && strncmp(name, *prefixes, strlen(*prefixes)) == 0)
            return true;
    return false;
}

void imports_visit(const struct image *image, const char *const *prefixes,
                   void (*visit)(void *context, const struct import *import), void *context)
{
    const struct link_map *link = image->link;
    const Elf64_Sym *symbols = lookup_table(link, DT_SYMTAB);
    const char *names = lookup_table(link, DT_STRTAB);
    // The first DT_RELACOUNT entries have no symbol.
    const struct {
        const Elf64_Rela *entries;
        uint64_t first, size_bytes;
        bool may_be_lazy;
    } tables[] = {
        {lookup_table(link, DT_RELA), dynamic_value(link, DT_RELACOUNT), dynamic_value(link, DT_RELASZ)},
        {lookup_table(link, DT_JMPREL), 0, dynamic_value(link, DT_PLTRELSZ), true},
    };
    for (size_t t = 0; t < COUNT_OF(tables); t++) {
        for (uint64_t i = tables[t].first; i < tables[t].size_bytes / sizeof(Elf64_Rela); i++) {
            const Elf64_Rela *entry = &tables[t].entries[i];
            const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(entry->r_info)];
            struct import import = {names + symbol->st_name, (void **)(link->l_addr + entry->r_offset)};
            if (!has_prefix(import.name, prefixes) || (uint64_t)import.slot % sizeof(void *))
                continue;
            uint64_t value = (uint64_t)*import.slot;
            import.is_lazy =
                tables[t].may_be_lazy && value >= image->start && value < image->end &&
                             value != link->l_addr + symbol->st_value;
            visit(context, &import);
        }
    }
}

bool import_leads_to(const struct import *import, const void *function, const struct link_map *last_permanent)
{
    if (!import->is_lazy)
        return *import->slot == function;
    const struct link_map *first = lookup_definer(last_permanent, import->name);
    if (first)
        return lookup_in(first, import->name) == function;
    bool is_defined = false;
    for (const struct link_map *link = last_permanent; link; link = link->l_next) {
        const void *definition = lookup_in(link, import->name);
        if (definition && definition != function)
            return false;
        is_defined |= definition != NULL;
    }
    return is_defined;
}

bool image_unprotect(const struct image *image, struct extent range, uint64_t page_bytes,
                     struct extent *pages)
{
    uint64_t first_page = range.start & -page_bytes, last_page = (range.end - 1) & -page_bytes;
    bool is_data = false;
    *pages = (struct extent){0};
    for (const Elf64_Phdr *header = image->headers; header < image->headers + image->header_count; header++) {
        uint64_t start = image->link->l_addr + header->p_vaddr, end = start + header->p_memsz;
        if (header->p_type == PT_LOAD && header->p_flags & PF_W)
            is_data |= range.start >= start && range.end <= end;
        // The loader rounds both ends down.
        if (header->p_type == PT_GNU_RELRO)
            *pages = (struct extent){MAX(first_page, start & -page_bytes),
                                     MIN(last_page + page_bytes, end & -page_bytes)};
    }
    return is_data &&
           (pages->start >= pages->end ||
            SYSCALL(mprotect, pages->start, pages->end - pages->start, PROT_READ | PROT_WRITE) == 0);
}

void image_protect(struct extent pages)
{
    if (pages.start < pages.end)
        SYSCALL(mprotect, pages.start, pages.end - pages.start, PROT_READ);
}

void import_replace(const struct image *image, const struct import *import, void *function)
{
    struct extent pages, slot = {(uint64_t)import->slot, (uint64_t)(import->slot + 1)};
    if (!image_unprotect(image, slot, (uint64_t)getpagesize(), &pages))
        return;
    __atomic_store_n(import->slot, function, __ATOMIC_RELEASE);
    image_protect(pages);
}
