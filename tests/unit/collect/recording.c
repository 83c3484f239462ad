#include "unit.h"

#include "core/alloc.h"
#include "profile/read.h"
#include "record/collect/recording.h"

#include <stdlib.h>
#include <unistd.h>

enum { STACKS = 3000, HOUR_US = 3600000000U, POLL_US = 100000, SAMPLES_PER_POLL = 100, PERIOD_US = 4000 };

// One stack has a third of the time, and the rest is spread thinly.
static uint32_t record_an_hour(struct recording *recording)
{
    uint64_t seed = 1, slices = 0;
    for (uint32_t i = 1; i <= STACKS; i++) {
        uint32_t frame = profile_define(recording->profile, ROW_FRAME, &(struct frame){.line = i});
        profile_define(recording->profile, ROW_STACK, &(struct stack){0, frame});
    }
    for (uint64_t now_us = POLL_US; now_us <= HOUR_US; now_us += POLL_US) {
        for (int i = 0; i < SAMPLES_PER_POLL; i++) {
            uint32_t stack = random_next(&seed) % 3 ? 2 + random_next(&seed) % (STACKS - 1) : 1;
            recording_add_sample(recording,
                                 &(struct sample){.stack = stack, .count = 1, .weight = PERIOD_US});
        }
        if (recording_slice_is_due(recording, now_us) || now_us == HOUR_US) {
            recording_end_slice(recording, now_us);
            slices++;
        }
    }
    recording_save(recording, HOUR_US);
    assert_true(recording_advance(recording, false));
    return (uint32_t)slices;
}

TEST(a_long_run_is_thinned_without_changing_its_shares)
{
    AUTO(profile_free) struct profile *definitions = profile_new(), *read = NULL;
    AUTO(recording_close) struct recording recording;
    struct store store;
    store_open(&store, "thinned.sonde", "job", 0, 0, NULL);
    recording_open(&recording, definitions, NULL, &(struct rank){.period_us = PERIOD_US},
                   &(struct saver_workers){0}, &store);
    uint32_t slices = record_an_hour(&recording);
    assert_null(profile_read(recording.saver.folder, &read));
    AUTO(text_free) char *file = text_format("%s/rank-0.prof", recording.saver.folder);
    assert_int_equal(unlink(file) | rmdir(recording.saver.folder), 0);

    uint64_t total_us = 0, hot_us = 0, even_us = 0, widest_us = 0, last_us = 0;
    TABLE_EACH (const struct sample, sample, &read->tables[ROW_SAMPLE]) {
        uint32_t line = profile_frame(read, profile_stack(read, sample->stack)->frame)->line;
        total_us += sample->weight;
        hot_us += line == 1 ? sample->weight : 0;
        even_us += line % 2 ? 0 : sample->weight;
        widest_us = MAX(widest_us, sample->time_us - last_us);
        last_us = sample->time_us;
    }
    uint64_t expected_us = (uint64_t)HOUR_US / POLL_US * SAMPLES_PER_POLL * PERIOD_US;
    assert_in_range(total_us * 10000 / expected_us, 9995, 10005);
    assert_in_range(hot_us * 1000 / expected_us, 331, 335);
    assert_in_range(even_us * 1000 / expected_us, 328, 338);
    assert_int_equal(widest_us, 30000000);
    assert_true(profile_count(read, ROW_SAMPLE) < slices * 500);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_long_run_is_thinned_without_changing_its_shares)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
