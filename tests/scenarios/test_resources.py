"""Time, memory and I/O are those of the whole process tree."""

import os

import pytest

from harness import control_group, need

MIB = 1 << 20


@pytest.mark.parametrize(
    ("mode", "mib"), [("apart", 800), ("forked", 500), ("shared", 200), ("copied", 400), ("aliased", 200)]
)
def test_memory_counts_each_page_once(sonde, build, mode, mib):
    run = sonde.profile(build("resources/memory.c"), mode)
    assert run.json["memory_bytes"]["max"] / MIB == pytest.approx(mib, rel=0.04)
    assert run.json["machine_memory_bytes"]["max"] > mib * MIB / 2


def test_a_peak_in_the_last_moment_is_not_missed(sonde, build):
    memory = sonde.profile(build("resources/memory.c"), "last-moment").json["memory_bytes"]
    assert memory["max"] / MIB == pytest.approx(42, abs=3)
    assert memory["min"] < 5 * MIB


@pytest.mark.sanitize
@pytest.mark.parametrize("how", ["waited", "ignored", "orphaned", "zombies", "waited-late"])
def test_children_that_have_exited_count_once(sonde, build, how):
    run = sonde.profile(build("resources/children.c"), how)
    cpu_s = run.json["user_s"] + run.json["system_s"]
    assert cpu_s == pytest.approx(0.61, abs=0.03)
    assert sum(row["user_s"] + row["system_s"] for row in run.json["timeline"]) == pytest.approx(
        cpu_s, abs=0.001
    )
    assert sum(row["cpu_s"] for row in run.json["processes"]) == pytest.approx(cpu_s, abs=0.03)
    assert run.seconds("hot_spot") == pytest.approx(0.6, abs=0.08)
    assert run.json["written_bytes"] == 48 * MIB
    assert 0 <= run.json["minor_faults"] - 48 * MIB / os.sysconf("SC_PAGE_SIZE") < 2000


def test_killed_children_that_nobody_waits_for_count_up_to_their_last_sample(sonde, build):
    report = sonde.profile(build("resources/children.c"), "killed").json
    assert report["user_s"] + report["system_s"] == pytest.approx(0.6, abs=0.08)


def test_io_faults_and_switches(sonde):
    script = "dd if=/dev/zero of=data bs=8M count=3 2>/dev/null; cat data | cat >/dev/null; sleep 0.01"
    report = sonde.profile("sh", "-c", script).json
    assert report["written_bytes"] == pytest.approx(72 * MIB, rel=0.01)
    assert report["read_bytes"] == pytest.approx(72 * MIB, rel=0.01)
    assert report["minor_faults"] > 200
    assert report["switches"] > 5


def test_reading_a_childs_counts_is_not_the_jobs_io(sonde):
    script = "i=0; while [ $i -lt {} ]; do (:); i=$((i + 1)); done"
    few, many = (sonde.profile("sh", "-c", script.format(count)).json for count in (1, 50))
    assert many["read_bytes"] == pytest.approx(few["read_bytes"], abs=500)


@pytest.mark.hardware
def test_a_file_that_is_deleted_before_it_is_written_back_never_reached_the_disk(sonde):
    script = "head -c 8M /dev/zero >kept; sync kept; head -c 16M /dev/zero >brief; rm brief; cat /proc/$$/io"
    run = sonde.profile("sh", "-c", script)
    kernel = {name: int(count) for name, count in (line.split(":") for line in run.stdout.splitlines())}
    if kernel["cancelled_write_bytes"] < 8 * MIB:
        pytest.skip("this folder has no disk behind it, or its writes go there at once")
    reached = kernel["write_bytes"] - kernel["cancelled_write_bytes"]
    assert run.json["disk_written_bytes"] == pytest.approx(reached, abs=MIB)


def test_a_process_that_does_no_io_has_none_of_sondes(sonde, build):
    report = sonde.profile(
        build("awkward/static_link.c"), stdout=None, stderr=None, capture_output=False
    ).json
    assert report["written_bytes"] == len("ok\n")
    assert report["read_bytes"] < 1024  # its own headers


def test_cpu_use_is_out_of_what_affinity_allows(sonde, build):
    need("taskset")
    one_core = ["taskset", "-c", min(os.sched_getaffinity(0))]
    report = sonde.profile(build("sampling/splits.c"), "threads", prefix=one_core).json
    assert report["cpu_percent"]["limit"] == 100
    assert report["cpu_percent"]["max"] <= 101
    assert report["peak_threads"] == 5


@pytest.mark.hardware
def test_the_limits_of_a_control_group(sonde):
    with control_group("memory", {"memory.limit_in_bytes": "300M"}, {"memory.max": "300M"}) as inside:
        assert sonde.profile("sleep", "0.1", prefix=inside).json["memory_bytes"]["limit"] == 300 * MIB
    with control_group("cpu", {"cpu.cfs_quota_us": "50000"}, {"cpu.max": "50000 100000"}) as inside:
        assert sonde.profile("sleep", "0.1", prefix=inside).json["cpu_percent"]["limit"] == 50
