// The options are in srun(1) and squeue(1).
#include "record/attach/slurm/step.h"

#include "base/clock.h"
#include "core/alloc.h"
#include "core/file.h"
#include "core/match.h"
#include "record/launch/spawn.h"
#include "record/system/procfs.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

// srun mixes the nodes' output, and keeps only short lines whole. So an answer comes in marked pieces.
#define PIECE_MARK "sonde-piece:"
enum { PIECE_BYTES = 512 };

// Beyond the time that was asked for, and after Ctrl-C.
enum { PATIENCE_S = 120, INTERRUPTED_PATIENCE_S = 10, STEP_MS = 100 };

// Variables such as SLURM_NTASKS would act as options, if sonde is run from inside a job.
static __attribute__((noreturn)) void become(char **command, int input, int output, const sigset_t *mask)
{
    AUTO(vec_free) VEC(char *) kept = {0};
    for (char **variable = environ; *variable; variable++)
        if (!fits_pattern(*variable, "@(SLURM|SRUN|SQUEUE)_*") ||
            fits_pattern(*variable, "SLURM_@(CONF|CONF_SERVER|CLUSTERS|JWT)=*"))
            VEC_PUSH(&kept, *variable);
    VEC_PUSH(&kept, NULL);
    setsid(); // Ctrl-C is for sonde alone
    dup2(input, STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    sigprocmask(SIG_SETMASK, mask, NULL);
    execvpe(command[0], command, kept.items);
    dprintf(STDERR_FILENO, "cannot run %s: %m\n", command[0]);
    _exit(127);
}

// False once it has closed its output.
static bool read_some(int fd, struct buffer *output)
{
    char bytes[1 << 14];
    if (poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, STEP_MS) == 0)
        return true;
    ssize_t size = read(fd, bytes, sizeof bytes);
    buffer_append(output, bytes, (size_t)MAX(size, 0));
    return size > 0;
}

// False if it failed. `output` has its errors too.
static bool run_command(char **command, const struct attach_options *options, progress_function *progress,
                        struct buffer *output)
{
    struct inherited_signals inherited;
    spawn_take_signals(&inherited);
    int to[2], from[2], status = 1;
    pid_t pid = pipe2(to, O_CLOEXEC) == 0 && pipe2(from, O_CLOEXEC) == 0 ? fork() : -1;
    if (pid < 0) {
        buffer_format(output, "cannot start %s: %m", command[0]);
        return false;
    }
    if (pid == 0)
        become(command, to[0], from[1], &inherited.mask);
    close(to[0]);
    close(from[1]);
    uint64_t start_ns = clock_ns(CLOCK_MONOTONIC), limit_ns = (options->seconds + PATIENCE_S) * NS_PER_S;
    for (uint64_t elapsed_ns = 0; read_some(from[0], output);
         elapsed_ns = since(start_ns, clock_ns(CLOCK_MONOTONIC))) {
        if (progress)
            progress(options, elapsed_ns);
        if (session_is_interrupted(0)) {
            limit_ns = progress && to[1] >= 0 ? elapsed_ns + INTERRUPTED_PATIENCE_S * NS_PER_S : 0;
            fd_close(&to[1]);
        }
        if (elapsed_ns >= limit_ns) {
            kill(pid, SIGTERM);
            buffer_format(output, "\n%s was ended before it had answered", command[0]);
            break;
        }
    }
    fd_close(&to[1]);
    close(from[0]);
    waitpid(pid, &status, 0);
    sigprocmask(SIG_SETMASK, &inherited.mask, NULL);
    return status == 0;
}

// The first line that tells of an error, or else the last that is no piece of an answer.
static struct error *complaint_in(const char *output)
{
    AUTO(text_free) char *lines = text_copy(output);
    const char *complaint = "Slurm gave no answer";
    for (char *rest = lines, *line;
         (line = strsep(&rest, "\n")) && !fits_pattern(complaint, "*@(error|sonde:)*");)
        complaint = *line && !strstr(line, PIECE_MARK) ? line : complaint;
    return error_new("%s", complaint);
}

struct error *slurm_find_job(const char *name, struct slurm_job *job)
{
    AUTO(text_free) char *option = text_format("--jobs=%s", name);
    AUTO(buffer_free) struct buffer output = {0};
    if (!run_command((char *[]){"squeue", "--noheader", "--format=job %A %D %U %T", option, NULL},
                     &(struct attach_options){0}, NULL, &output))
        return error_wrap(complaint_in(output.bytes ?: ""), "cannot find job %s", name);
    const char *line = strstr(output.bytes ?: "", "job ");
    uint64_t numbers[3];
    if (!line || proc_numbers(line + strlen("job "), numbers, COUNT_OF(numbers)) < COUNT_OF(numbers))
        return error_new("job %s has ended", name);
    if (strstr(line, "\njob "))
        return error_new("%s is several jobs; name one of them as `squeue` shows it", name);
    if (numbers[2] != getuid() && getuid() != 0)
        return error_new("job %s belongs to another user", name);
    const char *state = strrchr(line, ' ') + 1;
    if (!starts_with(state, "RUNNING"))
        return error_new("job %s is %.*s, not running", name, (int)strcspn(state, "\n"), state);
    *job = (struct slurm_job){(uint32_t)numbers[0], (uint32_t)numbers[1]};
    return NULL;
}

// A line is "NODE: MARK TEXT". Null unless every node has answered.
static json_t *gather_answers(const char *output, uint32_t nodes)
{
    AUTO(alloc_free) struct buffer *texts = alloc_zeroed(nodes, sizeof *texts);
    for (const char *line = output; *line; line += strspn(line, "\n")) {
        char *rest;
        uint64_t node = strtoull(line, &rest, 10);
        const char *piece = text_after(rest, ": " PIECE_MARK);
        if (piece && node < nodes)
            buffer_append(&texts[node], piece, strcspn(piece, "\n"));
        line += strcspn(line, "\n");
    }
    json_auto_t *answers = json_array();
    for (uint32_t node = 0; node < nodes; node++) {
        json_array_append_new(answers, json_loads(texts[node].bytes ?: "", 0, NULL));
        buffer_free(&texts[node]);
    }
    return json_array_size(answers) == nodes ? json_incref(answers) : NULL;
}

struct error *step_run(struct slurm_job job, const struct buffer *words, const struct attach_options *options,
                       progress_function *progress, json_t **answers)
{
    AUTO(text_free)
    char *id = text_format("--jobid=%u", job.id), *nodes = text_format("--nodes=%u", job.nodes);
    AUTO(text_free) char *tasks = text_format("--ntasks=%u", job.nodes);
    AUTO(text_free) char *sonde = proc_read_link((uint32_t)getpid(), "exe");
    char *start[] = {"srun",
                     id,
                     nodes,
                     tasks,
                     "--ntasks-per-node=1",
                     "--overlap",
                     "--whole",

                     "--mpi=none",
                     "--job-name=sonde",
                     "--kill-on-bad-exit=0",
                     "--wait=0",
                     "--export=ALL",
                     "--label",
                     "--quiet",
                     sonde};
    AUTO(vec_free) VEC(char *) command = {0};
    for (size_t i = 0; i < COUNT_OF(start); i++)
        VEC_PUSH(&command, start[i]);
    for (size_t at = 0; at < words->size; at += strlen(words->bytes + at) + 1)
        VEC_PUSH(&command, words->bytes + at);
    VEC_PUSH(&command, NULL);
    AUTO(buffer_free) struct buffer output = {0};
    run_command(command.items, options, progress, &output);
    *answers = gather_answers(output.bytes ?: "", job.nodes);
    return *answers ? NULL : error_wrap(complaint_in(output.bytes ?: ""), "cannot look into job %u", job.id);
}

uint32_t step_node(void)
{
    return (uint32_t)strtoul(getenv("SLURM_PROCID") ?: "", NULL, 10);
}

void step_answer(const json_t *answer)
{
    AUTO(text_free) char *text = json_dumps(answer, JSON_COMPACT | JSON_ENSURE_ASCII);
    for (size_t at = 0, size = text ? strlen(text) : 0; at < size; at += PIECE_BYTES)
        printf(PIECE_MARK "%.*s\n", PIECE_BYTES, text + at);
}
