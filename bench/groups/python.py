"""What mixed stacks with lines cost a Python program. SONDE_BENCH_PYTHON names another interpreter."""

from __future__ import annotations

import os
from collections.abc import Iterator

from benchlib.command import PROGRAMS, ROOT, Command, Unmeasured, command, median_wall_s, repeats
from benchlib.profilers import RATE, SONDE, SONDE_PATH, TICK_S, Profiler, sampled_report, under_each
from benchlib.table import Row

PYTHON = os.environ.get("SONDE_BENCH_PYTHON", "/usr/bin/python3")
PEERS = ROOT / ".deps/python-peers/bin"
SPY = [PEERS / "py-spy", "record", "-r", RATE, "-f", "raw", "-o", "spy.txt"]

# Only the second has native frames.
PROFILERS = [
    SONDE,
    Profiler("py-spy", command(*SPY, "--"), "spy.txt"),
    Profiler("py-spy --native", command(*SPY, "--native", "--"), "spy.txt"),
    Profiler(
        "Austin", command(PEERS / "austin", "-i", round(TICK_S * 1e6), "-o", "austin.out"), "austin.out"
    ),
]


def lost_share(job: Command) -> float:
    # py-spy often ends with a failure once its child is gone, and talks on standard output.
    forgiving = Command(["sh", "-c", '"$@" | grep "^[0-9]"', "sh", *job.words], job.environment)
    return min(float(forgiving.output()) for _ in repeats(2))  # other programs can only add to it


def slowdown(what: str, depth: int, idle_threads: int, limit: float) -> Row:
    job = command(PYTHON, PROGRAMS / "interrupted.py", depth, idle_threads, 1)
    bare = lost_share(job)
    figures = under_each(lambda profiler: (1 - bare) / (1 - lost_share(profiler.around(job))) - 1, PROFILERS)
    if f"level_{depth - 1}" not in {row["name"] for row in sampled_report()["functions"]}:
        raise Unmeasured("sonde's profile has no Python frames")
    return Row(f"Python, {what}: slowdown", "%", figures, limit)


def at_ten_times_the_rate() -> Row:
    job = command(PYTHON, PROGRAMS / "interrupted.py", 20, 0, 1)
    rate = 10 * int(RATE)
    lost = lost_share(command(SONDE_PATH, "--rate", rate, *job.words))
    figures = {"sonde": (1 - lost_share(job)) / (1 - lost) - 1}
    return Row(f"Python, depth 20, `--rate {rate}`: slowdown", "%", figures)


def added_to_start() -> Row:
    """Of a Python that a job starts. What a run costs once is in the group `start`."""
    job = command(PYTHON, "-S", "-c", "pass")
    loop = ["sh", "-c", 'for i in $(seq 20); do "$@"; done', "sh", *job.words]
    bare = Command(loop)
    times = median_wall_s({"floor": bare, "sonde": SONDE.around(bare)}, budget_s=1)
    added_s = ((times["sonde"] or 0) - (times["floor"] or 0)) / 20
    return Row("Python: added to each start and end", "ms", {"sonde": added_s}, 0.002)


def measure() -> Iterator[Row]:
    yield slowdown("depth 20", 20, 0, 0.01)
    yield slowdown("200 idle threads", 20, 200, 0.01)
    yield slowdown("depth 200", 200, 0, 0.02)
    yield at_ten_times_the_rate()
    yield added_to_start()
