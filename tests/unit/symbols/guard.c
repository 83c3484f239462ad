#include "record/symbols/guard.h"
#include "unit.h"

#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

static void read_byte(void *place)
{
    (void)*(volatile char *)place;
}

TEST(a_file_cut_short_under_its_mapping_ends_only_the_call)
{
    guard_install();
    int fd = memfd_create("cut", 0);
    assert_int_equal(ftruncate(fd, 1), 0);
    void *bytes = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0);
    assert_true(guard_run(read_byte, NULL, bytes));
    assert_int_equal(ftruncate(fd, 0), 0);
    assert_false(guard_run(read_byte, NULL, bytes));
    assert_false(guard_run(read_byte, NULL, bytes));
}

static void *read_with_signals_blocked(void *place)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    return guard_run(read_byte, NULL, place) ? NULL : place;
}

// The collector's workers start so, and read files that an earlier thread opened.
TEST(a_new_thread_that_blocks_every_signal_is_guarded_too)
{
    void *past_the_end = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, memfd_create("empty", 0), 0), *faulted = NULL;
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, read_with_signals_blocked, past_the_end), 0);
    pthread_join(thread, &faulted);
    assert_ptr_equal(faulted, past_the_end);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_cut_short_under_its_mapping_ends_only_the_call),
        cmocka_unit_test(a_new_thread_that_blocks_every_signal_is_guarded_too)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
