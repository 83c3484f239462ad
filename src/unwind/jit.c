#include "unwind/jit.h"

#include "base/hash.h"
#include "base/syscall.h"
#include "base/words.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>

enum { VERSION = 1, ACTION_REGISTER = 1 };

// A damaged list can go round in a circle.
enum { MOST_USELESS_ENTRIES = 16 };

struct descriptor {
    uint32_t version, action;
    uint64_t relevant_entry, first_entry;
};

struct entry {
    uint64_t next, previous, image, image_bytes;
};

struct elf_reader {
    struct memory headers, contents; // apart, so that each keeps its window
    uint64_t start;
    Elf64_Ehdr header;
};

static bool fetch_whole(struct memory_source source, uint64_t address, void *bytes, size_t size)
{
    return source.fetch(source.context, address, bytes, size) == size;
}

static bool open_elf(struct elf_reader *elf, struct memory_source source, uint64_t start)
{
    memory_open(&elf->headers, source, 0, 0);
    memory_open(&elf->contents, source, 0, 0);
    elf->start = start;
    elf->header = (Elf64_Ehdr){0};
    return fetch_whole(source, start, &elf->header, sizeof elf->header) &&
           memcmp(elf->header.e_ident, ELFMAG "\2", SELFMAG + 1) == 0 &&
           elf->header.e_shnum <= JIT_MAX_SECTIONS;
}

static bool read_section(struct elf_reader *elf, uint32_t index, Elf64_Shdr *section)
{
    return index < elf->header.e_shnum &&
           memory_read(&elf->headers, elf->start + elf->header.e_shoff + index * sizeof *section, section,
                       sizeof *section);
}

static bool is_named(struct elf_reader *elf, const Elf64_Shdr *strings, uint32_t offset, const char *name)
{
    struct cursor text =
        memory_view(&elf->contents, elf->start + strings->sh_offset + offset, strlen(name) + 1);
    return strcmp(cursor_string(&text), name) == 0;
}

// Compilers write into a section's header where they have loaded it.
static struct extent code_of(const Elf64_Shdr *section)
{
    struct extent code = {section->sh_addr, section->sh_addr + section->sh_size};
    bool is_code = section->sh_flags & SHF_EXECINSTR && code.start && code.start < code.end;
    return is_code ? code : (struct extent){0};
}

// New code often gets the very addresses of what was freed, and so do its object and its entry. Then only its
// names or its lines differ.
static bool read_object(struct elf_reader *elf, struct memory_source source, const struct entry *entry,
                        struct jit_object *object)
{
    Elf64_Shdr names, section;
    if (entry->image_bytes > JIT_MAX_IMAGE_BYTES || !open_elf(elf, source, entry->image) ||
        !read_section(elf, elf->header.e_shstrndx, &names))
        return false;
    *object = (struct jit_object){hash_mix(entry->image, entry->image_bytes),
                                  {entry->image, entry->image + entry->image_bytes}};
    struct extent telling[3];
    size_t count = 0;
    for (uint32_t i = 0; read_section(elf, i, &section); i++) {
        uint64_t contents = entry->image + section.sh_offset, loaded = section.sh_addr ?: contents;
        object->key = hash_mix(hash_mix(object->key, section.sh_addr), section.sh_size);
        if (is_named(elf, &names, section.sh_name, ".eh_frame"))
            object->frames = (struct extent){loaded, loaded + MIN(section.sh_size, entry->image_bytes)};
        if (count < COUNT_OF(telling) &&
            (section.sh_type == SHT_STRTAB || is_named(elf, &names, section.sh_name, ".debug_line")))
            telling[count++] = (struct extent){contents, contents + section.sh_size};
    }
    while (count-- > 0) {
        struct cursor start =
            memory_view(&elf->contents, telling[count].start, telling[count].end - telling[count].start);
        object->key = hash_mix(object->key, hash_bytes(start.at, cursor_remaining(&start)));
    }
    return true;
}

// The index of the first range that ends after `address`.
static uint32_t first_after(const struct jit_table *table, uint64_t address)
{
    uint32_t low = 0, high = table->count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (table->ranges[middle].code.end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct jit_range *jit_find(struct jit_table *table, uint64_t pc)
{
    uint32_t index = first_after(table, pc);
    return index < table->count && extent_holds(table->ranges[index].code, pc) ? &table->ranges[index] : NULL;
}

static void remove_range(struct jit_table *table, struct jit_range *range)
{
    table->on_removal(table->context, range);
    memmove(range, range + 1, (size_t)(table->ranges + --table->count - range) * sizeof *range);
}

enum outcome { USELESS, ADDED, KNOWN };

// The newest comes first, so it keeps its place if an older one was freed and left in the list.
static enum outcome add_range(struct jit_table *table, const struct jit_range *range)
{
    struct jit_range *same = jit_find(table, range->code.start);
    if (same && same->object.key == range->object.key) {
        same->entry = range->entry;
        return KNOWN;
    }
    if (table->count == JIT_MAX_RANGES)
        remove_range(table, &table->ranges[range->object.key % JIT_MAX_RANGES]);
    uint32_t index = first_after(table, range->code.start);
    while (index < table->count && table->ranges[index].code.start < range->code.end) {
        if (table->ranges[index].epoch == range->epoch)
            return USELESS;
        remove_range(table, &table->ranges[index]);
    }
    memmove(&table->ranges[index + 1], &table->ranges[index], (table->count - index) * sizeof *range);
    table->ranges[index] = *range;
    table->count++;
    return ADDED;
}

static enum outcome add_entry(struct jit_table *table, struct memory_source source, const struct entry *entry,
                              struct jit_range range)
{
    struct elf_reader elf;
    if (!read_object(&elf, source, entry, &range.object))
        return USELESS;
    enum outcome best = USELESS;
    Elf64_Shdr section;
    for (uint32_t i = 0; best != KNOWN && read_section(&elf, i, &section); i++) {
        range.code = code_of(&section);
        enum outcome outcome = range.code.start ? add_range(table, &range) : USELESS;
        best = best ?: outcome;
    }
    return best;
}

// From the end of the list that grows, up to an entry that is known. Returns whether there was a new one.
static bool add_entries(struct jit_table *table, struct memory_source source, uint16_t list, uint64_t address,
                        bool goes_back)
{
    uint32_t added = 0, useless = 0;
    struct entry entry;
    for (; address && added < JIT_MAX_RANGES && useless < MOST_USELESS_ENTRIES &&
           fetch_whole(source, address, &entry, sizeof entry);
         address = goes_back ? entry.previous : entry.next) {
        enum outcome outcome = add_entry(
            table, source, &entry, (struct jit_range){.entry = address, .epoch = table->epoch + 1, list});
        if (outcome == KNOWN)
            break;
        added += outcome == ADDED;
        useless = outcome == USELESS ? useless + 1 : 0;
    }
    return added;
}

void jit_add_list(struct jit_table *table, uint64_t descriptor)
{
    struct jit_list *list = table->lists;
    while (list + 1 < table->lists + JIT_MAX_LISTS && list->descriptor && list->descriptor != descriptor)
        list++;
    list->descriptor = descriptor;
}

// LLVM puts a new entry first (its GDBRegistrationListener.cpp), but the interface leaves that open.
void jit_refresh(struct jit_table *table, struct memory_source source)
{
    bool has_changed = false;
    for (uint16_t i = 0; i < JIT_MAX_LISTS && table->lists[i].descriptor; i++) {
        struct descriptor now;
        if (!fetch_whole(source, table->lists[i].descriptor, &now, sizeof now) || now.version != VERSION)
            continue;
        uint64_t state = hash_bytes(&now, sizeof now);
        has_changed |= state != table->lists[i].state;
        table->lists[i].state = state;
        has_changed |= add_entries(table, source, i, now.first_entry, false);
        if (now.action == ACTION_REGISTER && now.relevant_entry != now.first_entry)
            has_changed |= add_entries(table, source, i, now.relevant_entry, true);
    }
    table->epoch += has_changed;
}

static bool is_listed(const struct jit_table *table, struct memory_source source,
                      const struct jit_range *range)
{
    struct entry entry;
    if (!fetch_whole(source, range->entry, &entry, sizeof entry))
        return false;
    uint64_t link = entry.previous
                        ? entry.previous + offsetof(struct entry, next)
                        : table->lists[range->list].descriptor + offsetof(struct descriptor, first_entry);
    uint64_t linked;
    struct elf_reader elf;
    struct jit_object object;
    return fetch_whole(source, link, &linked, sizeof linked) && linked == range->entry &&
           read_object(&elf, source, &entry, &object) && object.key == range->object.key;
}

bool jit_confirm(struct jit_table *table, struct memory_source source, struct jit_range *range)
{
    enum { LOOKS = 2 }; // another thread may be changing its links
    for (int look = 0; look < LOOKS; look++) {
        if (range->epoch == table->epoch || is_listed(table, source, range)) {
            range->epoch = table->epoch;
            return true;
        }
    }
    remove_range(table, range);
    return false;
}

bool jit_may_be_in(const char *path)
{
    static const char prefixes[][16] = {"libLLVM", "libllvm", "libjax_common", "xla_extension",
                                        "libtensorflow"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_after(path_name(path), prefixes[i]))
            return true;
    return false;
}

// Few variables have its size, so few names are read.
static uint64_t search_symbols(struct elf_reader *elf, const Elf64_Shdr *table, const Elf64_Shdr *strings)
{
    Elf64_Sym symbols[SMALLEST_PAGE_BYTES / sizeof(Elf64_Sym)];
    for (uint64_t done = 0, size; done < table->sh_size; done += size) {
        size = MIN(sizeof symbols, table->sh_size - done);
        if (!fetch_whole(elf->headers.source, table->sh_offset + done, symbols, size))
            break;
        for (const Elf64_Sym *symbol = symbols; symbol < symbols + size / sizeof *symbol; symbol++)
            if (symbol->st_size == sizeof(struct descriptor) && symbol->st_shndx != SHN_UNDEF &&
                ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT &&
                is_named(elf, strings, symbol->st_name, JIT_DESCRIPTOR_SYMBOL))
                return symbol->st_value;
    }
    return 0;
}

static size_t fetch_from_file(long fd, uint64_t offset, void *bytes, size_t size)
{
    long got = SYSCALL(pread64, fd, bytes, size, offset);
    return (size_t)MAX(got, 0);
}

static uint64_t search_file(long fd)
{
    struct elf_reader elf;
    if (!open_elf(&elf, (struct memory_source){fetch_from_file, fd}, 0))
        return 0;
    uint64_t found = 0;
    Elf64_Shdr table, strings;
    for (uint32_t i = 0; !found && read_section(&elf, i, &table); i++)
        if ((table.sh_type == SHT_DYNSYM || table.sh_type == SHT_SYMTAB) &&
            read_section(&elf, table.sh_link, &strings))
            found = search_symbols(&elf, &table, &strings);
    return found;
}

uint64_t jit_descriptor_in(const char *path)
{
    long fd = SYSCALL(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return 0;
    uint64_t found = search_file(fd);
    SYSCALL(close, fd);
    return found;
}
