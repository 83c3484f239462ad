"""Jobs that use a GPU badly, and how to follow the advice that they get."""

import sys
from functools import partial
from pathlib import Path
from tempfile import mkdtemp

from benchlib.command import ROOT, Command, command
from benchlib.following import Outcome, Remedy, Resource, edit, expect, report_of

# The twins in tests/programs/recorded/faults.cu take so many times as many steps.
MORE_STEPS = {"unused": 500, "tiny": 40000 / 15, "throttled": 4000 / 300}

RECORDED_TIME = Resource(
    "recorded on an H100",
    lambda run: run.report["wall_s"] - run.report["gpu"]["work_s"] * (1 - 1 / run.rounds),
)
GPU_TIME = Resource("GPU time", lambda run: run.report["gpu"]["work_s"])
GPU_MEMORY = Resource(
    "GPU memory", lambda run: sum(row["resident_bytes"] for row in run.report["gpu"]["memory_lines"])
)


def recording(job: Command, _: bool) -> Outcome:
    case, *twin = job.words
    report = report_of(ROOT / "tests/profiles/gpu" / "-".join(job.words))
    return Outcome(job, report, MORE_STEPS.get(case, 1) if twin else 1)


def training(way: str) -> Command:
    """Its cache is empty, as on a node where it has not run."""
    script = ROOT / "tests/programs/gpu/training.py"
    return command(sys.executable, script, way, TORCHINDUCTOR_CACHE_DIR=mkdtemp(dir=Path.cwd()))


def keep_cache(job: Command, advice: str) -> Command:
    """The job has just filled it."""
    expect("keep the cache on a disk that all jobs see (TORCHINDUCTOR_CACHE_DIR", advice)
    return job


def small_job() -> Command:
    source = ROOT / "tests/programs/recorded/faults.cu"
    command("nvcc", "-O2", "-g", "-arch=native", source, "-o", "faults", "-lcublas").output()
    return command("./faults", "small")


def share_gpu(job: Command, advice: str) -> Command:
    expect("run several such jobs on this GPU, under MPS", advice)
    script = (
        'nvidia-cuda-mps-control -d || exit; trap "echo quit | nvidia-cuda-mps-control" EXIT; '
        'seq 4 | xargs -P 4 -I {} "$@" && echo rounds 4'
    )
    folder = mkdtemp(dir=Path.cwd())
    return command(
        "sh", "-c", script, "-", *job.words, CUDA_MPS_PIPE_DIRECTORY=folder, CUDA_MPS_LOG_DIRECTORY=folder
    )


RECORDED = [
    Remedy(rule, case, partial(command, case), edit(words), RECORDED_TIME, run=recording)
    for rule, case, words in [
        ("gpu-unused", "unused", "moved to the device"),
        ("gpu-starved", "starved", "launch first, and synchronise later"),
        ("tiny-kernels", "tiny", "Give each kernel more to do"),
        ("pageable-copies", "pageable", "cudaMallocHost"),
        ("gpu-throttled", "throttled", "less arithmetic"),
    ]
]
ON_A_GPU = [
    Remedy("tensor-cores-idle", "training", partial(training, "fp32"), edit("torch.autocast"), GPU_TIME),
    Remedy("gpu-compiling", "torch.compile", partial(training, "compile"), keep_cache),
    Remedy("failed-allocation", "kept losses", partial(training, "leak"), edit("loss.item()"), GPU_MEMORY),
    Remedy("gpu-oversized", "four blocks", small_job, share_gpu),
]
