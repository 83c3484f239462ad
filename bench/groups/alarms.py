"""How often `sonde diff` finds a change anywhere between repeated runs of the same work."""

import json
from collections.abc import Iterator
from itertools import combinations

from benchlib.command import command, compile_product
from benchlib.profilers import SONDE_PATH
from benchlib.table import Row

BATCHES, RUNS = 16, 3


def has_alarm(before: str, after: str) -> bool:
    tables = json.loads(command(SONDE_PATH, "diff", before, after, "--json").output()).values()
    return any(row.get("significant") for table in tables if isinstance(table, list) for row in table)


def measure() -> Iterator[Row]:
    compile_product()
    names = [f"batch{number}" for number in range(BATCHES)]
    for name in names:
        command(SONDE_PATH, "--repeat", RUNS, "-o", name, "./mmm", 650).output()
    alarms = [has_alarm(*pair) for pair in combinations(names, 2)]
    what = f"False alarms of `diff`, in all pairs of {BATCHES} profiles with `--repeat {RUNS}`"
    yield Row(what, "%", {"sonde": sum(alarms) / len(alarms)}, 0.05)
