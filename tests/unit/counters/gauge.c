#include "hardware/counters/gauge.h"

#include "unit.h"

#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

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

TEST(a_child_that_skips_forks_handlers_does_not_touch_the_pages_that_it_lacks)
{
    const struct event clock = {
        .type = PERF_TYPE_SOFTWARE, .config = {PERF_COUNT_SW_TASK_CLOCK}, .counts_user = true};
    const struct counter_set set = {.event_count = 1, .events = {&clock}, .pmu_count = 1};
    struct gauge gauge;
    if (gauge_open(&gauge, &set)) {
        print_message("perf events are refused here\n");
        skip();
    }
    gauge.banks[0].reads_registers = true; // as on a real PMU
    struct set_reading reading;
    pid_t child = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    if (child == 0) {
        signal(SIGSEGV, SIG_DFL);
        bool was_read = gauge_read(&gauge, &reading);
        gauge_close(&gauge);
        _exit(was_read || gauge_open(&gauge, &set) || !gauge_read(&gauge, &reading));
    }
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    assert_true(gauge_read(&gauge, &reading));
    gauge_close(&gauge);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sleep_on_one_kind_of_core_is_not_taken_for_multiplexing),
        cmocka_unit_test(a_child_that_skips_forks_handlers_does_not_touch_the_pages_that_it_lacks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
