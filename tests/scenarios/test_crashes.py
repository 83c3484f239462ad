"""A crash has its line, and ends the job as it does without sonde."""

import signal
import struct
import subprocess
from pathlib import Path

import pytest

from harness import line_of, need

CRASHES = "endings/crashes.c"


@pytest.mark.parametrize(
    ("words", "mark"),
    [
        ("store", "store"),
        ("thread", "store"),
        ("library", "library"),
        ("abort", "abort"),
        ("store resends", "store"),
        ("store once", "store"),
        ("store exits", None),
    ],
)
def test_the_line_of_a_crash(sonde, build, words, mark):
    command = [build(CRASHES), *words.split()]
    bare = subprocess.run(command, capture_output=True, text=True, check=False, cwd=sonde.folder)
    run = sonde.profile(*command, status=bare.returncode)
    assert run.stdout == bare.stdout
    crashes = [(row["signal"], row["line"]) for row in run.json["crashes"]]
    assert crashes == ([(-bare.returncode, line_of(CRASHES, mark))] if mark else [])
    if mark:
        assert f"in crash at crashes.c:{line_of(CRASHES, mark)}" in run.stderr
        assert "main" in run.report("--crashes") or words == "thread"


def test_a_stack_overflow(sonde, build):
    run = sonde.profile(build(CRASHES), "overflow", status=-signal.SIGSEGV)
    assert [row["function"] for row in run.json["crashes"]] == ["descend"]


def test_a_crash_under_a_script(sonde, build):
    run = sonde.profile("sh", "-c", '"$0" store; true', build(CRASHES))
    assert "crashes crashed with SIGSEGV in crash at" in run.stderr


@pytest.mark.parametrize("options", [[], ["-X", "faulthandler"]])
def test_a_crash_in_python(sonde, options):
    (sonde.folder / "job.py").write_text("import ctypes\nctypes.string_at(8)\n")
    run = sonde.profile("/usr/bin/python3", *options, "job.py", status=-signal.SIGSEGV)
    assert "at job.py:2" in run.stderr
    assert ("Fatal Python error" in run.stderr) == bool(options)


def test_valgrind_reports_a_crash_itself(sonde, build):
    need("valgrind")
    run = sonde.profile("valgrind", "--tool=none", build(CRASHES), "store", status=-signal.SIGSEGV)
    assert "Access not within mapped region" in run.stderr


def test_a_signal_from_outside_is_no_crash(sonde):
    run = sonde.profile("sh", "-c", "/bin/kill -ABRT $$; sleep 5", status=-signal.SIGABRT)
    assert run.json["crashes"] == []


def crash_in_core(path):
    """The signal, its code and address, and where in its page the first thread's instruction is."""
    core = path.read_bytes()
    at, notes = struct.unpack_from("Q", core, struct.unpack_from("Q", core, 32)[0] + 8)[0], {}
    while 0x53494749 not in notes:  # NT_SIGINFO, which follows the first NT_PRSTATUS
        name_size, size, kind = struct.unpack_from("III", core, at)
        notes[kind] = at = at + 12 + (name_size + 3 & ~3)
        at += size + 3 & ~3
    counter = 16 if core[18] == 62 else 32  # its place among the registers of x86-64, and of aarch64
    return struct.unpack_from("i4xi4xQ", core, notes[0x53494749]), core[notes[1] + 112 + 8 * counter]


@pytest.mark.hardware
def test_the_core_file_is_that_of_the_crash(sonde, build):
    need("prlimit")
    if Path("/proc/sys/kernel/core_pattern").read_text().strip() != "core":
        pytest.skip("core files do not go to the job's folder here")
    prefix, seen = ["prlimit", "--core=unlimited"], []
    subprocess.run([*prefix, build(CRASHES), "store"], cwd=sonde.folder, capture_output=True, check=False)
    for _ in range(2):
        (core,) = sonde.folder.glob("core*")
        seen.append(crash_in_core(core))
        core.unlink()
        if len(seen) == 1:
            sonde.profile(build(CRASHES), "store", prefix=prefix, status=-signal.SIGSEGV)
    assert seen[0] == seen[1]
    assert seen[0][0] == (signal.SIGSEGV, 1, 0)
