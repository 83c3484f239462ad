// Pieces of work that are so small that handing them to a process costs more than doing them.
#include "analysis/findings/rules/rules.h"
#include "analysis/workers/givers.h"
#include "analysis/workers/programs.h"
#include "core/match.h"

// Not pool.py, which calls the task: a built-in would pass for its code.
static bool passes_messages(const struct profile *profile, uint32_t function)
{
    const char *file = cell_file(profile, profile_function(profile, function)->file).text ?: "";
    return ends_with(file, "/multiprocessing/connection.py") ||
           ends_with(file, "/multiprocessing/queues.py") ||
           ends_with(file, "/multiprocessing/reduction.py") ||
           ends_with(file, "/multiprocessing/synchronize.py");
}

static uint32_t line_with_most_workers(const struct analysis *analysis)
{
    AUTO(vec_free) charge_list charges = charge_work(analysis);
    AUTO(line_vote_free) struct line_vote vote = LINE_VOTE;
    VEC_EACH (charge, &charges)
        line_vote_add(&vote, charge->own_frame, charge->weight_us / 1e6);
    return vote.frame;
}

// Large messages take their time in the same code, and fewer of them would be no faster.
bool judge_small_tasks(struct evidence *evidence, struct finding *finding)
{
    static const double fewest_calls = 10000, largest_bytes = 128;
    const struct analysis *analysis = evidence->analysis;
    const struct usage *usage = &analysis->job.usage;
    if (!(usage->io_calls >= fewest_calls && usage->written_bytes / usage->io_calls < largest_bytes))
        return false;
    const struct activities *activities = evidence_activities(evidence);
    double cpu_s = 0;
    for (uint32_t id = 1; activities->has_scripts && id < profile_count(analysis->profile, ROW_STACK); id++)
        if (analysis->stacks[id].self_us && !activities->stacks[id].is_in_import &&
            passes_messages(analysis->profile, activities->stacks[id].script_function))
            cpu_s += (double)analysis->stacks[id].self_us / 1e6;
    if (!evidence_reaches(evidence, cpu_s, 0.25))
        return false;
    finding->seconds = evidence_wall_s(evidence, cpu_s);
    finding_at_frame(finding, evidence, line_with_most_workers(analysis));
    finding->text =
        text_format("%.0f%% of the CPU time goes to passing small tasks and results between processes.",
                    evidence_percent(evidence, cpu_s));
    finding->advice =
        text_copy("Send many at a time: give imap or map the argument chunksize=100, or put lists "
                  "of items on the queue.");
    return true;
}

bool judge_short_commands(struct evidence *evidence, struct finding *finding)
{
    static const double fewest_runs = 200, longest_s = 0.005;
    if (profile_count(evidence->analysis->profile, ROW_PROCESS) < fewest_runs)
        return false;
    AUTO(sheet_free) struct sheet programs = query_run(evidence->analysis, &programs_table);
    SHEET_SORT(program_row, &programs, cpu_s);
    SHEET_EACH (program_row, row, &programs) {
        // A shell's runs may be subshells. A name in brackets is no program's.
        if (row->runs < fewest_runs * evidence->analysis->job.rank_count ||
            row->cpu_s > longest_s * row->runs || program_kind_of(row->name) != PROGRAM_OTHER ||
            *row->name == '[' || row->cpu_s < 0.25 * fmax(evidence->cpu_s, evidence->run_s))
            continue;
        finding->seconds = evidence_wall_s(evidence, row->cpu_s);
        finding->text = text_format("%s runs %s times, for %.1f ms each. Most of that is starting up.",
                                    row->name, figure_count(row->runs).text, 1000 * row->cpu_s / row->runs);
        finding->advice = text_format("Run %s once, on all the inputs. In a shell, move it out of the loop: "
                                      "`done | %s ...`.",
                                      row->name, row->name);
        return true;
    }
    return false;
}
