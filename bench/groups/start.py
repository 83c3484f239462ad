"""What it costs to start and end a profiled run."""

from collections.abc import Iterator

from benchlib.command import command, median_wall_s
from benchlib.profilers import PERF_STAT, PROFILERS, bare_and_profiled
from benchlib.table import Row


def measure() -> Iterator[Row]:
    figures = median_wall_s(bare_and_profiled(command("true"), [*PROFILERS, PERF_STAT]), budget_s=1)
    perf_stat_s = figures[PERF_STAT.name]
    yield Row("`sonde true`", "ms", figures, perf_stat_s and perf_stat_s / 3, "a third of perf stat")
