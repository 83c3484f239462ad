#include "unit.h"

#include "record/doctor/refusal.h"

#include <string.h>

static void assert_blames(const struct verdict *verdict, const char *cause, const char *remedy)
{
    assert_non_null(strstr(verdict->detail, cause));
    assert_non_null(strstr(verdict->remedy, remedy));
    assert_non_null(strstr(verdict->remedy, "ask your administrator"));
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
    AUTO(answer_free) struct answer answer = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct verdict verdict = {0};
        refusal_of_perf(cases[i].guards, cases[i].is_denied, &verdict, &answer);
        assert_blames(&verdict, cases[i].cause, cases[i].remedy);
    }
}

TEST(yama_is_blamed_only_above_the_scope_that_sonde_can_live_with)
{
    AUTO(answer_free) struct answer answer = {0};
    struct verdict verdict = {0};
    refusal_of_ptrace((struct guards){2, 2, true}, &verdict, &answer);
    assert_blames(&verdict, "ptrace_scope is 2", "ptrace_scope=1");
    refusal_of_ptrace((struct guards){2, 1, true}, &verdict, &answer);
    assert_blames(&verdict, "seccomp", "SYS_PTRACE");
    refusal_of_ptrace((struct guards){2, GUARD_ABSENT, false}, &verdict, &answer);
    assert_blames(&verdict, "SELinux", "policy");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(perf_events_are_refused_by_what_could_have_done_it),
        cmocka_unit_test(yama_is_blamed_only_above_the_scope_that_sonde_can_live_with),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
