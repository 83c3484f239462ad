"""What following each piece of advice gains: the job's time afterwards, as a share of its time before."""

import sys
from collections.abc import Iterator

from benchlib.command import Unmeasured
from benchlib.remedies import BY_EDITS, BY_SETTINGS, IN_A_SHELL, IN_SCRIPTS, ON_A_SLOW_DISK, Outcome, Remedy
from benchlib.table import Row


def cost_s(remedy: Remedy, outcome: Outcome) -> float:
    report = outcome.report
    return (
        float(report["user_s"] + report["system_s"] if remedy.saves_cpu else report["wall_s"])
        / outcome.rounds
    )


def measure() -> Iterator[Row]:
    for remedy in [*IN_SCRIPTS, IN_A_SHELL, *BY_SETTINGS, *BY_EDITS, *ON_A_SLOW_DISK]:
        share = None
        try:
            before, after = remedy.try_out()
            share = cost_s(remedy, after) / cost_s(remedy, before)
        except Unmeasured as error:
            print(error, file=sys.stderr)
        what = f"`{remedy.rule}`, {remedy.name}{' (CPU time)' if remedy.saves_cpu else ''}"
        yield Row(what, "%", {"sonde": share}, 0.9)
