"""Times commands that take turns on the cores, so that a drift in the machine's speed hits all alike.

Each runs in a cgroup of its own, with any profiler, and all but one are frozen. Unlike SIGSTOP, that sends no
signal, and holds a job's ranks together (Documentation/admin-guide/cgroup-v2.rst, `cgroup.freeze`).
The collector sleeps in ppoll, which goes on with the time that was left (fs/select.c, poll_select_finish),
so it polls no more often in a second of the job. But what it does by the clock, such as to weigh memory, it
does more often. The group `controls` measures that, and checks the method.
"""

from __future__ import annotations

import os
import random
import re
import select
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from itertools import count
from pathlib import Path

from benchlib.command import Command, Unmeasured, command, compile_program

SHORTEST_TURN_S, LONGEST_TURN_S = 0.005, 0.01
PATIENCE_S = 5
TURNS_BETWEEN_COUNTS = 10
PROFILER_PROGRAMS = {"sonde", "perf"}
SLEEPER = ["sh", "-c", "echo ready; read -r _"]


def own_cgroup() -> Path:
    mounts = re.findall(r"(?m)^\S+ (\S+) cgroup2 ", Path("/proc/self/mounts").read_text())
    paths = re.findall(r"(?m)^0::/(.*)", Path("/proc/self/cgroup").read_text())
    if not mounts or not paths or not os.access(Path(mounts[0], paths[0]), os.W_OK):
        raise Unmeasured(
            "it needs a cgroup v2 that it may divide: try `systemd-run --user --scope bench/run`"
        )
    return Path(mounts[0], paths[0])


@dataclass
class Cgroup:
    path: Path

    def write(self, name: str, value: int) -> None:
        (self.path / f"cgroup.{name}").write_text(str(value))

    def wait_for(self, *events: str) -> None:
        """It polls, since the kernel would tell of a change only every 10 ms."""
        deadline_s = time.monotonic() + PATIENCE_S
        while not set(events) <= set((self.path / "cgroup.events").read_text().splitlines()):
            if time.monotonic() > deadline_s:
                raise Unmeasured(f"{self.path} did not reach {' and '.join(events)}")
            time.sleep(20e-6)


@dataclass
class Side:
    cgroup: Cgroup
    pid: int
    pidfd: int
    thawed_s: float = 0
    has_ended: bool = False
    sleepers: list[subprocess.Popen[bytes]] = field(default_factory=list)

    def profiler_processes(self) -> int:
        programs = []
        for pid in (self.cgroup.path / "cgroup.procs").read_text().split():
            with suppress(OSError):
                programs.append(Path(os.readlink(f"/proc/{pid}/exe")).name)
        return sum(program in PROFILER_PROGRAMS for program in programs)

    def keep_sleepers(self, wanted: int) -> None:
        """Processes that do nothing, on the job's cores."""
        while len(self.sleepers) > wanted:
            with self.sleepers.pop() as sleeper:
                sleeper.kill()
        while len(self.sleepers) < wanted:
            sleeper = subprocess.Popen(SLEEPER, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            self.sleepers.append(sleeper)
            assert sleeper.stdout and sleeper.stdout.readline()
            os.sched_setaffinity(sleeper.pid, os.sched_getaffinity(self.pid))
            self.cgroup.write("procs", sleeper.pid)

    def take_turn(self, length_s: float) -> None:
        """A sleep passes while its job is frozen. The last to end must gain as much by that as the first."""
        if self.has_ended:
            time.sleep(length_s)
            return
        start_s = time.perf_counter()
        self.cgroup.write("freeze", 0)
        self.has_ended = bool(select.select([self.pidfd], [], [], length_s)[0])
        self.cgroup.write("freeze", 1)
        self.cgroup.wait_for("frozen 1")
        self.thawed_s += time.perf_counter() - start_s


@contextmanager
def frozen_at_start(job: Command, folder: Path) -> Iterator[Side]:
    cgroup = Cgroup(Path(tempfile.mkdtemp(prefix="bench-", dir=own_cgroup())))
    enter = ["sh", "-c", 'echo 0 >"$0/cgroup.procs" && exec "$@"', str(cgroup.path)]
    with ExitStack() as stack:
        stack.callback(cgroup.path.rmdir)
        stack.callback(cgroup.wait_for, "populated 0")
        cgroup.write("freeze", 1)
        process = stack.enter_context(Command(enter + job.words, job.environment).started(folder))
        stack.callback(cgroup.write, "kill", 1)
        pidfd = os.pidfd_open(process.pid)
        stack.callback(os.close, pidfd)
        cgroup.wait_for("populated 1", "frozen 1")
        side = Side(cgroup, process.pid, pidfd)
        stack.callback(side.keep_sleepers, 0)
        yield side


def even_out(sides: list[Side]) -> None:
    """A freeze and a thaw wake every process, for some 20 µs. That is no cost of a profiler's idle ones."""
    counts = [side.profiler_processes() for side in sides]
    for side, own in zip(sides, counts):
        side.keep_sleepers(max(counts) - own)


@contextmanager
def ahead_of_the_jobs() -> Iterator[None]:
    """Where that is not allowed, a turn may end late, but is still timed rightly."""
    with suppress(PermissionError):
        os.sched_setscheduler(0, os.SCHED_FIFO | os.SCHED_RESET_ON_FORK, os.sched_param(1))
    try:
        yield
    finally:
        os.sched_setscheduler(0, os.SCHED_OTHER | os.SCHED_RESET_ON_FORK, os.sched_param(0))


@cache
def filtered() -> Path:
    return compile_program("filtered.c")


def confined(run: Command, cores: int, is_crowded: bool = False) -> Command:
    """To the cores that the job keeps busy, as on a cluster. A profiler has none of its own.

    Turns make any core look crowded, and sonde would then add a perf event that it does not use in a normal
    run. Under a seccomp filter it adds none (job/agent/trigger.c).
    """
    last = ",".join(map(str, sorted(os.sched_getaffinity(0))[-cores:]))
    return command(
        "taskset", "-c", last, *([] if is_crowded else [filtered()]), *run.words, **run.environment
    )


def folder_of(name: str) -> Path:
    """Where a command of the last round ran."""
    return Path("turns", re.sub(r"\W", "_", name))


def in_turns(jobs: Mapping[str, Command], inputs: Path | None = None) -> dict[str, float]:
    """The time that each was thawed, from its start to its exit. Each has a new folder, with any `inputs`."""
    shutil.rmtree("turns", ignore_errors=True)
    with ExitStack() as stack:
        sides = {}
        for name in random.sample(list(jobs), len(jobs)):
            folder_of(name).mkdir(parents=True)
            if inputs:
                shutil.copytree(inputs, folder_of(name), copy_function=os.link, dirs_exist_ok=True)
            sides[name] = stack.enter_context(frozen_at_start(jobs[name], folder_of(name)))
        with ahead_of_the_jobs():
            turns = count()
            while waiting := [side for side in sides.values() if not side.has_ended]:
                if next(turns) % TURNS_BETWEEN_COUNTS == 2:
                    even_out(waiting)
                length_s = random.uniform(SHORTEST_TURN_S, LONGEST_TURN_S)
                for side in random.sample(list(sides.values()), len(sides)):
                    side.take_turn(length_s)
    return {name: side.thawed_s for name, side in sides.items()}
