"""The time and memory that a profiler adds inside a job with few threads and with many."""

from collections.abc import Iterator

from benchlib.command import Command, command, compile_program, median_wall_s
from benchlib.profilers import GPERFTOOLS, PERF, SONDE, bare_and_profiled, sampled_report, under_each
from benchlib.table import Row


def added_memory(what: str, job: Command, threads: int) -> Row:
    bare = int(job.output())
    figures = under_each(lambda profiler: int(profiler.around(job).output()) - bare, [SONDE, GPERFTOOLS])
    sampled_report()
    return Row(f"Agent's memory, {what}", "MB", figures, 2e6 + 64e3 * threads, "2 MB and 64 KB a thread")


def measure() -> Iterator[Row]:
    program = compile_program("threads.c", "-pthread")
    many = command(program, 499, 2, 2)
    yield added_memory("one thread", command(program, 0, 0, 500), 1)
    yield added_memory("500 threads", many, 500)
    yield Row("500 busy threads", "s", median_wall_s(bare_and_profiled(many), budget_s=1))
    more = command(program, 4999, 1, 1)
    yield added_memory("5,000 threads", more, 5000)
    yield Row("5,000 busy threads", "s", median_wall_s(bare_and_profiled(more, [SONDE, PERF]), budget_s=1))
