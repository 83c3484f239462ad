#include "record/collect/job.h"

#include "core/alloc.h"
#include "core/file.h"
#include "profile/folder/liveness.h"
#include "record/collect/agent_notes.h"
#include "record/collect/counts/line_counts.h"
#include "record/collect/counts/run_counts.h"
#include "record/collect/files/rank_files.h"
#include "record/collect/files/wait_objects.h"
#include "record/collect/gpu/gpus.h"
#include "record/collect/grants.h"
#include "record/collect/memory/memory.h"
#include "record/collect/model/collector.h"
#include "record/collect/model/job.h"
#include "record/collect/model/process.h"
#include "record/collect/model/thread.h"
#include "record/collect/ranks.h"
#include "record/collect/resources.h"
#include "record/collect/tasks/processes.h"
#include "record/collect/tasks/survivors.h"
#include "record/collect/tasks/threads.h"
#include "record/collect/tasks/tree.h"
#include "record/secrets/secrets.h"
#include "record/system/procfs.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

// Between two wide slices, threads take turns to have their place saved, lest that outweigh all else.
enum { POSITIONS_BETWEEN_SLICES = 8 };

// Rows are not saved until their stacks have names, so even a running job does not wait for those for ever.
enum { RUNNING_NAMES_PATIENCE_S = 30 };

// After the job's end: for names and gcov, and then again for the write, while they are slow but alive.
enum { LONGEST_WAIT_S = 120, REASSURANCE_INTERVAL_S = 2 };

// A file up to this size goes to the supervisor too, which then needs no disk for its summary.
enum { MOST_HANDED_BYTES = 128 << 10 };

static struct rank describe_rank(struct job *job, const struct job_request *request)
{
    struct profile *profile = job->collector->profile;
    AUTO(buffer_free) struct buffer command = {0};
    secrets_mask_command(request->command.bytes, request->command.size, &command);
    AUTO(text_free) char *identity = process_identity((uint32_t)getpid());
    struct rank rank = {
        .start_epoch_us = request->start_epoch_us,
        .launch_id = request->launch_id,
        .number = request->rank,
        .size = request->size,
        .command = profile_intern_bytes(profile, command.bytes, command.size),
        .directory = profile_intern(profile, request->directory),
        .period_us = (uint32_t)(job->sampling->period_ns / NS_PER_US),
        .own_directories =
            profile_intern_bytes(profile, request->own_directories.bytes, request->own_directories.size),
        .version = profile_intern(profile, SONDE_VERSION),
        .collector_pid = (uint32_t)getpid(),
        .collector_identity = profile_intern(profile, identity),
        .launcher = profile_intern(profile, request->launcher),
        .flags = RANK_SPANS_COUNTS | RANK_HAS_ERRORS | RANK_HAS_PROGRAMS |
                 (job->sampling->omits_files ? 0 : RANK_TRACES_FILES),
    };
    host_describe(profile, request->is_attached ? request->pid : request->supervisor_pid, &rank, &job->oom);
    return rank;
}

static void announce_folder(struct job *job)
{
    const char *folder = job->recording.saver.folder ?: "";
    if (job->socket < 0 || strcmp(folder, job->announced_folder ?: "") == 0)
        return;
    text_free(&job->announced_folder);
    job->announced_folder = text_copy(folder);
    message_send(job->socket, MESSAGE_FOLDER, folder, strlen(folder));
}

static void note_limits(struct job *job, const struct job_request *request)
{
    if (request->why_unsampled)
        recording_note(&job->recording, "Samples from inside the job", request->why_unsampled, NULL, 0);
    else if (job->sampling->timers_intrude)
        recording_note(
            &job->recording, "Samples of system time",
            "this kernel's timers can interrupt system calls, so perf events are used where allowed", NULL,
            0);
    run_counts_note_sampled(job);
    job->lacks_schedules = !proc_has_schedules();
    if (job->lacks_schedules)
        recording_note(&job->recording, "Waits", "this kernel does not fill in /proc/PID/schedstat", NULL, 0);
}

struct job *job_open(struct collector *collector, const struct job_request *request, struct job_source source,
                     int socket)
{
    struct job *job = alloc_zeroed(1, sizeof *job);
    *job = (struct job){.collector = collector,
                        .id = ++collector->last_job_id,
                        .pid = request->pid,
                        .supervisor_pid = request->supervisor_pid,
                        .is_attached = request->is_attached,
                        .socket = socket,
                        .sampling = &collector->sampling,
                        .survey = &collector->survey,
                        .source = source,
                        .start_ns = request->start_ns,
                        .owes_summary = !request->rank,
                        .resources.polled_ns = request->start_ns};
    struct rank rank = describe_rank(job, request);
    struct store store;
    // Masked, since a running process may have rewritten its first word as a whole command line.
    const char *program = profile_string(collector->profile, rank.command);
    store_open(&store, request->output, request->launcher ? request->launch_name : program, rank.number,
               rank.launcher ? rank.launch_id : 0, &request->arrival);
    recording_open(&job->recording, collector->profile, &collector->binaries, &rank,
                   &collector->saver_workers, &store);
    job->recording.saves_source = request->saves_source;
    collector->binaries.lacks_probes |= request->is_attached;
    collector->binaries.keeps_source |= request->saves_source;
    note_limits(job, request);
    hot_code_open(&job->hot_code);
    struct live_process *root =
        process_add(job, request->pid, request->supervisor_pid, request->start_ns, false);
    process_set_command(root, request->command.bytes, request->command.size);
    if (job->is_attached)
        tree_adopt(job);
    else
        grants_note_allocation(job);
    return job;
}

void job_free(struct job *job)
{
    channel_close(&job->channel);
    fd_close(&job->socket);
    if (job->recording.open_tasks || job->recording.saver.has_given_up)
        return;
    recording_close(&job->recording);
    hot_code_close(&job->hot_code);
    memory_free_job(job);
    rank_files_free(&job->files);
    wait_objects_free(&job->wait_objects);
    vec_free(&job->processes);
    vec_free(&job->resources.ended_children);
    free(job->oom.path);
    free(job->announced_folder);
    free(job);
}

void job_receive(struct job *job)
{
    AUTO(buffer_free) struct buffer bytes = {0};
    enum message_type type;
    if (!message_receive(job->socket, &type, &bytes)) {
        fd_close(&job->socket);
    } else if (type == MESSAGE_COUNTS) {
        run_counts_write(job, &bytes);
    } else if (type == MESSAGE_RESUMED) {
        job->resumed_ns = clock_ns(CLOCK_MONOTONIC);
    } else if (type == MESSAGE_LAUNCH) {
        ranks_note_launch(job, bytes.bytes);
    } else if (type == MESSAGE_OUTCOME && bytes.size == sizeof job->outcome) {
        memcpy(&job->outcome, bytes.bytes, bytes.size);
        job->has_outcome = true;
    }
}

void job_drain(struct job *job, uint64_t now_ns)
{
    if (job->source.drain)
        job->source.drain(job, job->source.context, now_ns);
}

void job_add_missed_time(struct job *job, uint64_t now_ns)
{
    if (job->survey->missed_since_ns && !job_was_stopped(job))
        job->missed_ns += since(MAX(job->survey->missed_since_ns, job->start_ns),
                                job->has_outcome ? job->outcome.end_ns : now_ns);
}

static void note_missed_time(struct job *job)
{
    if (job->missed_ns < NS_PER_S)
        return;
    AUTO(text_free)
    char *what = text_format("Waits and memory during %.0f s", (double)job->missed_ns / NS_PER_S);
    recording_note(&job->recording, what, "not seen, since the collector was stopped or had no core", NULL,
                   0);
}

static void write_positions(struct job *job, size_t most)
{
    AUTO(vec_free) VEC(struct live_thread *) threads = {0};
    VEC_EACH (process, &job->processes)
        VEC_EACH (thread, &(*process)->threads)
            if (!(*thread)->end_ns)
                VEC_PUSH(&threads, *thread);
    for (size_t tried = 0; tried < threads.count && most > 0; tried++)
        most -= thread_write_position(threads.items[job->next_position++ % threads.count]);
}

static void end_slice(struct job *job, uint64_t now_ns, bool is_last)
{
    VEC_EACH (process, &job->processes)
        if (!(*process)->end_ns)
            process_write_use(*process, now_ns);
    resources_write_slice(job, now_ns, is_last);
    memory_end_slice(job, is_last);
    rank_files_write(job, now_ns, is_last);
    gpus_end_slice(job, now_ns, is_last);
    recording_end_slice(&job->recording, job_time_us(job, now_ns));
    if (is_last || hot_code_is_due(&job->hot_code, job_time_us(job, now_ns)))
        hot_code_write(&job->hot_code, &job->recording, job_time_us(job, now_ns));
}

void job_record(struct job *job, uint64_t now_ns)
{
    uint64_t now_us = job_time_us(job, now_ns);
    if (recording_slice_is_due(&job->recording, now_us))
        end_slice(job, now_ns, false);
    if (recording_save_is_due(&job->recording, job_time_us(job, MAX(now_ns, job->survey->next_poll_ns)))) {
        bool has_new_slice = job->recording.slice_start_us > job->recording.saved_us;
        write_positions(job, has_new_slice ? SIZE_MAX : POSITIONS_BETWEEN_SLICES);
        job->recording.saver.follows_launch = job->socket >= 0;
        agent_notes_write(job);
        memory_write_peak(job);
        worker_wake(&job->collector->binaries.worker); // the rows wait for their names
        recording_save(&job->recording, now_us);
    }
}

bool job_is_over(const struct job *job)
{
    return job->has_outcome || job->root_end_ns || (job->is_attached && job->socket < 0);
}

static struct end describe_end(const struct job *job, uint64_t end_ns, bool runs_on)
{
    struct end end = {.wall_us = job_time_us(job, end_ns), .rank = job->recording.rank};
    resources_describe_end(job, &end);
    int status = (int)job->outcome.wait_status;
    if (!job->has_outcome || job->is_attached) {
        end.ending = runs_on ? ENDING_DETACHED : ENDING_UNWITNESSED;
    } else if (WIFSIGNALED(status)) {
        end.code = (uint32_t)WTERMSIG(status);
        end.ending =
            end.code == SIGKILL && oom_watch_saw_kill(&job->oom) ? ENDING_OUT_OF_MEMORY : ENDING_SIGNAL;
    } else {
        end.code = (uint32_t)WEXITSTATUS(status);
    }
    return end;
}

void job_finish(struct job *job, uint64_t now_ns)
{
    uint64_t end_ns = job->root_end_ns ? job->root_end_ns : now_ns;
    if (job->has_outcome)
        end_ns = job->outcome.end_ns;
    end_ns = MAX(end_ns, job->start_ns + job->recording.slice_start_us * NS_PER_US);
    struct live_process *root = process_by_pid(job->collector, job->pid);
    if (root && job->outcome.own_cpu_ns)
        process_set_last_cpu(root, job->outcome.own_cpu_ns);
    if (root)
        process_end(root, end_ns);
    resources_add_outcome(job);

    agent_notes_write(job); // which finds damage to the channel's header
    job->end = describe_end(job, end_ns, job->is_attached && root);
    job->end.left_running = survivors_end(job, end_ns);
    end_slice(job, end_ns, true);
    note_missed_time(job);
    agent_notes_write(job);
    job->recording.saver.follows_launch = job->has_outcome;
    job->is_finished = true;
    job->reassured_ns = clock_ns(CLOCK_MONOTONIC);
    job->overdue_ns = job->reassured_ns + LONGEST_WAIT_S * NS_PER_S;
}

static void advance_rows(struct job *job, uint64_t now_ns)
{
    struct recording *recording = &job->recording;
    uint64_t patience_s = job->is_finished ? DISK_PATIENCE_S : RUNNING_NAMES_PATIENCE_S;
    bool gives_up = worker_stalled_ns(&job->collector->binaries.worker) >= patience_s * NS_PER_S ||
                    (job->is_finished && now_ns > job->overdue_ns);
    if (job->is_finished) {
        line_counts_advance(job, &job->collector->gcov_worker);
        worker_wake(&job->collector->binaries.worker);
    }
    recording_release(recording, gives_up);
    if (!job->is_finished || recording->held.size || (recording->open_tasks && !gives_up))
        return;
    if (job->line_counts)
        recording_note(recording, "Counts of lines", "gcov, or a file that it needs, took too long", NULL, 0);
    recording_end(recording, &job->end);
    job->overdue_ns = now_ns + LONGEST_WAIT_S * NS_PER_S;
}

static void tell_done(struct job *job)
{
    struct saver *saver = &job->recording.saver;
    bool speaks = ranks_take_summary(job);
    if (job->socket < 0)
        return;
    if (speaks)
        message_send(job->socket, MESSAGE_SUMMARY, NULL, 0);
    AUTO(buffer_free) struct buffer bytes = {0};
    if (speaks && (!saver->folder || saver->size <= MOST_HANDED_BYTES) &&
        backup_read(&saver->backup, 0, saver->size, &bytes) == 0)
        message_send(job->socket, MESSAGE_BYTES, bytes.bytes, bytes.size);
    bool stays_on = workers_are_busy();
    message_send(job->socket, MESSAGE_DONE, &stays_on, sizeof stays_on);
}

bool job_advance(struct job *job)
{
    const struct saver *saver = &job->recording.saver;
    uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    if (!saver->is_ending)
        advance_rows(job, now_ns);
    bool is_done = recording_advance(&job->recording, now_ns > job->overdue_ns) && saver->is_ending;
    announce_folder(job);
    if (is_done) {
        tell_done(job);
    } else if (job->is_finished && now_ns > job->reassured_ns + REASSURANCE_INTERVAL_S * NS_PER_S) {
        job->reassured_ns = now_ns;
        message_offer(job->socket, MESSAGE_WAITING);
    }
    return is_done;
}
