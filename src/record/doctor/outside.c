// Whether a process with no agent can be sampled and looked into, as `sonde attach` does.
#include "base/clock.h"
#include "record/collect/outside/tap.h"
#include "record/doctor/checks.h"
#include "record/system/procfs.h"

#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

enum outcome { ALLOWED, EVENTS_DENIED, EVENTS_REFUSED, NO_RING, MEMORY_REFUSED };

static enum outcome try_on(uint32_t pid)
{
    struct tap tap;
    int rc = tap_open(&tap, pid, NS_PER_MS, TAP_SMALL_RING_BYTES);
    if (rc < 0)
        return rc == -ENOMEM ? NO_RING : rc == -EACCES ? EVENTS_DENIED : EVENTS_REFUSED;
    return proc_may_read_memory(pid) ? ALLOWED : MEMORY_REFUSED;
}

// A child tries it on us, since Yama lets a process do more to its own descendants.
void check_outside(const struct check *check, struct answer *answer)
{
    pid_t child = fork();
    if (child == 0)
        _exit(try_on((uint32_t)getppid()));
    int status = 0;
    struct verdict verdict = {check->subject};
    if (child < 0 || waitpid(child, &status, 0) < 0) {
        verdict.detail = "no process could be started to try it";
        verdict.remedy = "raise ulimit -u";
    } else if (!status) {
        verdict.works = true;
        verdict.detail = "running jobs, static programs and containers can be sampled";
    } else if (WEXITSTATUS(status) == NO_RING) {
        verdict.detail = "no memory may be locked for samples from outside";
        verdict.remedy = "raise ulimit -l";
    } else if (WEXITSTATUS(status) == MEMORY_REFUSED) {
        verdict_blame(&verdict, refusal_of_ptrace(guards_read(), false), answer);
        verdict.detail = answer_text(answer, "%s, so attach shows only running native code", verdict.detail);
    } else {
        verdict_blame(&verdict, refusal_of_perf(guards_read(), WEXITSTATUS(status) == EVENTS_DENIED), answer);
        verdict.detail = answer_text(answer, "%s, so attach shows no running native code", verdict.detail);
    }
    answer_add(answer, verdict);
}
