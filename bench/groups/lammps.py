"""Six seconds of a real program: the melt example of LAMMPS, on one rank."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from benchlib.command import command
from benchlib.mpi import ON_THIS_HOST_ONLY
from benchlib.table import Row
from benchlib.watch import watch_each

MELT = Path("/usr/share/lammps/examples/melt/in.melt")


def measure() -> Iterator[Row]:
    Path("in.melt").write_text(re.sub(r"(?m)^run\s.*", "timer timeout 6\nrun 1000000", MELT.read_text()))
    costs = watch_each(command(shutil.which("lmp"), "-in", "in.melt", **ON_THIS_HOST_ONLY), rounds=3)
    yield Row("LAMMPS: from its exit to the summary", "ms", costs["exit_to_report_s"], 0.05)
    yield Row("LAMMPS: a profile of 6 s", "KB", costs["profile_bytes"], 35e3)
    yield Row("LAMMPS: collector's CPU", "%", costs["cpu_share"], 0.0025, "of a core")
    yield Row("LAMMPS: collector's memory", "MB", costs["memory_bytes"], 30e6)
