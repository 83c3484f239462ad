"""Julia's shares under sonde, against those of its own profiler."""

from __future__ import annotations

import math
from collections.abc import Iterator

from benchlib.command import ROOT, command
from benchlib.profilers import SONDE, TICK_S, sampled_report
from benchlib.table import Row

JOB = [ROOT / ".deps/julia/bin/julia", ROOT / "tests/programs/generated/split.jl"]
SECONDS = 4
SPLIT = {"sixty": 0.6, "thirty": 0.3, "ten": 0.1}


def shares(amounts: dict[str, float]) -> dict[str, float]:
    return {name: amount / sum(amounts.values()) for name, amount in amounts.items()}


def measure() -> Iterator[Row]:
    lines = command(*JOB, SECONDS, "profile").output().splitlines()
    counts = {name: float(count) for name, count in map(str.split, lines)}
    SONDE.around(command(*JOB, SECONDS)).output()
    report = sampled_report()
    seconds = {row["name"]: row["total_s"] for row in report["functions"] if row["name"] in counts}
    ours, theirs = shares(seconds), shares(counts)
    difference = max(abs(ours.get(name, 0) - share) for name, share in theirs.items())
    error = 1.96 * 0.5 * math.sqrt(1 / sum(counts.values()) + TICK_S / sum(seconds.values()))
    what = "Julia, 60/30/10: largest difference from `@profile`"
    yield Row(what, "points", {"sonde": difference}, error, "the sampling error")
    errors = {
        tool: max(abs(found.get(name, 0) - share) for name, share in SPLIT.items())
        for tool, found in {"sonde": ours, "`@profile`": theirs}.items()
    }
    yield Row("The same, from the true split", "points", errors)
    yield Row("Julia: incomplete stacks", "%", {"sonde": 1 - report["samples"]["rooted_percent"] / 100}, 0.01)
