"""How much longer commands take than a bare job, from rounds in which they take turns."""

from __future__ import annotations

import math
import statistics
import time
from collections.abc import Mapping
from pathlib import Path

from benchlib.command import IS_QUICK, Command
from benchlib.table import Estimate
from benchlib.turns import in_turns

LEAST_ROUNDS = 3

# Student's t for 95% on two sides, with 1 to 9 degrees of freedom. 2.4 / n + 1.96 fits the rest within 1.5%.
STUDENTS_T = [12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26]

# The seconds of each command, by its name, in each round.
Rounds = list[dict[str, float]]


def mean_and_error(values: list[float]) -> Estimate:
    """Without about a fifth at each end, since a stall of the machine spoils a round.

    For the interval, each value left out counts as the nearest one kept (Yuen's trimmed t).
    """
    cut = (len(values) - 1) // 5
    kept = sorted(values)[cut : len(values) - cut]
    freedom = len(kept) - 1
    if not freedom:
        return Estimate(kept[0], math.inf)
    clipped = kept + [kept[0], kept[-1]] * cut
    middle = statistics.fmean(clipped)
    squares = sum((value - middle) ** 2 for value in clipped)
    t = STUDENTS_T[freedom - 1] if freedom <= len(STUDENTS_T) else 2.4 / freedom + 1.96
    return Estimate(statistics.fmean(kept), t * math.sqrt(squares / (len(kept) * freedom)))


def rounds_in_turns(jobs: Mapping[str, Command], budget_s: float, inputs: Path | None = None) -> Rounds:
    start_s = time.monotonic()
    rounds = [in_turns(jobs, inputs)]
    while not IS_QUICK and (
        len(rounds) < LEAST_ROUNDS or (time.monotonic() - start_s) * (1 + 0.5 / len(rounds)) < budget_s
    ):
        rounds.append(in_turns(jobs, inputs))
    return rounds


def slowdown(rounds: Rounds, name: str) -> Estimate:
    """Against the command that is named "bare"."""
    return mean_and_error([each[name] / each["bare"] - 1 for each in rounds])


def median_s(rounds: Rounds, name: str) -> float:
    return statistics.median(each[name] for each in rounds)
