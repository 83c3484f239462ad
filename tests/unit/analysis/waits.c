#include "analysis/threads/waits.h"
#include "analysis/fixture.h"
#include "analysis/threads/positions.h"

static double delay_in(const struct profile *profile, const char *function)
{
    ANALYSE(analysis, profile, 0);
    AUTO(sheet_free) struct sheet waits = query_run(analysis, &waits_table);
    return look_up(&waits, "function", function, "delay_s");
}

TEST(idle_pools_do_not_drown_a_sleep)
{
    AUTO(profile_free) struct profile *profile = job_profile();
    add_time(profile, add_thread(profile, 100, SECOND_US), STATE_SLEEP, 2, "main:5 sleep nanosleep");
    for (uint32_t tid = 101; tid < 109; tid++)
        add_time(profile, add_thread(profile, tid, 0), STATE_LOCK, 3, "worker:20 pthread_cond_wait");
    add_time(profile, add_thread(profile, 110, 0), STATE_POLL, 3, "progress epoll_wait");
    add_end(profile, 3, 1);
    ASSERT_NEAR(delay_in(profile, "main"), 2);
    ASSERT_NEAR(delay_in(profile, "worker"), 0);
    ASSERT_NEAR(delay_in(profile, "progress"), 0);

    ANALYSE(analysis, profile, 0);
    AUTO(sheet_free) struct sheet waits = query_run(analysis, &waits_table);
    ASSERT_NEAR(sheet_number(&waits, 0, "time_s"), 24);
    ASSERT_NEAR(sheet_number(&waits, 0, "threads"), 8);
    assert_string_equal(sheet_text(&waits, 2, "call"), "sleep");

    ANALYSE(worker, profile, .thread = "101");
    AUTO(sheet_free) struct sheet its_own = query_run(worker, &waits_table);
    ASSERT_NEAR(sheet_number(&its_own, 0, "time_s"), 3);
    ASSERT_NEAR(sheet_number(&its_own, 0, "delay_s"), 0);
}

TEST(a_join_of_busy_threads_is_harmless_but_their_mutex_is_not)
{
    AUTO(profile_free) struct profile *profile = job_profile();
    add_time(profile, add_thread(profile, 100, 0), STATE_LOCK, 2, "main:5 pthread_join");
    for (uint32_t tid = 101; tid < 103; tid++)
        add_time(profile, add_thread(profile, tid, SECOND_US), STATE_LOCK, 1,
                 "worker:20 pthread_mutex_lock futex");
    add_end(profile, 2, 2);
    ASSERT_NEAR(delay_in(profile, "main"), 0);
    ASSERT_NEAR(delay_in(profile, "worker"), 2);
}

TEST(a_wait_for_a_child_matters_only_if_nothing_else_explains_it)
{
    AUTO(profile_free) struct profile *profile = job_profile();
    add_time(profile, add_thread(profile, 100, 0), STATE_CHILD, 4, "main:5 waitpid");
    add_end(profile, 4, 1);
    ASSERT_NEAR(delay_in(profile, "main"), 3);
    add_time(profile, add_thread(profile, 101, SECOND_US), STATE_NETWORK, 3, "fetch:30 recv");
    ASSERT_NEAR(delay_in(profile, "main"), 0);
    ASSERT_NEAR(delay_in(profile, "fetch"), 3);
}

TEST(a_daemon_takes_no_blame_from_the_process_that_works)
{
    AUTO(profile_free) struct profile *profile = job_profile();
    uint32_t daemon = add_thread(profile, 200, SECOND_US / 20);
    ADD(profile, ROW_THREAD_USE, thread_use, .thread = daemon, .is_main = 1);
    add_time(profile, daemon, STATE_POLL, 2, "serve:7 poll");
    add_time(profile, add_thread(profile, 100, SECOND_US), STATE_PIPE, 1, "main:5 read");
    add_end(profile, 2, 1);
    ASSERT_NEAR(delay_in(profile, "main"), 1);
    ASSERT_NEAR(delay_in(profile, "serve"), 0);
}

TEST(waits_while_the_job_works_or_lacks_a_core_take_no_blame)
{
    AUTO(profile_free) struct profile *profile = job_profile();
    uint32_t thread = add_thread(profile, 100, 0);
    ADD(profile, ROW_THREAD_USE, thread_use, .thread = add_thread(profile, 101, 0),
        .starved_us = SECOND_US / 2);
    ADD(profile, ROW_READING, reading, SECOND_US, SECOND_US, .rank = 1);
    ADD(profile, ROW_READING, reading, 5 * SECOND_US, 4 * SECOND_US, 4 * SECOND_US, .rank = 1);
    ADD(profile, ROW_SAMPLE, sample, SECOND_US, thread, add_stack(profile, "nap:1"), .state = STATE_SLEEP,
        .weight = SECOND_US);
    ADD(profile, ROW_SAMPLE, sample, 5 * SECOND_US, thread, add_stack(profile, "drain:2"),
        .state = STATE_PIPE, .weight = 4 * SECOND_US);
    ASSERT_NEAR(delay_in(profile, "nap"), 1);
    ASSERT_NEAR(delay_in(profile, "drain"), 0);

    ADD(profile, ROW_READING, reading, 6 * SECOND_US, SECOND_US, SECOND_US / 2, .rank = 1);
    ADD(profile, ROW_SAMPLE, sample, 6 * SECOND_US, thread, add_stack(profile, "join:3"), .state = STATE_LOCK,
        .weight = SECOND_US);
    ASSERT_NEAR(delay_in(profile, "join"), 0);
}

static uint32_t put_thread(struct profile *profile, uint32_t tid, const char *path)
{
    uint32_t thread = add_thread(profile, tid, 0);
    ADD(profile, ROW_POSITION, position, .thread = thread, .stack = add_stack(profile, "earlier:1"));
    ADD(profile, ROW_POSITION, position, SECOND_US, thread, add_stack(profile, path), .state = STATE_LOCK);
    return thread;
}

TEST(a_deadlock_leads_the_places)
{
    AUTO(profile_free) struct profile *profile = job_profile();
    put_thread(profile, 90, "pool futex");
    for (uint32_t tid = 101; tid < 109; tid++)
        put_thread(profile, tid, "idle:40 pthread_cond_wait");
    put_thread(profile, 110, "left:10 pthread_mutex_lock");
    put_thread(profile, 111, "right:20 pthread_mutex_lock");
    ADD(profile, ROW_THREAD_USE, thread_use, SECOND_US, .thread = put_thread(profile, 112, "gone:50"),
        .ended = 1);
    add_end(profile, 5, 0);

    ANALYSE(analysis, profile, 0);
    AUTO(sheet_free) struct sheet places = query_run(analysis, &places_table);
    assert_int_equal(places.row_count, 4);
    ASSERT_NEAR(sheet_number(&places, 0, "line"), 10);
    ASSERT_NEAR(sheet_number(&places, 1, "line"), 20);
    ASSERT_NEAR(sheet_number(&places, 1, "for_s"), 4);
    ASSERT_NEAR(sheet_number(&places, 2, "threads"), 8);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(idle_pools_do_not_drown_a_sleep),
        cmocka_unit_test(a_join_of_busy_threads_is_harmless_but_their_mutex_is_not),
        cmocka_unit_test(a_wait_for_a_child_matters_only_if_nothing_else_explains_it),
        cmocka_unit_test(a_daemon_takes_no_blame_from_the_process_that_works),
        cmocka_unit_test(waits_while_the_job_works_or_lacks_a_core_take_no_blame),
        cmocka_unit_test(a_deadlock_leads_the_places),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
