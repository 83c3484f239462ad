#include "unit.h"

#include "core/alloc.h"
#include "profile/read.h"
#include "record/collect/collector.h"
#include "record/collect/model/job.h"
#include "record/collect/samples.h"
#include "record/collect/tasks/processes.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SAMPLES = 3, PERIOD_NS = 4000000 };

struct feed {
    int samples;
    int pipe; // the process ends when it is closed
};

__attribute__((noinline)) static void sampled_function(int pipe)
{
    _exit((int)read(pipe, &(char){0}, 1));
}

static void drain(struct job *job, void *context, uint64_t now_ns)
{
    struct feed *feed = context;
    if (feed->samples == SAMPLES)
        return;
    samples_add(process_by_pid(job->collector, job->pid),
                &(struct stack_sample){now_ns, PERIOD_NS, .tid = job->pid,
                                       .frames = &(uint64_t){(uintptr_t)sampled_function}, .frame_count = 1});
    if (++feed->samples == SAMPLES)
        close(feed->pipe);
}

TEST(a_process_with_no_agent_is_recorded_from_samples_that_come_from_outside)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    pid_t child = fork();
    if (child == 0) {
        close(ends[1]);
        sampled_function(ends[0]);
    }
    char folder[] = "/tmp/sonde-outside-XXXXXX", command[] = "job";
    struct job_request request = {.pid = (uint32_t)child,
                                  .supervisor_pid = (uint32_t)getpid(),
                                  .start_ns = clock_ns(CLOCK_MONOTONIC),
                                  .output = mkdtemp(folder),
                                  .command = {command, sizeof command}};
    static struct collector *collector; // its workers use it until the process ends
    collector = collector_new((struct sampling){PERIOD_NS, PERIOD_NS}, &(struct buffer){0});
    collector_add_job(collector, &request, (struct job_source){drain, &(struct feed){.pipe = ends[1]}}, -1);
    collector_run(collector);
    assert_int_equal(waitpid(child, NULL, 0), child);

    AUTO(profile_free) struct profile *profile = NULL;
    assert_null(profile_read(folder, &profile));
    AUTO(text_free) char *file = text_format("%s/rank-0.prof", folder);
    assert_int_equal(unlink(file) | rmdir(folder), 0);
    assert_int_equal(profile_count(profile, ROW_END), 1);
    uint64_t weight_us = 0;
    TABLE_EACH (const struct sample, sample, &profile->tables[ROW_SAMPLE]) {
        if (sample->state != STATE_RUNNING)
            continue;
        const struct frame *frame = profile_frame(profile, profile_stack(profile, sample->stack)->frame);
        assert_string_equal(profile_string(profile, profile_function(profile, frame->function)->name),
                            "sampled_function");
        weight_us += sample->weight;
    }
    assert_int_equal(weight_us, SAMPLES * PERIOD_NS / NS_PER_US);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_process_with_no_agent_is_recorded_from_samples_that_come_from_outside)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
