"""What one sample takes from a busy thread with a stack of 30 frames."""

from collections.abc import Iterator
from pathlib import Path

from benchlib.command import Unmeasured, attempt, command, compile_program
from benchlib.profilers import GPERFTOOLS, SONDE, TICK_S, Profiler, sampled_report
from benchlib.table import Row


def costs_s(profiler: Profiler, program: Path, rounds: int) -> dict[str, float]:
    lines = map(str.split, profiler.around(command(program, rounds)).output().splitlines())
    return {name: float(percent) / 100 * TICK_S for name, percent, _ in lines}


def measure() -> Iterator[Row]:
    program = compile_program("sample_cost.c")
    costs = costs_s(SONDE, program, 120)
    sampled_report()
    if min(costs["profiler"], costs["floor"]) <= 0:
        raise Unmeasured("the machine's noise hides the cost of a sample")
    figures = {
        "sonde": costs["profiler"],
        "floor": costs["floor"],
        "perf": costs["perf"],
        "gperftools": attempt("gperftools", lambda: costs_s(GPERFTOOLS, program, 10)["profiler"]),
    }
    limit_s = max(costs["perf"] / 2, costs["floor"] * 1.2)
    reason = "half of perf's, or within 1.2 times the floor"
    yield Row("A sample, 30 frames deep", "µs", figures, limit_s, reason)
