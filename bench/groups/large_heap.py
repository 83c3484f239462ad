"""What it costs to weigh a large heap. It needs 17 GiB of free memory."""

from collections.abc import Iterator

from benchlib.command import command, compile_program
from benchlib.profilers import SONDE, UNTRACED, sampled_report
from benchlib.table import Row
from benchlib.watch import watch_each


def measure() -> Iterator[Row]:
    job = command(compile_program("allocations.c", "-fno-builtin"), 10_000_000)
    costs = watch_each(job, [UNTRACED, SONDE])
    yield Row("16 GiB in 10 million blocks: collector's CPU", "%", costs["cpu_share"], 0.01, "of a core")
    untraced_bytes = costs["memory_bytes"][UNTRACED.name]
    yield Row(
        "Its memory", "MB", costs["memory_bytes"], untraced_bytes and untraced_bytes + 50e6, "50 MB more"
    )
    report = sampled_report()
    error = abs(report["memory_lines"][0]["resident_bytes"] - 1712e7) / report["memory_bytes"]["max"]
    yield Row("The error of its line", "%", {"sonde": error}, 0.05, "of the peak")
