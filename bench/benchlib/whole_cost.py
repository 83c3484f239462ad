"""How much longer a real job takes with all that sonde does by default, from the start to the summary."""

from __future__ import annotations

import math
import statistics
from collections.abc import Iterator, Mapping
from pathlib import Path

from benchlib.command import attempt, inside
from benchlib.jobs import Job
from benchlib.mpi import counted_report
from benchlib.profilers import PERF, SONDE, Profiler, sampled_report
from benchlib.slowdown import Rounds, median_s, rounds_in_turns, slowdown
from benchlib.table import Estimate, Row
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


def mean_of(rows: list[Row], tool: str) -> Estimate | None:
    figures = [figure for row in rows if isinstance(figure := row.figures.get(tool), Estimate)]
    if len(figures) < len(rows):
        return None
    return Estimate(statistics.fmean(figures), math.hypot(*(each.error for each in figures)) / len(figures))


def rows_and_mean(what: str, jobs: Mapping[str, Job], budget_s: float) -> Iterator[Row]:
    rows = []
    for name, job in jobs.items():
        row = attempt(name, measured_row, job, Path(name), budget_s)
        rows.append(row or Row(job.title, "%", {"sonde": None}, LIMIT))
        yield rows[-1]
    yield Row(
        f"{what}: slower by, on average", "%", {tool: mean_of(rows, tool) for tool in ("sonde", "perf")}
    )
