"""Groups' rows as Markdown, and back. A run prints them as the manual keeps them, so either can be read."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

HEADING = "| Group | What | sonde | Floor | Peers | Target | Result |\n|---|---|---|---|---|---|---|"


@dataclass
class Result:
    origin: str  # the machine and the date
    rows: list[str] = field(default_factory=list)  # without the group's cell

    def count(self, *verdicts: str) -> int:
        return sum(cells(row)[-1] in verdicts for row in self.rows)


def cells(row: str) -> list[str]:
    return [cell.strip() for cell in row.strip("|").split("|")]


def table_line(name: str, row: str, is_first: bool) -> str:
    return f"| `{name}` {row}" if is_first else f"| {row}"


def origin_lines(results: Mapping[str, Result]) -> list[str]:
    names: dict[str, list[str]] = {}
    for name, result in results.items():
        names.setdefault(result.origin, []).append(f"`{name}`")
    return [f"Measured ({', '.join(groups)}) on {origin}." for origin, groups in names.items()]


def format_results(results: Mapping[str, Result]) -> str:
    rows = [
        table_line(name, row, is_first=not number)
        for name, result in results.items()
        for number, row in enumerate(result.rows)
    ]
    return "\n".join([HEADING, *rows, "", *origin_lines(results)]) if results else "Not measured yet."


def read_results(text: str) -> dict[str, Result]:
    """Other lines are passed over. So is a group with no origin, which is one that did not finish."""
    results = {
        name: Result(origin)
        for names, origin in re.findall(r"(?m)^Measured \((.*?)\) on (.*)\.$", text)
        for name in re.findall(r"\w+", names)
    }
    current = ""
    for name, row in re.findall(r"(?m)^\| (?:`(\w+)` )?(\|.*\|)$", text):
        current = name or current
        if current in results:
            results[current].rows.append(row)
    return results
