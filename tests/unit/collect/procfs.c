#include "unit.h"

#include "base/compiler.h"
#include "record/system/procfs.h"

#include <grp.h>
#include <unistd.h>

// As a directory service may give them.
TEST(the_end_of_status_is_read_behind_thousands_of_groups)
{
    gid_t groups[3000];
    for (size_t i = 0; i < COUNT_OF(groups); i++)
        groups[i] = (gid_t)(50000 + i);
    if (setgroups(COUNT_OF(groups), groups) < 0) {
        print_message("only root can take groups\n");
        skip();
    }
    usleep(1);
    uint32_t pid = (uint32_t)getpid();
    assert_in_range(proc_read_status(pid, pid, "voluntary_ctxt_switches:", 0), 1, 1000000);
}

TEST(a_thread_that_is_shown_or_gone_is_not_hidden)
{
    uint32_t pid = (uint32_t)getpid();
    assert_false(proc_hides(pid, pid));
    assert_false(proc_hides(pid, (uint32_t)getppid()));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_end_of_status_is_read_behind_thousands_of_groups),
        cmocka_unit_test(a_thread_that_is_shown_or_gone_is_not_hidden),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
