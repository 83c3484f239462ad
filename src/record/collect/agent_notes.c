#include "record/collect/agent_notes.h"

#include "core/alloc.h"
#include "record/collect/model/job.h"

#include <string.h>

static const struct {
    const char *what, *why, *remedy;
} note_words[NOTE_KINDS] = {
    [NOTE_CHANNEL_FULL] = {"Some samples", "the job made them faster than they could be collected",
                           "lower --rate, or raise kernel.shmmax"},
    [NOTE_NO_TIMER] = {"Samples of some threads",
                       "a timer for each was refused, or would have left too few for the job",
                       "raise the limit on pending signals (ulimit -i)"},
    [NOTE_NO_PERF_EVENT] = {"Sampling by perf events",
                            "the kernel refused them, so the scheduler's tick was used",
                            "kernel.perf_event_paranoid must be 2 or less, and a container must allow them"},
    [NOTE_NO_SAFE_TRIGGER] =
        {"Samples",
         "perf events were refused, and before Linux 5.16 a timer can make the job's "
         "system calls fail",
         "kernel.perf_event_paranoid must be 2 or less, and a container must allow them"},
    [NOTE_UNFAIR_TICKS] = {NOTE_BIASED_SAMPLES,
                           "threads ran on a crowded core, and perf events could not be used. Samples from "
                           "the scheduler's tick can then miss parts of a short loop, so the error is wide",
                           "give each thread a core, or try --rate 2000"},
    [NOTE_NO_SAMPLED_EVENT] = {"Samples of the event in some threads", "the kernel refused it",
                               "raise ulimit -l or kernel.perf_event_mlock_kb"},
    [NOTE_NO_THREAD_MEMORY] = {"Samples of some threads",
                               "their memory would have taken too much of the job's limit",
                               "raise the limits on address space and data (ulimit -v and -d)"},
    [NOTE_CALLS_RESTRICTED] = {"Samples and counts of some processes",
                               "they restricted their own system calls (seccomp or syscall user dispatch) or "
                               "turned off the CPU's clock, and measuring could have killed them"},
    [NOTE_THREAD_POINTER_MOVED] = {"Some samples", "the job had replaced a thread's thread-local storage"},
    [NOTE_TOO_MANY_MODULES] = {"Callers in some libraries", "a process had more than 4096 loaded"},
    [NOTE_TOO_MANY_TALLIES] = {"Counts of some calls",
                               "there were more different ones than fit in sonde's buffer"},
    [NOTE_MPI_NOT_COUNTED] = {"Counts of MPI calls",
                              "an MPI was linked statically, has an unknown ABI or is the second in its "
                              "process, or libsonde-mpi.so could not be loaded"},
    [NOTE_COVERAGE_LOST] = {"Counts of lines",
                            "the job wrote its .gcda files faster than they could be collected"},
    [NOTE_CALLS_NOT_COUNTED] = {"Counts of some Python calls",
                                "another profiler in the job took Python's hook"},
    [NOTE_SIGNAL_TAKEN] =
        {"Samples of some threads",
         "the job got a SIGURG while it blocked that signal, which sonde uses for sampling"},
};

// What is missing when a kind of tally has used up its quota. One that is not here goes by the first.
static const char *const refusal_words[CHANNEL_TALLY_KINDS] = {
    [TALLY_NONE] = "Some counts",
    [TALLY_GPU_WORK] = "Counts of some kernels and copies",
    [TALLY_NCCL_CALL] = "Counts of some NCCL calls",
    [TALLY_GPU_CALL] = "Counts of some CUDA calls",
    [TALLY_REGION] = "Counts of some regions",
    [TALLY_CALLS] = "Counts of some calls",
    [TALLY_MPI_SITE] = "Counts of some MPI calls",
    [TALLY_MPI_DURATIONS] = "Waiting times of some MPI calls",
    [TALLY_MPI_SIZES] = "Sizes of some MPI messages",
    [TALLY_MPI_PEER] = "Traffic with some MPI ranks",
};

// No agent writes such a note, so none of them can be believed.
static bool notes_are_damaged(const struct channel_header *header)
{
    enum { HIGHEST_ERRNO = 4095 };
    for (int kind = 0; kind < NOTE_KINDS; kind++)
        if (header->notes[kind].detail > HIGHEST_ERRNO ||
            (header->notes[kind].count && !note_words[kind].what))
            return true;
    for (int kind = 0; kind < CHANNEL_TALLY_KINDS; kind++)
        if (header->tally_kinds[kind].was_refused > 1)
            return true;
    return false;
}

static void write_notes(struct job *job, const struct channel_header *header)
{
    for (int kind = 0; kind < NOTE_KINDS; kind++) {
        uint32_t count = header->notes[kind].count, detail = header->notes[kind].detail;
        uint32_t *told = &job->told.counts[kind];
        bool counts_samples = kind == NOTE_CHANNEL_FULL;
        if (!note_words[kind].what || count <= *told || (*told && !counts_samples))
            continue;
        AUTO(text_free)
        char *why = text_format(detail ? "%s (%s)" : "%s", note_words[kind].why, strerror((int)detail));
        recording_note(&job->recording, note_words[kind].what, why, note_words[kind].remedy,
                       counts_samples ? count - *told : 0);
        *told = count;
    }
}

static void write_refusals(struct job *job, const struct channel_header *header)
{
    for (int kind = 0; kind < CHANNEL_TALLY_KINDS; kind++) {
        if (!header->tally_kinds[kind].was_refused || job->told.refusals[kind])
            continue;
        job->told.refusals[kind] = true;
        recording_note(&job->recording, refusal_words[kind] ?: refusal_words[TALLY_NONE],
                       note_words[NOTE_TOO_MANY_TALLIES].why, NULL, 0);
    }
}

void agent_notes_write(struct job *job)
{
    const struct channel_header *header = job->channel.channel.header;
    if (!header)
        return;
    if (notes_are_damaged(header)) {
        job->channel.damaged_blocks++;
    } else {
        write_notes(job, header);
        write_refusals(job, header);
    }
    if (job->channel.damaged_blocks && !job->told.damage) {
        job->told.damage = true;
        recording_note(&job->recording, "Some samples",
                       "the job overwrote the memory that they were passed in",
                       "look for a write through a bad pointer in the program", 0);
    }
}
