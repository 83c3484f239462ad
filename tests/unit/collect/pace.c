#include "unit.h"

#include "record/collect/memory/model.h"
#include "record/collect/model/collector.h"
#include "record/collect/pace.h"

enum { CORES = 4, BLOCKS = 4096 };

// A job and its collector, on a clock that starts at zero.
struct run {
    struct job job;
    struct job_memory memory;
    struct pace pace;
    uint64_t busy_cores, drained_bytes;
};

static struct run *start(uint64_t busy_cores, uint64_t poll_cost_us)
{
    static const struct sampling sampling = {.traces_memory = true};
    static struct run run;
    uint64_t cost_ns = poll_cost_us * NS_PER_US;
    run = (struct run){
        .job = {.sampling = &sampling, .memory = &run.memory, .channel.channel.block_count = BLOCKS},
        .pace = {.cores = CORES, .polls = {.cost_ns = cost_ns, .earlier_cost_ns = cost_ns}},
        .busy_cores = busy_cores,
    };
    return &run;
}

// Returns the time to the next, in ms.
static uint64_t poll_once(struct run *run)
{
    struct job *job = &run->job;
    struct collector collector = {.jobs = {.items = &job, .count = 1}};
    uint64_t now_ns = run->pace.next_ns;
    job->resources.total.of[USED_CPU_US] = run->busy_cores * now_ns / NS_PER_US;
    job->channel.copies.size = run->drained_bytes;
    pace_see_drain(&run->pace, &collector);
    job->channel.copies.size = 0; // as after a second drain, when a process has started
    pace_plan(&run->pace, &collector, now_ns);
    return (run->pace.next_ns - now_ns) / NS_PER_MS;
}

// The mean interval of a job that is a minute old. Each must be within a half of it.
static void expect_interval(struct run *run, uint64_t mean_ms)
{
    enum { POLLS = 1000 };
    while (run->pace.next_ns < 60 * NS_PER_S)
        poll_once(run);
    uint64_t total_ms = 0;
    for (int i = 0; i < POLLS; i++) {
        uint64_t interval_ms = poll_once(run);
        assert_in_range(interval_ms, mean_ms / 2, mean_ms * 3 / 2);
        total_ms += interval_ms;
    }
    assert_in_range(total_ms / POLLS, mean_ms * 9 / 10, mean_ms * 11 / 10);
}

TEST(a_young_job_is_polled_often_even_on_full_cores)
{
    struct run *run = start(CORES, 100);
    while (run->pace.next_ns < 2500 * NS_PER_MS) {
        uint64_t age_ms = run->pace.next_ns / NS_PER_MS;
        assert_in_range(poll_once(run), 6, age_ms < 100 ? MAX(age_ms, 6) : 150);
    }
}

TEST(only_a_job_that_fills_its_cores_is_polled_less_as_it_ages)
{
    expect_interval(start(0, 100), 100);
    expect_interval(start(CORES - 1, 100), 100);
    expect_interval(start(CORES, 100), 300);
}

TEST(rising_memory_and_a_filling_channel_bring_the_polls_back)
{
    struct run *run = start(CORES, 100);
    expect_interval(run, 300);
    run->drained_bytes = BLOCKS * CHANNEL_BLOCK_BYTES / 16;
    expect_interval(run, 100);
    run->memory.is_rising = true;
    expect_interval(run, 25);
}

TEST(costly_polls_are_spread_out_up_to_a_limit)
{
    expect_interval(start(0, 1000), 200);
    expect_interval(start(0, 100000), 500);
}

// The peak's table of memory goes into each save, and the samples up to the end of the last slice.
TEST(at_any_pace_a_kill_in_a_short_run_loses_less_than_a_second)
{
    uint64_t seed = 1;
    for (int round = 0; round < 500; round++) {
        struct run *run = start(round % (CORES + 1), random_next(&seed) % 4000);
        struct recording *recording = &run->job.recording;
        run->pace.next_ns = random_next(&seed) % (6 * NS_PER_MS);
        for (uint64_t sampled_us = 0; run->pace.next_ns < 10 * NS_PER_S;) {
            run->memory.is_rising = random_next(&seed) % 8 == 0;
            poll_once(run);
            uint64_t now_us = run->pace.polled_ns / NS_PER_US, next_us = run->pace.next_ns / NS_PER_US;
            if (recording_slice_is_due(recording, now_us))
                recording->slice_start_us = now_us;
            if (recording_save_is_due(recording, next_us)) {
                recording->saved_us = now_us;
                sampled_us = recording->slice_start_us;
            }
            assert_in_range(next_us - sampled_us, 0, NS_PER_S / NS_PER_US);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_young_job_is_polled_often_even_on_full_cores),
        cmocka_unit_test(only_a_job_that_fills_its_cores_is_polled_less_as_it_ages),
        cmocka_unit_test(rising_memory_and_a_filling_channel_bring_the_polls_back),
        cmocka_unit_test(costly_polls_are_spread_out_up_to_a_limit),
        cmocka_unit_test(at_any_pace_a_kill_in_a_short_run_loses_less_than_a_second),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
