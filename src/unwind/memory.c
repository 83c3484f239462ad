#include "unwind/memory.h"

#include "base/syscall.h"

#include <errno.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/uio.h>

static size_t bytes_in_first_page(uint64_t address, size_t size)
{
    return MIN(size, SMALLEST_PAGE_BYTES - address % SMALLEST_PAGE_BYTES);
}

// This reads the word, compares it, and wakes nobody: see futex(2). Sandboxes and Valgrind all allow it.
bool memory_is_readable(uint64_t address)
{
    uint64_t word = address & ~3ULL;
    long rc = SYSCALL(futex, word, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, word, 0);
    return rc == 0 || rc == -EAGAIN;
}

// Where a sandbox refuses process_vm_readv.
static size_t fetch_own_by_probing(uint64_t address, char *bytes, size_t size)
{
    size_t done = 0;
    while (done < size && memory_is_readable(address + done)) {
        size_t piece = bytes_in_first_page(address + done, size - done);
        memcpy(bytes + done, (const void *)(address + done), piece);
        done += piece;
    }
    return done;
}

static size_t fetch_through_kernel(long tid, uint64_t address, void *bytes, size_t size)
{
    // A read may stop only between two pieces, so a window that ends past the mapping needs two.
    size_t first = bytes_in_first_page(address, size);
    struct iovec local = {bytes, size};
    struct iovec remote[] = {{(void *)address, first}, {(void *)(address + first), size - first}};
    long got = SYSCALL(process_vm_readv, tid, &local, 1, remote, first < size ? 2 : 1, 0);
    if ((got == -EPERM || got == -ENOSYS) && tid == SYSCALL(gettid))
        return fetch_own_by_probing(address, bytes, size);
    return (size_t)MAX(got, 0);
}

EACH_SAMPLE struct memory_source memory_of_thread(long tid)
{
    return (struct memory_source){fetch_through_kernel, tid};
}

bool memory_allows_in_place(struct memory *memory, uint64_t address, size_t size)
{
    if (memory_is_direct(memory, address, size))
        return true;
    if (address < memory->steady_start || address >= memory->steady_end ||
        size > memory->steady_end - address)
        return false;
    for (uint64_t page = address - address % SMALLEST_PAGE_BYTES; page < address + size;
         page += SMALLEST_PAGE_BYTES) {
        uint64_t index = memory_steady_page(memory, page);
        if (index >= MEMORY_NOTED_PAGES)
            return false;
        if (memory->readable[index / 64] >> index % 64 & 1)
            continue;
        if (!memory_is_readable(page))
            return false;
        memory_note_readable(memory, page);
    }
    return true;
}

struct cursor memory_view(struct memory *memory, uint64_t address, size_t size)
{
    size = MIN(size, MEMORY_VIEW_BYTES);
    if (memory_allows_in_place(memory, address, size))
        return cursor_over((const void *)address, size);

    uint64_t offset = address - memory->window_start;
    if (offset >= memory->window_size || size > memory->window_size - offset) {
        offset = address % MEMORY_VIEW_BYTES;
        memory->window_start = address - offset;
        memory->window_size = memory->source.fetch(memory->source.context, address - offset, memory->window,
                                                   MEMORY_WINDOW_BYTES);
    }
    return cursor_over(memory->window + offset,
                       offset < memory->window_size ? MIN(size, memory->window_size - offset) : 0);
}

bool memory_read(struct memory *memory, uint64_t address, void *bytes, size_t size)
{
    if (size > MEMORY_VIEW_BYTES)
        return memory->source.fetch(memory->source.context, address, bytes, size) == size;
    struct cursor view = memory_view(memory, address, size);
    if (cursor_remaining(&view) < size)
        return false;
    memcpy(bytes, view.at, size);
    return true;
}

bool memory_read_string(struct memory *memory, uint64_t address, char *text, size_t capacity)
{
    for (size_t length = 0; length < capacity;) {
        struct cursor view = memory_view(memory, address + length, MIN(capacity - length, 64));
        if (!cursor_remaining(&view))
            break;
        while (cursor_remaining(&view))
            if ((text[length++] = (char)*view.at++) == 0)
                return true;
    }
    return false;
}
