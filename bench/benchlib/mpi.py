"""Starts an MPI job: bare, under sonde, and under the libmpiP.so for Open MPI that SONDE_BENCH_MPIP names."""

import os
import re
from typing import Any

from benchlib.command import ROOT, Command, Unmeasured, command
from benchlib.profilers import SONDE, sampled_report

ON_THIS_HOST_ONLY = dict(re.findall(r"(?m)^(\w+)=(.*)", (ROOT / "scripts/mpi.env").read_text()))
MPIP = os.environ.get("SONDE_BENCH_MPIP")
OPEN_MPI = "mpirun.openmpi"


def ways_to_launch(
    job: Command, ranks: int, launcher: str = OPEN_MPI, has_peers: bool = True
) -> dict[str, Command]:
    prefixes = {"floor": [], "sonde": SONDE.prefix.words}
    if MPIP and has_peers and launcher == OPEN_MPI:
        prefixes["mpiP"] = ["env", f"LD_PRELOAD={MPIP}"]
        prefixes["mpiP without sites"] = [*prefixes["mpiP"], "MPIP=-k 0"]
    return {
        name: command(launcher, "-n", ranks, *prefix, *job.words, **ON_THIS_HOST_ONLY | job.environment)
        for name, prefix in prefixes.items()
    }


def counted_report() -> Any:
    """The report of sonde's last run, which must have counted its calls."""
    report = sampled_report()
    if not report["mpi"]:
        raise Unmeasured("sonde counted no MPI calls")
    return report
