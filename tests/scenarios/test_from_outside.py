"""What no agent can enter is sampled from outside, with no option."""

import shutil
import sys

import pytest

from attaching import assert_shares
from harness import line_of, need, need_event

SPLIT = {"sixty": 0.6, "thirty": 0.3, "ten": 0.1}
STATIC = "gcc -O2 -g -static -pthread {src} -o {exe}"
RATE = ["--rate=1000"]

pytestmark = pytest.mark.statistical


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
