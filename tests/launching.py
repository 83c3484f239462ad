"""What the scenarios of launchers share."""

import re

from harness import ROOT, Run, need

MPICH_5 = ROOT / ".deps/mpich5"
INTEL_MPI = ROOT / ".deps/impi"

MPI_ENVIRONMENT = dict(re.findall(r"(?m)^(\w+)=(.*)", (ROOT / "scripts/mpi.env").read_text())) | {
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
}


def build_ring(build, mpi):
    if mpi == "mpich5":
        need(f"{MPICH_5}/bin/mpirun")
        library = f"-I{MPICH_5}/include -L{MPICH_5}/lib -Wl,-rpath,{MPICH_5}/lib -lmpi"
        return build("ranks/ring.c", f"cc -O1 -g -o {{exe}} {{src}} {library}")
    need(f"mpicc.{mpi}", f"mpirun.{mpi}")
    return build("ranks/ring.c", f"mpicc.{mpi} -O1 -g -o {{exe}} {{src}}")


def only_profile(sonde):
    (folder,) = sonde.folder.glob("*.sonde")
    return Run(sonde, folder, 0, "", "")


def ranks_of(run):
    """The report's rows by rank, each of which must come once."""
    ranks = {row["rank"]: row for row in run.json["ranks"]}
    assert len(ranks) == len(run.json["ranks"])
    return ranks


def summaries_in(text):
    return text.count("Saved in ")
