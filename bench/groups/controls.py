"""Whether taking turns, the method of the group `jobs`, finds what is known to be there."""

import re
import statistics
from collections.abc import Iterator
from pathlib import Path

from benchlib.command import command, repeats
from benchlib.jobs import lammps, salt
from benchlib.profilers import SONDE
from benchlib.slowdown import mean_and_error, rounds_in_turns, slowdown
from benchlib.table import Row
from benchlib.turns import confined, folder_of, in_turns

STEPS, MORE_STEPS = 360, 8  # whole periods of the neighbour lists
BUDGET_S = 45

# Runs the job beside a process that sleeps, and prints the CPU time of that and of sonde's processes.
WATCHED = """sleep 1000 & "$@"
for pid in $! $(cat /proc/$PPID/task/$PPID/children); do
    echo $(cat /proc/$pid/comm /proc/$pid/schedstat)
done
kill $!"""


def share_of_steps() -> float:
    """Of the time of LAMMPS. The rest is its start and its exit."""
    wall_s = lammps(STEPS).wall_s()
    return float(re.findall(r"Loop time of (\S+)", Path("stdout").read_text())[0]) / wall_s


def known_differences() -> Iterator[Row]:
    more = MORE_STEPS / STEPS * statistics.median(share_of_steps() for _ in repeats(3))
    steps = {"bare": STEPS, "same": STEPS, "more": STEPS + MORE_STEPS}
    rounds = rounds_in_turns({name: confined(lammps(count), 2) for name, count in steps.items()}, BUDGET_S)
    for name, what, truth in ("same", "against itself", 0), ("more", f"with {more:.1%} more work", more):
        found = slowdown(rounds, name)
        what = f"LAMMPS {what} reads {found:+.1%}: off by"
        yield Row(what, "points", {"sonde": abs(found - truth)}, found.error, "its interval")


def collector_s(output: str) -> float:
    """Less what the turns cost any process, which the bare job is made to pay too."""
    cpu_ns = dict(re.findall(r"(?m)^(collector|sleep) (\d+)", output))
    return (int(cpu_ns["collector"]) - int(cpu_ns["sleep"])) / 1e9


def work_for_frozen_time() -> Row:
    job = salt(STEPS)
    bare = confined(job, 1)
    watched = confined(SONDE.around(command("sh", "-c", WATCHED, "sh", *job.words, **job.environment)), 1)
    shares = []
    for _ in repeats(3):
        bare_s = in_turns({"bare": bare, "sonde": watched})["bare"]
        in_turns_s = collector_s((folder_of("sonde") / "stdout").read_text())
        shares.append((in_turns_s - collector_s(watched.output())) / bare_s)
    what = "The collector's work in turns, beyond a normal run's, as a share of the job"
    return Row(what, "%", {"sonde": mean_and_error(shares)})


def measure() -> Iterator[Row]:
    yield from known_differences()
    yield work_for_frozen_time()
