"""The command line of bench/run."""

from __future__ import annotations

import argparse
import os
import signal
import sys
import time
from pathlib import Path

from benchlib import group, machine, manual
from benchlib.command import Unmeasured
from benchlib.results import HEADING, Result, origin_lines, read_results, table_line
from benchlib.table import MISSED


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="bench/run",
        description="Measure sonde beside its peers, and print a Markdown table. The machine should be idle.",
        epilog="Exits with 1 if a target is missed, and with 2 if a group fails. The other groups still run.",
    )
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"of {', '.join(group.FILES)}; or all")
    modes = parser.add_mutually_exclusive_group()
    modes.add_argument("--quick", action="store_true", help="run each thing once, to see that it works")
    modes.add_argument("--write", action="store_true", help="put the rows into the manual")
    modes.add_argument(
        "--write-from", type=Path, metavar="FILE", help="put another run's output there, and measure nothing"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.groups) - set(group.FILES):
        parser.error(f"there is no group {min(unknown)}, only {', '.join(group.FILES)}")
    return arguments


def measure(name: str) -> Result:
    result = Result(machine.describe())
    for row in group.rows_of(name):
        print(table_line(name, row, is_first=not result.rows), flush=True)
        result.rows.append(row)
    return result


def measure_all(names: list[str], is_written: bool) -> int:
    results: dict[str, Result] = {}
    failures, seconds = [], {}
    print(HEADING, flush=True)
    for name in names:
        start_s = time.monotonic()
        try:
            if (result := measure(name)).rows:
                results[name] = result
        except Unmeasured as error:
            print(f"{name} failed: {error}", file=sys.stderr)
            failures.append(name)
        seconds[name] = time.monotonic() - start_s
        if is_written and name in results:
            manual.write({name: results[name]})
    print("", *origin_lines(results), "", sep="\n", flush=True)

    each = ", ".join(f"{name} {time_s:.0f}" for name, time_s in seconds.items())
    print(f"It took {sum(seconds.values()):.0f} s: {each}.", file=sys.stderr)
    left_out = [name for name in names if name not in results and name not in failures]
    missed = [name for name, result in results.items() if result.count(MISSED)]
    for what, groups in ("Left out", left_out), ("Missed a target", missed), ("Failed", failures):
        if groups:
            print(f"{what}: {', '.join(groups)}", file=sys.stderr)
    return 2 if failures else int(bool(missed))


def write_from(path: Path, names: list[str]) -> None:
    results = {name: each for name, each in read_results(path.read_text()).items() if name in names}
    if not results:
        raise Unmeasured(f"{path} has no rows of a whole group, as bench/run prints them")
    manual.write(results)
    print(f"Wrote {', '.join(results)} into the manual", file=sys.stderr)


def main() -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a running group is ended too
    arguments = parse_arguments()
    names = arguments.groups or list(group.FILES)
    if arguments.quick:
        os.environ["SONDE_BENCH_QUICK"] = "1"
    try:
        if arguments.write or arguments.write_from:
            manual.require_tables(names)
        if not arguments.write_from:
            return measure_all(names, arguments.write)
        write_from(arguments.write_from, names)
    except (OSError, Unmeasured) as error:
        print(f"bench/run: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return 0


sys.exit(main())
