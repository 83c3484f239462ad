"""The whole cost for three of the real jobs, with more work, so that what is paid once counts for less."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from benchlib.jobs import JOBS
from benchlib.table import Row
from benchlib.whole_cost import row_of

BUDGET_S = 220
AMOUNTS = {"lammps": 6000, "pandas": 10, "r": 300}


def measure() -> Iterator[Row]:
    for name, amount in AMOUNTS.items():
        job = JOBS[name]
        yield row_of(name, replace(job, write_inputs=partial(job.write_inputs, amount)), BUDGET_S)
