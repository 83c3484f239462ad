"""A benchmark's result, and how it is printed."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

MET, MISSED, UNCLEAR = "met", "**missed**", "unclear"

# Figures are kept in seconds, bytes and fractions, and scaled only to be shown.
UNITS = {"s": 1.0, "ms": 1e-3, "µs": 1e-6, "ns": 1e-9, "KB": 1e3, "MB": 1e6, "%": 1e-2, "points": 1e-2}

# Figures by the name of the tool that they belong to. None is one that could not be had.
Figures = Mapping[str, "float | None"]


class Estimate(float):
    """A figure with half the width of its 95% interval."""

    error: float

    def __new__(cls, figure: float, error: float) -> Estimate:
        estimate = super().__new__(cls, figure)
        estimate.error = error
        return estimate


@dataclass
class Row:
    """`figures` has "sonde", perhaps "floor", and any peers. Less is better, and `limit` is the target."""

    what: str
    unit: str
    figures: Figures
    limit: float | None = None
    reason: str = ""  # for the limit

    def result(self, limit: float) -> str:
        sonde = self.figures["sonde"]
        error = sonde.error if isinstance(sonde, Estimate) else 0
        if sonde is None or sonde - error > limit:
            return MISSED
        return MET if sonde + error <= limit else UNCLEAR

    def show(self, figure: float | None) -> str:
        if figure is None:
            return "n/a"
        scaled = figure / UNITS[self.unit]
        number = f"{scaled:,.0f}" if abs(scaled) >= 99.5 else f"{round(scaled, 3) + 0:.3g}"
        if isinstance(figure, Estimate) and figure.error < math.inf:
            number = f"{round(scaled, 1) + 0:.1f} ± {figure.error / UNITS[self.unit]:.1f}"
        return number + ("%" if self.unit == "%" else f" {self.unit}")

    def markdown(self) -> str:
        peers = dict(self.figures)
        sonde = self.show(peers.pop("sonde"))
        floor = self.show(peers.pop("floor")) if "floor" in peers else ""
        others = ", ".join(f"{name} {self.show(figure)}" for name, figure in peers.items())
        target = result = ""
        if self.limit is not None:
            target = self.show(self.limit) + (f" ({self.reason})" if self.reason else "")
            result = self.result(self.limit)
        return f"| {' | '.join([self.what, sonde, floor, others, target, result])} |"
