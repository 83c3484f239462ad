#include "unwind/prefetch.h"

#include "unit.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// Pages are as large as any machine has them, and only the start of each is used.
enum { PAGE_BYTES = 65536, USED_BYTES = 4096, PAGES = 8, PIECES = 300, MOST_PIECE_BYTES = 200 };

// Reads each piece, and checks that it has what is in memory now, or fails if that is the page `gone`.
static uint32_t misses_of_walk(struct prefetch *prefetch, bool is_own_process, const struct piece *pieces,
                               const uint8_t *gone)
{
    struct memory memory;
    memory_open(&memory, memory_of_thread(getpid()), 0, 0);
    prefetch_begin(prefetch, getpid(), is_own_process);
    for (const struct piece *piece = pieces; piece < pieces + PIECES; piece++) {
        uint8_t bytes[MOST_PIECE_BYTES];
        bool is_mapped = piece->address - (uint64_t)gone >= PAGE_BYTES;
        assert_int_equal(prefetch_read(prefetch, &memory, piece->address, bytes, piece->size), is_mapped);
        if (is_mapped)
            assert_memory_equal(bytes, (const void *)piece->address, piece->size);
    }
    return prefetch->misses;
}

static void scramble(uint8_t *heap, uint64_t *seed)
{
    for (size_t i = 0; i < (size_t)PAGES * USED_BYTES; i++)
        heap[i / USED_BYTES * PAGE_BYTES + i % USED_BYTES] = (uint8_t)random_next(seed);
}

static void check_walks(bool is_own_process)
{
    static struct prefetch prefetch;
    memset(&prefetch, 0, sizeof prefetch);
    uint64_t seed = is_own_process;
    uint8_t *heap =
        mmap(NULL, (size_t)PAGES * PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct piece pieces[PIECES];
    for (size_t i = 0; i < PIECES; i++)
        pieces[i] = (struct piece){(uint64_t)heap + i * PAGES / PIECES * PAGE_BYTES +
                                       random_next(&seed) % (USED_BYTES - MOST_PIECE_BYTES),
                                   1 + random_next(&seed) % MOST_PIECE_BYTES};
    scramble(heap, &seed);
    assert_int_equal(misses_of_walk(&prefetch, is_own_process, pieces, NULL), PIECES);

    scramble(heap, &seed);
    struct piece first = pieces[0];
    pieces[0] = pieces[PIECES - 1];
    pieces[PIECES - 1] = first;
    assert_int_equal(misses_of_walk(&prefetch, is_own_process, pieces, NULL), 0);

    scramble(heap, &seed);
    uint8_t *gone = heap + (size_t)3 * PAGE_BYTES;
    mprotect(gone, PAGE_BYTES, PROT_NONE);
    assert_in_range(misses_of_walk(&prefetch, is_own_process, pieces, gone), PIECES / PAGES,
                    PIECES / PAGES + 1);
    munmap(heap, (size_t)PAGES * PAGE_BYTES);
}

TEST(reads_from_inside_are_fresh_and_foreseen_and_never_fault)
{
    check_walks(true);
}

TEST(so_are_reads_from_outside)
{
    check_walks(false);
}

// As an interpreter's stale pointer may lead to a guard page inside the thread's own stack.
TEST(a_guard_in_a_steady_range_is_not_read)
{
    static struct prefetch prefetch;
    const size_t size = (size_t)PAGES * PAGE_BYTES;
    uint8_t *stack = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    uint64_t seed = 1, guard = (uint64_t)stack + PAGE_BYTES;
    assert_int_equal(mprotect((void *)guard, PAGE_BYTES, PROT_NONE), 0);
    struct memory memory;
    memory_open(&memory, memory_of_thread(getpid()), 0, 0);
    memory_set_steady(&memory, (uint64_t)stack, (uint64_t)stack + size);
    for (int i = 0; i < 2000; i++) {
        uint8_t bytes[MOST_PIECE_BYTES];
        uint64_t edge = guard + random_next(&seed) % 3 * PAGE_BYTES;
        uint64_t address = edge - 2 * sizeof bytes + random_next(&seed) % (4 * sizeof bytes);
        bool is_readable = address + sizeof bytes <= guard || address >= guard + PAGE_BYTES;
        assert_int_equal(memory_allows_in_place(&memory, address, sizeof bytes), is_readable);
        assert_int_equal(prefetch_read(&prefetch, &memory, address, bytes, sizeof bytes), is_readable);
    }
    munmap(stack, size);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_from_inside_are_fresh_and_foreseen_and_never_fault),
        cmocka_unit_test(so_are_reads_from_outside),
        cmocka_unit_test(a_guard_in_a_steady_range_is_not_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
