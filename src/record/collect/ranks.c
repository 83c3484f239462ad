#include "record/collect/ranks.h"

#include "core/alloc.h"
#include "record/collect/model/collector.h"
#include "record/collect/model/job.h"
#include "record/collect/model/process.h"

#include <string.h>

void ranks_correct(struct live_process *process, const struct record *record)
{
    const struct rank_record *answer = (const struct rank_record *)record;
    struct job *job = process->job;
    const struct rank rank = *profile_rank(job->recording.profile, job->recording.rank);
    if (job->has_mpi_rank || answer->number >= answer->size || answer->size > INT32_MAX)
        return;
    job->has_mpi_rank = answer->size > 1 || rank.size > 1;

    if (answer->size == 1) {
        if (rank.size > 1)
            recording_note(&job->recording, NOTE_RANKS_ALONE, "MPI_COMM_WORLD had a size of 1",
                           "if they were to work together, use this MPI's own launcher, or srun's --mpi", 0);
    } else if (!rank.launcher && process->pid != job->pid) {
        recording_note(&job->recording, "Figures by rank",
                       "a command started the ranks, so those on this host count as its processes",
                       "put sonde next to the launcher, as in `sonde mpirun ./app` or `mpirun sonde ./app`",
                       0);
    } else if (answer->number != rank.number || answer->size != rank.size) {
        recording_write(&job->recording, ROW_RENUMBERING,
                        &(struct renumbering){job->recording.rank, answer->number, answer->size});
    }
}

void ranks_note_launch(struct job *job, const char *folder)
{
    AUTO(text_free) char *remedy = text_format("see %s", folder);
    recording_note(&job->recording, "The ranks' figures", "each launch has a profile of its own", remedy, 0);
}

static bool shares_folder(const struct job *job, const struct job *other)
{
    const char *ours = job->recording.saver.folder, *theirs = other->recording.saver.folder;
    return ours && theirs && strcmp(ours, theirs) == 0;
}

static bool pass_summary(const struct job *job, struct job *const *others, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (others[i] != job && others[i]->socket >= 0 && shares_folder(job, others[i]))
            return others[i]->owes_summary = true;
    return false;
}

bool ranks_take_summary(struct job *job)
{
    const struct collector *collector = job->collector;
    return job->owes_summary && !pass_summary(job, collector->jobs.items, collector->jobs.count) &&
           !pass_summary(job, collector->finished_jobs.items, collector->finished_jobs.count);
}
