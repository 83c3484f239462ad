// The MPIs that a job here could load, and the launchers that could start it.
#include "core/alloc.h"
#include "core/file.h"
#include "job/relay/relay.h"
#include "record/collect/launchers.h"
#include "record/doctor/checks.h"
#include "record/doctor/paths.h"
#include "record/doctor/trial.h"

#include "core/match.h"
#include <stdlib.h>
#include <string.h>

// Open MPI's since 3.0; MPICH's, as it, Debian and Cray name it; the standard's; Spectrum's.
static const char *const library_names[] = {"libmpi.so.40",      "libmpi.so.12",    "libmpich.so.12",
                                            "libmpi_cray.so.12", "libmpi_abi.so.0", "libmpi_abi.so.1",
                                            "libmpi_ibm.so.3",   "libmpi.so"};

static bool comes_with_mpi(const char *name)
{
    return fits_pattern(name, "mpi@(run|exec|cc)");
}

// A module need not set LD_LIBRARY_PATH, since its compiler gives each program a run path.
static void add_libraries_beside(const char *program, path_list *libraries)
{
    static const char *const folders[] = {"lib", "lib64", "lib/release"};
    for (size_t folder = 0; folder < COUNT_OF(folders); folder++) {
        for (size_t name = 0; name < COUNT_OF(library_names); name++) {
            AUTO(text_free)
            char *path = text_format("%.*s../%s/%s", (int)(path_name(program) - program), program,
                                     folders[folder], library_names[name]);
            char *real = realpath(path, NULL);
            if (real)
                VEC_PUSH(libraries, real);
        }
    }
}

// MPICH's reads "MPICH Version:", a tab, and the number.
static const char *tidy_name(const char *version, struct answer *answer)
{
    AUTO(buffer_free) struct buffer name = {0};
    AUTO(text_free) char *words = text_copy(version);
    for (char *rest = words, *word; (word = strsep(&rest, " \t:"));)
        if (*word && strcasecmp(word, "version") != 0)
            buffer_format(&name, name.size ? " %s" : "%s", word);
    return name.size ? answer_text(answer, "%s", name.bytes) : NULL;
}

static void judge(const struct trial *trial, struct verdict *verdict, struct answer *answer)
{
    const char *abi = trial->lines[2];
    if (*abi && trial->wait_status) {
        verdict->detail = "it failed to start and end as one rank with no launcher";
        verdict->remedy = "load its module, or try a short job under sonde on a compute node";
    } else if (trial_went_well(trial, verdict, answer)) {
        verdict->works = trial->mpi_ranks == 1 && !trial_noted(trial, NOTE_MPI_NOT_COUNTED);
        verdict->detail = verdict->works
                              ? answer_text(answer, "%s ABI, calls are counted", abi)
                              : "calls are not counted: its ABI is unknown, or sonde lacks its MPI probe";
        verdict->remedy = verdict->works ? NULL : "use an MPI with Open MPI's, MPICH's or the standard ABI";
    }
}

static void try_library(const struct check *check, struct answer *answer)
{
    AUTO(trial_free) struct trial trial;
    trial_start_own_job(&trial, "mpi", check->operand);
    trial_finish(&trial);
    const char *path = trial.lines[0];
    struct verdict verdict = {check->subject, .extra = *path ? path : check->operand};
    if (*path) {
        verdict.item = tidy_name(trial.lines[1], answer);
    } else if (!strchr(check->operand, '/') && (!*trial.lines[1] || strstr(trial.lines[1], check->operand))) {
        return; // there is none of that name
    } else if (*trial.lines[1]) {
        verdict.detail = answer_text(answer, "it cannot be loaded: %s", trial.lines[1]);
        verdict.remedy = "load its module, and those that it needs";
    }
    if (!verdict.detail)
        judge(&trial, &verdict, answer);
    answer_add(answer, verdict);
}

void check_mpi(const struct check *check, struct answer *answer)
{
    AUTO(paths_free) path_list libraries = {0}, programs = paths_of_programs(comes_with_mpi);
    VEC_EACH (program, &programs)
        add_libraries_beside(*program, &libraries);
    paths_drop_links(&libraries);
    for (size_t i = 0; i < COUNT_OF(library_names); i++)
        VEC_PUSH(&libraries, text_copy(library_names[i]));
    checks_branch(check, try_library, &libraries, answer);
    if (!answer->verdicts.count)
        answer_add(answer, (struct verdict){check->subject, false, "no MPI library was found",
                                            "if you use MPI, load its module"});
}

// Names such as mpirun.openmpi would only repeat the list.
static bool is_launcher(const char *name)
{
    return !strchr(name, '.') && launcher_in((char *[]){(char *)name, "run", NULL}) != NULL;
}

static void tell_slurm(struct answer *answer)
{
    const char *job = getenv("SLURM_JOB_ID");
    answer_add(answer, (struct verdict){"Slurm", true,
                                        job ? answer_text(answer, "this is job %s", job)
                                            : "not in a job; `srun sonde doctor` tries a compute node",
                                        .is_untried = true});
}

void check_launchers(const struct check *check, struct answer *answer)
{
    AUTO(paths_free) path_list launchers = paths_of_programs(is_launcher);
    AUTO(buffer_free) struct buffer names = {0};
    bool has_slurm = getenv("SLURM_JOB_ID");
    VEC_EACH (launcher, &launchers) {
        buffer_format(&names, names.size ? ", %s" : "%s", path_name(*launcher));
        has_slurm |= strcmp(path_name(*launcher), "srun") == 0;
    }
    AUTO(environment_free) struct environment environment;
    environment_init(&environment);
    AUTO(error_free) struct error *err = environment_preload(&environment, RELAY_FILE_NAME);
    struct verdict verdict = {check->subject, names.size && !err, .extra = names.bytes};
    if (!names.size) {
        verdict.detail = "none is in PATH";
        verdict.remedy = "if you use MPI, load its module";
    } else if (err) {
        verdict.detail = err->message;
        verdict.remedy = "put sonde after the launcher, or install sonde again";
    } else {
        verdict.detail = "found, and not run";
        verdict.is_untried = true;
    }
    answer_add(answer, verdict);
    if (has_slurm)
        tell_slurm(answer);
}
