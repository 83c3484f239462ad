"""Each rule about files, on a job that has its fault, and on the same job once it has followed the advice."""

import os
import subprocess
import sys

import pytest

from benchlib.command import Unmeasured
from benchlib.slow_disk import mounted
from harness import PROGRAMS, line_of, need, need_that
from launching import MPI_ENVIRONMENT

RULES = """many-files reopen-loop sync-loop small-requests small-io repeated-reads text-format
shared-imports one-rank-io"""

pytestmark = pytest.mark.hardware


@pytest.fixture
def slow_disk(build, tmp_path):
    """A folder in which each call takes 1 ms. It shows the folder `store` beside it."""
    need("fusermount3")
    need_that(
        subprocess.run(["pkg-config", "fuse3"], check=False).returncode == 0, "libfuse3 is not installed"
    )
    try:
        with mounted(build("files/slow_disk.c"), tmp_path) as folder:
            yield folder
    except Unmeasured as error:
        pytest.skip(str(error))


def advice(run):
    return [row for row in run.json["findings"] if row["id"] in RULES.split()]


def file_time_s(run):
    return sum(row["time_s"] for row in run.json["files"] if row["storage"] == "FUSE")


def assert_cured(before, after, cost=file_time_s):
    assert cost(after) < cost(before) / 2
    assert advice(after) == []


@pytest.mark.parametrize(
    ("case", "rule", "words"),
    [
        ("many-files", "many-files", "zip archive"),
        ("missing-names", "reopen-loop", "List the folder once"),
        ("syncs", "sync-loop", "fsync once"),
        ("small-requests", "small-requests", "buffering=1 << 20"),
        ("repeated-reads", "repeated-reads", "1.0 MiB"),
    ],
)
def test_on_slow_storage(sonde, slow_disk, case, rule, words):
    command = [sys.executable, "-I", PROGRAMS / "files/faults.py", case, slow_disk]
    run = sonde.profile(*command)
    (found,) = advice(run)
    assert (found["id"], found["line"]) == (rule, line_of("files/faults.py", case))
    assert words in found["advice"]
    assert "FUSE" in run.stderr
    assert_cured(run, sonde.profile(*command, "repaired"))


@pytest.mark.parametrize(
    ("case", "rule", "lines", "words"),
    [("reopen", "reopen-loop", (13, 15), "before the loop"), ("text", "text-format", (25,), "unformatted")],
)
def test_fortran(sonde, build, case, rule, lines, words):
    need("gfortran")
    run = sonde.profile(build("files/records.f90"), case)
    (found,) = advice(run)
    assert (found["id"], found["line"] in lines, words in found["advice"]) == (rule, True, True)
    after = sonde.profile(build("files/records.f90"), case, "repaired")
    assert_cured(run, after, lambda each: each.json["user_s"] + each.json["system_s"])


def test_packages_on_a_shared_file_system(sonde, slow_disk):
    packages = slow_disk.parent / "store/env/site-packages"
    packages.mkdir(parents=True)
    for number in range(90):
        (packages / f"part{number}.py").touch()
    script = "import sys; sys.path.insert(0, sys.argv[1]); [__import__(f'part{i}') for i in range(90)]"
    run = sonde.profile(sys.executable, "-B", "-c", script, slow_disk / "env/site-packages")
    assert [row["id"] for row in advice(run)] == ["shared-imports"]

    subprocess.run(["tar", "-cf", "env.tar", "env"], cwd=packages.parents[1], check=True)
    unpack = f'tar -xf {slow_disk}/env.tar -C . && exec "$@"'
    python = [sys.executable, "-B", "-c", script, "env/site-packages"]
    assert_cured(run, sonde.profile("sh", "-c", unpack, "-", *python))


def test_one_rank_does_it_all(sonde, build, slow_disk):
    need("mpicc.mpich")
    launch = ["mpirun.mpich", "-n", 2, build("files/ranks.c")]
    run = sonde.profile(*launch, "gathered", slow_disk, env=os.environ | MPI_ENVIRONMENT)
    (found,) = advice(run)
    assert (found["id"], found["line"]) == ("one-rank-io", line_of("files/ranks.c", "part"))
    after = sonde.profile(*launch, "gathered", slow_disk, "repaired", env=os.environ | MPI_ENVIRONMENT)
    slowest_s = [
        sum(row["slowest_s"] for row in each.json["files"] if row["storage"] == "FUSE")
        for each in (run, after)
    ]
    assert slowest_s[1] < 0.8 * slowest_s[0]
    assert advice(after) == []


def test_diff_and_the_page_name_the_file(sonde, slow_disk, show):
    command = [sys.executable, "-I", PROGRAMS / "files/faults.py", "syncs", slow_disk]
    before, after = sonde.profile(*command), sonde.profile(*command, "repaired")
    assert "slow/log" in sonde("diff", before.profile, after.profile).stdout.partition("Files")[2]
    (row, *_) = show(before, "view=files").rows()
    assert (row["file"], row["on"]) == ("slow/log", "FUSE")
