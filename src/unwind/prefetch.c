#include "unwind/prefetch.h"

#include "base/syscall.h"

#include <errno.h>
#include <string.h>

enum { MOST_ATTEMPTS = 4 };

// The kernel pins a page for each remote piece, but merely copies each local one. So within one process it is
// ten times faster to write the pieces to the buffer than to read the buffer from them.
static long gather(long tid, bool is_own_process, const struct piece *pieces, uint32_t count,
                   struct piece buffer)
{
    if (is_own_process)
        return SYSCALL(process_vm_writev, tid, pieces, count, &buffer, 1, 0);
    return SYSCALL(process_vm_readv, tid, &buffer, 1, pieces, count, 0);
}

void prefetch_begin(struct prefetch *prefetch, long tid, bool is_own_process)
{
    uint32_t count = prefetch->wanted_count, done = 0;
    uint64_t offset = 0, end = prefetch->wanted_bytes;
    prefetch->fetched_list ^= 1;
    struct piece *pieces = prefetch->lists[prefetch->fetched_list];
    // The kernel would wait for each piece in turn to come from memory. This instruction cannot fault.
    for (uint32_t i = 0; is_own_process && i < count; i++)
        for (uint64_t at = pieces[i].address & -CACHE_LINE_BYTES; at < pieces[i].address + pieces[i].size;
             at += CACHE_LINE_BYTES)
            __builtin_prefetch((const void *)at);
    for (int attempt = 0; attempt < MOST_ATTEMPTS && done < count; attempt++) {
        struct piece buffer = {(uint64_t)prefetch->bytes + offset, end - offset};
        long got = gather(tid, is_own_process, pieces + done, count - done, buffer);
        if (got < 0 && got != -EFAULT)
            break;
        for (uint64_t reached = offset + (uint64_t)MAX(got, 0);
             done < count && offset + pieces[done].size <= reached;)
            offset += pieces[done++].size;
        // The copy stops at a page that has been unmapped since.
        for (uint64_t page = done < count ? pieces[done].address / SMALLEST_PAGE_BYTES : 0;
             done < count && pieces[done].address / SMALLEST_PAGE_BYTES == page; done++) {
            pieces[done].address = 0;
            offset += pieces[done].size;
        }
    }
    prefetch->fetched_count = done;
    prefetch->wanted_count = prefetch->wanted_bytes = 0;
    prefetch->next = prefetch->next_offset = prefetch->misses = 0;
}

// Pieces are mostly asked for in the same order as before.
static const uint8_t *find(struct prefetch *prefetch, uint64_t address, size_t size)
{
    const struct piece *pieces = prefetch->lists[prefetch->fetched_list];
    for (uint32_t tried = 0; tried < prefetch->fetched_count; tried++) {
        if (prefetch->next == prefetch->fetched_count)
            prefetch->next = prefetch->next_offset = 0;
        const struct piece *piece = &pieces[prefetch->next++];
        prefetch->next_offset += (uint32_t)piece->size;
        if (piece->address == address && piece->size >= size)
            return prefetch->bytes + prefetch->next_offset - piece->size;
    }
    return NULL;
}

bool prefetch_read(struct prefetch *prefetch, struct memory *memory, uint64_t address, void *bytes,
                   size_t size)
{
    if (address < SMALLEST_PAGE_BYTES)
        return false;
    if (memory_allows_in_place(memory, address, size))
        return memory_read(memory, address, bytes, size);
    // What the list has no room for, it had none for last time.
    bool has_room =
        prefetch->wanted_count < PREFETCH_MAX_PIECES && size <= PREFETCH_BYTES - prefetch->wanted_bytes;
    const uint8_t *fetched = has_room ? find(prefetch, address, size) : NULL;
    prefetch->misses += !fetched;
    if (fetched)
        memcpy(bytes, fetched, size);
    else if (!memory_read(memory, address, bytes, size))
        return false;
    if (has_room) {
        prefetch->lists[prefetch->fetched_list ^ 1][prefetch->wanted_count++] = (struct piece){address, size};
        prefetch->wanted_bytes += (uint32_t)size;
    }
    return true;
}
