#include "unit.h"

#include "unwind/go.h"

#include <string.h>

enum { FUNCTION_BYTES = 40, PROLOGUE_BYTES = 8, FRAME_BYTES = 32 };

// One function, whose frame is there after its prologue.
struct table {
    uint32_t magic;
    uint8_t padding[2], instruction_bytes, pointer_bytes;
    uint64_t function_count, file_count, code_start, names, units, files, values, functions;
    uint32_t list[4], description[11];
    uint8_t steps[8];
};

static struct table make_table(void)
{
    return (struct table){.magic = 0xfffffff1,
                          .instruction_bytes = 1,
                          .function_count = 1,
                          .values = offsetof(struct table, steps),
                          .functions = offsetof(struct table, list),
                          .list = {0, 4 * sizeof(uint32_t), FUNCTION_BYTES},
                          .description[4] = 1,
                          .steps = {0, 2, PROLOGUE_BYTES, 2 * FRAME_BYTES, FUNCTION_BYTES - PROLOGUE_BYTES}};
}

static size_t fetch(long table, uint64_t address, void *bytes, size_t size)
{
    size = address < sizeof(struct table) ? MIN(size, sizeof(struct table) - address) : 0;
    if (size)
        memcpy(bytes, (const char *)table + address, size);
    return size;
}

// From the stack pointer to the caller's; -1 if there is no rule.
static int64_t rise_at(const struct table *table, uint64_t offset)
{
    struct memory memory;
    memory_open(&memory, (struct memory_source){fetch, (long)table}, 0, 0);
    struct rule rule;
    if (!go_rule(&memory, 0, offset, &rule) || rule.kind == RULE_NONE)
        return -1;
    return rule.offset + (int64_t)rule_rise_bytes(rule);
}

TEST(a_rule_follows_the_size_of_the_frame)
{
    struct table table = make_table();
    int64_t pushed = MACHINE_LINKS ? 0 : sizeof(uint64_t);
    for (uint64_t offset = 0; offset < FUNCTION_BYTES; offset++)
        assert_int_equal(rise_at(&table, offset), pushed + (offset < PROLOGUE_BYTES ? 0 : FRAME_BYTES));
    assert_int_equal(rise_at(&table, FUNCTION_BYTES), -1);
}

TEST(no_damage_leads_a_walk_down_the_stack)
{
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        struct table table = make_table();
        for (int hits = 0; hits < 3; hits++) {
            uint64_t draw = random_next(&seed);
            ((uint8_t *)&table)[draw % sizeof table] = (uint8_t)(draw >> 32);
        }
        assert_true(rise_at(&table, random_next(&seed) % FUNCTION_BYTES) >= -1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_rule_follows_the_size_of_the_frame),
                                       cmocka_unit_test(no_damage_leads_a_walk_down_the_stack)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
