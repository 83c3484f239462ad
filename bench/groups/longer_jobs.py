"""Three of the real jobs with more work, so that the start counts for less. It takes half an hour."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from benchlib.jobs import JOBS
from benchlib.table import Row
from benchlib.whole_cost import rows_and_mean

BUDGET_S = 220
AMOUNTS = {"lammps": 6000, "pandas": 45, "r": 1050}


def measure() -> Iterator[Row]:
    jobs = {
        name: replace(JOBS[name], write_inputs=partial(JOBS[name].write_inputs, amount))
        for name, amount in AMOUNTS.items()
    }
    yield from rows_and_mean("Jobs of up to a minute", jobs, BUDGET_S)
