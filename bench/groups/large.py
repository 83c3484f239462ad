"""A very large C++ program with full debug information, of which a few parts are hot, or all."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from benchlib.command import BUILD, PROGRAMS, Unmeasured, command, compile_program
from benchlib.profilers import sampled_report
from benchlib.table import Row
from benchlib.watch import watch_each

UNITS = 200
SOURCES = ["large_unit.cpp", "large_main.cpp"]


def large_program() -> Path:
    """Compiling every unit would take many minutes, so one object is copied under names of one length."""
    recipe = b"".join((PROGRAMS / name).read_bytes() for name in SOURCES) + f"{UNITS} {PROGRAMS}".encode()
    program = BUILD / "bench" / hashlib.sha256(recipe).hexdigest()[:12] / "large"
    if not program.exists():
        unit = compile_program(SOURCES[0], "-c").read_bytes()
        objects = [f"unit{number:04}.o" for number in range(UNITS)]
        for path in map(Path, objects):
            path.write_bytes(unit.replace(b"unitNNNN", path.stem.encode()))
        program.parent.mkdir(parents=True, exist_ok=True)
        partial = program.with_suffix(".partial")
        command("g++", "-O2", "-g", PROGRAMS / SOURCES[1], *objects, "-o", partial).output()
        partial.rename(program)
    return program


def debug_bytes(program: Path) -> int:
    sections = map(str.split, command("size", "-A", program).output().splitlines())
    return sum(int(words[1]) for words in sections if words and words[0].startswith(".debug"))


def measure() -> Iterator[Row]:
    program = large_program()
    debug = debug_bytes(program)
    for hot in UNITS // 10, UNITS:
        costs = watch_each(command(program, hot, 2500))
        if not any(line["file"].endswith(SOURCES[0]) for line in sampled_report()["lines"] if line["file"]):
            raise Unmeasured(f"the profile has no line of {SOURCES[0]}")
        what = f"C++ with {debug / 1e6:.0f} MB of DWARF, {hot} of {UNITS} units hot"
        share = "30 MB and those units' DWARF"
        yield Row(f"{what}: from its exit to the summary", "ms", costs["exit_to_report_s"])
        yield Row(
            f"{what}: collector's memory", "MB", costs["memory_bytes"], 30e6 + debug * hot / UNITS, share
        )
        yield Row(f"{what}: a profile of 2.5 s", "KB", costs["profile_bytes"])
