"""What the processes beside the job cost: sonde and its collector, or perf."""

from collections.abc import Iterator

from benchlib.command import command, compile_program
from benchlib.lammps import melt_for
from benchlib.profilers import PERF, SONDE
from benchlib.table import Row
from benchlib.watch import watch_each

# What runs, its idle threads, and the most CPU and memory.
CASES = [
    ("one busy thread", 0, 0.0025, 30e6),
    ("with 1,000 idle threads too", 1000, 0.01, 30e6),
    ("with 10,000 idle threads too", 10_000, None, None),
]


def measure() -> Iterator[Row]:
    costs = watch_each(melt_for(6))
    yield Row("LAMMPS: from its exit to the summary", "ms", costs["exit_to_report_s"], 0.05)
    yield Row("Its profile, of 6 s", "KB", costs["profile_bytes"], 35e3)
    yield Row("Its collector's CPU", "%", costs["cpu_share"], 0.0025, "of a core")
    yield Row("Its collector's memory", "MB", costs["memory_bytes"], 30e6)

    program = compile_program("threads.c", "-pthread")
    for what, idle_threads, cpu_limit, memory_limit in CASES:
        costs = watch_each(command(program, idle_threads, 0, 7000), [SONDE, PERF])
        yield Row(f"Collector's CPU, {what}", "%", costs["cpu_share"], cpu_limit, "of a core")
        yield Row("Its memory", "MB", costs["memory_bytes"], memory_limit)
