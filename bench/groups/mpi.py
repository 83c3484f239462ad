"""What is added to an MPI call. If SONDE_BENCH_MPIP names a libmpiP.so built for Open MPI, it is the peer."""

import re
from collections.abc import Iterator

from benchlib.command import PROGRAMS, Command, command
from benchlib.mpi import counted_report, ways_to_launch
from benchlib.table import Row

PYTHON_CALL = """
import timeit
from mpi4py import MPI
print("takes", min(timeit.repeat(MPI.COMM_WORLD.Barrier, number=5000, repeat=41)) / 5000 * 1e9)
"""


def figures_s(job: Command, word: str) -> dict[str, float]:
    return {name: float(ns) * 1e-9 for name, ns in re.findall(rf"{word} (\w*?) ?(-?[\d.]+)", job.output())}


def through_binding(what: str, job: Command, limit_s: float) -> Row:
    times = {name: figures_s(way, "takes")[""] for name, way in ways_to_launch(job, ranks=1).items()}
    counted_report()
    bare_s = times.pop("floor")
    return Row(what, "ns", {name: time_s - bare_s for name, time_s in times.items()}, limit_s)


def measure() -> Iterator[Row]:
    command("mpicc.openmpi", "-O2", "-g", PROGRAMS / "mpi_cost.c", "-o", "c").output()
    command("mpif90.openmpi", "-O2", "-g", PROGRAMS / "mpi_cost.f90", "-o", "fortran").output()
    added = {name: figures_s(way, "added") for name, way in ways_to_launch(command("./c"), ranks=1).items()}
    counted_report()
    clocks_s = added.pop("floor")["clocks"]
    for kind, calls in [
        ("exchange", "Irecv, Send, Wait"),
        ("receive", "Send, Recv"),
        ("reduce", "Allreduce"),
    ]:
        figures = {name: each[kind] for name, each in added.items()} | {"floor": clocks_s}
        yield Row(
            f"Added to an MPI call: {calls}", "ns", figures, 1.7 * clocks_s, "1.7 times two clock reads"
        )
    yield Row("Added to a poll: Testany", "ns", {name: each["poll"] for name, each in added.items()}, 10e-9)
    yield through_binding("Added to a call from mpi_f08", command("./fortran"), 1.7 * clocks_s)
    python = command("/usr/bin/python3", "-c", PYTHON_CALL)
    yield through_binding("Added to a call from mpi4py", python, 1.7 * clocks_s)
