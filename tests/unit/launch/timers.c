#include "record/launch/timers.h"

#include "unit.h"

TEST(a_release_tells_whether_timers_are_safe)
{
    assert_true(timers_intrude_on("4.18.0-553.el8_10.x86_64", "x86_64"));
    assert_false(timers_intrude_on("5.10.0-28-amd64", "x86_64"));
    assert_true(timers_intrude_on("5.15.0-122-generic", "aarch64"));
    assert_true(timers_intrude_on("5.14.0-1051-oem", "aarch64"));
    assert_true(timers_intrude_on("5.14.0-70.121.1.el9_0.aarch64", "aarch64"));
    assert_false(timers_intrude_on("5.14.0-162.6.1.el9_1.aarch64", "aarch64"));
    assert_false(timers_intrude_on("6.1.0-18-arm64", "aarch64"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_release_tells_whether_timers_are_safe)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
