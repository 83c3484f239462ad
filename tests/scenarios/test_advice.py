"""Advice is followed to the letter, and is then no longer given. bench/groups/advice.py times the gain."""

import os
import re
import subprocess

import pytest

from benchlib.gpu_remedies import ON_A_GPU, RECORDED
from benchlib.remedies import (
    ANYWHERE,
    BY_SETTINGS,
    FOR_RESOURCES,
    IN_SCRIPTS,
    INTEL_MPI,
    OF_WHOLE_JOBS,
    OPENBLAS,
    OTHER_LAUNCHERS,
    PROGRAMS,
    PYTHON,
    WITH_COUNTERS,
)
from harness import ROOT, line_of, need, need_that

CORES = sorted(os.sched_getaffinity(0))
pytestmark = [
    pytest.mark.skipif(CORES[:2] != [0, 1], reason="it needs cores 0 and 1"),
]


@pytest.fixture(autouse=True)
def on_two_cores_outside_slurm(monkeypatch, tmp_path):
    need(PYTHON, "Rscript", "make", "mpirun.openmpi", "mpirun.mpich", "xz")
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


def test_every_rule_has_a_remedy():
    table = (ROOT / "src/analysis/findings/findings.c").read_text()
    rules = re.findall(r'\{"([a-z-]+)",\s+judge_', table)
    assert len(rules) == table.count("judge_")
    assert set(rules) == {remedy.rule for remedy in [*ANYWHERE, *WITH_COUNTERS, *ON_A_GPU]}


@pytest.mark.parametrize("remedy", OF_WHOLE_JOBS, ids=lambda remedy: remedy.rule)
def test_a_change_to_a_job(remedy):
    before, after = remedy.try_out()
    assert [row["id"] for row in before.report["findings"]] == [remedy.rule]
    assert after.report["findings"] == []


@pytest.mark.parametrize("remedy", [*FOR_RESOURCES, *RECORDED], ids=lambda remedy: remedy.rule)
def test_a_resource_falls(remedy):
    before, after = remedy.try_out()
    assert remedy.share_left(before, after) < 0.7
    assert after.report["findings"] == []


def test_unpacking_is_no_slow_compression_and_system_tools_need_no_debug_package(sonde):
    packing = "head -c 4M /dev/zero | xz -0 > part.xz"
    run = sonde.profile("sh", "-c", f"{packing}; yes part.xz | head -n 150 | xargs xz -dc | cksum")
    assert run.json["programs"][0]["name"] == "xz"
    assert run.json["findings_withheld"] != "the run was too short to judge"
    assert run.json["findings"] == []
    assert "debug package" not in run.stderr


def test_a_sliding_window_is_no_growing_table(sonde):
    run = sonde.profile(PYTHON, PROGRAMS / "packages.py", "window")
    assert run.share("append") > 0.3
    assert "growing-table" not in run.stderr


@pytest.mark.parametrize(
    ("job", "rule"),
    [
        (("Rscript", PROGRAMS / "packages.R", "models"), "interpreter-loop"),
        ((PYTHON, PROGRAMS / "packages.py", "heads"), "one-at-a-time"),
    ],
    ids=["lm", "head"],
)
def test_what_a_package_does_inside_is_not_the_users_to_change(sonde, job, rule):
    run = sonde.profile(*job)
    assert run.json["findings_withheld"] is None
    assert rule not in [row["id"] for row in run.json["findings"]]


@pytest.mark.alone
@pytest.mark.parametrize("remedy", [*BY_SETTINGS, *OTHER_LAUNCHERS], ids=lambda remedy: remedy.rule)
def test_a_setting(remedy):
    if remedy.name == "Intel MPI":
        need(INTEL_MPI)
    before, after = remedy.try_out()
    assert [row["id"] for row in before.report["findings"]] == [remedy.rule]
    assert after.report["findings"] == []
    assert not any("import" in (row["source"] or "") for row in before.report["idle_lines"])


def test_garbage_collection_at_exit_gets_no_advice(sonde):
    run = sonde.profile(PYTHON, PROGRAMS / "packages.py", "garbage_at_exit")
    assert run.share("[garbage collection]") > 0.3
    assert "gc-heavy" not in run.stderr
