#include "record/symbols/binary.h"

#include "base/clock.h"
#include "core/file.h"
#include "core/match.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static const Elf64_Phdr *segments(const struct binary *binary, size_t *count)
{
    const Elf64_Phdr *headers = elf64_getphdr(binary->elf);
    if (!headers || (uintptr_t)headers % _Alignof(Elf64_Phdr) || elf_getphdrnum(binary->elf, count) != 0)
        *count = 0;
    return headers;
}

static struct cursor file_range(const struct binary *binary, uint64_t offset, uint64_t size)
{
    if (offset > binary->size)
        return cursor_over(NULL, 0);
    return cursor_over(binary->bytes + offset, MIN(size, binary->size - offset));
}

static struct build_id build_id_in_notes(struct cursor in, uint64_t alignment)
{
    uint64_t mask = alignment == 8 ? 7 : 3;
    while (cursor_remaining(&in) && !in.failed) {
        uint64_t name_size = cursor_uint(&in, 4), size = cursor_uint(&in, 4), type = cursor_uint(&in, 4);
        const char *name = cursor_take(&in, name_size);
        cursor_take(&in, -cursor_offset(&in) & mask);
        const void *bytes = cursor_take(&in, size);
        if (!in.failed && type == NT_GNU_BUILD_ID && name_size == 4 && memcmp(name, "GNU", 4) == 0)
            return build_id_from(bytes, size);
        cursor_take(&in, -cursor_offset(&in) & mask);
    }
    return (struct build_id){0};
}

// A debug file has it only in a section, and a file without section headers only in a segment.
static struct build_id read_build_id(const struct binary *binary)
{
    struct build_id id = {0};
    for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));) {
        const Elf64_Shdr *header = section_header(section);
        if (!id.size && header->sh_type == SHT_NOTE)
            id = build_id_in_notes(file_range(binary, header->sh_offset, header->sh_size),
                                   header->sh_addralign);
    }
    size_t count;
    const Elf64_Phdr *headers = segments(binary, &count);
    for (size_t i = 0; i < count && !id.size; i++)
        if (headers[i].p_type == PT_NOTE)
            id = build_id_in_notes(file_range(binary, headers[i].p_offset, headers[i].p_filesz),
                                   headers[i].p_align);
    return id;
}

static struct error *adopt(Elf *elf, struct binary *binary)
{
    const Elf64_Ehdr *header = elf64_getehdr(elf);
    const char *bytes = header ? elf_rawfile(elf, &binary->size) : NULL;
    if (!bytes || header->e_ident[EI_DATA] != ELFDATA2LSB) {
        elf_end(elf);
        return error_new("not a 64-bit little-endian ELF file");
    }
    binary->elf = elf;
    binary->bytes = (const uint8_t *)bytes;
    binary->build_id = read_build_id(binary);
    return NULL;
}

struct error *binary_open(const char *path, struct binary *binary)
{
    AUTO(fd_close) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return error_from_errno("cannot open it");
    if (!S_ISREG(status.st_mode))
        return error_new("not a regular file");
    elf_version(EV_CURRENT);
    *binary = (struct binary){.fd = fd, .inode = status.st_ino, .modified_ns = timespec_ns(status.st_mtim)};
    struct error *err = adopt(elf_begin(fd, ELF_C_READ_MMAP, NULL), binary);
    if (!err)
        fd = -1;
    return err;
}

struct error *binary_open_image(const void *image, size_t size, struct binary *binary)
{
    elf_version(EV_CURRENT);
    *binary = (struct binary){.fd = -1};
    return adopt(elf_memory((char *)image, size), binary);
}

void binary_close(struct binary *binary)
{
    if (binary->elf) {
        elf_end(binary->elf);
        fd_close(&binary->fd);
    }
    *binary = (struct binary){0};
}

bool binary_has_changed(struct binary *binary)
{
    struct stat status;
    if (!binary->elf || binary->fd < 0)
        return false;
    if (fstat(binary->fd, &status) != 0 || (size_t)status.st_size != binary->size)
        return true;
    if (timespec_ns(status.st_mtim) == binary->modified_ns)
        return false;
    // It may only have been touched.
    struct build_id now = read_build_id(binary);
    return !now.size || !build_id_equal(&now, &binary->build_id);
}

// One read can map 64 KB or 2 MB, by the file system, so only the kernel knows.
static uint64_t resident_file_bytes(void)
{
    char text[128] = "", *at = text;
    AUTO(fd_close) int fd = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    uint64_t pages = 0;
    if (read(fd, text, sizeof text - 1) > 0)
        for (int field = 0; field < 3; field++)
            pages = strtoull(at, &at, 10);
    return pages * (uint64_t)getpagesize();
}

void binary_trim(struct binary *binary)
{
    enum { SLACK_BYTES = 24 << 20 };
    if (binary->fd < 0 || binary->size <= SLACK_BYTES ||
        resident_file_bytes() < binary->trimmed_bytes + SLACK_BYTES)
        return;
    // MADV_DONTNEED would wipe the copy that libelf makes where it cannot map the file.
    (void)mmap((void *)binary->bytes, binary->size, PROT_READ, MAP_PRIVATE | MAP_FIXED, binary->fd, 0);
    binary->trimmed_bytes = resident_file_bytes();
}

const Elf64_Phdr *binary_segment(const struct binary *binary, uint32_t type)
{
    size_t count;
    const Elf64_Phdr *headers = segments(binary, &count);
    for (size_t i = 0; i < count; i++)
        if (headers[i].p_type == type)
            return &headers[i];
    return NULL;
}

struct cursor binary_at(const struct binary *binary, uint64_t address)
{
    size_t count;
    const Elf64_Phdr *headers = segments(binary, &count);
    for (size_t i = 0; i < count; i++) {
        uint64_t skip = address - headers[i].p_vaddr;
        if (headers[i].p_type == PT_LOAD && skip < headers[i].p_filesz)
            return file_range(binary, headers[i].p_offset + skip, headers[i].p_filesz - skip);
    }
    return cursor_over(NULL, 0);
}

uint64_t binary_code_start(const struct binary *binary)
{
    uint64_t start = UINT64_MAX;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));) {
        const Elf64_Shdr *header = section_header(section);
        if (header->sh_flags & SHF_EXECINSTR)
            start = MIN(start, header->sh_addr);
    }
    return start;
}

struct build_id build_id_from(const void *bytes, size_t size)
{
    struct build_id id = {.size = (uint32_t)MIN(size, sizeof id.bytes)};
    memcpy(id.bytes, bytes, id.size);
    return id;
}

bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
    return a->size == b->size && memcmp(a->bytes, b->bytes, a->size) == 0;
}

const Elf64_Shdr *section_header(Elf_Scn *section)
{
    static const Elf64_Shdr none;
    const Elf64_Shdr *header = elf64_getshdr(section);
    return header && (uintptr_t)header % _Alignof(Elf64_Shdr) == 0 ? header : &none;
}

const char *section_name(Elf *elf, Elf_Scn *section)
{
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return "";
    return string_at(section_bytes(elf_getscn(elf, names)), section_header(section)->sh_name);
}

Elf_Scn *section_named(Elf *elf, const char *name)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const char *found = section_name(elf, section);
        bool matches = starts_with(found, ".z") ? strcmp(found + 2, name + 1) == 0 : !strcmp(found, name);
        if (matches && section_header(section)->sh_type != SHT_NOBITS)
            return section;
    }
    return NULL;
}

struct cursor section_bytes(Elf_Scn *section)
{
    const Elf_Data *data =
        section_header(section)->sh_flags & SHF_COMPRESSED ? NULL : elf_getdata(section, NULL);
    return data && data->d_buf ? cursor_over(data->d_buf, data->d_size) : cursor_over(NULL, 0);
}

const char *string_at(struct cursor strings, uint64_t offset)
{
    return cursor_take(&strings, offset) ? cursor_string(&strings) : "";
}
