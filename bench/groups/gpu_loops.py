"""How much slower the loops of frameworks run on a GPU, and how right a sampled trace is. It needs a GPU."""

from __future__ import annotations

import json
import statistics
import sys
from collections.abc import Iterator, Mapping

from benchlib.command import BUILD, PROGRAMS, Command, Unmeasured, attempt, command
from benchlib.loop_turns import Loop, starting_loops, steps_in_turns
from benchlib.nvidia import build_floor, has_gpu, nsight_systems
from benchlib.slowdown import mean_and_error
from benchlib.table import Figures, Row

SONDE = BUILD / "bin/sonde"
PAIRS, FEWER_PAIRS = 7, 3
TARGET = 0.03
WARMING_S = 1  # sonde traces a loop's first half second whole
LOOPS = {
    "train": "A transformer's training step in bf16",
    "decode": "Decoding one token",
    "graph": "The same as a CUDA graph",
    "jax": "A training step in JAX",
}


def compare(name: str, tool: Loop, bare: Loop) -> tuple[float, float]:
    tool.step_s(WARMING_S if tool.pollers else WARMING_S / 5)
    return steps_in_turns(tool, bare, 3.5 if name == "sonde" else 1.5)


def against_bare(bare_job: Command, jobs: Mapping[str, list[Command]]) -> tuple[float, Figures]:
    """The bare step, and how much slower each tool makes it. Processes differ, so there are many pairs."""
    with starting_loops() as start:
        bares = [start(bare_job) for _ in range(PAIRS)]
        started = [
            (name, attempt(name, start, job), bare)
            for name, each in jobs.items()
            for job, bare in zip(each, bares)
        ]
        pairs = [(name, tool, bare) for name, tool, bare in started if tool]
        for loop in bares + [tool for _, tool, _ in pairs]:
            loop.wait_until_ready()
        for bare in bares:
            bare.step_s(WARMING_S / 5)
        measured = [(name, steps) for name, *pair in pairs if (steps := attempt(name, compare, name, *pair))]
    slower: dict[str, list[float]] = {}
    for name, (tool_s, bare_s) in measured:
        slower.setdefault(name, []).append(tool_s / bare_s - 1)
    print({name: [round(100 * part, 1) for part in each] for name, each in slower.items()}, file=sys.stderr)
    figures = {
        name: mean_and_error(each) if len(each) == PAIRS else statistics.fmean(each)
        for name, each in slower.items()
    }
    return statistics.median(bare_s for _, (_, bare_s) in measured), figures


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
        "sonde": [profiled(loop, "auto", turn) for turn in range(PAIRS)],
        "Nsight Systems": [command(*nsight_systems(), *job_of(loop))],
    }
    if loop != "jax":
        jobs["torch.profiler"] = [command(*job_of(loop), "profiled")]
    if loop == "train":
        jobs["floor"] = [command(*job_of(loop), **build_floor())] * FEWER_PAIRS
        jobs["all"] = [profiled(loop, "all", turn) for turn in range(FEWER_PAIRS)]
    bare_s, slower = against_bare(command(*job_of(loop)), jobs)
    kernel_shares(f"{loop}-auto-0.sonde")  # a trace that did not start would cost nothing
    by_default = {name: figure for name, figure in slower.items() if name not in ("floor", "all")}
    yield Row(f"{LOOPS[loop]}, {bare_s * 1e3:.3g} ms: slower by", "%", by_default, TARGET)
    if floor := slower.get("floor"):
        whole = {"sonde": slower.get("all"), "floor": floor}
        yield Row("With `--gpu-trace all`", "%", whole, floor + TARGET, "CUPTI alone and 3 points")


def accuracy() -> Row:
    with starting_loops() as start:
        loops = [start(profiled("train", trace, PAIRS)) for trace in ("auto", "all")]
        for loop in loops:
            loop.wait_until_ready()
        for loop, seconds in zip(loops, (10, 3)):
            loop.step_s(seconds)
    sampled, whole = (kernel_shares(f"train-{trace}-{PAIRS}.sonde") for trace in ("auto", "all"))
    error = max(abs(sampled.get(name, 0) - share) for name, share in whole.items() if share >= 0.02)
    what = "The most that a kernel's share of 10 s of training differs from a whole trace's"
    return Row(what, "points", {"sonde": error}, 0.01)


def measure() -> Iterator[Row]:
    if has_gpu("gpu_loops"):
        for loop in LOOPS:
            yield from slowdowns(loop)
        yield accuracy()
