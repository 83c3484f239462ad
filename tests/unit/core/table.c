#include "unit.h"

#include "base/compiler.h"
#include "core/table.h"

// A key that is no whole number of words.
struct row {
    uint32_t key[3];
    uint32_t value;
};

enum { KEYS = 3000 };

static struct row row_for(uint32_t number)
{
    return (struct row){{number % 7, 0, number / 7}, 0xbad};
}

static void check_against_model(struct table *table, uint64_t *seed)
{
    uint32_t counts[KEYS] = {0}, indexes[KEYS] = {0}, distinct = 0;
    for (int step = 0; step < 3 * KEYS; step++) {
        uint32_t number = random_next(seed) % KEYS;
        struct row key = row_for(number);
        assert_ptr_equal(table_find(table, &key), counts[number] ? table_row(table, indexes[number]) : NULL);

        bool added;
        struct row *row = table_upsert(table, &key, &added);
        assert_int_equal(added, counts[number] == 0);
        if (added)
            indexes[number] = distinct++;
        assert_int_equal(table_index(table, row), indexes[number]);
        assert_memory_equal(row->key, key.key, sizeof key.key);
        assert_int_equal(row->value++, counts[number]++);
    }
    assert_int_equal(table->count, distinct);
}

TEST(a_table_agrees_with_an_array_when_new_cleared_and_freed)
{
    uint64_t seed = 1;
    AUTO(table_free) struct table table = TABLE_OF(struct row, value);
    check_against_model(&table, &seed);
    table_clear(&table);
    check_against_model(&table, &seed);
    table_free(&table);
    check_against_model(&table, &seed);
}

// Among this many keys, about ten pairs share the 32 bits of hash that a slot keeps.
TEST(keys_with_the_same_hash_stay_apart)
{
    AUTO(table_free) struct table table = TABLE_OF(struct row, value);
    for (uint32_t number = 0; number < 300000; number++) {
        struct row key = row_for(number);
        assert_int_equal(table_index(&table, table_upsert(&table, &key, NULL)), number);
    }
}

TEST(appended_rows_keep_their_order_and_no_key_finds_them)
{
    AUTO(table_free) struct table table = TABLE_OF(struct row, value);
    TABLE_EACH (struct row, row, &table)
        fail();
    struct row key = row_for(5);
    for (key.value = 0; key.value < 100; key.value++)
        table_append(&table, &key);
    assert_null(table_find(&table, &key));
    ((struct row *)table_upsert(&table, &key, NULL))->value = 100;

    uint32_t seen = 0;
    TABLE_EACH (struct row, row, &table)
        assert_int_equal(row->value, seen++);
    assert_int_equal(seen, 101);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_table_agrees_with_an_array_when_new_cleared_and_freed),
        cmocka_unit_test(keys_with_the_same_hash_stay_apart),
        cmocka_unit_test(appended_rows_keep_their_order_and_no_key_finds_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
