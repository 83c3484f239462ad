"""sonde and its peers, each set to take whole stacks at the rate of the scheduler's tick."""

from __future__ import annotations

import json
import shutil
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchlib.command import BUILD, Command, Unmeasured, attempt, command
from benchlib.table import Figures

CLOCK_MONOTONIC_COARSE = 6
TICK_S = time.clock_getres(CLOCK_MONOTONIC_COARSE)
RATE = str(round(1 / TICK_S))
SONDE_PATH = str(BUILD / "bin/sonde")
PYTHON_BINDING = {"PYTHONPATH": f"{BUILD}/lib/sonde/python"}


@dataclass
class Profiler:
    name: str
    prefix: Command
    files: str  # a pattern for what it writes
    report: Callable[[Command], Command] | None = None  # if it takes a second command to list the functions

    def around(self, job: Command) -> Command:
        return Command(self.prefix.words + job.words, self.prefix.environment | job.environment)

    def newest_file(self) -> Path:
        return max(Path().glob(self.files), key=lambda path: path.stat().st_mtime_ns)

    def profile_bytes(self) -> int:
        newest = self.newest_file()
        return sum(path.stat().st_size for path in (newest.iterdir() if newest.is_dir() else [newest]))


SONDE = Profiler("sonde", command(SONDE_PATH, "--"), "*.sonde")
UNTRACED = Profiler("--no-memory-trace", command(SONDE_PATH, "--no-memory-trace", "--"), "*.sonde")

# Without these options perf would wait a second at exit, and copy every binary into the home folder.
PERF_RECORD = ["perf", "record", "--no-bpf-event", "--no-buildid-cache"]
PERF = Profiler(
    "perf",
    command(*PERF_RECORD, "-F", RATE, "--call-graph", "dwarf", "-z", "--"),
    "perf.data",
    lambda _: command("perf", "report", "--stdio", "--no-children", "--no-inline", "-g", "none"),
)
PERF_STAT = Profiler("perf stat", command("perf", "stat"), "")

GPERFTOOLS = Profiler(
    "gperftools",
    command(LD_PRELOAD="libprofiler.so.0", CPUPROFILE="gperf.out", CPUPROFILE_FREQUENCY=RATE),
    "gperf.out",
    lambda job: command("google-pprof", "--text", shutil.which(job.words[0]), "gperf.out"),
)

PROFILERS = [SONDE, PERF, GPERFTOOLS]


def bare_and_profiled(job: Command, profilers: Iterable[Profiler] = PROFILERS) -> dict[str, Command]:
    return {"floor": job} | {profiler.name: profiler.around(job) for profiler in profilers}


def under_each(measure: Callable[[Profiler], float], profilers: Iterable[Profiler] = PROFILERS) -> Figures:
    return {profiler.name: attempt(profiler.name, measure, profiler) for profiler in profilers}


def sampled_report() -> Any:
    """The report of sonde's last run, which must have sampled the job: a broken profiler is a cheap one."""
    report = json.loads(command(SONDE_PATH, "report", SONDE.newest_file(), "--json").output())
    if not report["complete"] or not report["samples"]["count"]:
        raise Unmeasured("sonde's profile is cut short or has no samples")
    return report
