#include "unit.h"

#include "unwind/instructions.h"
#include "unwind/loaded.h"
#include "unwind/step.h"

#include <alloca.h>
#include <dlfcn.h>
#include <execinfo.h>
#include <unistd.h>

static struct rule_cache cache;
static struct trace trace;

static bool find_tables(void *context, uint64_t pc, struct unwind_tables *tables)
{
    Dl_info library;
    struct loaded_module module;
    if (!dladdr((void *)pc, &library) || !loaded_module_at(context, (uint64_t)library.dli_fbase, &module))
        return false;
    *tables = (struct unwind_tables){.index = module.unwind_index, .code_start = module.start};
    return true;
}

// From outside, a blocked thread shows only its stack pointer and program counter.
static __attribute__((noinline)) void compare_with_the_runtime(bool knows_frame_pointer)
{
    void *expected[TRACE_MAX_FRAMES];
    int count = backtrace(expected, TRACE_MAX_FRAMES);
    struct memory stack, headers;
    memory_open(&stack, memory_of_thread(gettid()), 0, 0);
    memory_open(&headers, stack.source, 0, 0);
    struct registers registers;
    registers_capture(&registers);
    if (!knows_frame_pointer)
        registers.known = REGISTER_BIT(REGISTER_SP) | REGISTER_BIT(REGISTER_PC);
    walk_stack(&(struct walker){&cache, find_tables, &headers}, &stack, &registers, &trace);

    // From the root, since a sanitizer's backtrace adds a frame of its own.
    assert_in_range(trace.count, count - 1, count);
    for (uint32_t from_root = 1; from_root < trace.count; from_root++)
        assert_int_equal(trace.frames[trace.count - from_root],
                         (uint64_t)expected[count - (int)from_root] - 1);
}

static int descend(uint64_t *seed, int depth);

static __attribute__((noinline)) int through_large_frame(uint64_t *seed, int depth)
{
    volatile char room[9000];
    room[0] = 1;
    return descend(seed, depth) + room[0];
}

static __attribute__((noinline)) int through_variable_frame(uint64_t *seed, int depth)
{
    volatile char *room = alloca(1 + random_next(seed) % 300);
    room[0] = 1;
    return descend(seed, depth) + room[0];
}

static __attribute__((noinline)) int through_realigned_frame(uint64_t *seed, int depth)
{
    _Alignas(128) volatile char aligned[8] = {1};
    volatile char *room = alloca(1 + random_next(seed) % 300);
    room[0] = aligned[0];
    return descend(seed, depth) + room[0];
}

static __attribute__((noinline)) int descend(uint64_t *seed, int depth)
{
    static int (*const ways[])(uint64_t *, int) = {through_large_frame, through_variable_frame,
                                                   through_realigned_frame};
    if (depth > 0)
        return ways[random_next(seed) % COUNT_OF(ways)](seed, depth - 1) + 1;
    compare_with_the_runtime(true);
    return 0;
}

TEST(walks_agree_with_the_compilers_unwinder)
{
    for (uint64_t seed = 1, round = 0; round < 200; round++)
        descend(&seed, (int)(random_next(&seed) % 40));
    compare_with_the_runtime(false);
}

TEST(a_trace_of_any_depth_keeps_both_ends_in_order)
{
    for (uint32_t depth = 1; depth < 4 * TRACE_MAX_FRAMES; depth += 7) {
        trace = (struct trace){.keeps_pointers = true};
        for (uint32_t i = 0; i < depth; i++)
            trace_push(&trace, i, i);
        trace_finish(&trace);
        assert_int_equal(trace.count, MIN(depth, TRACE_MAX_FRAMES));
        for (uint32_t i = 0; i < trace.count; i++) {
            uint64_t expected = i < TRACE_MAX_FRAMES / 2 ? i : depth - trace.count + i;
            bool is_gap = depth > trace.count && i == TRACE_MAX_FRAMES / 2;
            assert_int_equal(trace.frames[i], is_gap ? FRAME_WORD(TAG_MARKER, MARKER_ELIDED) : expected);
            assert_int_equal(trace.stack_pointers[i], expected);
        }
    }
}

TEST(the_cache_forgets_unloaded_code_and_never_gives_anothers_rule)
{
    static struct rule_cache own;
    enum { START = 0x7f0000000000, ADDRESSES = 30000 };
    for (int32_t i = 0; i < ADDRESSES; i++)
        rule_cache_add(&own, START + 3ULL * (uint64_t)i, (struct rule){i, RULE_FROM_SP});
    rule_cache_forget(&own, START + 3ULL * 29000, START + 3ULL * 29500);
    int found = 0;
    for (int32_t i = 0; i < ADDRESSES; i++) {
        struct rule rule;
        if (!rule_cache_find(&own, START + 3ULL * (uint64_t)i, &rule))
            continue;
        assert_int_equal(rule.offset, i);
        assert_not_in_range(i, 29000, 29499);
        found++;
    }
    assert_true(found > 4000);
}

TEST(a_rule_from_the_cache_is_the_one_that_the_tables_give)
{
    struct memory memory;
    memory_open(&memory, memory_of_thread(gettid()), 1, UINT64_MAX);
    Dl_info libc;
    struct loaded_module module = {0};
    assert_true(dladdr(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"), &libc) &&
                loaded_module_at(&memory, (uint64_t)libc.dli_fbase, &module));
    struct walk walk = {&(struct walker){&cache, find_tables, &memory}, &memory};
    int compared = 0, nearby = 0;
    for (uint64_t seed = 1, place = 0, i = 0; i < 4000; i++) {
        place = i % 40 ? place : module.start + random_next(&seed) % (module.end - module.start - 600);
        uint64_t pc = place + random_next(&seed) % 600;
        struct unwind_entry entry;
        struct cfi_row row;
        if (!eh_frame_find(&memory, (struct eh_frame_index){module.unwind_index}, pc, &entry) ||
            entry.is_signal_frame || !cfi_row_at(&memory, &entry, pc, &row))
            continue;
        struct rule rule,
            expected = instructions_amend_rule(&memory, pc, entry.code, rule_from_row(&memory, &entry, &row));
        nearby += rule_cache_find_nearby(&cache, pc, &rule);
        rule = walk_rule(&walk, pc);
        assert_memory_equal(&rule, &expected, sizeof rule);
        compared++;
    }
    assert_true(compared > 2000 && (MACHINE_LINKS || nearby > 500));

    rule_cache_forget(&cache, module.start, module.end);
    for (uint64_t pc = module.start, word; pc < module.end; pc += 7) {
        assert_false(rule_cache_find_nearby(&cache, pc, &(struct rule){0}));
        assert_false(rule_cache_find_word(&cache, RULE_KEY_INDEX | pc, &word));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(walks_agree_with_the_compilers_unwinder),
        cmocka_unit_test(a_trace_of_any_depth_keeps_both_ends_in_order),
        cmocka_unit_test(the_cache_forgets_unloaded_code_and_never_gives_anothers_rule),
        cmocka_unit_test(a_rule_from_the_cache_is_the_one_that_the_tables_give),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
