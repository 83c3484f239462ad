#include "unit.h"

#include "base/compiler.h"
#include "record/system/refusal.h"

#include <string.h>

static void assert_blames(struct blame refusal, const char *cause, const char *remedy)
{
    assert_non_null(strstr(refusal.why, cause));
    assert_non_null(strstr(refusal.remedy, remedy));
    assert_non_null(strstr(refusal.remedy, "ask your administrator"));
}

TEST(perf_events_are_refused_by_what_could_have_done_it)
{
    static const struct {
        struct guards guards;
        bool is_denied;
        const char *cause, *remedy;
    } cases[] = {
        {{3, 0, false}, true, "perf_event_paranoid is 3", "perf_event_paranoid=2"},
        {{4, 1, true}, true, "perf_event_paranoid is 4", "perf_event_paranoid=2"},
        {{4, 1, true}, false, "seccomp", "PERFMON"},
        {{2, 1, true}, true, "seccomp", "PERFMON"},
        {{2, 1, false}, true, "SELinux", "policy"},
        {{-1, 1, false}, true, "SELinux", "policy"},
        {{GUARD_ABSENT, 1, false}, false, "no perf events", "CONFIG_PERF_EVENTS"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_blames(refusal_of_perf(cases[i].guards, cases[i].is_denied), cases[i].cause, cases[i].remedy);
}

TEST(yama_is_blamed_only_above_the_scope_that_sonde_can_live_with)
{
    assert_blames(refusal_of_ptrace((struct guards){2, 2, true}, true), "ptrace_scope is 2",
                  "ptrace_scope=1");
    assert_blames(refusal_of_ptrace((struct guards){2, 1, true}, true), "seccomp", "SYS_PTRACE");
    assert_blames(refusal_of_ptrace((struct guards){2, GUARD_ABSENT, false}, true), "SELinux", "policy");
    assert_blames(refusal_of_ptrace((struct guards){2, 1, true}, false), "ptrace_scope is 1",
                  "ptrace_scope=0");
    assert_blames(refusal_of_ptrace((struct guards){2, 0, true}, false), "seccomp", "SYS_PTRACE");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(perf_events_are_refused_by_what_could_have_done_it),
        cmocka_unit_test(yama_is_blamed_only_above_the_scope_that_sonde_can_live_with),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
