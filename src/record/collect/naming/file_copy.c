#include "record/collect/naming/file_copy.h"

#include "base/syscall.h"
#include "core/alloc.h"
#include "record/symbols/guard.h"
#include "unwind/go.h"

#include <string.h>

struct opening {
    struct job_binary *binary;
    uint32_t pid;
};

struct index_entry {
    uint32_t code, entry;
};

static struct memory_source own_memory(void)
{
    return memory_of_thread(SYSCALL(gettid));
}

static size_t fetch_as_loaded(long file, uint64_t address, void *bytes, size_t size)
{
    struct cursor in = binary_at((const struct binary *)file, address);
    size = MIN(size, cursor_remaining(&in));
    if (size)
        memcpy(bytes, in.at, size);
    return size;
}

static int by_code(const void *first, const void *second)
{
    const struct index_entry *a = first, *b = second;
    return (a->code > b->code) - (a->code < b->code);
}

// The addresses in a file are low, so 32 bits will do.
static void make_index(struct file_copy *copy)
{
    const Elf64_Shdr *section = section_header(section_named(copy->file.elf, ".eh_frame"));
    if (binary_segment(&copy->file, PT_GNU_EH_FRAME) || section->sh_addr > INT32_MAX ||
        section->sh_size > INT32_MAX - section->sh_addr)
        return;
    struct memory memory;
    memory_open(&memory, (struct memory_source){fetch_as_loaded, (long)&copy->file}, 0, 0);
    AUTO(vec_free) VEC(struct index_entry) entries = {0};
    uint32_t size;
    for (uint64_t at = section->sh_addr;
         at < section->sh_addr + section->sh_size && memory_read(&memory, at, &size, sizeof size) && size;
         at += sizeof size + size) {
        struct unwind_entry entry;
        if (eh_frame_read(&memory, at, &entry) && entry.code.start <= INT32_MAX)
            VEC_PUSH(&entries, ((struct index_entry){(uint32_t)entry.code.start, (uint32_t)at}));
    }
    if (!entries.count)
        return;
    VEC_SORT(&entries, by_code);
    uint32_t header[] = {EH_FRAME_ABSOLUTE_INDEX, (uint32_t)section->sh_addr, (uint32_t)entries.count};
    buffer_append(&copy->index, header, sizeof header);
    buffer_append(&copy->index, entries.items, entries.count * sizeof *entries.items);
}

// Go's code comes first unless C code was linked in, which brings an .eh_frame.
static void find_go(struct file_copy *copy)
{
    Elf *elf = copy->file.elf;
    const Elf64_Shdr *table =
        section_header(section_named(elf, ".gopclntab") ?: section_named(elf, ".data.rel.ro.gopclntab"));
    if (!table->sh_size || table->sh_offset >= copy->file.size)
        return;
    copy->go_table = (uint64_t)copy->file.bytes + table->sh_offset;
    struct memory memory;
    memory_open(&memory, own_memory(), 0, 0);
    copy->go_start = go_code_start(&memory, copy->go_table);
    if (!copy->go_start && !section_named(elf, ".eh_frame"))
        copy->go_start = section_header(section_named(elf, ".text"))->sh_addr;
}

// musl is built without unwind tables. The names are from its __libc_start_main.c and pthread_create.c.
static void find_roots(struct file_copy *copy)
{
    static const char *const names[COUNT_OF(copy->roots)] = {"__libc_start_main", "libc_start_main_stage2",
                                                             "start", "start_c11"};
    Elf *elf = copy->file.elf;
    struct cursor symbols = section_bytes(section_named(elf, ".symtab")),
                  strings = section_bytes(section_named(elf, ".strtab"));
    for (Elf64_Sym symbol; cursor_remaining(&symbols) >= sizeof symbol;) {
        memcpy(&symbol, cursor_take(&symbols, sizeof symbol), sizeof symbol);
        for (size_t i = 0; i < COUNT_OF(names) && ELF64_ST_TYPE(symbol.st_info) == STT_FUNC; i++)
            if (strcmp(string_at(strings, symbol.st_name), names[i]) == 0)
                copy->roots[i] = (struct address_range){symbol.st_value, symbol.st_value + symbol.st_size};
    }
}

static bool is_same_file(const struct binary *file, const struct file_identity *identity)
{
    struct build_id id = build_id_from(identity->build_id, identity->build_id_size);
    return id.size ? build_id_equal(&id, &file->build_id) : file->inode == identity->inode;
}

static void read_file(void *argument)
{
    const struct opening *opening = argument;
    struct file_copy *copy = opening->binary->copy;
    AUTO(text_free) char *through_root = text_format("/proc/%u/root%s", opening->pid, opening->binary->path);
    AUTO(text_free) char *program = text_format("/proc/%u/exe", opening->pid);
    const char *ways[] = {through_root, program, opening->binary->path};
    for (size_t i = 0; i < COUNT_OF(ways) && !copy->file.elf; i++) {
        AUTO(error_free) struct error *err = binary_open(ways[i], &copy->file);
        if (err || !is_same_file(&copy->file, &opening->binary->identity))
            binary_close(&copy->file);
    }
    if (copy->file.elf) {
        make_index(copy);
        find_go(copy);
        find_roots(copy);
    }
}

static void open_copy(void *argument)
{
    AUTO(alloc_free) struct opening *opening = argument;
    struct file_copy *copy = opening->binary->copy;
    worker_unlock(opening->binary->path);
    if (!guard_run(read_file, NULL, opening))
        *copy = (struct file_copy){0};
    worker_lock();
    copy->is_ready = true;
}

const struct file_copy *file_copy_of(struct binaries *binaries, struct job_binary *binary, uint32_t pid)
{
    if (!binary->copy) {
        binary->copy = alloc_zeroed(1, sizeof *binary->copy);
        struct opening *opening = alloc_zeroed(1, sizeof *opening);
        *opening = (struct opening){binary, pid};
        worker_add(&binaries->worker, open_copy, opening);
    }
    return binary->copy;
}

void file_copy_free(struct file_copy **copy)
{
    if (*copy) {
        binary_close(&(*copy)->file);
        buffer_free(&(*copy)->index);
    }
    alloc_free(copy);
}

size_t file_copy_read(const struct file_copy *copy, uint64_t offset, void *bytes, size_t size)
{
    struct memory_source source = own_memory();
    if (offset >= copy->file.size)
        return 0;
    return source.fetch(source.context, (uint64_t)copy->file.bytes + offset, bytes,
                        MIN(size, copy->file.size - offset));
}

void file_copy_rule(const struct file_copy *copy, uint64_t address, struct rule *rule)
{
    struct memory memory;
    memory_open(&memory, own_memory(), 0, 0);
    if (copy->go_start && go_rule(&memory, copy->go_table, address - copy->go_start, rule))
        return;
    for (size_t i = 0; i < COUNT_OF(copy->roots); i++)
        if (address >= copy->roots[i].start && address < copy->roots[i].end)
            *rule = (struct rule){.kind = RULE_ROOT};
}
