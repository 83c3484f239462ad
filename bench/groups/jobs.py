"""The whole cost for real jobs of a few seconds."""

import os
from collections.abc import Iterator

from benchlib.command import Unmeasured
from benchlib.jobs import JOBS
from benchlib.table import Row
from benchlib.whole_cost import rows_and_mean

NAMES = os.environ.get("SONDE_BENCH_JOBS", ",".join(JOBS)).split(",")
BUDGET_S = float(os.environ.get("SONDE_BENCH_BUDGET_S", "70"))


def measure() -> Iterator[Row]:
    if unknown := set(NAMES) - set(JOBS):
        raise Unmeasured(f"SONDE_BENCH_JOBS names {min(unknown)}, but there are only {', '.join(JOBS)}")
    yield from rows_and_mean("Jobs of a few seconds", {name: JOBS[name] for name in NAMES}, BUDGET_S)
