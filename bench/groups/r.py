"""What mixed stacks with lines cost an R program. SONDE_BENCH_RSCRIPT names another Rscript."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from benchlib.command import PROGRAMS, Command, Unmeasured, command, compile_program, repeats
from benchlib.profilers import SONDE, TICK_S, sampled_report
from benchlib.table import Row

RSCRIPT = os.environ.get("SONDE_BENCH_RSCRIPT", "Rscript")
ROUNDS = 4
STARTS, START_ROUNDS = 5, 12


def write_levels(depth: int, is_compiled: bool) -> None:
    """Each level is another function, which is the dearest stack. R compiles none that it calls only once."""
    callees = [f"level_{level}" for level in range(1, depth)] + ["measure"]
    wrapper = "compiler::cmpfun" if is_compiled else "identity"
    lines = [f"level_{level} <- {wrapper}(function() {callee}())\n" for level, callee in enumerate(callees)]
    Path("levels.R").write_text("".join(lines))


def slowdown(what: str, library: Path, idle_threads: int, limit: float) -> Row:
    script = PROGRAMS / "interrupted.R"
    job = command(RSCRIPT, script, library, "levels.R", idle_threads, OPENBLAS_NUM_THREADS="1")
    rprof = Command([*job.words, str(TICK_S)], job.environment)
    commands = {"bare": job, "sonde": SONDE.around(job), "Rprof": rprof}
    rounds = [{name: float(each.output()) for name, each in commands.items()} for _ in repeats(ROUNDS)]
    # Whatever else the machine does only adds to the gaps.
    lost = {name: min(each[name] for each in rounds) for name in commands}
    if not any(row["function"] == "lost_share" for row in sampled_report()["lines"]):
        raise Unmeasured("sonde's profile has no R lines")
    figures = {name: (1 - lost["bare"]) / (1 - lost[name]) - 1 for name in ["sonde", "Rprof"]}
    return Row(f"R, {what}: slowdown", "%", figures, limit)


def added_to_start() -> Row:
    """Of R itself, without the shell scripts that lead to it, or what a run costs once."""
    home = command(RSCRIPT, "-e", "cat(R.home())").output()
    start = f"{home}/bin/exec/R --vanilla --no-echo -f /dev/null"
    loop = f". {home}/etc/ldpaths; for i in $(seq {STARTS}); do {start}; done"
    settings = {"R_HOME": home, "R_DEFAULT_PACKAGES": "NULL", "OPENBLAS_NUM_THREADS": "1"}
    loops = {"floor": f"unset LD_PRELOAD; {loop}", "sonde": loop}
    commands = {name: SONDE.around(command("sh", "-c", each, **settings)) for name, each in loops.items()}
    rounds = [{name: each.wall_s() for name, each in commands.items()} for _ in repeats(START_ROUNDS)]
    added_s = (min(each["sonde"] for each in rounds) - min(each["floor"] for each in rounds)) / STARTS
    return Row("R: added to each start and end", "ms", {"sonde": added_s}, 0.002)


def measure() -> Iterator[Row]:
    library = compile_program("r_gaps.c", "-shared", "-fPIC", "-pthread")
    write_levels(20, is_compiled=True)
    yield slowdown("depth 20", library, 0, 0.01)
    yield slowdown("200 idle threads", library, 200, 0.01)
    write_levels(200, is_compiled=True)
    yield slowdown("depth 200", library, 0, 0.02)
    write_levels(200, is_compiled=False)
    yield slowdown("depth 200, not compiled", library, 0, 0.02)
    yield added_to_start()
