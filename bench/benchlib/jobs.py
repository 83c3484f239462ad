"""Real jobs of a few seconds. Each function writes its job's inputs into the current folder."""

from __future__ import annotations

import random
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from benchlib.command import ROOT, Command, command, inside
from benchlib.mpi import ON_THIS_HOST_ONLY, OPEN_MPI
from benchlib.turns import confined

SOURCES = ROOT / "bench/jobs"
DEPS = ROOT / ".deps"
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def on_two_ranks(*words: object, launcher: object = OPEN_MPI) -> Command:
    return command(launcher, "-n", 2, *words, **ON_THIS_HOST_ONLY, **ONE_THREAD)


def salt(steps: int) -> Command:
    return command("lmp", "-in", SOURCES / "salt.lammps", "-var", "steps", steps, **ON_THIS_HOST_ONLY)


def lammps(steps: int = 600) -> Command:
    return on_two_ranks(*salt(steps).words)


def gromacs() -> Command:
    shutil.copy(SOURCES / "water.top", ".")
    command("gmx", "solvate", "-cs", "spc216", "-box", 3.6, "-o", "water.gro", "-p", "water.top").output()
    files = ["-f", SOURCES / "water.mdp", "-c", "water.gro", "-p", "water.top", "-o", "water.tpr"]
    command("gmx", "grompp", *files).output()
    # Without -reprod it would time its own work, and divide it differently in each run.
    return on_two_ranks("gmx_mpi", "mdrun", "-s", "water.tpr", "-reprod")


def quantum_espresso() -> Command:
    return on_two_ranks(DEPS / "qe/bin/pw.x", "-in", SOURCES / "silicon.pw", launcher=DEPS / "qe/bin/mpirun")


def hpcc() -> Command:
    shutil.copy(SOURCES / "hpccinf.txt", ".")
    return on_two_ranks("hpcc")


def pandas_and_sklearn(repeats: int = 1) -> Command:
    script = [DEPS / "science/bin/python", SOURCES / "stations.py"]
    command(*script, "write").output()
    return command(*script, repeats, PYTHONHASHSEED="1", **ONE_THREAD)


def r_fit(draws: int = 40) -> Command:
    return command("Rscript", SOURCES / "growth.R", draws, **ONE_THREAD)


def julia() -> Command:
    """With io_uring, libuv would have a kernel thread that spins after every thaw."""
    return command(DEPS / "julia/bin/julia", SOURCES / "cluster.jl", UV_USE_IO_URING="0", **ONE_THREAD)


def bwa_pipeline() -> Command:
    """Reads of a random genome, in which one base in 50 is drawn again."""
    draw = random.Random(1)
    genome = "".join(draw.choices("ACGT", k=2_000_000))
    Path("genome.fa").write_text(f">chromosome\n{genome}\n")
    with open("reads.fq", "w") as reads:
        for number in range(80_000):
            start = draw.randrange(len(genome) - 150)
            bases = list(genome[start : start + 150])
            for place in draw.sample(range(150), 3):
                bases[place] = draw.choice("ACGT")
            reads.write(f"@read{number}\n{''.join(bases)}\n+\n{'I' * 150}\n")
    command("bwa", "index", "genome.fa").output()
    align = "bwa mem -t 2 -K 1000000 genome.fa reads.fq | samtools sort -o reads.bam"
    return command("bash", "-o", "pipefail", "-c", f"{align} && samtools index reads.bam")


def make_build() -> Command:
    """A library of files that differ only in their names."""
    for number in range(80):
        Path(f"part{number}.c").write_text(
            (SOURCES / "part.c").read_text().replace("part_", f"part{number}_")
        )
    return command("make", "-j", 2, "-f", SOURCES / "library.mk")


@dataclass
class Job:
    title: str
    cores: int
    write_inputs: Callable[..., Command]  # some take the amount of work
    has_ranks: bool = False
    is_crowded: bool = False  # has more busy threads than cores

    def prepare(self, folder: Path) -> Command:
        folder.mkdir()
        with inside(folder):
            job = self.write_inputs()
        for name in "stdout", "stderr":
            (folder / name).unlink(missing_ok=True)
        return job

    def confined(self, run: Command) -> Command:
        return confined(run, self.cores, self.is_crowded)


JOBS = {
    "lammps": Job("LAMMPS, 2 ranks", 2, lammps, has_ranks=True),
    "gromacs": Job("GROMACS, 2 ranks", 2, gromacs, has_ranks=True),
    "qe": Job("Quantum ESPRESSO, 2 ranks", 2, quantum_espresso, has_ranks=True),
    "hpcc": Job("hpcc, 2 ranks", 2, hpcc, has_ranks=True),
    "pandas": Job("pandas and scikit-learn", 1, pandas_and_sklearn),
    "r": Job("A fit in R", 1, r_fit),
    "julia": Job("A simulation in Julia", 1, julia),
    "bwa": Job("bwa and samtools in a pipeline", 2, bwa_pipeline, is_crowded=True),
    "make": Job("`make -j 2` of 80 C files", 2, make_build),
}
