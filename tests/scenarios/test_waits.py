"""Where threads are blocked, and for how long they have no core."""

import json
import os
import signal
import time

import pytest

from harness import children_of, line_of, need, started, wait_until

KINDS = "waits/kinds.c"


def waited_s(run, name, comment, state):
    line = line_of(name, comment)
    return sum(row["time_s"] for row in run.json["waits"] if (row["line"], row["state"]) == (line, state))


def assert_lives_add_up(run):
    for thread in run.json["threads"]:
        parts_s = thread["running_s"] + thread["waiting_s"] + thread["starved_s"]
        assert parts_s == pytest.approx(thread["life_s"], abs=0.015), thread


# Without optimisation every frame needs the frame pointer, which the kernel hides in a blocked thread.
@pytest.mark.sanitize
@pytest.mark.parametrize("compiler", ["gcc -O2", "gcc -O0", "clang -O2 -fno-omit-frame-pointer"])
def test_each_kind_of_wait_is_on_its_line(sonde, build, compiler):
    need(compiler.split()[0])
    run = sonde.profile(build(KINDS, f"{compiler} -g -pthread {{src}} -o {{exe}}"))
    for kind in ("sleep", "lock", "pipe", "network", "poll", "child"):
        assert waited_s(run, KINDS, kind, kind) == pytest.approx(0.6, abs=0.12), kind
    assert "[callers unknown]" not in run.report("--wait-stacks", "--csv")
    assert_lives_add_up(run)


def test_a_wait_in_a_signal_handler_has_its_callers(sonde, build):
    stacks = sonde.profile(build("waits/in_handler.c")).report("--wait-stacks", "--csv")
    [wait] = [row for row in stacks.splitlines() if "< handle <" in row]
    assert "raise < main <" in wait


def test_a_wait_that_the_kernel_resumes_keeps_its_kind(sonde, build):
    run = sonde.profile(build("waits/resumed.c"))
    for kind in ("sleep", "poll", "lock"):
        assert waited_s(run, "waits/resumed.c", kind, kind) > 0.25, kind


@pytest.mark.hardware
@pytest.mark.parametrize("shares_core", [False, True])
def test_waiting_for_a_disk(sonde, build, shares_core):
    prefix = ["taskset", "-c", min(os.sched_getaffinity(0))] if shares_core else []
    run = sonde.profile(build("waits/on_disk.c"), prefix=prefix)
    if float(run.stdout) < 0.5:
        pytest.skip("this folder is not on a disk that makes a writer wait")
    assert waited_s(run, "waits/on_disk.c", "disk", "disk") > 0.2


def test_waits_that_are_far_shorter_than_a_poll(sonde, build):
    run = sonde.profile(build("waits/fitful.c"))
    [thread] = run.json["threads"]
    assert 1.0 <= thread["waiting_s"] <= float(run.stdout) + 0.1
    assert waited_s(run, "waits/fitful.c", "nap", "sleep") > 0.6 * thread["waiting_s"]
    assert_lives_add_up(run)


@pytest.mark.parametrize(
    ("work_us", "first_us", "second_us"),
    [(0, 50_000, 50_000), (0, 1000, 3000), (1500, 100, 900)],
    ids=["mean-poll", "tick", "brief"],
)
def test_the_error_of_a_wait_covers_a_job_with_a_rhythm(sonde, build, work_us, first_us, second_us):
    run = sonde.profile(build("waits/rhythm.c"), work_us, first_us, second_us)
    for name, true_s in zip(("first", "second"), map(float, run.stdout.split())):
        rows = [row for row in run.json["waits"] if row["function"] == name]
        if not rows:  # no look met it
            assert true_s < 0.5
            continue
        # Twice the 95% bound. The job's own timing includes its waits for a core.
        time_s, error_s = rows[0]["time_s"], 2 * rows[0]["error_s"]
        assert time_s - error_s <= true_s <= time_s + error_s + run.json["threads"][0]["starved_s"]
        assert rows[0]["error_s"] < 1.5


def test_a_long_wait_is_in_doubt_only_at_its_ends(sonde):
    run = sonde.profile("sleep", "1.5")
    wait = run.json["waits"][0]
    assert wait["error_s"] < 0.4 < wait["time_s"]
    assert "±" in next(line for line in run.stderr.splitlines() if line.startswith("Waits"))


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


@pytest.mark.parametrize("in_mid_poll", [False, True])
def test_a_job_that_is_suspended_is_neither_waiting_on_a_line_nor_starved(sonde, build, in_mid_poll):
    with started(sonde, build("endings/doomed.c"), "busy") as (process, run):
        assert process.stdout.readline() == "ready\n"
        collector = os.open(f"/proc/{children_of(process.pid)['collector']}/stat", os.O_RDONLY)
        deadline = time.monotonic() + 2
        while in_mid_poll and b") R" not in os.pread(collector, 64, 0) and time.monotonic() < deadline:
            pass
        os.close(collector)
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
