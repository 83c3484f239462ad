// Reads a process's memory without ever faulting: in place inside a range that is known to be mapped, and
// through the kernel elsewhere. The walkers see the job only through this, from inside it or from outside.
#pragma once

#include "base/compiler.h"
#include "base/cursor.h"

// Whatever the kernel's pages are, a mapping ends at a multiple of this.
enum { SMALLEST_PAGE_BYTES = 4096 };

enum { MEMORY_WINDOW_BYTES = 1024, MEMORY_VIEW_BYTES = MEMORY_WINDOW_BYTES / 2 };

// Only so many pages at the start of a steady range are read in place.
enum { MEMORY_NOTED_PAGES = 2048, MEMORY_STEADY_BYTES = (MEMORY_NOTED_PAGES - 1) * SMALLEST_PAGE_BYTES };

struct memory_source {
    // Copies as many of the bytes as can be read, and returns how many.
    size_t (*fetch)(long context, uint64_t address, void *bytes, size_t size);
    long context;
};

// The process that has the thread `tid`, which may be the caller's own.
struct memory_source memory_of_thread(long tid);

// Whether the caller could read the page of this address just now. It costs a system call.
bool memory_is_readable(uint64_t address);

struct memory {
    struct memory_source source;
    uint64_t direct_start, direct_end; // of our own address space
    uint64_t steady_start, steady_end; // see memory_set_steady
    uint64_t window_start, window_size;
    uint64_t readable[MEMORY_NOTED_PAGES / 64]; // a bit for each steady page
    uint8_t window[MEMORY_WINDOW_BYTES];        // the last fetch, so a reader serves one look at the process
};

// Leaves the window's bytes untouched: most walks never use them.
static inline void memory_open(struct memory *memory, struct memory_source source, uint64_t direct_start,
                               uint64_t direct_end)
{
    memory->source = source;
    memory->direct_start = direct_start;
    memory->direct_end = direct_end;
    memory->steady_start = memory->steady_end = memory->window_start = memory->window_size = 0;
}

static inline uint64_t memory_steady_page(const struct memory *memory, uint64_t address)
{
    return address / SMALLEST_PAGE_BYTES - memory->steady_start / SMALLEST_PAGE_BYTES;
}

// For a range of our own that nobody unmaps, but whose pages may be guards, or lie past the end of a file
// that has been cut short. Each is read in place once the kernel has said that it can be.
static inline void memory_set_steady(struct memory *memory, uint64_t start, uint64_t end)
{
    memory->steady_start = start;
    memory->steady_end = end;
    for (size_t i = 0;
         start < end && i <= memory_steady_page(memory, end) / 64 && i < COUNT_OF(memory->readable); i++)
        memory->readable[i] = 0;
}

// For a steady page that the caller knows to be readable.
static inline void memory_note_readable(struct memory *memory, uint64_t address)
{
    uint64_t page = memory_steady_page(memory, address);
    if (page < MEMORY_NOTED_PAGES)
        memory->readable[page / 64] |= 1ULL << page % 64;
}

// Whether the bytes may be read in place, until the reader is opened again. It may cost system calls.
bool memory_allows_in_place(struct memory *memory, uint64_t address, size_t size);

// The `size` bytes at `address`, at most MEMORY_VIEW_BYTES, or as many of them as can be read.
// The next read may replace them.
struct cursor memory_view(struct memory *memory, uint64_t address, size_t size);

// False unless all the bytes could be read.
bool memory_read(struct memory *memory, uint64_t address, void *bytes, size_t size);

// False if the string cannot be read, or does not fit.
bool memory_read_string(struct memory *memory, uint64_t address, char *text, size_t capacity);

static inline bool memory_is_direct(const struct memory *memory, uint64_t address, size_t size)
{
    return address >= memory->direct_start && address < memory->direct_end &&
           size <= memory->direct_end - address;
}

static inline bool memory_word(struct memory *memory, uint64_t address, uint64_t *word)
{
    if (UNLIKELY(!memory_is_direct(memory, address, sizeof *word)))
        return memory_read(memory, address, word, sizeof *word);
    __builtin_memcpy(word, (const void *)address, sizeof *word);
    return true;
}
