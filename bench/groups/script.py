"""A shell script in which nearly all the time goes to starting processes."""

from collections.abc import Iterator

from benchlib.command import command, median_wall_s
from benchlib.profilers import bare_and_profiled
from benchlib.table import Row


def measure() -> Iterator[Row]:
    job = command("sh", "-c", "for i in $(seq 2000); do /bin/true; done")
    yield Row("A script of 2,000 short commands: wall", "s", median_wall_s(bare_and_profiled(job), 4))
