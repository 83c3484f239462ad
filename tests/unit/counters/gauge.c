#include "counters/gauge.h"

#include "unit.h"

TEST(a_sleep_on_one_kind_of_core_is_not_taken_for_multiplexing)
{
    const struct perf_event_mmap_page pages[] = {
        {.cap_user_time = 1, .offset = 7, .time_enabled = 100, .time_running = 100, .time_offset = 9000},
        {.cap_user_time = 1, .offset = 5, .time_enabled = 300, .time_running = 200},
    };
    const struct counter_set set = {.event_count = 1, .pmu_count = 2};
    struct gauge gauge = {&set, {{{&pages[0]}, true, -1}, {{&pages[1]}, true, -1}}};
    struct set_reading reading;
    assert_true(gauge_read(&gauge, &reading));
    assert_int_equal(reading.events[0], 12);
    assert_int_equal(reading.running_ns, 300);
    assert_int_equal(reading.enabled_ns, 300);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sleep_on_one_kind_of_core_is_not_taken_for_multiplexing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
