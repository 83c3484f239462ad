"""The commands that read a profile: on a typical one, and on a million different stacks beside pprof."""

from __future__ import annotations

from collections.abc import Iterator

from benchlib.command import BUILD, ROOT, Command, attempt, command, median_wall_s
from benchlib.profilers import SONDE_PATH
from benchlib.table import Row

FORMATS = ["pprof", "speedscope", "folded", "flamegraph", "perfetto", "pstats", "rprof"]
STACKS = 1_000_000


def readers(before: str, after: str) -> dict[str, Command]:
    """Output goes nowhere, since the disk is not what is measured."""
    exports = {
        f"export -f {name}": command(SONDE_PATH, "export", before, "-f", name, "-o", "/dev/null")
        for name in FORMATS
    }
    return {
        "report": command(SONDE_PATH, "report", before),
        "annotate": command(SONDE_PATH, "annotate", before),
        "diff": command(SONDE_PATH, "diff", before, after),
        **exports,
    }


def typical() -> Iterator[Row]:
    command("g++", "-O2", "-g", ROOT / "examples/mmm.cpp", "-o", "mmm").output()
    for name in "one", "two":
        command(SONDE_PATH, "-o", name, "./mmm", 1000).output()
    commands = readers("one", "two") | {"annotate --asm": command(SONDE_PATH, "annotate", "one", "--asm")}
    for what, wall_s in median_wall_s(commands, budget_s=0.2).items():
        yield Row(f"examples/mmm.cpp: `{what}`", "ms", {"sonde": wall_s}, 0.05)


def large() -> Iterator[Row]:
    command("cmake", "--build", BUILD, "--target", "bench_many_stacks").output()
    for seed in 1, 2:
        command(BUILD / "bench/bench_many_stacks", f"large{seed}", STACKS, seed).output()
        command(SONDE_PATH, "export", f"large{seed}", "-f", "pprof").output()
    # The least that pprof does with the data: it reads it, and lists the functions.
    pprof_s = attempt("pprof", command("go", "tool", "pprof", "-top", "large1.pb.gz").wall_s)
    for what, wall_s in median_wall_s(readers("large1", "large2"), budget_s=2, rounds=3).items():
        figures = {"sonde": wall_s, "pprof -top": pprof_s}
        yield Row(
            f"A million stacks: `{what}`", "s", figures, min(2, (pprof_s or 4) / 2), "2 s, and half of pprof"
        )


def measure() -> Iterator[Row]:
    yield from typical()
    yield from large()
