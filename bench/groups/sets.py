"""Reports on job arrays, whose tasks are made from one real run of pandas. It writes about 1 GB."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from benchlib.command import BUILD, Unmeasured, command, median_wall_s
from benchlib.jobs import pandas_and_sklearn
from benchlib.profilers import SONDE_PATH
from benchlib.table import Row


def report_on(tasks: int) -> tuple[float, float | None, float]:
    """Seconds, those of only reading the files, and peak bytes."""
    Path("array").mkdir()
    command(BUILD / "bench/bench_many_tasks", "model", tasks, "array").output()
    best = command(SONDE_PATH, "report", "array").cost(rounds=3)
    if not Path("stdout").read_text().startswith(f"{tasks:,} runs"):
        raise Unmeasured(f"the output does not tell of {tasks} runs")
    floor = median_wall_s({"floor": command("sh", "-c", "cat array/*/*.prof >/dev/null")}, 2, 3)
    shutil.rmtree("array")
    return best.wall_s, floor["floor"], best.peak_bytes


def measure() -> Iterator[Row]:
    job = pandas_and_sklearn()
    command(SONDE_PATH, "-o", "model", *job.words, **job.environment).output()
    size = f"{Path('model/rank-0.prof').stat().st_size / 1e3:.0f} KB"
    few_s, floor_s, few_bytes = report_on(1000)
    yield Row(
        f"Report on 1,000 runs of pandas and scikit-learn, of {size} each",
        "s",
        {"sonde": few_s, "floor": floor_s},
        1,
    )
    yield Row("Its memory", "MB", {"sonde": few_bytes}, 100e6)
    many_s, floor_s, many_bytes = report_on(10_000)
    yield Row("Report on 10,000", "s", {"sonde": many_s, "floor": floor_s}, 10 * few_s, "ten times that")
    yield Row("Its memory", "MB", {"sonde": many_bytes}, 200e6)
