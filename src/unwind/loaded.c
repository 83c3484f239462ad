#include "unwind/loaded.h"

#include "machine.h"

#include <elf.h>
#include <string.h>

enum { MAX_SEGMENTS = 256, GNU_OWNER = 0x554e47 };

static bool read_segment(struct memory *memory, uint64_t program_headers, uint64_t index, Elf64_Phdr *segment)
{
    return memory_read(memory, program_headers + index * sizeof *segment, segment, sizeof *segment);
}

static void find_build_id(struct cursor notes, struct loaded_module *module)
{
    while (cursor_remaining(&notes)) {
        uint64_t owner_size = cursor_uint(&notes, 4), size = cursor_uint(&notes, 4);
        bool is_id = cursor_uint(&notes, 4) == NT_GNU_BUILD_ID;
        struct cursor owner = notes;
        cursor_take(&notes, (owner_size + 3) & ~3ULL);
        const void *contents = cursor_take(&notes, (size + 3) & ~3ULL);
        if (!notes.failed && is_id && cursor_uint(&owner, 4) == GNU_OWNER && size <= BUILD_ID_MAX_BYTES) {
            memcpy(module->build_id, contents, size);
            module->build_id_size = size;
        }
    }
}

bool loaded_module_from(struct memory *memory, uint64_t program_headers, uint64_t count, uint64_t bias,
                        struct loaded_module *module)
{
    *module = (struct loaded_module){.start = UINT64_MAX, .bias = bias};
    count = MIN(count, MAX_SEGMENTS);
    Elf64_Phdr segment;
    for (uint64_t i = 0; i < count && read_segment(memory, program_headers, i, &segment); i++) {
        uint64_t address = bias + segment.p_vaddr;
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X)) {
            module->start = MIN(module->start, address);
            module->end = MAX(module->end, address + segment.p_memsz);
        } else if (segment.p_type == PT_LOAD && (segment.p_flags & PF_W) && !module->data_end) {
            module->data_start = address;
            module->data_end = address + segment.p_memsz;
        } else if (segment.p_type == PT_LOAD && (segment.p_flags & PF_W)) {
            module->data_end = MAX(module->data_end, address + segment.p_memsz);
        } else if (segment.p_type == PT_DYNAMIC) {
            module->dynamic = address;
        } else if (segment.p_type == PT_GNU_EH_FRAME) {
            module->unwind_index = address;
        } else if (segment.p_type == PT_NOTE && !module->build_id_size) {
            find_build_id(memory_view(memory, address, segment.p_filesz), module);
        }
    }
    for (uint64_t i = 0; i < count && read_segment(memory, program_headers, i, &segment); i++) {
        uint64_t address = bias + segment.p_vaddr;
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_R) &&
            module->unwind_index - address < segment.p_filesz) {
            module->tables_start = address;
            module->tables_end = address + segment.p_filesz;
        }
    }
    return module->start < module->end;
}

bool loaded_module_at(struct memory *memory, uint64_t header, struct loaded_module *module)
{
    Elf64_Ehdr elf;
    if (!memory_read(memory, header, &elf, sizeof elf) || memcmp(elf.e_ident, ELFMAG, SELFMAG) != 0 ||
        elf.e_machine != MACHINE_ELF || elf.e_phentsize != sizeof(Elf64_Phdr))
        return false;
    Elf64_Phdr segment;
    for (uint64_t i = 0; i < elf.e_phnum && read_segment(memory, header + elf.e_phoff, i, &segment); i++)
        if (segment.p_type == PT_LOAD)
            return loaded_module_from(memory, header + elf.e_phoff, elf.e_phnum,
                                      header - (segment.p_vaddr - segment.p_offset), module);
    return false;
}
