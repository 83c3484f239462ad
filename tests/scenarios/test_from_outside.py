"""What no agent can enter is sampled from outside, with no option."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from attaching import assert_shares, running
from harness import SONDE, children_of, line_of, need, need_event, wait_until

SPLIT = {"sixty": 0.6, "thirty": 0.3, "ten": 0.1}
STATIC = "gcc -O2 -g -static -pthread {src} -o {exe}"
RATE = ["--rate=1000"]


@pytest.fixture(autouse=True)
def perf_events():
    need_event("task-clock")


@pytest.mark.parametrize(
    ("recipe", "before", "after"),
    [
        (STATIC, [], ["thread"]),
        ("musl-gcc -O2 -g {src} -o {exe}", [], []),
        ("musl-gcc -O2 -g -static {src} -o {exe}", [], ["thread"]),
        (None, ["env", "-i"], []),
        (None, [], ["clone"]),
    ],
    ids=["static", "musl", "static-musl", "cleared", "clone"],
)
def test_a_split_is_found(sonde, build, recipe, before, after):
    need((recipe or "gcc").split()[0])
    run = sonde.profile(*before, build("attach/split.c", recipe), 700, *after, options=RATE)
    assert_shares(run, "rounds", SPLIT)
    assert run.json["own_lines"][0]["line"] == line_of("attach/split.c", "sixty")
    assert run.json["samples"]["rooted_percent"] > 90
    assert "Not sampled" not in run.stderr or after == ["clone"]


def test_a_program_that_is_slow_to_load_is_not_sampled_twice(sonde, build):
    run = sonde.profile(
        "sh", "-c", '"$0"; "$0"; "$0"; "$0"; true', build("attach/slow_start.c"), options=RATE
    )
    assert 0.3 < run.seconds("hot_spot") < 0.45


def rings_bytes(pid):
    lines = Path(f"/proc/{pid}/maps").read_text().splitlines()
    ranges = [line.split()[0].split("-") for line in lines if "[perf_event]" in line]
    return sum(int(end, 16) - int(start, 16) for start, end in ranges)


def test_many_threads_leave_locked_memory_for_the_job(sonde, build):
    need("prlimit")
    command = ["prlimit", f"--memlock={1 << 20}", SONDE, "-q", build("attach/crowd.c"), 32, "wait"]
    with running(*command, says_ready=True, stdin=subprocess.PIPE, cwd=sonde.folder) as job:
        locked = wait_until(lambda: sum(map(rings_bytes, children_of(job.pid).values())))
        job.communicate("\n")
    assert locked <= 768 << 10


def test_many_threads_leave_descriptors_for_the_profile(sonde, build):
    need("prlimit")
    run = sonde.profile(build("attach/crowd.c"), 120, prefix=["prlimit", "--nofile=64"])
    assert run.json["complete"]
    assert "too many of them run at once" in " ".join(run.stderr.split())


def test_go_has_whole_stacks(sonde, build):
    need("go")
    run = sonde.profile(build("attach/split.go"), options=RATE)
    assert_shares(run, "main.main", {"main.most": 0.75, "main.rest": 0.25})
    assert run.json["samples"]["rooted_percent"] >= 99


def test_python_with_a_cleared_environment_has_its_functions(sonde):
    script = "import time\ndef work():\n  while time.process_time() < 0.8: [x for x in range(9999)]\nwork()"
    run = sonde.profile("env", "-i", sys.executable, "-S", "-c", script)
    assert run.share("work") > 0.6


def test_a_program_that_is_only_in_a_container_has_its_lines(sonde, build):
    need("bwrap")
    image = sonde.folder / "image"
    image.mkdir()
    shutil.copy(build("attach/split.c", STATIC + " -Wl,--build-id=none"), image / "inside")
    container = ["bwrap", "--bind", image, "/", "--unshare-pid", "--unshare-ipc", "--clearenv"]
    run = sonde.profile(*container, "/inside", 700, options=RATE)
    assert_shares(run, "rounds", SPLIT)
    assert run.json["own_lines"][0]["line"] == line_of("attach/split.c", "sixty")


def test_a_filter_that_kills_for_a_perf_event_costs_only_the_samples(sonde, build):
    confined = [build("launch/confined.c"), "perf_event_open,fatal"]
    run = sonde.profile(build("attach/split.c", STATIC), 300, prefix=confined)
    assert run.json["complete"]
    assert "a seccomp filter refuses perf_event_open" in run.stderr
