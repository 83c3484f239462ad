"""A job of 48 hours, on a simulated clock."""

from collections.abc import Iterator

from benchlib.command import BUILD, IS_QUICK, command
from benchlib.table import Row


def measure() -> Iterator[Row]:
    hours = 2 if IS_QUICK else 48
    size, first_hour, last_hour = map(int, command(BUILD / "bench/bench_long_run", hours).output().split())
    yield Row(f"Profile of {hours} simulated hours, two busy threads", "MB", {"sonde": size}, 20e6)
    yield Row(
        "Collector's memory after them",
        "MB",
        {"sonde": last_hour},
        1.1 * first_hour,
        "flat from the first hour",
    )
