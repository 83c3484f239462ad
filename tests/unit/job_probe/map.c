#include "unit.h"

#include "job/probe/map.h"

#include <stdlib.h>

struct entry {
    struct map_key key;
    uint64_t visits;
};

TEST(it_counts_as_an_array_does)
{
    enum { FIRSTS = 70, SECONDS = 50 };
    static uint64_t visits[FIRSTS][SECONDS];
    struct map map = {0};
    uint64_t seed = 0, count = 0;
    for (int i = 0; i < 5000; i++) {
        uint64_t first = random_next(&seed) % FIRSTS, second = random_next(&seed) % SECONDS;
        // Keys that differ only in their top bits collide.
        struct entry *entry = map_find(&map, sizeof *entry, first + 1, second << 58);
        assert_int_equal(entry ? entry->visits : 0, visits[first][second]);
        entry = map_upsert(&map, sizeof *entry, first + 1, second << 58);
        entry->visits++;
        count += !visits[first][second]++;
    }
    assert_int_equal(map.count, count);
    map_free(&map);
}

static size_t bytes_left;

static void *take(size_t bytes)
{
    if (bytes > bytes_left)
        return NULL;
    bytes_left -= bytes;
    return calloc(1, bytes);
}

static void give_back(void *memory, size_t bytes)
{
    bytes_left += bytes;
    free(memory);
}

TEST(with_no_more_memory_it_keeps_what_it_has)
{
    const struct map_memory memory = {take, give_back};
    const size_t size = sizeof(struct entry), all_bytes = 1000 * size;
    bytes_left = all_bytes;
    struct map map = {0};
    uint64_t count = 0;
    while (map_upsert_in(&memory, &map, size, (struct map_key){count + 1}))
        count++;
    assert_true(count > 100);
    for (uint64_t key = 1; key <= count; key++)
        assert_non_null(map_upsert_in(&memory, &map, size, (struct map_key){key}));
    assert_int_equal(bytes_left, all_bytes - (map.mask + 1) * size);
    free(map.entries);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_counts_as_an_array_does),
        cmocka_unit_test(with_no_more_memory_it_keeps_what_it_has),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
