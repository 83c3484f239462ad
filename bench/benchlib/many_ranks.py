"""Profiles of very many ranks, made from one real rank of LAMMPS."""

import re
from pathlib import Path

from benchlib.command import BUILD, command
from benchlib.mpi import ON_THIS_HOST_ONLY
from benchlib.profilers import SONDE_PATH

MELT = Path("/usr/share/lammps/examples/melt/in.melt")


def record_model(name: str, seconds: int) -> None:
    Path("in.melt").write_text(
        re.sub(r"(?m)^run\s.*", f"timer timeout {seconds}\nrun 1000000", MELT.read_text())
    )
    command(
        SONDE_PATH, "-o", name, "mpirun.openmpi", "-n", 2, "lmp", "-in", "in.melt", **ON_THIS_HOST_ONLY
    ).output()


def generate(model: str, ranks: int) -> str:
    folder = f"{model}-{ranks}"
    command(BUILD / "bench/bench_many_ranks", f"{model}/rank-1.prof", ranks, folder).output()
    return folder
