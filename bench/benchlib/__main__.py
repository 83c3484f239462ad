"""Finds the groups, runs those that are asked for, and prints each row as it comes."""

import os
import runpy
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchlib.command import ROOT, Unmeasured
from benchlib.table import HEADING, Row


def rows_of(group: Path) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        try:
            yield from runpy.run_path(str(group))["measure"]()
        finally:
            os.chdir(ROOT)


def main(names: list[str]) -> int:
    groups = {path.stem: path for path in sorted((ROOT / "bench/groups").glob("*.py"))}
    if not set(names) <= set(groups):
        print(f"usage: bench/run [NAME...], of {', '.join(groups)}", file=sys.stderr)
        return 2
    print(HEADING, flush=True)
    failed = False
    for name in names or groups:
        try:
            for row in rows_of(groups[name]):
                print(row.markdown(), flush=True)
                failed |= row.missed
        except Unmeasured as error:
            print(f"{name} could not be measured: {error}", file=sys.stderr)
            failed = True
    return int(failed)


sys.exit(main(sys.argv[1:]))
