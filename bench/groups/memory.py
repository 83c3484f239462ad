"""What memory by line costs and explains, beside heaptrack and memray."""

from __future__ import annotations

import re
import statistics
from collections.abc import Iterator

from benchlib.command import PROGRAMS, ROOT, Command, attempt, command, compile_program, median_wall_s
from benchlib.lammps import melt
from benchlib.profilers import SONDE, UNTRACED, Profiler, bare_and_profiled, sampled_report, under_each
from benchlib.table import Row

PYTHON = ROOT / ".deps/science/bin/python3"
HEAPTRACK = Profiler("heaptrack", command("heaptrack", "-o", "heaptrack.out"), "heaptrack.out*")


def added_to_a_pair() -> Row:
    floor = compile_program("allocations.c", "-DFLOOR", "-shared", "-fPIC", "-fno-builtin").rename("floor.so")
    job = command(compile_program("allocations.c", "-fno-builtin"))

    def added_s(tool: Profiler) -> float:
        outputs = [tool.around(job).output() for _ in range(1 if tool is HEAPTRACK else 5)]
        return statistics.median(float(re.findall(r"(?m)^ns (.*)", output)[0]) for output in outputs) / 1e9

    least = Profiler("floor", command(LD_PRELOAD=str(floor.resolve())), "")
    figures = under_each(added_s, [SONDE, least, HEAPTRACK])
    floor_s = figures["floor"]
    return Row(
        "Added to a `malloc` and `free`", "ns", figures, floor_s and 1.5 * floor_s, "1.5 times the floor"
    )


def real_job(what: str, job: Command, peers: dict[str, Command]) -> Iterator[Row]:
    commands = bare_and_profiled(job, [UNTRACED, SONDE]) | peers
    times = dict(median_wall_s(commands, budget_s=5))
    bare_s = times.pop("floor") or 0
    yield Row(f"{what}: slowdown", "%", {name: s and s / bare_s - 1 for name, s in times.items()}, 0.01)
    SONDE.around(job).wall_s()
    rows = sampled_report()["memory_lines"]
    unexplained = sum(row["percent"] for row in rows if row["kind"] == "unexplained") / 100 if rows else None
    yield Row("Its unexplained memory", "%", {"sonde": unexplained}, 0.1)


def measure() -> Iterator[Row]:
    yield added_to_a_pair()
    script = PROGRAMS / "tables.py"
    memray = command(PYTHON, "-m", "memray", "run", "--native", "--force", "-o", "memray.out", script)
    jobs = {
        "A pandas script": command(PYTHON, script, OMP_NUM_THREADS="1"),
        "LAMMPS": melt("run 500"),
        "A C++ compile": command("g++", "-O2", "-c", "-include", "regex", ROOT / "examples/mmm.cpp"),
        "An R model fit": command("Rscript", PROGRAMS / "model.R", OMP_NUM_THREADS="1"),
    }
    for what, job in jobs.items():
        peer = {"memray": Command(memray.words, job.environment)} if "pandas" in what else {}
        # heaptrack does not follow children, and a compiler and Rscript do their work in those.
        peer |= {"heaptrack": HEAPTRACK.around(job)} if job.words[0] not in ("g++", "Rscript") else {}
        yield from attempt(what, list, real_job(what, job, peer)) or []
