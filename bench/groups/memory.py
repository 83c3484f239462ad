"""What memory by line costs and explains, beside heaptrack and memray."""

from __future__ import annotations

import re
import statistics
from collections.abc import Iterator
from pathlib import Path

from benchlib.command import ROOT, Command, attempt, command, compile_program, repeats
from benchlib.jobs import JOBS, r_fit
from benchlib.lammps import melt
from benchlib.profilers import SONDE, UNTRACED, Profiler, sampled_report, under_each
from benchlib.slowdown import rounds_in_turns, slowdown
from benchlib.table import Row
from benchlib.turns import confined

HEAPTRACK = Profiler("heaptrack", command("heaptrack", "-o", "heaptrack.out"), "heaptrack.out*")


def added_to_a_pair() -> Row:
    floor = compile_program("allocations.c", "-DFLOOR", "-shared", "-fPIC", "-fno-builtin").rename("floor.so")
    job = command(compile_program("allocations.c", "-fno-builtin"))

    def added_s(tool: Profiler) -> float:
        outputs = [tool.around(job).output() for _ in repeats(1 if tool is HEAPTRACK else 5)]
        return statistics.median(float(re.findall(r"(?m)^ns (.*)", output)[0]) for output in outputs) / 1e9

    least = Profiler("floor", command(LD_PRELOAD=str(floor.resolve())), "")
    figures = under_each(added_s, [SONDE, least, HEAPTRACK])
    floor_s = figures["floor"]
    return Row(
        "Added to a `malloc` and `free`", "ns", figures, floor_s and 1.5 * floor_s, "1.5 times the floor"
    )


def slower_by(job: Command) -> Row:
    """Sonde is set against itself without the trace. The peers are far off, so they run once."""
    python, *script = job.words
    memray = command(
        python, "-m", "memray", "run", "--native", "-o", "memray.out", *script, **job.environment
    )
    bare_s = job.wall_s()
    peers = {"memray": memray, "heaptrack": HEAPTRACK.around(job)}
    figures = {name: attempt(name, lambda run: run.wall_s() / bare_s - 1, run) for name, run in peers.items()}
    pair = {"bare": confined(UNTRACED.around(job), 1), "sonde": confined(SONDE.around(job), 1)}
    figures["sonde"] = slowdown(rounds_in_turns(pair, budget_s=20, inputs=Path("pandas")), "sonde")
    return Row("pandas and scikit-learn: slower by", "%", figures, 0.01)


def unexplained(what: str, job: Command) -> Row:
    SONDE.around(job).wall_s()
    rows = sampled_report()["memory_lines"]
    share = sum(row["percent"] for row in rows if row["kind"] == "unexplained") / 100 if rows else None
    return Row(f"{what}: unexplained memory", "%", {"sonde": share}, 0.1)


def measure() -> Iterator[Row]:
    yield added_to_a_pair()
    script = JOBS["pandas"].prepare(Path("pandas"))
    Path("readings.csv").symlink_to("pandas/readings.csv")
    yield slower_by(script)
    yield unexplained("pandas and scikit-learn", script)
    yield unexplained("LAMMPS", melt("run 500"))
    yield unexplained(
        "A C++ compile", command("g++", "-O2", "-c", "-include", "regex", ROOT / "examples/mmm.cpp")
    )
    yield unexplained("A fit in R", r_fit())
