"""Advice is followed to the letter, and is then no longer given. bench/groups/advice.py times the gain."""

import os
import subprocess

import pytest

from benchlib.remedies import BY_SETTINGS, IN_A_SHELL, IN_SCRIPTS, OPENBLAS, PROGRAMS, PYTHON
from harness import line_of, need, need_that

CORES = sorted(os.sched_getaffinity(0))
pytestmark = [
    pytest.mark.statistical,
    pytest.mark.skipif(CORES[:2] != [0, 1], reason="it needs cores 0 and 1"),
]


@pytest.fixture(autouse=True)
def on_two_cores_outside_slurm(monkeypatch, tmp_path):
    need(PYTHON, "Rscript", "make", "mpirun.openmpi")
    need_that(OPENBLAS.exists(), "OpenBLAS is not installed")
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("SLURM_")]:
        monkeypatch.delenv(name)
    os.sched_setaffinity(0, CORES[:2])
    yield
    os.sched_setaffinity(0, CORES)


@pytest.mark.parametrize("remedy", IN_SCRIPTS, ids=lambda remedy: remedy.name)
def test_a_change_to_a_script(remedy):
    if remedy.rule == "dplyr-rowwise":
        need_that(
            subprocess.call(["Rscript", "-e", "packageVersion('dplyr')"]) == 0, "dplyr is not installed"
        )
    before, after = remedy.try_out()
    finding = before.finding(remedy.rule)
    assert finding["line"] == line_of(finding["file"], remedy.name)
    assert not before.finding("interpreter-loop")
    assert not before.finding("oversubscribed")
    assert not after.finding(remedy.rule)
    for line in before.report["own_lines"]:
        parts_s = sum(line[part] or 0 for part in ("interpreter_s", "native_s", "import_s"))
        assert parts_s <= line["self_s"] + 1e-5


def test_a_command_in_a_shell_loop():
    before, after = IN_A_SHELL.try_out()
    assert "cut runs" in before.finding("short-commands")["text"]
    assert after.report["findings"] == []


def test_a_sliding_window_is_no_growing_table(sonde):
    run = sonde.profile(PYTHON, PROGRAMS / "packages.py", "window")
    assert run.share("append") > 0.3
    assert "growing-table" not in run.stderr


@pytest.mark.alone
@pytest.mark.parametrize("remedy", BY_SETTINGS, ids=lambda remedy: remedy.rule)
def test_a_setting(remedy):
    before, after = remedy.try_out()
    assert [row["id"] for row in before.report["findings"]] == [remedy.rule]
    assert after.report["findings"] == []


def test_garbage_collection_at_exit_gets_no_advice(sonde):
    run = sonde.profile(PYTHON, PROGRAMS / "packages.py", "garbage_at_exit")
    assert run.share("[garbage collection]") > 0.3
    assert "gc-heavy" not in run.stderr
