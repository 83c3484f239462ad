"""Watches from outside what a profiler's own processes cost while a job runs, and after it."""

from __future__ import annotations

import os
import re
import select
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from benchlib.command import Command, Unmeasured, attempt
from benchlib.profilers import PROFILERS, SONDE, Profiler, sampled_report
from benchlib.table import Figures

SETTLE_S = 1.0


@dataclass
class Costs:
    """The first two are None for a profiler that has no process of its own."""

    cpu_share: float | None  # of one core, once the job has settled
    memory_bytes: int | None  # the peak of the largest process
    exit_to_report_s: float
    profile_bytes: int


def process_tree(pid: int) -> Iterator[tuple[int, str]]:
    with suppress(OSError):
        yield pid, Path(f"/proc/{pid}/comm").read_text().strip()
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            with suppress(OSError):
                for child in children.read_text().split():
                    yield from process_tree(int(child))


def cpu_s(pids: list[int]) -> float:
    """Reads the clocks that clock_getcpuclockid would name, since /proc counts in whole ticks."""
    return sum(time.clock_gettime(~pid << 3 | 2) for pid in pids)


def peak_bytes(pid: int) -> int:
    """Zero once the process has ended."""
    with suppress(OSError):
        if match := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()):
            return int(match[1]) * 1024
    return 0


def wakeups_until_exit(pid: int, period_s: float) -> Iterator[None]:
    handle = os.pidfd_open(pid)
    try:
        while not select.select([handle], [], [], period_s)[0]:
            yield
    finally:
        os.close(handle)


def find_processes(root: int, job: Command) -> tuple[int, list[int]]:
    """The job's process, and the profiler's own."""
    tree = list(process_tree(root))
    job_pid = next((pid for pid, name in tree if name == Path(job.words[0]).name[:15]), None)
    if job_pid is None:
        raise Unmeasured(f"{job.words[0]} is not running after {SETTLE_S} s")
    return job_pid, [pid for pid, name in tree if pid != job_pid and (pid == root or name == "collector")]


def watch(profiler: Profiler, job: Command) -> Costs:
    """The job must last for some seconds."""
    with profiler.around(job).started() as process:
        time.sleep(SETTLE_S)
        job_pid, own = find_processes(process.pid, job)
        readings = [(time.perf_counter(), cpu_s(own))]
        peaks = [0]
        for _ in wakeups_until_exit(job_pid, 0.1):
            with suppress(OSError):
                readings.append((time.perf_counter(), cpu_s(own)))
            peaks += map(peak_bytes, own)
        job_end_s = time.perf_counter()
        for _ in wakeups_until_exit(process.pid, 0.002):
            peaks += map(peak_bytes, own)
        exit_to_report_s = time.perf_counter() - job_end_s

    if profiler.report:
        exit_to_report_s += profiler.report(job).wall_s()
    if profiler is SONDE:
        sampled_report()
    if not own:
        return Costs(None, None, exit_to_report_s, profiler.profile_bytes())
    (start_s, start_cpu_s), (end_s, end_cpu_s) = readings[0], readings[-1]
    cpu_share = (end_cpu_s - start_cpu_s) / (end_s - start_s)
    return Costs(cpu_share, max(peaks), exit_to_report_s, profiler.profile_bytes())


def watch_each(job: Command, profilers: list[Profiler] = PROFILERS) -> Mapping[str, Figures]:
    """For each member of Costs, its figure under each profiler that it applies to."""
    runs = {profiler.name: attempt(profiler.name, watch, profiler, job) for profiler in profilers}
    return {
        member: {
            name: getattr(run, member, None)
            for name, run in runs.items()
            if run is None or getattr(run, member) is not None
        }
        for member in Costs.__annotations__
    }
