"""GPUs, against stand-ins for NVIDIA's libraries. tests/device has the tests on a real one."""

import ctypes.util
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from harness import PROGRAMS, ROOT, SONDE, line_of, need
from stand_in import StandIns

GIB = 1 << 30
DRAW_ERROR = 0.5  # four standard deviations of the calls that a draw of 70,000 launches gives a line


@pytest.fixture(scope="module")
def stand_ins(tmp_path_factory):
    return StandIns(tmp_path_factory.mktemp("stand-ins"))


@pytest.fixture
def play(sonde, stand_ins, tmp_path):
    """Profiles some steps of job.c."""

    def profile(*steps, options=(), status=0, **settings):
        environment = stand_ins.environment(tmp_path, **settings)
        return sonde.profile(stand_ins.job, *steps, options=options, status=status, env=environment)

    return profile


@pytest.fixture
def inventory(sonde, stand_ins, tmp_path):
    return lambda *options, **settings: sonde(
        "gpu", *options, env=stand_ins.environment(tmp_path, **settings)
    )


@pytest.fixture(scope="module")
def old_driver(stand_ins):
    stand_ins.build("stand_in_nvml.c", "mkdir old && cc -shared -fPIC -DOLD {src} -o old/libnvidia-ml.so.1")
    return f"{stand_ins.folder}/old:{stand_ins.folder}"


def at_line(rows, program, mark, key="calls"):
    return sum(row[key] for row in rows if row["line"] == line_of(f"gpu/{program}", mark))


def reasons(run):
    return " ".join(f"{row['what']}: {row['why']}" for row in run.json["unavailable"])


@pytest.mark.hardware
def test_declarations_agree_with_nvidias_headers():
    toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
    folders = [path for path in (toolkit / "include", toolkit / "extras/CUPTI/include") if path.is_dir()]
    if not any((folder / "cupti.h").exists() for folder in folders):
        pytest.skip("no CUDA toolkit is installed")
    includes = [f"-I{folder}" for folder in (ROOT / "src", *folders)]
    subprocess.run(["cc", "-fsyntax-only", *includes, PROGRAMS / "gpu/layouts.c"], check=True)


def test_inventory(inventory):
    listed = json.loads(inventory("--json", gpus=3, plays="stranger forbidden").stdout)
    assert (listed["driver_version"], listed["cuda_driver_version"]) == ("999.1", "13.2")
    assert [device["number"] for device in listed["devices"]] == [1, 2]
    device = listed["devices"][0]
    assert [device[key] // GIB for key in ("free_bytes", "used_bytes", "total_bytes")] == [12, 3, 16]
    assert device["processes"] == [{"pid": 4194000, "name": None, "memory_bytes": 3 * GIB}]
    assert "12288 MiB free   3072 MiB used   16384 MiB total" in inventory("-mem", plays="stranger").stdout


def test_properties_of_every_device_whatever_is_visible(inventory):
    devices = json.loads(inventory("--props", "--json", gpus=2, CUDA_VISIBLE_DEVICES="1").stdout)["devices"]
    assert [device["properties"]["grid_limits"] for device in devices] == [[5, 6, 7]] * 2
    assert re.search(r"Warp size +32\n", inventory("-props").stdout)


def test_inventory_of_mig_and_of_an_old_driver(inventory, old_driver):
    devices = json.loads(inventory("--json", gpus=2, plays="mig").stdout)["devices"]
    assert [(device["number"], device["uuid"][:3]) for device in devices] == [
        (0, "MIG"),
        (0, "MIG"),
        (1, "GPU"),
    ]
    (device,) = json.loads(inventory("--json", plays="stranger", LD_LIBRARY_PATH=old_driver).stdout)[
        "devices"
    ]
    assert (device["used_bytes"], device["processes"][0]["memory_bytes"]) == (4 * GIB, 3 * GIB)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"gpus": 0}, "no GPU"),
        ({"plays": "unloaded"}, "no NVIDIA driver"),
        ({"plays": "mismatch"}, "version mismatch"),
    ],
)
def test_inventory_says_what_is_missing(inventory, settings, words):
    result = inventory(**settings)
    assert (result.returncode, result.stdout) == (1, "")
    assert words in result.stderr


@pytest.mark.hardware
def test_a_machine_without_a_driver(sonde):
    if ctypes.util.find_library("nvidia-ml"):
        pytest.skip("this machine has NVIDIA's driver")
    result = sonde("gpu")
    assert result.returncode == 1
    assert "no NVIDIA driver" in result.stderr
    run = sonde.profile("sleep", "0.2")
    assert "GPU" not in run.stderr + reasons(run)
    assert run.json["gpu"]["devices"] == []


def test_watch_looks_again(stand_ins, tmp_path):
    command = [SONDE, "gpu", "--watch", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=stand_ins.environment(tmp_path)) as watch:
        used = [json.loads(watch.stdout.readline())["devices"][0]["used_bytes"]]
        (tmp_path / f"context.0.{os.getpid()}").touch()
        while len(used) < 20 and not used[-1]:
            used.append(json.loads(watch.stdout.readline())["devices"][0]["used_bytes"])
        watch.terminate()
    assert (used[0], used[-1]) == (0, GIB)


@pytest.mark.sanitize
def test_readings_keep_the_job_apart_from_a_stranger(play):
    run = play("basics", "rest", "rest", plays="stranger hot")
    (device,) = run.json["gpu"]["devices"]
    assert (device["memory_max_bytes"], device["job_memory_bytes"]) == (4 * GIB, GIB)
    assert (device["utilisation_mean_percent"], device["power_mean_w"]) == (80, 200)
    assert (device["other_processes"], device["throttled_by"]) == (1, "heat")
    assert (device["throttled_clock_percent"], device["power_capped_s"]) == (pytest.approx(60, abs=0.1), 0)
    assert "GPU 0 was throttled to 60% of its top clock rate" in run.stderr
    assert device["energy_j"] == pytest.approx(200 * run.json["wall_s"], rel=0.2)
    assert "These include 1 other process. This job's own memory: 1.0 GiB" in run.stderr
    assert {row["utilisation_percent"] for row in run.json["gpu"]["timeline"]} == {80}


def test_devices_are_matched_by_uuid(play):
    run = play("second_device", "basics", "rest", gpus=8, CUDA_VISIBLE_DEVICES="6,2,5")
    devices = {row["number"]: (row["used"], row["busy_s"] is not None) for row in run.json["gpu"]["devices"]}
    assert devices == {2: (True, True), 5: (False, False), 6: (True, False)}
    assert re.search(r"GPU 5 .* never used", run.stderr)


@pytest.mark.parametrize(("plays", "own_bytes", "others"), [("", GIB, 0), ("stranger", None, 1)])
def test_host_pids_in_a_container(play, plays, own_bytes, others):
    (device,) = play("rest", "rest", plays=f"host-pids {plays}").json["gpu"]["devices"]
    assert (device["used"], device["job_memory_bytes"], device["other_processes"]) == (
        True,
        own_bytes,
        others,
    )


def test_clients_of_mps_have_their_memory_and_its_server_is_no_stranger(play, tmp_path):
    (tmp_path / "nvidia-cuda-mps-server").symlink_to(shutil.which("cat"))
    with subprocess.Popen([tmp_path / "nvidia-cuda-mps-server"], stdin=subprocess.PIPE) as server:
        (device,) = play("rest", STAND_IN_MPS=server.pid).json["gpu"]["devices"]
    assert (device["job_memory_bytes"], device["other_processes"]) == (GIB, 0)


def test_mig_has_memory_and_kernels_but_no_utilisation(play):
    used, unused = play("basics", "rest", plays="mig").json["gpu"]["devices"]
    assert (used["utilisation_mean_percent"], used["energy_j"], used["job_memory_bytes"]) == (None, None, GIB)
    assert used["busy_s"] > 0
    assert not unused["used"]


def test_an_old_driver_has_no_energy(play, old_driver):
    (device,) = play("rest", LD_LIBRARY_PATH=old_driver).json["gpu"]["devices"]
    assert (device["energy_j"], device["job_memory_bytes"]) == (None, GIB)


@pytest.mark.parametrize(
    ("plays", "rests", "words"), [("crash", 1, "crashed"), ("hang", 7, "stopped answering")]
)
def test_nvml_costs_nothing_else_when_it_fails(play, plays, rests, words):
    run = play("basics", *["rest"] * rests, plays=plays)
    assert words in reasons(run)
    assert (run.json["complete"], run.json["gpu"]["operations"]) == (True, 113)
    assert run.json["waits"]


def test_ranks_share_one_reading_of_a_gpu(sonde, stand_ins, tmp_path):
    launch = {"PMIX_NAMESPACE": tmp_path.name + str(os.getpid())}
    command = [SONDE, "-q", "-o", tmp_path / "ranks.sonde", stand_ins.job, "streams", "rest", "rest"]
    ranks = [
        subprocess.Popen(command, env=stand_ins.environment(tmp_path, PMIX_RANK=rank, **launch))
        for rank in range(3)
    ]
    assert [rank.wait() for rank in ranks] == [0, 0, 0]
    whole = json.loads(sonde("report", tmp_path / "ranks.sonde", "--json").stdout)
    (device,) = whole["gpu"]["devices"]
    assert (whole["gpu"]["operations"], device["job_memory_bytes"], device["other_processes"]) == (
        12,
        3 * GIB,
        0,
    )
    assert device["energy_j"] == pytest.approx(200 * whole["wall_s"], rel=0.25)

    for rank in range(3):
        gpu = json.loads(sonde("report", tmp_path / "ranks.sonde", "--json", "--rank", rank).stdout)["gpu"]
        assert gpu["operations"] == 4
        (seen,) = gpu["devices"]
        assert (seen["energy_j"], seen["busy_s"]) == (device["energy_j"], device["busy_s"])


@pytest.mark.sanitize
def test_work_is_exact_and_has_its_lines(play):
    run = play("basics", "forks")
    gpu = run.json["gpu"]
    wanted = {"name": "scale<float>", "calls": 110, "time_s": 220e-6, "grid": "99", "block": "128x2"}
    wanted |= {"registers": 64, "shared_bytes": 512, "occupancy_percent": 50}
    assert {key: gpu["kernels"][0][key] for key in wanted} == wanted
    copies = [
        (row["direction"], row["host_memory"], row["bytes"], row["bytes_per_s"]) for row in gpu["copies"]
    ]
    assert copies == [("host to device", "pinned", 4000, 2e9), ("host to device", "pageable", 1000, 1e9)]
    calls = {"often": 100, "seldom": 10, "pageable": 1, "pinned": 1}
    assert {mark: at_line(gpu["lines"], "job.c", mark) for mark in calls} == calls
    assert "scale<float>" in run.stderr
    for view in ("gpus", "gpu-timeline", "kernels", "copies", "gpu-lines", "gpu-waits", "gpu-idle"):
        assert run.report(f"--{view}")


def test_stacks_that_differ_in_any_frame_are_told_apart(play):
    run = play("branches")
    assert run.json["gpu"]["operations"] == 8192
    trace = json.loads(run.sonde("export", run.profile, "--format", "perfetto", "-o", "-").stdout)
    assert sum(event.get("name") == "branching" for event in trace["traceEvents"]) == 8192
    assert [at_line(run.json["gpu"]["lines"], "job.c", mark) for mark in ("left", "right")] == [4096, 4096]


@pytest.mark.parametrize("count", [30, 90000])
def test_python_lines(sonde, stand_ins, tmp_path, count):
    run = sonde.profile(sys.executable, PROGRAMS / "gpu/job.py", count, env=stand_ins.environment(tmp_path))
    lines = run.json["gpu"]["lines"]
    small, third, large = (at_line(lines, "job.py", mark) for mark in ("small", "third", "large"))
    assert (small + third, large) == (count + count // 3, count)
    assert third == pytest.approx(count / 3, rel=DRAW_ERROR if count > 30 else 0)
    estimated = run.json["gpu"]["estimated_operations"] + run.json["gpu"]["untraced_operations"]
    assert ("are estimated" in run.stderr) == (estimated > 0)


@pytest.fixture
def profile_r_job(sonde, stand_ins, tmp_path):
    need("Rscript")
    stand_ins.build("for_r.c")
    command = ["Rscript", PROGRAMS / "gpu/job.R", stand_ins.folder / "for_r.so"]
    return lambda count: sonde.profile(*command, count, env=stand_ins.environment(tmp_path)).json["gpu"]


@pytest.mark.parametrize("count", [30, 30000])
def test_r_lines(profile_r_job, count):
    gpu = profile_r_job(count)
    small, third, large = (at_line(gpu["lines"], "job.R", mark) for mark in ("small", "third", "large"))
    assert (small + third, large) == (count + count // 3, count)
    assert third == pytest.approx(count / 3, rel=DRAW_ERROR if count > 30 else 0)
    assert at_line(gpu["waits"], "job.R", "wait") == 1


def test_walks_keep_to_their_budget_at_any_rate_of_ticks(profile_r_job):
    assert profile_r_job(30000)["estimated_operations"] > 0


def test_streams_overlap_and_the_host_waits(play):
    gpu = play("streams").json["gpu"]
    assert gpu["work_s"] == 0.8
    assert 0.2 <= gpu["devices"][0]["busy_s"] < 0.4
    assert at_line(gpu["waits"], "job.c", "wait", "time_s") > 0.1


def test_a_launch_that_finds_the_queue_full_is_a_wait(play):
    gpu = play("eager", plays="full").json["gpu"]
    held_s = at_line(gpu["waits"], "job.c", "held", "time_s")
    assert 0.2 < held_s <= 0.4
    assert gpu["launch_s"] < held_s / 2 < gpu["wait_s"]


def test_idle_time_is_charged_to_what_ran_then(play):
    gpu = play("idle").json["gpu"]
    assert gpu["devices"][0]["busy_s"] == pytest.approx(0.36, abs=1e-4)
    assert gpu["devices"][0]["idle_s"] >= 0.36
    in_driver = at_line(gpu["idle"], "job.c", "busy", "time_s")
    assert in_driver < sum(row["time_s"] for row in gpu["idle"]) / 3


def test_totals_stay_exact_when_the_timeline_is_thinned(play):
    run = play("many", options=["--gpu-trace", "all"])
    gpu = run.json["gpu"]
    assert (gpu["operations"], gpu["work_s"], gpu["spans_thinned"]) == (400000, 0.04, True)
    assert gpu["devices"][0]["busy_s"] == pytest.approx(0.04, rel=0.01)
    assert (gpu["spans"] < 120000, gpu["untraced_operations"]) == (True, 0)
    assert "thinned" in run.stderr


def test_work_that_never_ends_has_no_time(play):
    run = play("unfinished")
    assert [(row["calls"], row["time_s"]) for row in run.json["gpu"]["kernels"]] == [(1, None)]
    assert "had not ended" in run.stderr


def test_a_killed_job_keeps_its_work(play):
    run = play("basics", "rest", "rest", "die", status=-9)
    assert run.json["gpu"]["operations"] == 113
    assert "last moment" in reasons(run)


def test_threads_of_a_killed_job_are_last_seen_though_its_end_is_slow(play):
    rows = play("die_slowly", status=-9).json["positions"]
    doomed = [row for row in rows if row["function"] == "vanish"]
    assert sorted(row["tid"] == row["pid"] for row in doomed) == [False, True]


def test_time_in_a_launch_stub_belongs_to_the_launch(sonde, stand_ins, tmp_path):
    stand_ins.build("stubs.cpp")
    run = sonde.profile(stand_ins.folder / "stubs", env=stand_ins.environment(tmp_path))
    for mark in ("plain", "templated", "inlined"):
        assert at_line(run.json["gpu"]["lines"], "stubs.cpp", mark) == 1
        assert at_line(run.json["own_lines"], "stubs.cpp", mark, "self_s") > 0.05


def test_folding_keeps_the_figures_of_a_gpu(play, sonde):
    run = play("basics", "idle", "rest", "idle", "rest", "rest", "rest", plays="stranger hot")
    whole = run.json["gpu"]
    assert sonde("merge", run.profile).returncode == 0
    folded = json.loads(sonde("report", run.profile / "merged.prof", "--json").stdout)["gpu"]
    del whole["devices"][0]["memory_sd_bytes"]
    assert {key: folded["devices"][0][key] for key in whole["devices"][0]} == pytest.approx(
        whole["devices"][0], rel=1e-4
    )
    assert folded["kernels"] == whole["kernels"]
    assert len(folded["timeline"]) < len(whole["timeline"])
    assert (folded["spans"], folded["spans_thinned"]) == (0, True)


def test_a_job_that_skips_its_exit_handlers_loses_nothing(play):
    run = play("basics", "leave")
    assert run.json["gpu"]["operations"] == 113
    assert "last moment" not in reasons(run)


@pytest.fixture(scope="module")
def ranges(stand_ins):
    stand_ins.build("ranges.c")
    return stand_ins.folder / "ranges"


def regions_of(run):
    return {(row["name"], row["parent"], row["calls"]) for row in run.json["regions"]}


def test_nvtx_ranges_are_regions(sonde, ranges):
    run = sonde.profile(ranges, "pushed")
    inner = {("wide é € 😀", "outer", 3), ("registered", "outer", 1), ("deep", "outer", 300)}
    assert regions_of(run) == {("outer", None, 1), *inner}
    assert "still open" not in run.stderr


def test_each_nvtx_domain_has_its_own_stack(sonde, ranges):
    run = sonde.profile(ranges, "domains")
    assert run.stdout.split() == ["0", "-1", "1", "0", "1", "0"]
    inner = {("first", "whole", 1), ("crossing", "first", 1), ("second", "whole", 1), ("inside", "second", 1)}
    assert regions_of(run) == {("whole", None, 1), *inner}
    assert "was ended with it" in run.stderr


@pytest.mark.sanitize
def test_nvtx_ranges_that_are_started_and_ended_are_timed(sonde, ranges):
    run = sonde.profile(ranges, "started")
    assert regions_of(run) == {("overlapping", None, 2), ("handed on", None, 1), ("child's", None, 1)}
    regions = {row["name"]: row for row in run.json["regions"]}
    assert regions["overlapping"]["min_s"] < 0.2 <= regions["handed on"]["total_s"]
    assert regions["handed on"]["total_s"] < regions["overlapping"]["max_s"]
    assert "only timed" in reasons(run)


@pytest.mark.parametrize("flags", ["", "-DLINKED libcupti.so.13", "-DLINKED libcupti.so.13 -Wl,-z,now"])
def test_a_program_that_profiles_itself_gets_cupti(sonde, stand_ins, tmp_path, flags):
    stand_ins.build("job.c", f"cc -O1 {{src}} -o {tmp_path}/own {flags} libcuda.so.1 -ldl")
    run = sonde.profile(tmp_path / "own", "basics", "profile_itself", env=stand_ins.environment(tmp_path))
    assert run.stdout == "0 7\n"
    assert run.json["gpu"]["operations"] == 113
    assert "began to profile itself" in reasons(run)


@pytest.mark.parametrize(
    ("plays", "words"),
    [
        ("nsight", "another profiler"),
        ("unsupported", "NOT_SUPPORTED"),
        ("cupti-14", "newer than CUDA 13"),
        ("cupti-11", "older than CUDA 11.8"),
    ],
)
def test_cupti_costs_nothing_else_when_it_fails(play, plays, words):
    run = play("idle", plays=plays)
    assert words in reasons(run)
    assert run.seconds("think") > 0
    assert run.json["gpu"]["operations"] is None


def test_the_cupti_of_a_python_package_comes_first(sonde, stand_ins, tmp_path):
    packages = tmp_path / "site-packages"
    (packages / "nvidia/cuda_cupti/lib").mkdir(parents=True)
    shutil.copy(stand_ins.folder / "libcupti.so.13", packages / "nvidia/cuda_cupti/lib/libcupti.so.12")
    shutil.copy(stand_ins.folder / "libnvidia-ml.so.1", packages / "extension.so")
    script = (
        f"import ctypes; ctypes.CDLL('{packages}/extension.so'); ctypes.CDLL('libcuda.so.1').cuInit(0);"
        "print(*{line.split()[-1] for line in open('/proc/self/maps') if 'libcupti' in line})"
    )
    run = sonde.profile(sys.executable, "-c", script, env=stand_ins.environment(tmp_path))
    assert run.stdout == f"{packages}/nvidia/cuda_cupti/lib/libcupti.so.12\n"


def test_tracing_can_be_turned_off(play):
    run = play("basics", "rest", options=["--no-gpu-trace"])
    assert (run.json["gpu"]["kernels"], run.json["gpu"]["devices"][0]["used"]) == ([], True)
    assert "not traced" in run.stderr


def test_other_tools_keep_the_drivers_slot(sonde, tmp_path):
    def named(*command, **variables):
        lines = sonde.profile(*command, env=os.environ | variables).stdout.splitlines()
        return [Path(line).name for line in lines if line.startswith("CUDA_INJECTION64_PATH=")]

    shutil.copy(shutil.which("env"), tmp_path / "ncu")
    assert named("env") == ["libsonde-cuda.so"]
    assert named("env", CUDA_INJECTION64_PATH="/opt/tool.so") == ["tool.so"]
    assert named("sh", "-c", "./ncu env; true") == []


def test_under_nsight_compute_the_job_runs_alone(sonde, tmp_path):
    result = sonde(
        "sh", "-c", "echo $LD_PRELOAD; exit 3", env=os.environ | {"NV_COMPUTE_PROFILER_PERFWORKS_DIR": "/opt"}
    )
    assert (result.returncode, result.stdout, list(tmp_path.iterdir())) == (3, "\n", [])
    assert "nothing is profiled" in result.stderr
