"""The three ways to launch, on a job that does next to nothing, from the launcher's start to the summary."""

from __future__ import annotations

import importlib
import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from benchlib.command import PROGRAMS, Command, Unmeasured, command, median_wall_s
from benchlib.mpi import ON_THIS_HOST_ONLY, counted_report
from benchlib.profilers import PERF, SONDE_PATH
from benchlib.table import Row


def launches(what: str, launcher: list[str], job: str, ranks: int, host: Command) -> Iterator[Row]:
    def on_host(*words: str) -> Command:
        return Command([*host.words, *words], host.environment)

    launcher = [*launcher, "-n", str(ranks)]
    perf = [*PERF.prefix.words[:-1], "-o", "/dev/null"]
    others = {"floor": on_host(*launcher, job), "perf": on_host(*launcher, *perf, job)}
    name = launcher[0].split(".")[0]
    ways = {f"{name} sonde": [*launcher, SONDE_PATH, job], f"sonde {name}": [SONDE_PATH, *launcher, job]}
    for way, words in ways.items():
        figures = median_wall_s({"sonde": on_host(*words), **others}, budget_s=0.6)
        if len(counted_report()["ranks"]) != ranks:
            raise Unmeasured(f"`{way}` did not profile {ranks} ranks")
        yield Row(f"`{way}`, {ranks} ranks {what}", "ms", figures)


def under_slurm() -> Iterator[Row]:
    if os.geteuid() or not all(map(shutil.which, ["slurmctld", "slurmd", "srun", "ip"])):
        print("srun is left out: a Slurm in namespaces needs root, Slurm and iproute2", file=sys.stderr)
        return
    clusters = importlib.import_module("clusters")  # the tests', which has no types
    with clusters.two_hosts(Path.cwd()) as cluster:
        variables = clusters.start_slurm(cluster)
        alpha = command(*cluster.alpha.prefix(Path.cwd()), **variables, **ON_THIS_HOST_ONLY)
        yield from launches("of MPICH", ["srun", "--mpi=pmi2", "-N1"], "./mpich", 2, alpha)


def measure() -> Iterator[Row]:
    here = command(**ON_THIS_HOST_ONLY)
    for mpi in "openmpi", "mpich":
        command(f"mpicc.{mpi}", "-O2", "-g", PROGRAMS / "short_job.c", "-o", mpi).output()
    for ranks in 2, 20:
        yield from launches("of Open MPI", ["mpirun.openmpi", "--oversubscribe"], "./openmpi", ranks, here)
    yield from launches("of MPICH", ["mpirun.mpich"], "./mpich", 2, here)
    yield from under_slurm()
