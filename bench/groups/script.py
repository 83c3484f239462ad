"""A shell script in which nearly all the time goes to starting processes."""

from collections.abc import Iterator
from pathlib import Path

from benchlib.command import Command, command
from benchlib.profilers import PERF, SONDE, Profiler
from benchlib.slowdown import mean_and_error, rounds_in_turns
from benchlib.table import Row

PROCESSES = 1000


def script(processes: int) -> Command:
    return command("sh", "-c", f"for i in $(seq {processes}); do /bin/true; done")


def measure() -> Iterator[Row]:
    """What each tool costs once, on a script that starts nothing, is taken off."""
    command("cc", "-shared", "-x", "c", "/dev/null", "-o", "empty.so").output()
    floor = Profiler("floor", command(LD_PRELOAD=str(Path("empty.so").resolve())), "")
    tools = [Profiler("bare", command(), ""), SONDE, floor, PERF]
    jobs = {f"{tool.name} {count}": tool.around(script(count)) for tool in tools for count in (0, PROCESSES)}
    rounds = rounds_in_turns(jobs, budget_s=25)
    each_s = {
        tool.name: [
            (each[f"{tool.name} {PROCESSES}"] - each[f"{tool.name} 0"]) / PROCESSES for each in rounds
        ]
        for tool in tools
    }
    bare_s = each_s.pop("bare")
    added = {name: mean_and_error([a - b for a, b in zip(times, bare_s)]) for name, times in each_s.items()}
    yield Row("Added to each short process", "µs", added, 1.25 * added["floor"], "1.25 times the floor")
