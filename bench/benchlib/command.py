"""Builds programs, and runs and times commands."""

from __future__ import annotations

import os
import shlex
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from benchlib.table import Figures

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "bench/programs"
BUILD = Path(os.environ.get("SONDE_TEST_BUILD", ROOT / "build"))
IS_QUICK = "SONDE_BENCH_QUICK" in os.environ  # as bench/run --quick sets it

T = TypeVar("T")


class Unmeasured(Exception):
    """A figure cannot be had, for the reason given."""


@dataclass
class Cost:
    wall_s: float
    peak_bytes: int


@dataclass
class Command:
    words: list[str]
    environment: dict[str, str] = field(default_factory=dict)

    @contextmanager
    def started(self, folder: Path = Path()) -> Iterator[subprocess.Popen[bytes]]:
        """Waits for the command when the block ends. Its output goes to the files `stdout` and `stderr`."""
        environment = {**os.environ, **self.environment} if self.environment else None
        with open(folder / "stdout", "wb") as stdout, open(folder / "stderr", "wb") as stderr:
            try:
                process = subprocess.Popen(
                    self.words,
                    cwd=folder,
                    env=environment,
                    stdin=subprocess.DEVNULL,
                    stdout=stdout,
                    stderr=stderr,
                )
            except OSError as error:
                raise Unmeasured(error) from error
        try:
            yield process
        finally:
            if process.wait():
                complaint = (folder / "stderr").read_text(errors="replace").strip()[-500:]
                raise Unmeasured(
                    f"`{shlex.join(self.words)[:200]}` ended with status {process.returncode}: {complaint}"
                )

    def wall_s(self) -> float:
        start = time.perf_counter()
        with self.started():
            pass
        return time.perf_counter() - start

    def cost(self, rounds: int = 1) -> Cost:
        """The least time of the rounds. The peak of a child of Python would include Python's own."""
        timed = Command(["time", "-f", "%M", "-o", "peak", *self.words], self.environment)
        return Cost(min(timed.wall_s() for _ in repeats(rounds)), 1024 * int(Path("peak").read_text()))

    def output(self) -> str:
        self.wall_s()
        return Path("stdout").read_text(errors="replace")


def command(*words: object, **environment: str) -> Command:
    return Command([str(word) for word in words], environment)


@contextmanager
def inside(folder: Path) -> Iterator[None]:
    before = Path.cwd()
    os.chdir(folder)
    try:
        yield
    finally:
        os.chdir(before)


def repeats(count: int) -> range:
    return range(1 if IS_QUICK else count)


def compile_program(name: str, *flags: str) -> Path:
    """Builds a file of bench/programs into the current folder."""
    source = PROGRAMS / name
    compiler = "g++" if source.suffix == ".cpp" else "cc"
    command(compiler, "-O2", "-g", source, "-o", source.stem, *flags).output()
    return Path(source.stem).resolve()


def compile_product() -> None:
    """Builds the README's example, as ./mmm."""
    command("g++", "-O2", "-g", ROOT / "examples/mmm.cpp", "-o", "mmm").output()


def generate_stacks(profile: str, stacks: int, seed: int) -> None:
    command(BUILD / "bench/bench_many_stacks", profile, stacks, seed).output()


def attempt(name: str, measure: Callable[..., T], *arguments: object) -> T | None:
    """A peer that cannot run costs only its own figure."""
    try:
        return measure(*arguments)
    except Unmeasured as error:
        if name == "sonde":
            raise
        print(f"{name} is n/a: {error}", file=sys.stderr)
        return None


def median_wall_s(commands: Mapping[str, Command], budget_s: float, rounds: int = 300) -> Figures:
    """The commands take turns, so that noise hits all alike; each stops when it has used the budget."""
    times: dict[str, list[float]] = {name: [] for name in commands}
    waiting = dict(commands)
    for _ in repeats(rounds):
        for name in list(waiting):
            wall_s = attempt(name, waiting[name].wall_s)
            if wall_s is not None:
                times[name].append(wall_s)
            if wall_s is None or sum(times[name]) > budget_s:
                del waiting[name]
    return {name: statistics.median(each) if each else None for name, each in times.items()}
