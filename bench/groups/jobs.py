"""The whole cost for real jobs of a few seconds."""

from __future__ import annotations

import math
import os
import statistics
from collections.abc import Iterator

from benchlib.command import Unmeasured
from benchlib.jobs import JOBS
from benchlib.table import Estimate, Row
from benchlib.whole_cost import row_of

NAMES = os.environ.get("SONDE_BENCH_JOBS", ",".join(JOBS)).split(",")
BUDGET_S = float(os.environ.get("SONDE_BENCH_BUDGET_S", "70"))


def mean_of(rows: list[Row], tool: str) -> Estimate | None:
    figures = [figure for row in rows if isinstance(figure := row.figures.get(tool), Estimate)]
    if len(figures) < len(rows):
        return None
    return Estimate(statistics.fmean(figures), math.hypot(*(each.error for each in figures)) / len(figures))


def measure() -> Iterator[Row]:
    if unknown := set(NAMES) - set(JOBS):
        raise Unmeasured(f"SONDE_BENCH_JOBS names {min(unknown)}, but there are only {', '.join(JOBS)}")
    rows = []
    for name in NAMES:
        rows.append(row_of(name, JOBS[name], BUDGET_S))
        yield rows[-1]
    yield Row(
        "Jobs of a few seconds: slower by, on average",
        "%",
        {tool: mean_of(rows, tool) for tool in ("sonde", "perf")},
    )
