"""Real scientific programs, as a distribution builds them: stripped, optimised, with no frame pointers."""

import os
import re
from pathlib import Path

import pytest

from harness import need
from launching import INTEL_MPI, MPI_ENVIRONMENT, MPICH_5

MPI = os.environ | MPI_ENVIRONMENT


# LAMMPS's own table is in wall time.
@pytest.mark.alone
def test_lammps_agrees_with_its_own_table_and_with_the_kernel(sonde):
    need("lmp")
    melt = Path("/usr/share/lammps/examples/melt/in.melt").read_text()
    (sonde.folder / "in.melt").write_text(re.sub(r"(?m)^run\s+\d+", "run 4000", melt))
    run = sonde.profile("lmp", "-in", "in.melt", env=MPI)
    pair_percent = float(re.search(r"(?m)^Pair +\|.*\| *([\d.]+)$", run.stdout)[1])
    pair_s, loop_s = run.seconds("LAMMPS_NS::PairLJCut::compute"), run.seconds("LAMMPS_NS::Verlet::run")
    assert 100 * pair_s / loop_s == pytest.approx(pair_percent, abs=5)
    assert "PairLJCut::compute" in run.stderr
    assert run.json["samples"]["rooted_percent"] >= 99
    assert run.json["samples"]["cpu_s"] == pytest.approx(run.json["user_s"] + run.json["system_s"], rel=0.02)


def test_hpcc_has_whole_stacks_and_borrows_no_names(sonde):
    need("hpcc")
    settings = ["", "", "HPL.out", "8", "1", "1100", "1", "64", "0", "1", "1", "1", "16.0"]
    settings += ["1", "2", "1", "4", "1", "2", "1", "1", "1", "1", "1", "1", "2", "64", "0", "0", "1", "8"]
    (sonde.folder / "hpccinf.txt").write_text("\n".join([*settings, "#", "0", "700", "0", "64", ""]))
    run = sonde.profile("hpcc", env=MPI)
    assert run.json["samples"]["count"] > 100
    assert run.json["samples"]["rooted_percent"] >= 99
    names = [row["name"] for row in run.json["functions"] if (row["module"] or "").endswith("/hpcc")]
    assert len(names) > 5
    assert all(re.fullmatch(r"hpcc\+0x[0-9a-f]+|.*@plt", name) for name in names), names


def test_gromacs_has_whole_stacks(sonde):
    need("gmx")
    files = {
        "water.top": '#include "oplsaa.ff/forcefield.itp"\n#include "oplsaa.ff/spce.itp"\n'
        "[ system ]\nwater\n[ molecules ]\n",
        "water.mdp": "nsteps = 1000\ndt = 0.001\ncoulombtype = PME\nrcoulomb = 0.9\nrvdw = 0.9\n",
    }
    for name, text in files.items():
        (sonde.folder / name).write_text(text)
    script = (
        "gmx solvate -cs spc216 -box 2.5 -o water.gro -p water.top && "
        "gmx grompp -f water.mdp -c water.gro -p water.top -o water.tpr -maxwarn 5 && "
        "gmx mdrun -deffnm water -ntmpi 1 -ntomp 2 -pin off"
    )
    run = sonde.profile("sh", "-c", script, env=os.environ | {"OMP_WAIT_POLICY": "passive"})
    assert run.json["samples"]["count"] > 100
    assert run.json["samples"]["rooted_percent"] >= 99
    assert sum(row["sampled_s"] > 0.1 for row in run.json["threads"]) >= 2


WATER = """geometry
  O 0 0 0
  H 0 0.757 0.587
  H 0 -0.757 0.587
end
basis
  * library 6-31g
end
task scf
"""


def run_nwchem(sonde, mpi):
    """Debian built it for MPICH's ABI, under other names. Returns its energy, and its calls by function."""
    need("nwchem.mpich", f"{mpi}/bin/mpirun")
    folder = sonde.folder / mpi.name
    folder.mkdir()
    (folder / "water.nw").write_text(WATER)
    (folder / "libmpich.so.12").symlink_to(mpi / "lib/libmpi.so.12")
    (folder / "libmpichfort.so.12").symlink_to(mpi / "lib/libmpifort.so.12")
    paths = {"PATH": f"{mpi}/bin:{os.environ['PATH']}", "LD_LIBRARY_PATH": f"{folder}:{mpi}/lib"}
    run = sonde.profile("mpirun", "-n", "2", "nwchem.mpich", "water.nw", env=MPI | paths, cwd=folder)
    assert [row["rank"] for row in run.json["ranks"]] == [0, 1]
    energy = float(re.search(r"Total SCF energy = *(\S+)", run.stdout)[1])
    return energy, {
        row["function"].removeprefix("MPI_"): (row["calls"], row["bytes"]) for row in run.json["mpi"]
    }


# Its ranks spin, and wait for each other some 10,000 times.
@pytest.mark.alone
def test_nwchem_makes_the_same_calls_on_intel_mpi_as_on_mpich(sonde):
    (energy, intel), (mpich_energy, mpich) = run_nwchem(sonde, INTEL_MPI), run_nwchem(sonde, MPICH_5)
    assert energy == pytest.approx(mpich_energy, abs=1e-8)
    assert intel.keys() == mpich.keys()
    # The one-sided calls depend on which rank draws which task.
    for name in (
        "Barrier",
        "Bcast",
        "Allreduce",
        "Allgather",
        "Reduce",
        "Sendrecv",
        "Win_allocate",
        "Comm_split",
    ):
        assert intel[name] == mpich[name], name
    assert intel["Barrier"][0] > 1000
