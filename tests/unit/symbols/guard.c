#include "record/symbols/guard.h"
#include "unit.h"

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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_cut_short_under_its_mapping_ends_only_the_call)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
