"""Very many ranks: to read, to merge, and on one host. It writes about 1 GB."""

import re
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from benchlib.command import Unmeasured, command, median_wall_s
from benchlib.many_ranks import generate, record_model
from benchlib.profilers import SONDE_PATH
from benchlib.table import Row
from benchlib.watch import process_tree

LOCAL_RANKS = 128


def cost(ranks: int, *words: object) -> tuple[float, float]:
    """Seconds and peak bytes."""
    best = command(SONDE_PATH, *words).cost(rounds=2)
    if f"{ranks} ranks" not in Path("stdout").read_text().replace(",", ""):
        raise Unmeasured(f"the output does not tell of {ranks} ranks")
    return best.wall_s, best.peak_bytes


def reading() -> Iterator[Row]:
    record_model("long", 6)
    folder = generate("long", 10_000)
    wall_s, peak_bytes = cost(10_000, "report", folder)
    floor = median_wall_s({"floor": command("sh", "-c", f"cat {folder}/* >/dev/null")}, 2, 3)
    yield Row("Report on 10,000 ranks of 6 s of LAMMPS", "s", {"sonde": wall_s, **floor}, 2)
    yield Row("Its memory", "MB", {"sonde": peak_bytes}, 300e6)
    yield Row("`sonde merge` of them", "s", {"sonde": cost(10_000, "merge", folder)[0]})
    yield Row("Report on them, merged", "s", {"sonde": cost(10_000, "report", folder)[0]})
    shutil.rmtree(folder)


def growth() -> Iterator[Row]:
    record_model("short", 1)
    few_s, _ = cost(10_000, "report", generate("short", 10_000))
    many_s, many_bytes = cost(100_000, "report", generate("short", 100_000))
    yield Row("Report on 10,000 ranks of 1 s", "s", {"sonde": few_s})
    yield Row("Report on 100,000", "s", {"sonde": many_s}, 10 * few_s, "ten times that")
    yield Row("Its memory", "MB", {"sonde": many_bytes})


def share_bytes(pid: int) -> int:
    """Its own memory, and its share of what it shares."""
    return 1024 * int(re.findall(r"Pss:\s*(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text())[0])


def crowding() -> Iterator[Row]:
    with command("mpirun.mpich", "-n", LOCAL_RANKS, SONDE_PATH, "sleep", 4).started() as launcher:
        time.sleep(3)
        tree = list(process_tree(launcher.pid))
        own_bytes = sum(share_bytes(pid) for pid, name in tree if name in ("sonde", "witness"))
    if sum(name == "sleep" for _, name in tree) != LOCAL_RANKS:
        raise Unmeasured("not all the ranks had started")
    yield Row("sonde's memory for each of 128 ranks on a host", "KB", {"sonde": own_bytes / LOCAL_RANKS}, 1e6)


def measure() -> Iterator[Row]:
    yield from crowding()
    yield from reading()
    yield from growth()
