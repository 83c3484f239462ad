"""Where threads are blocked, and for how long they have no core."""

import json
import os
import signal
import time

import pytest

from harness import line_of, need, started, wait_until

KINDS = "waits/kinds.c"


def waited_s(run, name, comment, state):
    line = line_of(name, comment)
    return sum(row["time_s"] for row in run.json["waits"] if (row["line"], row["state"]) == (line, state))


def assert_lives_add_up(run):
    for thread in run.json["threads"]:
        parts_s = thread["running_s"] + thread["waiting_s"] + thread["starved_s"]
        assert parts_s == pytest.approx(thread["life_s"], abs=0.015), thread


# Without optimisation every frame needs the frame pointer, which the kernel hides in a blocked thread.
@pytest.mark.statistical
@pytest.mark.sanitize
@pytest.mark.parametrize("compiler", ["gcc -O2", "gcc -O0", "clang -O2 -fno-omit-frame-pointer"])
def test_each_kind_of_wait_is_on_its_line(sonde, build, compiler):
    need(compiler.split()[0])
    run = sonde.profile(build(KINDS, f"{compiler} -g -pthread {{src}} -o {{exe}}"))
    for kind in ("sleep", "lock", "pipe", "network", "poll", "child"):
        assert waited_s(run, KINDS, kind, kind) == pytest.approx(0.6, abs=0.12), kind
    assert "[callers unknown]" not in run.report("--wait-stacks", "--csv")
    assert_lives_add_up(run)


@pytest.mark.statistical
def test_a_wait_that_the_kernel_resumes_keeps_its_kind(sonde, build):
    run = sonde.profile(build("waits/resumed.c"))
    for kind in ("sleep", "poll", "lock"):
        assert waited_s(run, "waits/resumed.c", kind, kind) > 0.25, kind


@pytest.mark.statistical
@pytest.mark.hardware
@pytest.mark.parametrize("shares_core", [False, True])
def test_waiting_for_a_disk(sonde, build, shares_core):
    prefix = ["taskset", "-c", min(os.sched_getaffinity(0))] if shares_core else []
    run = sonde.profile(build("waits/on_disk.c"), prefix=prefix)
    if float(run.stdout) < 0.5:
        pytest.skip("this folder is not on a disk that makes a writer wait")
    assert waited_s(run, "waits/on_disk.c", "disk", "disk") > 0.2


@pytest.mark.statistical
def test_waits_that_are_far_shorter_than_a_poll(sonde, build):
    run = sonde.profile(build("waits/fitful.c"))
    [thread] = run.json["threads"]
    assert 1.0 <= thread["waiting_s"] <= float(run.stdout) + 0.1
    assert waited_s(run, "waits/fitful.c", "nap", "sleep") > 0.6 * thread["waiting_s"]
    assert_lives_add_up(run)


def test_threads_that_share_a_core_are_starved_not_waiting(sonde, build):
    need("taskset")
    one_core = ["taskset", "-c", min(os.sched_getaffinity(0))]
    run = sonde.profile(*one_core, build("sampling/splits.c"), "threads")
    workers = [thread for thread in run.json["threads"] if not thread["main"]]
    assert len(workers) >= 4
    for thread in workers:
        assert thread["starved_s"] > 2 * thread["running_s"]
        assert thread["waiting_s"] < 0.1 * thread["life_s"]
    assert_lives_add_up(run)


def test_a_job_that_is_suspended_is_neither_waiting_on_a_line_nor_starved(sonde, build):
    with started(sonde, build("endings/doomed.c"), "busy") as (process, run):
        assert process.stdout.readline() == "ready\n"
        for signo, pause_s in [(signal.SIGSTOP, 0.8), (signal.SIGCONT, 0.3), (signal.SIGTERM, 0)]:
            os.killpg(process.pid, signo)
            time.sleep(pause_s)
        process.wait(timeout=20)
    stopped_s = sum(row["time_s"] for row in run.json["waits"] if row["state"] == "stopped")
    assert stopped_s == pytest.approx(2 * 0.8, abs=0.4)


def test_a_running_job_shows_its_profile_so_far(sonde, build):
    with started(sonde, build("endings/doomed.c"), "busy") as (_, run):

        def with_positions():
            report = json.loads(sonde("report", run.profile, "--json").stdout or "{}")
            return len(report.get("positions", [])) == 2 and report

        report = wait_until(with_positions)
    assert report["ending"] == "running"
    assert {row["function"] for row in report["positions"]} >= {"sleeper"}
    assert "hot_spot" in [row["name"] for row in report["functions"]]
