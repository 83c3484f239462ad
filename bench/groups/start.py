"""What it costs to start and end a profiled run."""

from collections.abc import Iterator

from benchlib.command import command, median_wall_s
from benchlib.profilers import bare_and_profiled
from benchlib.table import Row


def measure() -> Iterator[Row]:
    commands = bare_and_profiled(command("true"))
    commands |= {"perf stat": command("perf", "stat", "true"), "GNU time": command("time", "true")}
    figures = median_wall_s(commands, budget_s=2)
    perf_stat_s = figures["perf stat"]
    limit_s = perf_stat_s / 3 if perf_stat_s else None
    yield Row("Profile `true`, with the summary", "ms", figures, limit_s, "a third of perf stat")
