"""Keeps the manual's figures. Each table stands between two comments; the first says what it holds."""

import re
from collections.abc import Iterable, Mapping

from benchlib.command import ROOT, Unmeasured
from benchlib.results import Result, cells, format_results, read_results
from benchlib.table import MET, MISSED, UNCLEAR

PAGES = [ROOT / "docs/dev/benchmarks.md", ROOT / "docs/overhead.md", ROOT / "README.md"]
TABLE = re.compile(r"(<!-- groups: ([\w ]+) -->\n).*?(<!-- end -->)", re.DOTALL)
SCORE = re.compile(r"(<!-- score -->\n).*?(<!-- end -->)", re.DOTALL)
HEADLINES = re.compile(r"<!-- headlines -->\n.*?<!-- end -->", re.DOTALL)


def all_tables() -> str:
    return "\n".join(match[0] for path in PAGES for match in TABLE.finditer(path.read_text()))


def require_tables(names: Iterable[str]) -> None:
    placed = {name for match in TABLE.finditer(all_tables()) for name in match[2].split()}
    if unplaced := set(names) - placed:
        raise Unmeasured(f"add {', '.join(sorted(unplaced))} to a <!-- groups: ... --> of {PAGES[0]}")


def score(results: Mapping[str, Result]) -> str:
    targets = sum(result.count(MET, MISSED, UNCLEAR) for result in results.values())
    text = f"Of {targets} targets, {sum(result.count(MET) for result in results.values())} are met."
    for verdict, heading in (MISSED, "**Missed:**"), (UNCLEAR, "Too close to tell:"):
        where = [f"{count} in `{name}`" for name, each in results.items() if (count := each.count(verdict))]
        text += f" {heading} {', '.join(where)}." if where else ""
    return text


def with_headlines(table: str, results: Mapping[str, Result]) -> str:
    """Each row of `table` takes the figures of the row that has the same title."""
    for result in results.values():
        for what, sonde, _, peers, *_ in map(cells, result.rows):
            for old in re.findall(rf"(?m)^\| {re.escape(what)} \|.*", table):
                table = table.replace(old, f"| {what} | {sonde} | {peers} |")
    return table


def write(new: Mapping[str, Result]) -> None:
    """The other groups keep their rows, and the machine that gave them."""
    results = read_results(all_tables()) | dict(new)

    def table(match: re.Match[str]) -> str:
        own = {name: results[name] for name in match[2].split() if name in results}
        return f"{match[1]}\n{format_results(own)}\n\n{match[3]}"

    for path in PAGES:
        page = TABLE.sub(table, path.read_text())
        page = SCORE.sub(lambda match: f"{match[1]}\n{score(results)}\n\n{match[2]}", page)
        path.write_text(HEADLINES.sub(lambda match: with_headlines(match[0], results), page))
