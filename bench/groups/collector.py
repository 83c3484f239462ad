"""What the processes beside the job cost: sonde and its collector, or perf."""

from collections.abc import Iterator

from benchlib.command import command, compile_program
from benchlib.profilers import PERF, SONDE
from benchlib.table import Row
from benchlib.watch import watch_each


def measure() -> Iterator[Row]:
    program = compile_program("threads.c", "-pthread")
    for what, idle_threads, limit in [("one busy thread", 0, 0.0025), ("1,000 idle threads", 1000, 0.01)]:
        costs = watch_each(command(program, idle_threads, 0, 10_000), [SONDE, PERF])
        yield Row(f"Collector's CPU, {what}", "%", costs["cpu_share"], limit, "of a core")
        yield Row(f"Collector's memory, {what}", "MB", costs["memory_bytes"], 30e6)
