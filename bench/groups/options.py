"""What options add to the start and end of a run, and what the commands that need no profile take."""

from collections.abc import Iterator

from benchlib.command import command, median_wall_s
from benchlib.profilers import PERF, PERF_STAT, SONDE_PATH
from benchlib.table import Row

OPTIONS_AND_PEERS = {
    "--rate 2500": {},
    "--counters os": {"perf stat": PERF_STAT.around(command("true"))},
    "--sample-on page-faults": {"perf": command(*PERF.prefix.words[:-1], "-e", "page-faults", "true")},
    "--repeat 10": {"perf stat": command("perf", "stat", "--repeat", 10, "true")},
}


def measure() -> Iterator[Row]:
    for options, peers in OPTIONS_AND_PEERS.items():
        commands = {"sonde": command(SONDE_PATH, *options.split(), "true"), **peers}
        yield Row(f"`sonde {options} true`", "ms", median_wall_s(commands, budget_s=0.3))

    timers = {"sonde": [SONDE_PATH, "time"], "floor": [], "GNU time": ["time"]}
    figures = median_wall_s({name: command(*words, "true") for name, words in timers.items()}, budget_s=0.3)
    gnu_s = figures["GNU time"]
    yield Row("`sonde time true`", "ms", figures, gnu_s and 1.5 * gnu_s, "1.5 times GNU time")
    for word in "--help", "doctor":
        yield Row(f"`sonde {word}`", "ms", median_wall_s({"sonde": command(SONDE_PATH, word)}, budget_s=0.3))
