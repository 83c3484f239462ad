#include "record/doctor/trial.h"

#include "base/clock.h"
#include "core/alloc.h"
#include "core/file.h"
#include "record/launch/launch.h"
#include "record/launch/spawn.h"
#include "unwind/script.h"

#include <fcntl.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_OUTPUT_BYTES = 1 << 16 };

static void read_lines(struct trial *trial, int fd)
{
    char bytes[1024];
    buffer_text(&trial->output, "");
    for (ssize_t size; (size = read(fd, bytes, sizeof bytes)) > 0;)
        if (trial->output.size < MOST_OUTPUT_BYTES)
            buffer_append(&trial->output, bytes, (size_t)size);
    char *rest = trial->output.bytes;
    for (size_t i = 0; i < COUNT_OF(trial->lines); i++)
        trial->lines[i] = strsep(&rest, "\n") ?: "";
}

void trial_start(struct trial *trial, char **command)
{
    *trial = (struct trial){0};
    environment_init(&trial->environment);
    trial->unsampled = launch_prepare_plain(&trial->channel, &trial->environment);
    int ends[2] = {-1, -1}, status;
    if (pipe2(ends, O_CLOEXEC) < 0 || dup2(ends[1], STDOUT_FILENO) < 0)
        trial->unstarted = error_from_errno("a pipe could not be created");
    else
        trial->unstarted = spawn_job(NULL, command, trial->environment.variables.items,
                                     &(struct inherited_signals){0}, &trial->pid, &status);
    fd_close(&ends[1]);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    read_lines(trial, ends[0]);
    fd_close(&ends[0]);
}

void trial_start_own_job(struct trial *trial, const char *job, const char *operand)
{
    trial_start(trial, (char *[]){"/proc/self/exe", "doctor", "--trial-job", (char *)job, "--",
                                  (char *)operand, NULL});
}

static void on_interpreter(struct trial *trial, const struct interpreter_record *found)
{
    if (found->record.size < sizeof *found || found->kind >= INTERPRETER_KINDS)
        return;
    trial->interpreters[found->kind].is_loaded = true;
    trial->interpreters[found->kind].is_known = found->interpreter.is_known;
}

// The agent defines code only when a sample has found it on a script's stack.
static void on_code(struct trial *trial, const struct code_record *code)
{
    if (code->record.size < sizeof *code || code->kind >= INTERPRETER_KINDS)
        return;
    if (code->flags & SCRIPT_ALIEN)
        trial->interpreters[code->kind].is_known = false;
    else if (!(code->flags & SCRIPT_FILE))
        trial->interpreters[code->kind].was_walked = true;
}

static void on_note(struct trial *trial, const struct note_record *note)
{
    if (note->record.size < sizeof *note || trial->probe_note)
        return;
    size_t size = note->record.size - sizeof *note, skipped = MIN(strnlen(note->texts, size) + 1, size);
    trial->probe_note = memcpy(alloc_zeroed(size + 2, 1), note->texts + skipped, size - skipped);
}

static void on_record(void *context, uint32_t image, const struct record *record, const void *live)
{
    (void)image, (void)live;
    struct trial *trial = context;
    trial->has_agent = true;
    trial->samples += record->type == RECORD_SAMPLE;
    if (record->type == RECORD_INTERPRETER)
        on_interpreter(trial, (const struct interpreter_record *)record);
    else if (record->type == RECORD_CODE)
        on_code(trial, (const struct code_record *)record);
    else if (record->type == RECORD_NOTE)
        on_note(trial, (const struct note_record *)record);
    else if (record->type == RECORD_RANK && record->size >= sizeof(struct rank_record))
        trial->mpi_ranks = ((const struct rank_record *)record)->size;
}

void trial_finish(struct trial *trial)
{
    if (!trial->unstarted)
        waitpid(trial->pid, &trial->wait_status, 0);
    if (trial->channel.channel.header)
        channel_drain(&trial->channel, clock_ns(CLOCK_MONOTONIC), on_record, trial);
}

void trial_free(struct trial *trial)
{
    channel_close(&trial->channel);
    environment_free(&trial->environment);
    error_free(&trial->unsampled);
    error_free(&trial->unstarted);
    buffer_free(&trial->output);
    text_free(&trial->probe_note);
}

bool trial_noted(const struct trial *trial, enum channel_note note)
{
    const struct channel_header *header = trial->channel.channel.header;
    return header && header->notes[note].count;
}

bool trial_went_well(const struct trial *trial, struct verdict *verdict, struct answer *answer)
{
    int status = trial->wait_status;
    if (trial->unstarted)
        verdict->detail = trial->unstarted->message;
    else if (WIFSIGNALED(status) && WTERMSIG(status) == SIGSYS)
        verdict->detail = "a seccomp filter kills a job that has sonde's agent in it";
    else if (WIFSIGNALED(status))
        verdict->detail = answer_text(answer, "a trial crashed: %s", strsignal(WTERMSIG(status)));
    else if (status)
        verdict->detail = answer_text(answer, "a trial exited with %d", WEXITSTATUS(status));
    else if (trial->unsampled || !trial->has_agent)
        verdict->detail = "it needs sonde's agent, as sampling does";
    else
        return true;
    verdict->remedy = trial->unstarted || status ? "tell your administrator" : "fix sampling first";
    return false;
}
