"""Whether sonde's shares are right: against Quantum ESPRESSO's own timers, and Julia's own profiler."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping

from benchlib.command import ROOT, Command, attempt, command
from benchlib.jobs import DEPS, ONE_THREAD, SOURCES
from benchlib.mpi import ON_THIS_HOST_ONLY
from benchlib.profilers import PERF, SONDE, TICK_S, sampled_report
from benchlib.table import Row

TIMERS = ["init_run", "electrons", "forces", "c_bands", "sum_band", "v_of_rho", "cegterg", "h_psi"]
JULIA_JOB = [DEPS / "julia/bin/julia", ROOT / "tests/programs/generated/split.jl"]
SECONDS = 4
SPLIT = {"sixty": 0.6, "thirty": 0.3, "ten": 0.1}


def timed_shares(output: str) -> dict[str, float]:
    """Of the CPU time, by routine, from the table that pw.x prints at its end."""
    seconds = {name: float(cpu_s) for name, cpu_s in re.findall(r"(?m)^ +(\w+) +: +([\d.]+)s CPU", output)}
    return {name: seconds[name] / seconds["PWSCF"] for name in TIMERS}


def largest_error(totals: Mapping[str, float], timed: Mapping[str, float]) -> float:
    """`totals` has each function's time with its callees. The timers leave out the start of MPI."""
    return max(abs(totals.get(f"{name}_", 0) / totals["run_pwscf_"] - share) for name, share in timed.items())


def sonde_error(job: Command) -> float:
    timed = timed_shares(SONDE.around(job).output())
    return largest_error({row["name"]: row["total_s"] for row in sampled_report()["functions"]}, timed)


def perf_error(job: Command) -> float:
    """perf copies 8 KB of the stack by default, which is less than these routines' frames."""
    whole_stacks = [word.replace("dwarf", "dwarf,65528") for word in PERF.prefix.words]
    timed = timed_shares(Command(whole_stacks + job.words, job.environment).output())
    report = command("perf", "report", "--stdio", "--children", "--no-inline", "-g", "none", "-s", "symbol")
    rows = re.findall(r"(?m)^ +([\d.]+)% +[\d.]+% +\[\.\] (\S+)", report.output())
    return largest_error({name: float(percent) for percent, name in rows}, timed)


def quantum_espresso() -> Iterator[Row]:
    """It is conda-forge's build. Debian's is stripped, so its routines could not be held against timers."""
    job = command(DEPS / "qe/bin/pw.x", "-in", SOURCES / "silicon.pw", **ON_THIS_HOST_ONLY, **ONE_THREAD)
    errors = {"perf": attempt("perf", perf_error, job), "sonde": sonde_error(job)}
    samples = sampled_report()["samples"]
    what = f"Quantum ESPRESSO: the largest difference from {len(TIMERS)} of its own timers"
    yield Row(what, "points", errors, 0.05)
    yield Row("Its stacks that are broken", "%", {"sonde": 1 - samples["rooted_percent"] / 100}, 0.01)
    unexplained = abs(1 - samples["coverage_percent"] / 100)
    yield Row("Its CPU time that no sample explains", "%", {"sonde": unexplained}, 0.02)


def shares(amounts: dict[str, float]) -> dict[str, float]:
    return {name: amount / sum(amounts.values()) for name, amount in amounts.items()}


def julia() -> Iterator[Row]:
    lines = command(*JULIA_JOB, SECONDS, "profile").output().splitlines()
    counts = {name: float(count) for name, count in map(str.split, lines)}
    SONDE.around(command(*JULIA_JOB, SECONDS)).output()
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


def measure() -> Iterator[Row]:
    yield from quantum_espresso()
    yield from julia()
