// CUPTI does not tell its client that another wants it: it only refuses the other. So the functions with
// which a client begins are diverted, both where they are bound already and in CUPTI's own table of symbols,
// from which dlsym and later bindings take them.
#include "job/cuda/yield.h"

#include "base/compiler.h"
#include "job/probe/imports.h"
#include "job/probe/lookup.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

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

static void divert_import(void *image, const struct import *import)
{
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (originals[i] && *import->slot == (void *)originals[i])
            import_replace(image, import, (void *)diversions[i]);
}

// The table lies in a segment that is not for writing, and may hold code too.
static void divert_export(const struct image *image, Elf64_Sym *symbol, cupti_function *diversion)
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
        symbol->st_value = (uint64_t)diversion - image->link->l_addr;
        mprotect(page, page_bytes, protection);
    }
}

// Only their tables are read: those of a large framework's other libraries would take a long time to page in.
static bool needs_cupti(const struct link_map *link)
{
    const char *texts = lookup_table(link, DT_STRTAB);
    for (const Elf64_Dyn *entry = link->l_ld; texts && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_NEEDED && strstr(texts + entry->d_un.d_val, "libcupti"))
            return true;
    return false;
}

// It runs under the loader's lock, so that no module goes meanwhile.
static int divert_imports(struct dl_phdr_info *unused, size_t size, void *context)
{
    (void)unused, (void)size, (void)context;
    struct image image;
    for (const struct link_map *link = _r_debug.r_map; link; link = link->l_next)
        if (needs_cupti(link) && image_of(link, &image))
            imports_visit(&image, (const char *const[]){"cupti", NULL}, divert_import, &image);
    return 1;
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

void yield_arrange(void *cupti, void (*give_up)(void))
{
    struct link_map *link;
    struct image image;
    if (dlinfo(cupti, RTLD_DI_LINKMAP, &link) != 0 || !image_of(link, &image))
        return;
    before_each = give_up;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        Dl_info info;
        Elf64_Sym *symbol = NULL;
        originals[i] = (cupti_function *)dlsym(cupti, names[i]);
        if (originals[i] && dladdr1((void *)originals[i], &info, (void **)&symbol, RTLD_DL_SYMENT) && symbol)
            divert_export(&image, symbol, diversions[i]);
    }
    dlerror();
    dl_iterate_phdr(divert_imports, NULL);
}
