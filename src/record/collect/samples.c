#include "record/collect/samples.h"

#include "profile/estimates.h"
#include "record/collect/gpu/gpus.h"
#include "record/collect/model/job.h"
#include "record/collect/model/process.h"
#include "record/collect/model/thread.h"
#include "record/collect/tasks/threads.h"

void samples_add(struct live_process *process, const struct stack_sample *sample)
{
    struct live_thread *thread = thread_find(process, sample->tid);
    if (!thread)
        thread = thread_add(process, sample->tid, since(sample->weight_ns, sample->time_ns));
    thread->weighed_ns += sample->weight_ns;
    thread->biased_ns += sample->is_biased ? sample->weight_ns : 0;

    struct place place = {stacks_define(&process->space, &thread->memo, sample->frames, sample->frame_count),
                          sample->region, STATE_RUNNING};
    // The thread left its previous place at some moment of the time that was skipped.
    uint64_t skipped_ns = MIN(sample->skipped_ns, sample->weight_ns);
    bool is_long = ends_long_call(sample->weight_ns - skipped_ns, process->job->sampling->period_ns);
    uint64_t before_ns = !thread->sampled_place.stack ? 0 : is_long ? skipped_ns : skipped_ns / 2;
    thread->most_skipped_ns = MAX(thread->most_skipped_ns, skipped_ns);
    thread_charge(thread, thread->sampled_place, before_ns,
                  (struct sample){.cpu_number = sample->cpu_number});
    thread_charge(thread, place, sample->weight_ns - before_ns,
                  (struct sample){.cpu_number = sample->cpu_number,
                                  .count = 1,
                                  .variance_ms2 = skip_variance_ms2(
                                      skipped_ns, is_long ? skipped_ns : sample->weight_ns)});
    thread->sampled_place = place;
    if (process->gpu_trace)
        gpu_idle_notice(thread, place, sample->time_ns, sample->weight_ns);
    if (thread->end_ns) { // it is running the last destructors
        stack_memo_free(&thread->memo);
    } else if (sample->time_ns > thread->looked_ns) {
        thread_seen_at(thread, place, sample->time_ns);
        thread->sampled_ns += sample->weight_ns;
    }
    const struct mapping *leaf = space_find(&process->space, sample->frames[0]);
    if (leaf && !leaf->binary->is_ours)
        hot_code_add(&process->job->hot_code, leaf->binary, sample->frames[0] - leaf->bias,
                     sample->weight_ns / NS_PER_US);
}
