"""NVIDIA's tools, for the groups that need a GPU."""

from __future__ import annotations

import os
import shutil
import sys
from pathlib import Path

from benchlib.command import PROGRAMS, command


def has_gpu(group: str) -> bool:
    if not shutil.which("nvidia-smi"):
        print(f"{group} is left out: this machine has no NVIDIA GPU", file=sys.stderr)
    return bool(shutil.which("nvidia-smi"))


def build_floor() -> dict[str, str]:
    """The variables with which CUPTI records each kernel of a job, for nobody."""
    toolkit = Path(shutil.which("nvcc") or "").resolve().parents[1]
    header, library = (next(toolkit.rglob(name)).parent for name in ("cupti.h", "libcupti.so"))
    flags = [f"-I{header}", f"-L{library}", "-lcupti", "-Xlinker", f"-rpath={library}", "-Xcompiler", "-fPIC"]
    command("nvcc", "-O2", "-shared", PROGRAMS / "cupti_alone.cu", "-o", "floor.so", *flags).output()
    return {"CUDA_INJECTION64_PATH": os.path.abspath("floor.so")}


def nsight_systems() -> list[object]:
    bundled = Path("/opt/nvidia").glob("nsight-compute/*/host/target-linux-*/nsys")
    nsys = shutil.which("nsys") or next(bundled, "nsys")
    return [nsys, "profile", "--trace=cuda", "--sample=none", "--force-overwrite=true", "-o", "nsight"]
