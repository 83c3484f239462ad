"""What exact counts cost."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from benchlib.command import (
    PROGRAMS,
    ROOT,
    Command,
    Unmeasured,
    command,
    compile_program,
    median_wall_s,
    repeats,
)
from benchlib.profilers import SONDE_PATH, sampled_report
from benchlib.table import Row

CALLS_IN_A_ROUND = 150_049
PYTHONS = [Path("/usr/bin/python3"), *sorted(ROOT.glob(".deps/python3.*/bin/python3"))]


def call_s(job: Command) -> float:
    return min(float(job.output()) for _ in repeats(3)) / CALLS_IN_A_ROUND


def python_calls(python: Path) -> Row:
    job = [python, PROGRAMS / "small_calls.py"]
    version = (
        command(python, "-c", "import sys; print('3.%d%s' % (sys.version_info[1], sys.abiflags))")
        .output()
        .strip()
    )
    bare_s = call_s(command(*job))
    sonde_s = call_s(command(SONDE_PATH, "--calls", *job)) - bare_s
    if 7 * CALLS_IN_A_ROUND not in [row["calls"] for row in sampled_report()["functions"]]:
        raise Unmeasured("sonde did not count the calls")
    hook_s, peer_s = (call_s(command(*job, name)) - bare_s for name in ("hook", "cProfile"))
    source = "conda-forge" if ".deps" in python.parts else "system"
    what = f"Python {version} ({source}): added to a call of {bare_s * 1e9:.0f} ns by `--calls`"
    if int(version[2:].rstrip("t")) >= 12:
        return Row(what, "ns", {"sonde": sonde_s, "cProfile": peer_s}, peer_s / 2, "half of cProfile")
    return Row(
        what,
        "ns",
        {"sonde": sonde_s, "floor": hook_s, "cProfile": peer_s},
        1.2 * hook_s,
        "1.2 times an empty hook",
    )


def compiled_calls() -> Row:
    program = compile_program("small_calls.c", "-pg")
    bare_s, sonde_s = (
        min(float(command(*words, program).output()) for _ in repeats(3)) for words in ([], [SONDE_PATH])
    )
    return Row(
        "A call in a `-pg` build", "ns", {"sonde": sonde_s, "floor": bare_s}, 1.25 * bare_s, "1.25 times bare"
    )


def reading_counts() -> Iterator[Row]:
    """From the start of a short job to its counts on the screen, each tool's usual way."""
    flags = ["g++", "-O1", "-g", ROOT / "examples/mmm.cpp", "-o"]
    command(*flags, "covered", "--coverage").output()
    scripts = {
        "sonde": '"$0" -q ./covered 100 && "$0" annotate mmm.cpp',
        "floor": "./covered 100",
        "gcov": "./covered 100 && gcov --stdout *.gcda",
    }
    commands = {name: command("sh", "-c", script, SONDE_PATH) for name, script in scripts.items()}
    yield Row("A short `--coverage` run, and its lines' counts", "ms", median_wall_s(commands, budget_s=0.5))

    command(*flags, "counted", "-pg").output()
    command("./counted", 300).output()
    readers = {"sonde": [SONDE_PATH, "report"], "gprof": ["gprof"]}
    commands = {name: command(*words, "counted", "gmon.out") for name, words in readers.items()}
    yield Row("`sonde report PROGRAM gmon.out`", "ms", median_wall_s(commands, budget_s=0.3))


def measure() -> Iterator[Row]:
    yield from reading_counts()
    yield compiled_calls()
    yield from map(python_calls, PYTHONS)
