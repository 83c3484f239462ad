#include "analysis/findings/evidence.h"

#include "analysis/files/files.h"
#include "analysis/findings/loops/loop_text.h"
#include "core/alloc.h"

// Of the run. A job that mostly waits gains nothing from faster code.
static const double least_share = 0.1;

struct evidence evidence_new(const struct analysis *analysis)
{
    const struct thread_account *busiest = analysis->threads;
    double running_us = 0, starved_us = 0;
    for (uint32_t id = 1; id < profile_count(analysis->profile, ROW_THREAD); id++) {
        const struct thread_account *thread = &analysis->threads[id];
        busiest = thread->running_us > busiest->running_us ? thread : busiest;
        running_us += (double)thread->running_us;
        starved_us += (double)thread->starved_us;
    }
    double wall_us = analysis->job.wall_us;
    return (struct evidence){
        .analysis = analysis,
        .wall_s = wall_us / 1e6,
        .cpu_s = analysis->cpu_us / 1e6,
        .stretch = 1 + starved_us / fmax(running_us, 1),
        .run_s = fmax(wall_us - (double)busiest->starved_us, fmax((double)busiest->running_us, 1)) / 1e6,
    };
}

void evidence_free(struct evidence *evidence)
{
    activities_free(&evidence->activities);
    alloc_free(&evidence->faults);
    hosts_free(&evidence->hosts);
    alloc_free(&evidence->team);
    alloc_free(&evidence->looping);
    sheet_free(&evidence->gpus);
    alloc_free(&evidence->gpu_duty);
    sheet_free(&evidence->files);
}

const struct sheet *evidence_files(struct evidence *evidence)
{
    if (!evidence->files.fields)
        evidence->files = query_run(evidence->analysis, &files_table);
    return &evidence->files;
}

const struct activities *evidence_activities(struct evidence *evidence)
{
    if (!evidence->activities)
        evidence->activities = activities_measure(evidence->analysis);
    return evidence->activities;
}

static uint8_t *find_looping(const struct analysis *analysis)
{
    const struct profile *profile = analysis->profile;
    uint8_t *looping = alloc_zeroed(profile_count(profile, ROW_FRAME), 1);
    for (uint32_t id = 1; id < profile_count(profile, ROW_FRAME); id++) {
        const struct frame *frame = profile_frame(profile, id);
        if (analysis->is_own_file[frame->file] && loop_header_of(analysis, frame))
            looping[id] = LOOPING_ITSELF;
    }
    AUTO(alloc_free) bool *has_loop = alloc_zeroed(profile_count(profile, ROW_STACK), sizeof *has_loop);
    for (uint32_t id = 1; id < profile_count(profile, ROW_STACK); id++) {
        const struct stack *stack = profile_stack(profile, id);
        has_loop[id] = has_loop[stack->parent] || looping[stack->frame] == LOOPING_ITSELF;
        if (has_loop[id] && !looping[stack->frame])
            looping[stack->frame] = LOOPING_CALLED;
    }
    return looping;
}

const uint8_t *evidence_looping(struct evidence *evidence)
{
    if (!evidence->looping)
        evidence->looping = find_looping(evidence->analysis);
    return evidence->looping;
}

const struct faults *evidence_faults(struct evidence *evidence)
{
    if (!evidence->faults)
        evidence->faults = faults_find(evidence->analysis);
    return evidence->faults;
}

const struct hosts *evidence_hosts(struct evidence *evidence)
{
    if (!evidence->hosts)
        evidence->hosts = hosts_measure(evidence->analysis, evidence->stretch);
    return evidence->hosts;
}

const struct team *evidence_team(struct evidence *evidence)
{
    if (!evidence->team)
        evidence->team = team_measure(evidence->analysis, evidence_activities(evidence));
    return evidence->team;
}

const struct gpu_duty *evidence_gpu_duty(struct evidence *evidence)
{
    if (!evidence->gpu_duty) {
        evidence->gpu_duty = alloc_zeroed(1, sizeof *evidence->gpu_duty);
        *evidence->gpu_duty = gpu_duty_measure(evidence);
    }
    return evidence->gpu_duty;
}

const struct sheet *evidence_gpus(struct evidence *evidence)
{
    if (!evidence->gpus.fields)
        evidence->gpus = query_run(evidence->analysis, &gpu_devices_table);
    return &evidence->gpus;
}

struct vectors evidence_vectors(const struct evidence *evidence)
{
    const struct analysis *analysis = evidence->analysis;
    return vectors_widest(profile_string(analysis->profile, analysis->job.first_rank->cpu_features));
}

double evidence_wall_s(const struct evidence *evidence, double cpu_s)
{
    return cpu_s / fmax(1, evidence->cpu_s / evidence->run_s);
}

double evidence_noise_s(const struct evidence *evidence, double cpu_s)
{
    return 2 * sqrt(cpu_s * analysis_period_us(evidence->analysis) / 1e6);
}

bool evidence_reaches(const struct evidence *evidence, double cpu_s, double share)
{
    double error_s = evidence_noise_s(evidence, cpu_s * fmax(0, 1 - cpu_s / evidence->cpu_s));
    return cpu_s > 0 && cpu_s - error_s >= share * evidence->cpu_s &&
           evidence_wall_s(evidence, cpu_s) >= least_share * evidence->run_s;
}
