"""Starts a job under Open MPI: bare, under sonde, and under mpiP."""

import os
import re
from typing import Any

from benchlib.command import ROOT, Command, Unmeasured, command
from benchlib.profilers import SONDE, sampled_report

ON_THIS_HOST_ONLY = dict(re.findall(r"(?m)^(\w+)=(.*)", (ROOT / "scripts/mpi.env").read_text()))


def ways_to_launch(job: Command, ranks: int) -> dict[str, Command]:
    prefixes = {"floor": [], "sonde": SONDE.prefix.words}
    if peer := os.environ.get("SONDE_BENCH_MPIP"):
        prefixes["mpiP"] = ["env", f"LD_PRELOAD={peer}"]
        prefixes["mpiP without sites"] = [*prefixes["mpiP"], "MPIP=-k 0"]
    return {
        name: command("mpirun.openmpi", "-n", ranks, *prefix, *job.words, **ON_THIS_HOST_ONLY)
        for name, prefix in prefixes.items()
    }


def counted_report() -> Any:
    """The report of sonde's last run, which must have counted its calls."""
    report = sampled_report()
    if not report["mpi"]:
        raise Unmeasured("sonde counted no MPI calls")
    return report
