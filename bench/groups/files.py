"""What counting files costs, beside the libdarshan.so (built without MPI) that SONDE_BENCH_DARSHAN names."""

import os
import statistics
import sys
from collections.abc import Iterator
from pathlib import Path

from benchlib.command import ROOT, Command, Unmeasured, command, compile_program
from benchlib.profilers import SONDE, SONDE_PATH, Profiler, sampled_report
from benchlib.table import Row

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


def slowdown(what: str, job: Command, rounds: int) -> Row:
    """Sonde is set against itself with --no-file-trace, and Darshan against the bare job."""
    floors = {"sonde": UNTRACED.around(job), "Darshan": job}
    figures = {}
    job.wall_s()
    for name, way in ways(job).items():
        ratios = []
        for turn in range(rounds):
            pair = [way, floors[name]][:: 1 if turn % 2 else -1]
            times = {id(each): each.wall_s() for each in pair}
            ratios.append(times[id(way)] / times[id(floors[name])] - 1)
        figures[name] = statistics.median(ratios)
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
    yield slowdown("`tar` of 50,000 files", command("tar", "-cf", "tree.tar", "tree"), 9)
    yield slowdown("`import pandas`", command(PYTHON, "-c", "import pandas"), 9)
    yield slowdown("An HDF5 writer", command(PYTHON, "-c", HDF5_WRITER), 5)
    yield from million_files(program)
