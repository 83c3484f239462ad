"""sonde time, beside GNU time."""

import os
import re
import subprocess
import sys

import pytest

from harness import need
from stand_in import StandIns

GNU_TIME = "/usr/bin/time"
FAIL = ["sh", "-c", "echo out; exit 3"]
KILL = ["sh", "-c", "kill -TERM $$"]
EXACT = r"%C|%x|%Z|%%|%t %K %D %p %X %W %r %s %k|\t\n\\|%q \q %{"


@pytest.fixture
def both(sonde):
    """Runs GNU time and then sonde time. Gives each one's status, output and report."""
    need(GNU_TIME)

    def run(*arguments, **keywords):
        theirs = subprocess.run(
            [GNU_TIME, *arguments], cwd=sonde.folder, capture_output=True, text=True, **keywords
        )
        ours = sonde("time", *arguments, **keywords)
        return [
            (each.returncode, each.stdout, re.sub(r"(?m)^\S+: cannot", "cannot", each.stderr))
            for each in (theirs, ours)
        ]

    return run


@pytest.mark.parametrize("command", [["true"], FAIL, KILL, ["./missing"], ["/"], ["echo", "-v", "a b"]])
@pytest.mark.parametrize("options", [["-f", EXACT], ["-qf%x"], ["--form=ends in %"], ["-f", ""]])
def test_what_does_not_vary_is_the_same_to_the_byte(both, options, command):
    theirs, ours = both(*options, *command)
    assert ours == theirs


@pytest.mark.parametrize("command", [["true"], FAIL, KILL])
@pytest.mark.parametrize(
    "options", [[], ["-p"], ["-v"], ["--verbose", "-p"], ["-f", "%e %E %U %S %P %M %F %R %c %w %I %O"]]
)
def test_the_rest_has_the_same_shape(both, options, command):
    theirs, ours = (
        (status, out, re.sub(r"\d+|\?", "0", report)) for status, out, report in both(*options, *command)
    )
    assert ours == theirs


def test_the_variable_is_the_default_format_and_sondes_own_are_ignored(both):
    environment = os.environ | {"TIME": "status %x", "SONDE_OUTPUT": "stray", "SONDE_QUIET": "1"}
    for options in [], ["-f", "other"]:
        theirs, ours = both(*options, *FAIL, env=environment)
        assert ours == theirs


def test_a_file_is_replaced_or_added_to_and_nothing_else_is_written(sonde, both):
    both("-o", "report", "-f", "first", "true")
    both("--output", "report", "-a", "-f", "%x", *FAIL)
    assert (
        sonde.folder / "report"
    ).read_text() == "first\n" + 2 * "Command exited with non-zero status 3\n3\n"
    assert os.listdir(sonde.folder) == ["report"]


@pytest.mark.parametrize("arguments", [[], ["-z", "true"], ["-f"], ["-o", "no/such/folder", "echo", "ran"]])
def test_its_own_errors_are_125_and_run_nothing(both, arguments):
    theirs, ours = both(*arguments)
    assert ours[:2] == theirs[:2] == (125, "")
    assert ours[2].startswith("sonde: ")


def test_the_figures_agree(both):
    work = "import time; x = bytearray(50 << 20)\nwhile time.process_time() < 0.2: pass"
    reports = both("-f", "%M %R %U %S %e", sys.executable, "-c", work)
    theirs, ours = ([float(word) for word in report.split()] for _, _, report in reports)
    assert ours[:2] == pytest.approx(theirs[:2], rel=0.1)
    assert 0.18 <= ours[2] + ours[3] <= ours[4] + 0.01


def test_the_trees_memory_adds_processes_up_and_counts_shared_pages_once(sonde):
    work = """if True:
        import os, time
        shared = b"s" * (40 << 20)
        done, report = os.pipe()
        for _ in range(3):
            if not os.fork():
                own = b"o" * (20 << 20)
                os.write(report, b".")
                time.sleep(60)
        for _ in range(3):
            os.read(done, 1)
        time.sleep(1)
        for child in open(f"/proc/self/task/{os.getpid()}/children").read().split():
            os.kill(int(child), 9)
    """
    result = sonde("time", "-f", "%{memory} %{gpu_memory} %{gpu_use}", sys.executable, "-c", work)
    memory_kib, *gpu = result.stderr.split()
    assert 100 <= int(memory_kib) / 1024 <= 135
    assert gpu == ["?", "?%"]


def test_gpu_use_is_that_of_the_jobs_own_processes_and_devices(sonde, tmp_path_factory):
    gpu = StandIns(tmp_path_factory.mktemp("stand-ins"))
    environment = gpu.environment(sonde.folder, plays="stranger", gpus=2)
    result = sonde("time", "-f", "%{gpu_memory} %{gpu_use}", gpu.job, "rest", "rest", env=environment)
    assert result.stderr == f"{1 << 20} 80%\n"
