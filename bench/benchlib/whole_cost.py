"""How much longer a real job takes with all that sonde does by default, from the start to the summary."""

from pathlib import Path

from benchlib.command import attempt, inside
from benchlib.jobs import Job
from benchlib.mpi import counted_report
from benchlib.profilers import PERF, SONDE, Profiler, sampled_report
from benchlib.slowdown import Rounds, median_s, rounds_in_turns, slowdown
from benchlib.table import Row
from benchlib.turns import folder_of

PEER_SHARE = 0.3
LIMIT = 0.01


def measured_row(job: Job, inputs: Path, budget_s: float) -> Row:
    """Two take turns, not three: the collector sees the frozen time, and does some work for it."""
    run = job.prepare(inputs)

    def beside_bare(profiler: Profiler, share: float) -> Rounds:
        pair = {"bare": job.confined(run), profiler.name: job.confined(profiler.around(run))}
        return rounds_in_turns(pair, share * budget_s, inputs)

    theirs = attempt(PERF.name, beside_bare, PERF, PEER_SHARE)
    ours = beside_bare(SONDE, 1 - PEER_SHARE)
    with inside(folder_of(SONDE.name)):
        (counted_report if job.has_ranks else sampled_report)()
    figures = {"sonde": slowdown(ours, SONDE.name), "perf": slowdown(theirs, PERF.name) if theirs else None}
    return Row(f"{job.title}, {median_s(ours, 'bare'):.1f} s", "%", figures, LIMIT)


def row_of(name: str, job: Job, budget_s: float) -> Row:
    return attempt(name, measured_row, job, Path(name), budget_s) or Row(
        job.title, "%", {"sonde": None}, LIMIT
    )
