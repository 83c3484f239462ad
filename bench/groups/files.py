"""What counting files costs, beside the libdarshan.so (built without MPI) that SONDE_BENCH_DARSHAN names."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from benchlib.command import ROOT, Command, Unmeasured, command, compile_program
from benchlib.profilers import SONDE, SONDE_PATH, Profiler, sampled_report
from benchlib.slowdown import rounds_in_turns, slowdown
from benchlib.table import Row
from benchlib.turns import confined

PYTHON = ROOT / ".deps/science/bin/python"
DARSHAN = os.environ.get("SONDE_BENCH_DARSHAN")
UNTRACED = Profiler("floor", command(SONDE_PATH, "--no-file-trace", "--"), "*.sonde")
HDF5_WRITER = """
import h5py, numpy
with h5py.File("steps.h5", "w") as file:
    for step in range(5000): file[f"step{step}"] = numpy.ones(1000)
"""


def ways(job: Command) -> dict[str, Command]:
    result = {"sonde": SONDE.around(job)}
    if DARSHAN:
        settings = {"DARSHAN_ENABLE_NONMPI": "1", "DARSHAN_LOGPATH": os.getcwd()}
        result["Darshan"] = command(*job.words, LD_PRELOAD=DARSHAN, **settings)
    return result


def slower_by(what: str, job: Command) -> Row:
    """Sonde is set against itself with --no-file-trace, and Darshan against the bare job."""
    floors = {"sonde": UNTRACED.around(job), "Darshan": job}
    figures = {}
    job.wall_s()
    for name, way in ways(job).items():
        pair = {"bare": confined(floors[name], 2), name: confined(way, 2)}
        figures[name] = slowdown(rounds_in_turns(pair, budget_s=8), name)
    return Row(f"{what}: slower by", "%", figures, 0.02)


def million_files(program: Path) -> Iterator[Row]:
    """The peak is that of the largest process, which is the collector."""
    job = command(program, 1_000_000)
    floor_peak, floor_size = UNTRACED.around(job).cost().peak_bytes, UNTRACED.profile_bytes()
    peak = SONDE.around(job).cost().peak_bytes
    if not any(row["files"] == 1_000_000 for row in sampled_report()["files"]):
        raise Unmeasured("sonde did not count a million files")
    yield Row("A million distinct files: more memory", "MB", {"sonde": peak - floor_peak}, 20e6)
    yield Row("And more profile", "KB", {"sonde": SONDE.profile_bytes() - floor_size}, 1e6)


def measure() -> Iterator[Row]:
    if not DARSHAN:
        print("Darshan is left out: SONDE_BENCH_DARSHAN names no libdarshan.so", file=sys.stderr)
    program = compile_program("file_cost.c", "-ldl")
    outputs = {name: way.output().splitlines() for name, way in ways(command(program)).items()}
    added = {name: dict(map(str.split, lines)) for name, lines in outputs.items()}
    calls = {"read": ("a read", 40e-9), "write": ("a write", 40e-9), "open": ("an open and close", 400e-9)}
    for key, (what, limit_s) in calls.items():
        yield Row(
            f"Added to {what}", "ns", {name: float(each[key]) * 1e-9 for name, each in added.items()}, limit_s
        )

    for number in range(50_000):
        path = Path(f"tree/part{number // 500}/sample{number}.txt")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(bytes(1000))
    yield slower_by("`tar` of 50,000 files", command("tar", "-cf", "tree.tar", Path("tree").resolve()))
    yield slower_by("`import pandas`", command(PYTHON, "-c", "import pandas"))
    yield slower_by("An HDF5 writer", command(PYTHON, "-c", HDF5_WRITER))
    yield from million_files(program)
