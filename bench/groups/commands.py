"""The commands that read a profile: on real ones, and on very many different stacks beside pprof."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from statistics import median

from benchlib.command import (
    PROGRAMS,
    Command,
    Unmeasured,
    attempt,
    command,
    compile_product,
    generate_stacks,
    median_wall_s,
    repeats,
)
from benchlib.mpi import ON_THIS_HOST_ONLY
from benchlib.profilers import PYTHON_BINDING, SONDE_PATH
from benchlib.table import Row

EXPORTS = ["pprof", "speedscope", "folded", "flamegraph", "perfetto", "pstats", "rprof"]
FORMS = {"text": [], "JSON": ["--json"], "CSV": ["--csv"]}
VIEWS_OF_STACKS = ["--functions", "--own-lines", "--tree", "--callers model::step_7", "--balance-lines"]
LIMIT_S, LARGE_LIMIT_S = 0.05, 2


def every_view() -> list[str]:
    flags = re.findall(r"(?m)^ +(--[a-z-]+)  ", command(SONDE_PATH, "report", "--help").output())
    if "--functions" not in flags or "--json" not in flags:
        raise Unmeasured("the views cannot be read from `sonde report --help`")
    parts = [f"--regions-by {part}" for part in ("thread", "core", "rank")]
    return [*flags[: flags.index("--json")], "--callers main", *parts]


def reports(profile: str, views: list[str], form: str) -> dict[str, Command]:
    """With no view, that is the summary, the whole report or the functions."""
    return {
        f"report {view}".strip(): command(SONDE_PATH, "report", profile, *view.split(), *FORMS[form])
        for view in ["", *views]
    }


def exports(profile: str) -> dict[str, Command]:
    return {
        f"export -f {name}": command(SONDE_PATH, "export", profile, "-f", name, "-o", "/dev/null")
        for name in EXPORTS
    }


def in_forms(name: str, operands: list[str], *options: str) -> dict[str, Command]:
    return {f"{name} {each}".strip(): command(SONDE_PATH, name, *operands, *each.split()) for each in options}


def slowest(what: str, commands: Mapping[str, Command]) -> Row:
    times = {name: median(each.wall_s() for _ in repeats(3)) for name, each in commands.items()}
    name = max(times, key=lambda name: times[name])
    return Row(f"{what}, the slowest of {len(times)} (`{name}`)", "ms", {"sonde": times[name]}, LIMIT_S)


def real(what: str, job: list[object], **environment: str) -> Iterator[Row]:
    for name in "one", "two":
        command(SONDE_PATH, "-o", f"{what}.{name}", *job, **environment).output()
    one, two = f"{what}.one", f"{what}.two"
    for form in FORMS:
        yield slowest(f"{what}: a view as {form}", reports(one, every_view(), form))
    yield slowest(f"{what}: an export", exports(one))
    others = in_forms("annotate", [one], "", "--asm", "--json", "--csv")
    others |= in_forms("diff", [one, two], "", "--json", "--html -o /dev/null")
    yield slowest(f"{what}: `annotate` or `diff`", others)


def generate(stacks: int) -> list[str]:
    names = [f"stacks{stacks}-{seed}" for seed in (1, 2)]
    for seed, name in enumerate(names, 1):
        generate_stacks(name, stacks, seed)
    return names


def of_stacks(one: str, two: str) -> dict[str, Command]:
    return reports(one, [], "text") | in_forms("annotate", [one], "") | in_forms("diff", [one, two], "")


def large() -> Iterator[Row]:
    one, two = generate(1_000_000)
    command(SONDE_PATH, "export", one, "-f", "pprof").output()
    # The least that pprof does with the data: it reads it, and lists the functions.
    pprof_s = attempt("pprof", command("go", "tool", "pprof", "-top", f"{one}.pb.gz").wall_s)
    limit_s = min(LARGE_LIMIT_S, pprof_s / 2) if pprof_s else LARGE_LIMIT_S
    times = {name: each.wall_s() for name, each in (of_stacks(one, two) | exports(one)).items()}
    for name, wall_s in times.items():
        yield Row(f"A million stacks: `{name}`", "s", {"sonde": wall_s, "pprof -top": pprof_s}, limit_s)
    for form in FORMS:
        views = {name: each.wall_s() for name, each in reports(one, VIEWS_OF_STACKS, form).items()}
        name = max(views, key=lambda name: views[name])
        what = f"A million stacks: a view as {form}, the slowest of {len(views)} (`{name}`)"
        yield Row(what, "s", {"sonde": views[name]}, LARGE_LIMIT_S)
    tenth = median_wall_s(of_stacks(*generate(100_000)), budget_s=0.3)
    yield Row("100,000 stacks: `report`", "s", {"sonde": tenth["report"]})
    yield Row("100,000 stacks: `diff`", "s", {"sonde": tenth["diff"]})


def measure() -> Iterator[Row]:
    compile_product()
    yield from real("C++", ["./mmm", 1000])
    everything = ["--calls", "--counters", "os", "--sample-on", "page-faults"]
    job = ["mpirun.openmpi", "-n", 2, "/usr/bin/python3", PROGRAMS / "all_features.py"]
    yield from real("mpi4py", [*everything, *job], **ON_THIS_HOST_ONLY, **PYTHON_BINDING)
    yield from large()
