"""A disk that hangs or fails costs no figure and no profile, and holds nobody up for long."""

import json
import os
import re
import signal
import subprocess
import time
from contextlib import contextmanager

import pytest

from harness import Run, children_of, collectors_in, need, started, wait_until

WAITS = "endings/three_waits.c"
NAMES = ("first", "second", "third")


@contextmanager
def bad_disk(sonde, build, paths, **calls):
    """Gives the environment for it, and lets the calls that hang go on afterwards."""
    try:
        yield os.environ | {"LD_PRELOAD": str(build("endings/bad_disk.c")), "BAD_PATHS": paths} | calls
    finally:
        (sonde.folder / "thaw").touch()


def saved_elsewhere(run):
    assert "saved elsewhere" in run.stderr
    (folder,) = [path for path in run.sonde.folder.glob("*.sonde") if path != run.profile]
    assert folder.name in run.stderr
    return Run(run.sonde, folder, 0, "", "")


def waits_of(run):
    return [sum(row["time_s"] for row in run.json["waits"] if row["function"] == name) for name in NAMES]


def assert_is_whole(run):
    assert (run.json["complete"], run.json["ending"]) == (True, "exit")
    assert run.seconds("compute") > 0.1


@pytest.mark.parametrize("failing", ["write pread", "fsync", "close", "pread"])
def test_a_file_that_fails_is_saved_elsewhere(sonde, build, failing):
    with bad_disk(sonde, build, "*/run1.sonde/*", FAILING=failing) as environment:
        run = sonde.profile(build(WAITS), env=environment)
    assert "quota" in run.stderr
    assert not run.profile.exists()
    assert_is_whole(saved_elsewhere(run))


@pytest.mark.parametrize(
    "harm", [": > $0", "echo more >> $0", "echo other | dd of=$0 bs=1 seek=20 conv=notrunc"]
)
def test_a_file_that_is_damaged_in_mid_run_is_written_again(sonde, build, harm):
    script = f"{build(WAITS)}; until [ -s $0 ]; do sleep 0.05; done; {harm}"
    run = sonde.profile("sh", "-c", script, "run1.sonde/rank-0.prof")
    assert "elsewhere" not in run.stderr
    assert_is_whole(run)


def test_a_write_that_hangs_stops_no_poll_and_is_given_up(sonde, build):
    with bad_disk(sonde, build, "*/run1.sonde/*", HANGING="write") as environment:
        run = sonde.profile(build(WAITS), 1, env=environment)
        assert "did not answer" in run.stderr
        rescued = saved_elsewhere(run)
        assert_is_whole(rescued)
        assert waits_of(rescued) == pytest.approx([1, 1, 1], abs=0.3)
    wait_until(lambda: json.loads(run.report("--json"))["ending"] == "exit")
    assert run.json["waits"] == rescued.json["waits"]


def test_names_that_come_late_cost_nothing(sonde, build):
    with (
        bad_disk(sonde, build, "*/three_waits", HANGING="open") as environment,
        started(sonde, build(WAITS), "0.7", env=environment) as (process, run),
    ):
        assert [process.stdout.readline().strip() for _ in NAMES] == list(NAMES)
        (sonde.folder / "thaw").touch()
        assert "Some names" not in process.communicate()[1]
    assert_is_whole(run)
    assert waits_of(run) == pytest.approx([0.7, 0.7, 0.7], abs=0.3)


def test_names_that_never_come_are_given_up(sonde, build):
    with bad_disk(sonde, build, "*/three_waits", HANGING="open") as environment:
        run = sonde.profile(build(WAITS), env=environment)
    assert re.search(r"Some names.*three_waits\s+could\s+not\s+be\s+read", run.stderr, re.DOTALL)
    assert run.json["complete"]
    assert run.seconds("three_waits+?") > 0.1


def test_a_launch_starts_although_its_disk_hangs(sonde, build):
    need("mpirun.mpich")
    with bad_disk(sonde, build, "*run1.sonde/*", HANGING="open") as environment:
        run = sonde.profile("mpirun.mpich", "-n", 2, "true", env=environment)
    (folder,) = sonde.folder.glob("mpirun*.sonde")
    assert "2 ranks of true" in run.stderr
    assert folder.name in run.stderr


def test_a_launch_starts_although_the_current_folder_hangs(sonde, build):
    need("mpirun.mpich")
    spare = sonde.folder / "spare"
    spare.mkdir()
    with bad_disk(sonde, build, "[!/]*.sonde/*", HANGING="open", TMPDIR=str(spare)) as environment:
        run = sonde("mpirun.mpich", "-n", "2", "true", env=environment)
    (folder,) = spare.glob("mpirun*.sonde")
    assert "2 ranks of true" in run.stderr
    assert "did not answer at the start" in run.stderr
    assert folder.name in run.stderr


@pytest.mark.parametrize(("calls", "why"), [("HANGING", "did not answer"), ("FAILING", "quota")])
def test_the_summary_of_a_launch_follows_its_ranks_elsewhere(sonde, build, calls, why):
    need("mpirun.mpich")
    with bad_disk(sonde, build, "*/run1.sonde/rank*", **{calls: "write"}) as environment:
        run = sonde.profile("mpirun.mpich", "-n", 2, build(WAITS), "0.2", env=environment)
    assert why in " ".join(run.stderr.split())
    assert "2 ranks of" in run.stderr
    assert_is_whole(saved_elsewhere(run))


def test_a_rank_is_polled_while_gcov_runs_for_another(sonde, build):
    need("mpirun.mpich", "gcov")
    gcov = sonde.folder / "slow-gcov"
    gcov.write_text('#!/bin/sh\ntouch began\nuntil [ -e thaw ]; do sleep 0.05; done\nexec gcov "$@"\n')
    gcov.chmod(0o755)
    covered = build(WAITS, "gcc -O1 -g --coverage {src} -o {exe}")
    later = f"until [ -e began ]; do sleep 0.05; done; {build(WAITS)} 0.5; touch thaw"
    script = f'if [ "$PMI_RANK" = 0 ]; then exec {covered}; else {later}; fi'
    run = sonde.profile("mpirun.mpich", "-n", 2, "sh", "-c", script, env=os.environ | {"GCOV": str(gcov)})
    assert run.json["complete"]
    assert "Counts of lines" not in run.stderr
    assert all(waits_of(run))


def test_time_that_the_collector_missed_is_shown_as_not_seen(sonde, build):
    with started(sonde, build(WAITS), "1") as (process, run):
        assert process.stdout.readline() == "first\n"
        time.sleep(0.5)
        collector = children_of(process.pid)["collector"]
        os.kill(collector, signal.SIGSTOP)
        assert [process.stdout.readline(), process.stdout.readline()] == ["second\n", "third\n"]
        os.kill(collector, signal.SIGCONT)
        assert "the collector was stopped" in " ".join(process.communicate()[1].split())
    assert "stopped" not in [row["state"] for row in run.json["waits"]]
    assert waits_of(run) == pytest.approx([0.5, 0, 0.75], abs=0.3)
    assert sum(row["time_s"] for row in run.json["waits"]) == pytest.approx(3, abs=0.3)


@pytest.mark.parametrize("variables", [{}, {"PMIX_RANK": "0", "PMIX_NAMESPACE": "stopped"}])
def test_a_collector_that_stays_stopped_goes_on_after_the_job(sonde, variables):
    with started(sonde, "cat", stdin=subprocess.PIPE, env=os.environ | variables) as (process, run):
        wait_until(lambda: list(run.profile.glob("rank*")))
        (collector,) = collectors_in(sonde.folder)
        os.kill(collector, signal.SIGSTOP)
        assert "Saved in" in process.communicate()[1]
    assert run.json["complete"]
