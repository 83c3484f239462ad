"""Code that a job generates has names and whole stacks."""

import platform
from pathlib import Path

import pytest

from attaching import attach, running, where
from harness import PROGRAMS, ROOT, line_of, need, need_event, need_that, stacks_of, under

SCIENCE = ROOT / ".deps/science"

writes_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="compiler.c writes x86-64 code")


def seconds_by_name(run):
    stacks = stacks_of(run)
    return [under(stacks, "main", "run", f"outer_{n}", f"inner_{n}") for n in "01"]


def assert_named(run):
    first, second = seconds_by_name(run)
    assert first + second > 0.85 * run.json["samples"]["cpu_s"]
    assert 0.6 < first / (first + second) < 0.9


@writes_x86
@pytest.mark.parametrize("words", [["list", 4], ["map", 4], ["list", 4, "fork"], ["map", 4, "fork"]], ids=str)
def test_code_at_a_reused_address_has_the_name_of_its_time(sonde, build, words):
    run = sonde.profile(build("generated/compiler.c"), *words)
    assert_named(run)
    assert run.json["samples"]["rooted_percent"] >= 99
    assert line_of("generated/compiler.c", "sleeps") in [row["line"] for row in run.json["waits"]]


@writes_x86
@pytest.mark.parametrize("before", [[], ["env", "-i"]], ids=["agent", "outside"])
def test_a_perf_map_of_an_earlier_process_names_nothing(sonde, build, before):
    if before:
        need_event("task-clock")
    run = sonde.profile(*before, build("generated/compiler.c"), "old-map", 2)
    assert run.share("[generated code]") > 0.3
    assert run.seconds("inner_0") == 0


@writes_x86
def test_damaged_lists_and_objects_harm_nothing(sonde, build):
    run = sonde.profile(build("generated/compiler.c"), "damage", 80)
    assert run.share("run") + run.share("[callers unknown]") > 0.8
    assert run.seconds("inner_0") > 0


@writes_x86
@pytest.mark.parametrize("way", ["list", "map"])
def test_attach_names_it_too(sonde, build, way):
    need_event("task-clock")

    def is_named(snapshot):
        return {"outer_1", "run", "main"} <= {frame["function"] for frame in snapshot["threads"][0]["stack"]}

    with running(build("generated/compiler.c"), way, 500, says_ready=True) as process:
        try:
            where(sonde, process.pid, until=is_named)
            run = attach(sonde, process.pid, "--for", 2)
        finally:
            process.kill()
            Path(f"/tmp/perf-{process.pid}.map").unlink(missing_ok=True)
    assert min(seconds_by_name(run)) > 0
    assert sum(seconds_by_name(run)) > 0.8 * run.json["samples"]["cpu_s"]


def test_numba_has_its_functions_under_the_python_line(sonde):
    need(SCIENCE / "bin/python")
    need_that(list(SCIENCE.glob("lib/python3*/site-packages/numba")), "Numba is not installed")
    run = sonde.profile(SCIENCE / "bin/python", PROGRAMS / "generated/kernels.py")
    stacks = stacks_of(run)
    assert sum(s for stack, s in stacks.items() if {"<module>", "__main__::relax"} <= set(stack)) > 0.6
    line = line_of("generated/kernels.py", "call")
    assert next(row for row in run.json["own_lines"] if row["line"] == line)["self_s"] > 0.6
    assert run.json["samples"]["rooted_percent"] >= 99
