"""How much slower LAMMPS and hpcc are on two ranks, from the start of mpirun to its end.

It takes about 40 s, or what SONDE_BENCH_BUDGET_S says, and more if there is a peer.
"""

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
BUDGET_S = float(os.environ.get("SONDE_BENCH_BUDGET_S", "40"))


def slowdown(name: str, job: Command, share_of_budget: float) -> Row:
    """The median over pairs of runs, whose order alternates. A peer is far off, so it runs only once."""
    ways = ways_to_launch(job, ranks=2)
    pair = [("floor", ways.pop("floor")), ("sonde", ways.pop("sonde"))]
    rounds: list[dict[str, float]] = []
    while sum(sum(each.values()) for each in rounds) < share_of_budget * BUDGET_S:
        rounds.append({way: launch.wall_s() for way, launch in pair})
        pair.reverse()
    counted_report()
    ratios = sorted(each["sonde"] / each["floor"] - 1 for each in rounds)
    bare_s = statistics.median(each["floor"] for each in rounds)
    peers = {way: launch.wall_s() / bare_s - 1 for way, launch in ways.items()}
    spread = f"{len(ratios)} pairs, from {ratios[0]:+.1%} to {ratios[-1]:+.1%}"
    what = f"{name} on 2 ranks, {bare_s:.2f} s bare ({spread}): slower by"
    return Row(what, "%", {"sonde": statistics.median(ratios), **peers}, 0.01)


def measure() -> Iterator[Row]:
    Path("in.melt").write_text(re.sub(r"(?m)^run\s.*", "run 2500", MELT.read_text()))
    yield slowdown("LAMMPS", command("lmp", "-in", "in.melt"), 0.3)
    two_ranks = re.sub(r"(?m)^2(?=\s+Ps)", "1", HPCC_INPUT.read_text())
    for size, share_of_budget in (1000, 0.1), (2500, 0.5):
        Path("hpccinf.txt").write_text(re.sub(r"(?m)^1000(?=\s+Ns)", str(size), two_ranks))
        yield slowdown(f"hpcc at N={size}", command("hpcc"), share_of_budget)
