#include "unit.h"

#include "core/error.h"

#include <errno.h>

TEST(context_goes_before_the_cause)
{
    AUTO(error_free) struct error *err = error_new("damaged at byte %d", 7);
    assert_ptr_equal(error_wrap(err, "%s", "a.sonde"), err);
    error_wrap(err, "cannot compare");
    assert_string_equal(err->message, "cannot compare: a.sonde: damaged at byte 7");
}

TEST(errno_is_the_cause)
{
    errno = EACCES;
    AUTO(error_free) struct error *err = error_from_errno("cannot open %s", "x");
    assert_string_equal(err->message, "cannot open x: Permission denied");
}

TEST(percent_signs_in_a_name_stay_text)
{
    AUTO(error_free) struct error *err = error_wrap(error_new("%s", "%s%n"), "%s", "100%d");
    assert_string_equal(err->message, "100%d: %s%n");
}

TEST(freeing_twice_is_harmless)
{
    struct error *err = error_new("gone");
    error_free(&err);
    assert_null(err);
    error_free(&err);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(context_goes_before_the_cause),
        cmocka_unit_test(errno_is_the_cause),
        cmocka_unit_test(percent_signs_in_a_name_stay_text),
        cmocka_unit_test(freeing_twice_is_harmless),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
