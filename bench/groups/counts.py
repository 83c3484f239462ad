"""What exact counts cost, and the start of `sonde time`."""

from __future__ import annotations

from collections.abc import Iterator

from benchlib.command import PROGRAMS, ROOT, Command, Unmeasured, command, compile_program, median_wall_s
from benchlib.profilers import SONDE_PATH, sampled_report
from benchlib.table import Row

CALLS_IN_A_ROUND = 150_049
PYTHONS = ["/usr/bin/python3", *sorted(map(str, ROOT.glob(".deps/python3.*/bin/python3")))]


def call_s(job: Command) -> float:
    return min(float(job.output()) for _ in range(3)) / CALLS_IN_A_ROUND


def python_calls(python: str) -> Row:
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
    what = f"Python {version}: added to a call of {bare_s * 1e9:.0f} ns by `--calls`"
    if int(version[2:].rstrip("t")) >= 12:
        return Row(what, "ns", {"sonde": sonde_s, "cProfile": peer_s}, peer_s / 2, "half of cProfile")
    return Row(
        what,
        "ns",
        {"sonde": sonde_s, "floor": hook_s, "cProfile": peer_s},
        1.2 * hook_s,
        "1.2× an empty hook",
    )


def compiled_calls() -> Row:
    program = compile_program("small_calls.c", "-pg")
    bare_s, sonde_s = (
        min(float(command(*words, program).output()) for _ in range(3)) for words in ([], [SONDE_PATH])
    )
    return Row(
        "A call in a `-pg` build", "ns", {"sonde": sonde_s, "floor": bare_s}, 1.25 * bare_s, "1.25× bare"
    )


def measure() -> Iterator[Row]:
    commands = {
        "sonde": command(SONDE_PATH, "time", "true"),
        "floor": command("true"),
        "GNU time": command("time", "true"),
    }
    figures = median_wall_s(commands, budget_s=1)
    yield Row("`sonde time true`", "ms", figures, 1.5 * (figures["GNU time"] or 0), "1.5× GNU time")
    yield compiled_calls()
    yield from map(python_calls, PYTHONS)
