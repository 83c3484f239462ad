#include "profile/fold.h"

#include "core/alloc.h"
#include "profile/import.h"
#include "profile/schema.h"
#include "unit.h"

#include <string.h>

enum { RANKS = 9, SLICES = 200, SLICE_US = 100000, STACKS = 6, ROUNDS = 20 };
enum { COUNTER_OF_SUM, COUNTER_OF_LEVEL };

// What must not change, by rank.
struct totals {
    uint64_t weights_us[STACKS][STATE_SLEEP + 1], samples;
    uint64_t span_us, user_us, least_kib, most_kib;
    uint64_t counters[2];
    uint64_t last_stack;
};

static uint32_t stack_numbered(struct profile *profile, uint64_t line)
{
    uint32_t frame = profile_define(profile, ROW_FRAME, &(struct frame){.line = (uint32_t)line});
    return profile_define(profile, ROW_STACK, &(struct stack){0, frame});
}

static void add_rank(struct profile *profile, uint32_t number, uint64_t seed, bool folds)
{
    struct fold_mark mark = fold_mark_now(profile);
    uint32_t rank = profile_define(profile, ROW_RANK, &(struct rank){.number = number, .size = RANKS});
    uint32_t process = profile_define(profile, ROW_PROCESS, &(struct process){.rank = rank});
    uint32_t thread = profile_define(profile, ROW_THREAD, &(struct thread){.process = process});
    uint32_t tally = profile_define(
        profile, ROW_TALLY, &(struct tally){.thread = thread, .forms = profile_intern(profile, "sl")});
    seed = (seed * RANKS + number) << 32;
    for (uint64_t time_us = SLICE_US; time_us <= (uint64_t)SLICES * SLICE_US; time_us += SLICE_US) {
        uint32_t stack = stack_numbered(profile, random_next(&seed) % STACKS);
        uint64_t value = random_next(&seed) % 1000, kib = value % 7 * value;
        profile_add(profile, ROW_SAMPLE,
                    &(struct sample){time_us, thread, stack, .state = value % 2, .cpu_number = value % 3,
                                     .count = 1, .weight = value});
        profile_add(profile, ROW_READING,
                    &(struct reading){time_us, SLICE_US, value, 0, kib, kib, kib, .rank = rank});
        profile_add(profile, ROW_COUNT, &(struct count){time_us, value, tally, value % 2});
        profile_add(profile, ROW_POSITION, &(struct position){time_us, thread, stack});
    }
    if (folds)
        profile_fold(profile, &mark);
}

static uint32_t line_at(const struct profile *profile, uint32_t stack)
{
    return profile_frame(profile, profile_stack(profile, stack)->frame)->line;
}

static uint32_t number_of(const struct profile *profile, uint32_t thread)
{
    return profile_rank(profile, profile_process(profile, profile_thread(profile, thread)->process)->rank)
        ->number;
}

static void add_up(const struct profile *profile, struct totals ranks[RANKS])
{
    TABLE_EACH (const struct sample, sample, &profile->tables[ROW_SAMPLE]) {
        struct totals *totals = &ranks[number_of(profile, sample->thread)];
        totals->weights_us[line_at(profile, sample->stack)][sample->state] += sample->weight;
        totals->samples += sample->count;
    }
    TABLE_EACH (const struct reading, reading, &profile->tables[ROW_READING]) {
        struct totals *totals = &ranks[profile_rank(profile, reading->rank)->number];
        totals->span_us += reading->span_us;
        totals->user_us += reading->user_us;
        totals->most_kib = MAX(totals->most_kib, reading->memory_max_kib);
        totals->least_kib = MIN(totals->least_kib - 1, reading->memory_min_kib - 1) + 1; // 0 is unknown
        assert_int_equal(totals->span_us, reading->time_us);
        assert_in_range(reading->memory_mean_kib, reading->memory_min_kib, reading->memory_max_kib);
    }
    TABLE_EACH (const struct count, count, &profile->tables[ROW_COUNT]) {
        uint64_t *counter =
            &ranks[number_of(profile, profile_tally(profile, count->tally)->thread)].counters[count->counter];
        *counter = count->value + (count->counter == COUNTER_OF_SUM ? *counter : 0);
    }
    TABLE_EACH (const struct position, position, &profile->tables[ROW_POSITION])
        ranks[number_of(profile, position->thread)].last_stack = line_at(profile, position->stack);
}

static struct profile *ranks_between(uint32_t first, uint32_t end, uint64_t seed, bool folds)
{
    struct profile *profile = profile_new();
    for (uint32_t number = first; number < end; number++)
        add_rank(profile, number, seed, folds);
    return profile;
}

static void assert_same_rows(const struct profile *a, const struct profile *b)
{
    for (int kind = ROW_STRING + 1; kind < ROW_KINDS; kind++) {
        assert_int_equal(profile_count(a, kind), profile_count(b, kind));
        if (profile_count(a, kind))
            assert_memory_equal(a->tables[kind].rows, b->tables[kind].rows,
                                (size_t)profile_count(a, kind) * schemas[kind].row_size);
    }
}

TEST(folding_keeps_each_ranks_totals_in_few_rows)
{
    for (uint64_t seed = 0; seed < ROUNDS; seed++) {
        AUTO(profile_free) struct profile *whole = ranks_between(0, RANKS, seed, false);
        AUTO(profile_free) struct profile *folded = ranks_between(0, RANKS, seed, true);
        struct totals before[RANKS] = {0}, after[RANKS] = {0};
        add_up(whole, before);
        add_up(folded, after);
        assert_memory_equal(before, after, sizeof before);
        assert_in_range(profile_count(folded, ROW_READING), 16 * RANKS, 32 * RANKS);
        assert_int_equal(profile_count(folded, ROW_COUNT), 2 * RANKS);
        assert_int_equal(profile_count(folded, ROW_POSITION), RANKS);
    }
}

TEST(folding_again_changes_nothing)
{
    AUTO(profile_free)
    struct profile *once = ranks_between(0, 1, 0, true), *twice = ranks_between(0, 1, 0, true);
    profile_fold(twice, &(struct fold_mark){0});
    assert_same_rows(once, twice);
}

TEST(absorbing_is_associative)
{
    for (uint64_t seed = 0; seed < ROUNDS; seed++) {
        uint64_t random = seed;
        uint32_t first_cut = random_next(&random) % RANKS;
        uint32_t second_cut = first_cut + random_next(&random) % (RANKS - first_cut);
        AUTO(profile_free) struct profile *direct = ranks_between(0, RANKS, seed, true);
        AUTO(profile_free) struct profile *left = ranks_between(0, first_cut, seed, true);
        struct profile *middle = ranks_between(first_cut, second_cut, seed, true);
        struct profile *right = ranks_between(second_cut, RANKS, seed, true);
        profile_absorb(seed % 2 ? left : middle, seed % 2 ? &middle : &right);
        profile_absorb(left, seed % 2 ? &right : &middle);
        assert_same_rows(direct, left);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(folding_keeps_each_ranks_totals_in_few_rows),
        cmocka_unit_test(folding_again_changes_nothing),
        cmocka_unit_test(absorbing_is_associative),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
