"""How much slower LAMMPS and hpcc are on two ranks, from the start of mpirun to its end."""

import os
import re
import statistics
from collections.abc import Iterator
from pathlib import Path

from benchlib.command import Command, command
from benchlib.mpi import counted_report, ways_to_launch
from benchlib.table import Row

MELT = Path("/usr/share/lammps/examples/melt/in.melt")
HPCC_INPUT = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt")
ROUNDS = int(os.environ.get("SONDE_BENCH_ROUNDS", "15"))


def slowdown(name: str, job: Command) -> Row:
    ways = ways_to_launch(job, ranks=2)
    rounds = [{way: launch.wall_s() for way, launch in ways.items()} for _ in range(ROUNDS)]
    counted_report()
    ratios = {way: statistics.median(each[way] / each["floor"] - 1 for each in rounds) for way in ways}
    del ratios["floor"]
    bare_s = statistics.median(each["floor"] for each in rounds)
    return Row(f"{name} on 2 ranks, {bare_s:.1f} s bare: slower by", "%", ratios, 0.01)


def measure() -> Iterator[Row]:
    Path("in.melt").write_text(re.sub(r"(?m)^run\s.*", "run 2500", MELT.read_text()))
    yield slowdown("LAMMPS", command("lmp", "-in", "in.melt"))
    two_ranks = re.sub(r"(?m)^2(?=\s+Ps)", "1", HPCC_INPUT.read_text())
    for size in 1000, 2500:
        Path("hpccinf.txt").write_text(re.sub(r"(?m)^1000(?=\s+Ns)", str(size), two_ranks))
        yield slowdown(f"hpcc at N={size}", command("hpcc"))
