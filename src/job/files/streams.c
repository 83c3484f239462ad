// glibc's streams reach the kernel by no exported name, so no wrapper sees them. But each calls through a
// table of functions (struct _IO_jump_t in libio/libioP.h), whose entries for the system calls are replaced
// here. That sees printf and all its kin, at no cost to a call that only fills a buffer. If a table does not
// look as expected, or cannot be made writable, it is left alone, and the streams' bytes show as "other".
// glibc validates only where a table lies, not what it holds (IO_validate_vtable). From 2.38 the exported
// names are aliases into the one array of tables (libio/vtables.c).
#include "job/files/streams.h"

#include "job/files/count.h"
#include "job/probe/imports.h"
#include "job/probe/lookup.h"

#include <stdio.h>

enum { READ_ENTRY = 14, WRITE_ENTRY = 15, CLOSE_ENTRY = 17 };

static struct {
    long (*read)(FILE *, void *, long), (*write)(FILE *, void *, long);
    int (*close)(void *);
} original;

static long transfer(bool is_write, FILE *stream, void *bytes, long size)
{
    long (*function)(FILE *, void *, long) = is_write ? original.write : original.read;
    if (!files.image)
        return function(stream, bytes, size);
    uint64_t start = ticks_now();
    long result = function(stream, bytes, size);
    uint64_t ticks = ticks_since(start);
    // A write that fails gives the bytes that went before (_IO_new_file_write in libio/fileops.c).
    long counted = is_write && size && !result ? -1 : result;
    count_transfer((struct transfer){stream->_fileno, is_write, false, (size_t)size, counted}, ticks);
    return result;
}

static long read_stream(FILE *stream, void *bytes, long size)
{
    return transfer(false, stream, bytes, size);
}

static long write_stream(FILE *stream, void *bytes, long size)
{
    return transfer(true, stream, bytes, size);
}

static int close_stream(FILE *stream)
{
    return count_close(stream->_fileno, original.close, stream);
}

static void **usual_table(const struct link_map *libc, const char *name)
{
    struct extent extent = lookup_extent(libc, name);
    void **table = (void **)extent.start;
    bool is_usual = extent.end - extent.start > CLOSE_ENTRY * sizeof *table && original.read &&
                    original.write && original.close && table[READ_ENTRY] == (void *)original.read &&
                    table[WRITE_ENTRY] == (void *)original.write &&
                    table[CLOSE_ENTRY] == (void *)original.close;
    return is_usual ? table : NULL;
}

const struct link_map *streams_watch(uint64_t page_bytes)
{
    const struct link_map *libc = lookup_definer(NULL, "_IO_file_read");
    if (!libc || !libc->l_addr)
        return NULL;
    original.read = lookup_in(libc, "_IO_file_read");
    original.write = lookup_in(libc, "_IO_file_write");
    original.close = lookup_in(libc, "_IO_file_close");
    void **tables[] = {usual_table(libc, "_IO_file_jumps"), usual_table(libc, "_IO_wfile_jumps")};
    if (!tables[0] || !tables[1])
        return libc;

    // A library that is not prelinked starts with its headers.
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)libc->l_addr;
    struct image image = {libc, (const Elf64_Phdr *)(libc->l_addr + header->e_phoff), header->e_phnum};
    struct extent entries = {(uint64_t)(MIN(tables[0], tables[1]) + READ_ENTRY),
                             (uint64_t)(MAX(tables[0], tables[1]) + CLOSE_ENTRY + 1)};
    struct extent unprotected;
    if (!image_unprotect(&image, entries, page_bytes, &unprotected))
        return libc;
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        tables[i][READ_ENTRY] = (void *)read_stream;
        tables[i][WRITE_ENTRY] = (void *)write_stream;
        tables[i][CLOSE_ENTRY] = (void *)close_stream;
    }
    image_protect(unprotected);
    return libc;
}
