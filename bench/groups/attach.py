"""Looking at a running job from outside: how long it takes, and what it costs the job."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from benchlib.command import (
    PROGRAMS,
    ROOT,
    Command,
    Unmeasured,
    attempt,
    command,
    compile_program,
    median_wall_s,
    repeats,
)
from benchlib.lammps import melt_for
from benchlib.profilers import RATE, SONDE_PATH
from benchlib.table import Row

PYTHON = os.environ.get("SONDE_BENCH_PYTHON", "/usr/bin/python3")
SPY = ROOT / ".deps/python-peers/bin/py-spy"
PYSTACK = ROOT / ".deps/stack-peers/bin/pystack"
SPLIT = {"sixty": 0.6, "thirty": 0.3, "ten": 0.1}

# Each gives the command for a pid.
Tool = Callable[[int], Command]


@contextmanager
def running(job: Command, first_word: str = "") -> Iterator[subprocess.Popen[str]]:
    """From when a line of its output starts with that word."""
    environment = {**os.environ, **job.environment}
    try:
        process = subprocess.Popen(job.words, env=environment, stdout=subprocess.PIPE, text=True)
    except OSError as error:
        raise Unmeasured(error) from error
    with process:
        try:
            if first_word and not any(line.split()[:1] == [first_word] for line in process.stdout or []):
                raise Unmeasured(f"{job.words[0]} did not start")
            yield process
        finally:
            process.kill()


def accounts_of(pid: int) -> tuple[int, float]:
    """How often its first thread has blocked, and a clock that runs only while it is blocked."""
    status = Path(f"/proc/{pid}/status").read_text()
    running_ns, queued_ns, _ = map(int, Path(f"/proc/{pid}/schedstat").read_text().split())
    blocks = int(re.findall(r"(?m)^voluntary_ctxt_switches:\s*(\d+)", status)[0])
    return blocks, time.monotonic() - (running_ns + queued_ns) / 1e9


def stopped_s(pid: int, tool: Command) -> float:
    """That clock is good to a tick, but a thread that never blocked was not stopped at all."""
    blocks, before_s = accounts_of(pid)
    tool.wall_s()
    blocks_after, after_s = accounts_of(pid)
    return max(after_s - before_s, 0) if blocks_after > blocks else 0


def where(what: str, job: Command, is_python: bool) -> Iterator[Row]:
    with running(job, "Step") as process:
        pid = process.pid
        tools = {
            "sonde": command(SONDE_PATH, "attach", "--where", pid),
            "eu-stack": command("eu-stack", "-p", pid),
        }
        if is_python:
            tools["py-spy dump --native"] = command(SPY, "dump", "--native", "-p", pid)
            tools["pystack --native"] = command(PYSTACK, "remote", "--native", pid)
        if "running" not in tools["sonde"].output():
            raise Unmeasured("sonde did not find the running thread")
        times = median_wall_s(tools, budget_s=0.5, rounds=20)
        tools["gdb"] = command("gdb", "-nx", "-batch", "-p", pid, "-ex", "thread apply all bt")
        stops = {name: attempt(name, stopped_s, pid, tool) for name, tool in tools.items()}
    best_s = min((each for name, each in times.items() if each and name != "sonde"), default=None)
    yield Row(f"`--where`, {what}", "ms", times, best_s and best_s / 2, "half the best peer")
    yield Row(
        f"`--where`, {what}: stopped", "ms", stops, stops["gdb"] and stops["gdb"] / 10, "a tenth of gdb"
    )


def lost_share(job: Command, tool: Tool | None) -> float:
    shutil.rmtree("attached.sonde", ignore_errors=True)
    with running(job) as process:
        time.sleep(0.1)
        if tool:
            # The peers end with a failure once the job is gone.
            Command(["sh", "-c", '"$@"; test $? -lt 126', "sh", *tool(process.pid).words]).wall_s()
        return float(process.communicate()[0])


def sonde(pid: int) -> Command:
    return command(SONDE_PATH, "attach", "--quiet", "-o", "attached.sonde", pid)


def report_of(profile: str) -> dict[str, Any]:
    report: dict[str, Any] = json.loads(command(SONDE_PATH, "report", "--json", profile).output())
    if report["samples"]["count"] < 100:
        raise Unmeasured("sonde took next to no samples")
    return report


def slowdown(what: str, job: Command, peers: dict[str, Tool], limit: float) -> Row:
    def lost(tool: Tool | None) -> float:
        return min(lost_share(job, tool) for _ in repeats(2))  # other programs can only add to it

    bare = lost(None)
    tools = {**peers, "sonde": sonde}
    figures = {name: attempt(name, lambda t: (1 - bare) / (1 - lost(t)) - 1, t) for name, t in tools.items()}
    report_of("attached.sonde")
    return Row(f"Attached, {what}: slowdown", "%", figures, limit)


def static_program() -> Iterator[Row]:
    source = ROOT / "tests/programs/attach/split.c"
    command("cc", "-O2", "-g", "-static", "-pthread", source, "-o", "split").output()
    command(SONDE_PATH, "-o", "static.sonde", "./split", 2500).output()
    report = report_of("static.sonde")
    seconds = {row["name"]: row["self_s"] for row in report["functions"]}
    worst = max(abs(seconds[name] / report["samples"]["cpu_s"] - share) for name, share in SPLIT.items())
    error = report["samples"]["error_percent"] / 100
    yield Row(
        "A static program's 60/30/10: worst share", "points", {"sonde": worst}, error, "the stated error"
    )
    broken = 1 - report["samples"]["rooted_percent"] / 100
    yield Row("The same: incomplete stacks", "%", {"sonde": broken}, 0.01)


def measure() -> Iterator[Row]:
    yield from where("NumPy and 100 threads", command(PYTHON, PROGRAMS / "many_threads.py"), True)
    lammps = melt_for(100)
    yield from where("LAMMPS", Command(["stdbuf", "-oL", *lammps.words], lammps.environment), False)
    perf = ["perf", "record", "-N", "-F", RATE, "--call-graph", "dwarf", "-p"]
    native = command(compile_program("interrupted.c"), 1)
    yield slowdown("native code", native, {"perf": lambda pid: command(*perf, pid)}, 0.01)
    spy = [SPY, "record", "--native", "-r", RATE, "-f", "raw", "-o", "spy.txt", "-p"]
    script = command(PYTHON, PROGRAMS / "interrupted.py", 20, 0, 1)
    yield slowdown("Python", script, {"py-spy --native": lambda pid: command(*spy, pid)}, 0.02)
    yield from static_program()
