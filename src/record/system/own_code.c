#include "record/system/own_code.h"

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/mman.h>

static int lock_module(struct dl_phdr_info *module, __attribute__((unused)) size_t size,
                       __attribute__((unused)) void *context)
{
    for (const ElfW(Phdr) *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum; part++)
        if (part->p_type == PT_LOAD)
            mlock2((void *)(module->dlpi_addr + part->p_vaddr), part->p_filesz, MLOCK_ONFAULT);
    return 0;
}

void own_code_keep_resident(void)
{
    static bool is_done;
    if (!is_done)
        dl_iterate_phdr(lock_module, NULL);
    is_done = true;
}
