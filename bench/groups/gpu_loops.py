"""How much slower the loops of frameworks run on a GPU, and how right a sampled trace is. It needs a GPU."""

from __future__ import annotations

import contextlib
import json
import os
import signal
import statistics
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path

from benchlib.command import BUILD, PROGRAMS, Command, Unmeasured, attempt, command
from benchlib.nvidia import build_floor, has_gpu, nsight_systems
from benchlib.table import Row

SONDE = BUILD / "bin/sonde"
PAIRS = 3
TARGET = 0.03
LOOPS = {
    "train": "A transformer's training step in bf16",
    "decode": "Decoding one token",
    "graph": "The same as a CUDA graph",
    "jax": "A training step in JAX",
}


def signal_tree(pid: int, number: int) -> None:
    with contextlib.suppress(OSError):
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                signal_tree(int(child), number)
        os.kill(pid, number)


class Runner:
    """A loop that has started, and is stopped until its turn, with any tool around it."""

    def __init__(self, job: Command) -> None:
        environment = os.environ | job.environment | {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
        pipe = subprocess.PIPE
        self.is_sonde = job.words[0] == str(SONDE)
        self.is_nsight = "nsys" in job.words[0]  # which may hang if it is stopped
        try:
            self.process = subprocess.Popen(job.words, env=environment, stdin=pipe, stdout=pipe, text=True)
        except OSError as error:
            raise Unmeasured(error) from error

    def wait_until_ready(self) -> None:
        assert self.process.stdout
        next((line for line in self.process.stdout if line.endswith("ready\n")), None)
        if not self.is_nsight:
            signal_tree(self.process.pid, signal.SIGSTOP)

    def seconds_each(self, warming_s: float, timing_s: float) -> float:
        if not self.is_nsight:
            signal_tree(self.process.pid, signal.SIGCONT)
        assert self.process.stdin
        assert self.process.stdout
        watchdog = threading.Timer(warming_s + timing_s + 6, signal_tree, [self.process.pid, signal.SIGKILL])
        watchdog.start()
        print(warming_s, timing_s, file=self.process.stdin, flush=True)
        figure = next((line for line in self.process.stdout if line[:1].isdigit()), None)
        if not self.is_sonde:  # a peer can take minutes to end
            signal_tree(self.process.pid, signal.SIGKILL)
        self.process.wait()
        watchdog.cancel()
        if not figure:
            raise Unmeasured(f"{self.process.args!r} ended with status {self.process.returncode}")
        return float(figure)


def median_steps(jobs: Mapping[str, list[Command]]) -> dict[str, float]:
    """They take turns. By default sonde traces its first half second whole, which the warming leaves out."""
    turns = sorted((turn, name) for name, each in jobs.items() for turn in range(len(each)))
    started = [(name, attempt(name, Runner, jobs[name][turn])) for turn, name in turns]
    runners = [(name, runner) for name, runner in started if runner]
    for _, runner in runners:
        runner.wait_until_ready()
    steps: dict[str, list[float]] = {}
    for name, runner in runners:
        times_s = (1, 2) if name == "sonde" else (0.3, 1.5 if len(jobs[name]) > 1 else 0.5)
        if step_s := attempt(name, runner.seconds_each, *times_s):
            steps.setdefault(name, []).append(step_s)
    print(
        {name: [round(1e3 * step_s, 4) for step_s in each] for name, each in steps.items()}, file=sys.stderr
    )
    return {name: statistics.median(each) for name, each in steps.items()}


def job_of(loop: str) -> list[object]:
    return [sys.executable, PROGRAMS / "framework_loops.py", loop]


def profiled(loop: str, trace: str, turn: int) -> Command:
    return command(SONDE, "-q", "-o", f"{loop}-{trace}-{turn}.sonde", "--gpu-trace", trace, *job_of(loop))


def kernel_shares(profile: str) -> dict[str, float]:
    kernels = json.loads(command(SONDE, "report", profile, "--kernels", "--json").output())
    if not kernels:
        raise Unmeasured(f"{profile} has no kernels")
    whole_s = sum(row["time_s"] or 0 for row in kernels)
    return {row["symbol"]: (row["time_s"] or 0) / whole_s for row in kernels}


def slowdowns(loop: str) -> Iterator[Row]:
    jobs = {
        "bare": [command(*job_of(loop))] * PAIRS,
        "sonde": [profiled(loop, "auto", turn) for turn in range(PAIRS)],
        "Nsight Systems": [command(*nsight_systems(), *job_of(loop))],
    }
    if loop != "jax":
        jobs["torch.profiler"] = [command(*job_of(loop), "profiled")]
    if loop == "train":
        jobs["floor"] = [command(*job_of(loop), **build_floor())] * PAIRS
        jobs["untraced"] = [
            command(SONDE, "-q", "-o", f"{turn}.sonde", "--no-gpu-trace", *job_of(loop))
            for turn in range(PAIRS)
        ]
        jobs["all"] = [profiled(loop, "all", turn) for turn in range(PAIRS)]
    steps = median_steps(jobs)
    kernel_shares(f"{loop}-auto-0.sonde")  # a trace that did not start would cost nothing
    bare_s = steps.pop("bare")
    slower = {name: step_s / bare_s - 1 for name, step_s in steps.items()}
    whole = {"sonde": slower.pop("all"), "floor": slower.pop("floor")} if loop == "train" else None
    untraced = slower.pop("untraced", None)
    yield Row(f"{LOOPS[loop]}, {bare_s * 1e3:.3g} ms: slower by", "%", slower, TARGET)
    if whole:
        yield Row("With `--no-gpu-trace`", "%", {"sonde": untraced})
        yield Row("With `--gpu-trace all`", "%", whole, whole["floor"] + TARGET, "CUPTI alone and 3 points")


def accuracy() -> Row:
    runners = [Runner(profiled("train", trace, PAIRS)) for trace in ("auto", "all")]
    for runner in runners:
        runner.wait_until_ready()
    for runner, seconds in zip(runners, (10, 3)):
        runner.seconds_each(0.01, seconds)
    sampled, whole = (kernel_shares(f"train-{trace}-{PAIRS}.sonde") for trace in ("auto", "all"))
    error = max(abs(sampled.get(name, 0) - share) for name, share in whole.items() if share >= 0.02)
    what = "The most that a kernel's share of 10 s of training differs from a whole trace's"
    return Row(what, "points", {"sonde": error}, 0.01)


def measure() -> Iterator[Row]:
    if has_gpu("gpu_loops"):
        for loop in LOOPS:
            yield from slowdowns(loop)
        yield accuracy()
