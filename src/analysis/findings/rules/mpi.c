// Ranks and their messages.
#include "analysis/findings/rules/rules.h"
#include "analysis/mpi/balance.h"
#include "analysis/mpi/calls.h"

#include <string.h>

// Ranks with different commands are a farm of separate jobs, as they were meant to be.
bool judge_ranks_not_connected(struct evidence *evidence, struct finding *finding)
{
    const struct profile *profile = evidence->analysis->profile;
    const struct rank *first = evidence->analysis->job.first_rank;
    double alone = 0;
    TABLE_EACH (const struct note, note, &profile->tables[ROW_NOTE])
        alone += profile_rank(profile, note->rank)->command == first->command &&
                 strcmp(profile_string(profile, note->what), NOTE_RANKS_ALONE) == 0;
    if (alone < 2)
        return false;
    finding->seconds = evidence->wall_s * (1 - 1 / alone);
    finding->text =
        text_format("Each of the %.0f ranks saw itself as rank 0 of 1, and did all the work alone.", alone);
    finding->advice = text_copy(
        strcmp(profile_string(profile, (uint32_t)first->launcher), "slurm") == 0
            ? "Give srun the --mpi that this MPI needs, pmix or pmi2; `srun --mpi=list` shows the choices."
            : "Start it with the mpirun of the MPI that it was built with; ldd shows which that is.");
    return true;
}

// The mean over the ranks.
static double finalize_s(const struct analysis *analysis)
{
    AUTO(sheet_free) struct sheet functions = query_run(analysis, &mpi_functions_table);
    SHEET_EACH (mpi_call_row, call, &functions)
        if (strcmp(call->function, "MPI_Finalize") == 0)
            return call->time_s / analysis->job.rank_count;
    return 0;
}

static bool judge_steps(struct evidence *evidence, const struct balance_row *balance, struct finding *finding)
{
    if (balance->saving_s < 0.15 * evidence->wall_s)
        return false;
    finding->seconds = balance->saving_s;
    finding_at_place(finding, &balance->place);
    finding->text =
        text_format("The ranks have equal work in total, but not in each step. Each waits %s s for "
                    "whichever is late.",
                    figure_seconds(balance->saving_s).text);
    finding->advice =
        text_copy("Divide each step's work evenly among the ranks, or let them synchronise less "
                  "often. `sonde report --mpi-sites` shows where they wait.");
    return true;
}

// A rank that lacked a core is slow through no fault of the program's.
bool judge_rank_imbalance(struct evidence *evidence, struct finding *finding)
{
    AUTO(sheet_free) struct sheet sheet = query_run(evidence->analysis, &balance_table);
    const struct balance_row *balance = SHEET_ROWS(balance_row, &sheet);
    double saving_s = balance->saving_s, slowest_s = balance->slowest_s;
    double others_s = balance->others_s;
    if (balance->kind == IMBALANCE_STEPS)
        return judge_steps(evidence, balance, finding);
    if (balance->kind == IMBALANCE_NONE || balance->kind == IMBALANCE_STARVED ||
        saving_s < 0.1 * evidence->wall_s || slowest_s < 1.25 * others_s ||
        slowest_s - others_s - evidence_noise_s(evidence, slowest_s + others_s) < 0.05 * evidence->run_s)
        return false;
    bool works = balance->kind == IMBALANCE_WORK;
    finding->seconds = saving_s;
    finding_at_place(finding, &balance->place);
    finding->text =
        text_format("Rank %.0f %s for %s s in %s, against %s s for the others, which wait for it.",
                    balance->slowest_rank, works ? "works" : "is blocked", figure_seconds(slowest_s).text,
                    balance->place.function ?: "one place", figure_seconds(others_s).text);
    finding->advice = text_copy(
        !works ? "Shorten that wait. If it is input or output, divide it among the ranks."
        : finalize_s(evidence->analysis) >= 0.7 * saving_s
            ? "The others have finished by then. Divide this work more evenly. If it is a serial last step, "
              "run it as a job of its own."
            : "Divide this work so that each rank's part takes equally long, or give each piece to a rank "
              "that is free.");
    return true;
}

// What a call takes beyond a few microseconds is waiting for the other side, which larger messages do not
// cure.
bool judge_small_messages(struct evidence *evidence, struct finding *finding)
{
    static const double largest_bytes = 1024, dearest_call_s = 10e-6;
    double ranks = evidence->analysis->job.rank_count;
    if (ranks < 2)
        return false;
    AUTO(sheet_free) struct sheet sites = query_run(evidence->analysis, &mpi_sites_table);
    double calls = 0, bytes = 0, mpi_s = 0;
    const struct mpi_call_row *busiest = NULL;
    SHEET_EACH (mpi_call_row, site, &sites) {
        enum mpi_role role = site->role;
        bool receives = role == MPI_ROLE_RECEIVES || role == MPI_ROLE_POSTS;
        bool is_small = !receives && site->mean_bytes <= largest_bytes;
        if (is_small || receives || role == MPI_ROLE_COMPLETES || role == MPI_ROLE_TESTS)
            mpi_s += site->time_s;
        if (!is_small)
            continue;
        if (!busiest || site->calls > busiest->calls)
            busiest = site;
        calls += site->calls;
        bytes += site->bytes;
    }
    finding->seconds = fmin(mpi_s / evidence->stretch, calls * dearest_call_s) / ranks;
    if (!(busiest && finding->seconds >= 0.2 * evidence->run_s))
        return false;
    finding_at_place(finding, &busiest->place);
    finding->text =
        text_format("%s MPI calls moved %s each on average. Most were calls of %s.", figure_count(calls).text,
                    figure_bytes(bytes / calls).text, busiest->function);
    finding->advice =
        text_copy("Each call has a fixed cost. Put the values in an array, and pass them in one call.");
    return true;
}
