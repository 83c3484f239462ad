"""Times a loop under a tool, in turns with the same loop bare. A host's speed drifts by 10% within a second.

The cgroups of turns.py will not do, since a frozen job's work goes on running on its GPU. So each loop waits
between steps until it is told to go on. Sonde traces and polls by the clock, which runs on meanwhile. So a
turn's first step, which catches up on that, is not timed, and a tool's turns are three times as long.
"""

from __future__ import annotations

import contextlib
import os
import signal
import statistics
import subprocess
import threading
import time
from collections.abc import Callable, Iterator

from benchlib.command import Command, Unmeasured
from benchlib.watch import process_tree

BARE_TURN_S = 0.015
TOOL_TURN_MULTIPLE = 3
PATIENCE_S = 10
POLLING_PROCESSES = {"collector", "gpu-monitor"}


def signal_all(pids: list[int], number: int) -> None:
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)


class Loop:
    """A running programs/framework_loops.py. Sonde's polling stops with it, so as to slow no other."""

    def __init__(self, job: Command) -> None:
        environment = os.environ | job.environment | {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
        pipe = subprocess.PIPE
        self.pollers: list[int] = []
        try:
            self.process = subprocess.Popen(job.words, env=environment, stdin=pipe, stdout=pipe, text=True)
        except OSError as error:
            raise Unmeasured(error) from error

    def wait_until_ready(self) -> None:
        assert self.process.stdout
        next((line for line in self.process.stdout if line.endswith("ready\n")), None)
        self.pollers = [pid for pid, name in process_tree(self.process.pid) if name in POLLING_PROCESSES]
        signal_all(self.pollers, signal.SIGSTOP)

    def kill(self) -> None:
        signal_all([pid for pid, _ in process_tree(self.process.pid)], signal.SIGKILL)

    def step_s(self, seconds: float) -> float:
        """Gives it a turn, and returns the mean step."""
        assert self.process.stdin
        assert self.process.stdout
        watchdog = threading.Timer(seconds + PATIENCE_S, self.kill)
        watchdog.start()
        signal_all(self.pollers, signal.SIGCONT)
        with contextlib.suppress(BrokenPipeError):
            print(seconds, file=self.process.stdin, flush=True)
        figure = next((line for line in self.process.stdout if line[:1].isdigit()), None)
        signal_all(self.pollers, signal.SIGSTOP)
        watchdog.cancel()
        if not figure:
            raise Unmeasured(f"{self.process.args!r} ended with status {self.process.wait()}")
        return float(figure)

    def end(self) -> None:
        """Sonde writes its profile. A peer could take minutes for that."""
        if self.process.poll() is None and not self.pollers:
            self.kill()
        signal_all(self.pollers, signal.SIGCONT)
        assert self.process.stdin
        with contextlib.suppress(BrokenPipeError):
            self.process.stdin.close()


@contextlib.contextmanager
def starting_loops() -> Iterator[Callable[[Command], Loop]]:
    """Gives a function that starts one. They all end together."""
    loops: list[Loop] = []

    def start(job: Command) -> Loop:
        loops.append(Loop(job))
        return loops[-1]

    try:
        yield start
    finally:
        for loop in loops:
            loop.end()
        for loop in loops:
            loop.process.wait()


def steps_in_turns(tool: Loop, bare: Loop, seconds: float) -> tuple[float, float]:
    """The mean step of each."""
    turns = []
    end_s = time.monotonic() + seconds
    while (start_s := time.monotonic()) < end_s:
        bare_s = bare.step_s(BARE_TURN_S)
        turns.append((tool.step_s(TOOL_TURN_MULTIPLE * (time.monotonic() - start_s)), bare_s))
    return statistics.fmean(each for each, _ in turns), statistics.fmean(each for _, each in turns)
