"""What it costs to trace all of a GPU's work, and to list the GPUs. Without a GPU there are no rows."""

from __future__ import annotations

import json
import statistics
import sys
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from benchlib.command import BUILD, PROGRAMS, Command, Unmeasured, attempt, command, median_wall_s
from benchlib.nvidia import build_floor, has_gpu, nsight_systems
from benchlib.table import Row

SONDE = BUILD / "bin/sonde"
LAUNCHES = 502_000


@dataclass
class Result:
    wall_s: float
    each_s: float


def run(job: Command) -> Result:
    start = time.perf_counter()
    line = next(line for line in job.output().splitlines() if line[:1].isdigit())
    return Result(time.perf_counter() - start, float(line.split()[0]))


def take_turns(jobs: Mapping[str, Command], rounds: int) -> dict[str, Result]:
    """The medians. Nsight Systems is slow to end, and runs once."""
    results: dict[str, list[Result]] = {name: [] for name in jobs}
    for turn in range(rounds):
        for name, job in jobs.items():
            if not (turn and name == "Nsight Systems") and (result := attempt(name, run, job)):
                results[name].append(result)
    return {
        name: Result(statistics.median(r.wall_s for r in each), statistics.median(r.each_s for r in each))
        for name, each in results.items()
        if each
    }


def added(results: Mapping[str, Result], member: str) -> dict[str, float]:
    bare = getattr(results["bare"], member)
    return {name: getattr(result, member) - bare for name, result in results.items() if name != "bare"}


def check_traced(profile: str, least: int) -> None:
    """A trace that did not start would cost nothing."""
    lines = json.loads(command(SONDE, "report", profile, "--gpu-lines", "--json").output())
    if sum(row["calls"] for row in lines if row["line"]) < least:
        raise Unmeasured(f"{profile} has fewer than {least} launches with their lines")


def peak_bytes(launches: int) -> int:
    output = command(SONDE, "-q", "-o", f"{launches}.sonde", "./launches", launches).output()
    check_traced(f"{launches}.sonde", launches)
    return 1024 * int(output.split()[1])


def size_of(pattern: str) -> float | None:
    return sum(path.stat().st_size for path in Path().glob(pattern)) or None


def launches() -> Iterator[Row]:
    command("nvcc", "-O2", "-g", "-arch=native", PROGRAMS / "launches.cu", "-o", "launches").output()
    job = ["./launches", LAUNCHES]
    jobs = {
        "bare": command(*job),
        "floor": command(*job, **build_floor()),
        "sonde": command(SONDE, "-o", "launches.sonde", "--gpu-trace", "all", *job),
        "Nsight Systems": command(*nsight_systems(), *job),
    }
    results = take_turns(jobs, rounds=5)
    check_traced("launches.sonde", LAUNCHES)
    each = added(results, "each_s")
    what = f"Added to a launch of {results['bare'].each_s * 1e6:.2f} µs, with its line"
    yield Row(what, "µs", each, 1.25 * each["floor"], "CUPTI alone and a quarter")
    yield Row(
        f"Added to a job of {LAUNCHES:,} launches, with the summary", "s", added(results, "wall_s"), 1.0
    )
    sizes = {"sonde": size_of("launches.sonde/*"), "Nsight Systems": size_of("nsight.*")}
    yield Row("Its profile", "MB", sizes, 2e6)

    growth = peak_bytes(5_000_000) - peak_bytes(LAUNCHES)
    yield Row("Growth of the job's memory, up to 5 million launches", "MB", {"sonde": growth}, 5e6)


def torch_operations() -> Iterator[Row]:
    job = [sys.executable, PROGRAMS / "torch_operations.py"]
    jobs = {
        "bare": command(*job),
        "sonde": command(SONDE, "-q", "-o", "torch.sonde", "--gpu-trace", "all", *job),
        "torch.profiler": command(*job, "profiled"),
    }
    jobs["floor"] = command(*job, **build_floor())
    results = take_turns(jobs, rounds=2)
    check_traced("torch.sonde", 100_000)
    each = added(results, "each_s")
    what = f"Added to a PyTorch operation of {results['bare'].each_s * 1e6:.1f} µs, with its Python line"
    yield Row(what, "µs", each, each["torch.profiler"] / 2, "half of torch.profiler")


def measure() -> Iterator[Row]:
    if not has_gpu("gpu"):
        return
    figures = median_wall_s({"sonde": command(SONDE, "gpu"), "nvidia-smi": command("nvidia-smi")}, budget_s=2)
    yield Row("`sonde gpu`", "ms", figures, (figures["nvidia-smi"] or 0) / 3, "a third of nvidia-smi")
    yield from launches()
    yield from torch_operations()
