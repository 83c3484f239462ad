"""COMPUTE_PROFILE logs: written against stand-ins for NVIDIA's libraries, and merged."""

import json
import os
import random
import re
import socket
import subprocess

import pytest

from harness import BUILD, need
from stand_in import StandIns

HEAD = "# CUDA_PROFILE_LOG_VERSION 2.0\n# CUDA_DEVICE 0 Tesla K20X\n"


@pytest.fixture(scope="module")
def stand_ins(tmp_path_factory):
    return StandIns(tmp_path_factory.mktemp("stand-ins"))


@pytest.fixture
def log(sonde, stand_ins, tmp_path):
    """Runs some steps of job.c with the log on."""

    def profile(*steps, **settings):
        environment = stand_ins.environment(tmp_path, **{"COMPUTE_PROFILE": 1} | settings)
        return sonde.profile(stand_ins.job, *(steps or ["basics"]), env=environment)

    return profile


def names(folder):
    return sorted(path.name for path in folder.glob("*.log"))


def rows_of(path):
    return [line for line in path.read_text().splitlines() if not line.startswith(("#", "NV_Warning"))]


def merged(sonde, *paths):
    result = sonde("report", *paths, "--json")
    assert result.returncode == 0, result.stderr
    return {(row["name"], row["rank"]): row for row in json.loads(result.stdout)}


def test_the_usual_log_replaces_an_old_one(sonde, log, tmp_path):
    path = tmp_path / "compute_profile_0.log"
    path.write_text("of an earlier run\n")
    os.utime(path, (1, 1))
    assert log("basics", "forks").json["gpu"]["operations"] == 113
    assert names(tmp_path) == [path.name]
    assert path.read_text().startswith(
        "# CUDA_PROFILE_LOG_VERSION 2.0\n# CUDA_DEVICE 0 Stand-in\n# CUDA_CONTEXT 1\n"
    )
    titles, first, *_, last = rows_of(path)
    assert titles == "method,gputime,cputime,occupancy"
    assert re.fullmatch(
        r"method=\[ _Z5scaleIfEvPT_ ] gputime=\[ 1.000 ] cputime=\[ \d+\.\d{3} ] occupancy=\[ 0.500 ] ", first
    )
    assert re.fullmatch(r"method=\[ memcpyHtoD ] gputime=\[ 2.000 ] cputime=\[ \d+\.\d{3} ] ", last)
    row = merged(sonde, path)["scale<float>", 0]
    assert (row["calls"], row["time_s"], row["longest_s"]) == (110, 220e-6, 101e-6)


def test_one_stripe_on_lustre_without_its_library_in_the_job(log, build, tmp_path):
    loads = tmp_path / "loads"
    lustre = {"LD_PRELOAD": build("ranks/lustre.c"), "STRIPE_LOG": tmp_path / "stripes"}
    log(**lustre, LD_DEBUG="files", LD_DEBUG_OUTPUT=loads)
    wanted = "".join(path.read_text() for path in tmp_path.glob("loads.*"))
    assert "libcupti" in wanted
    assert "liblustreapi" not in wanted
    assert f"{tmp_path}/compute_profile_0.log new 0 -1 1 0\n" in (tmp_path / "stripes").read_text()


def test_no_log_unless_it_is_asked_for(log, tmp_path):
    log(COMPUTE_PROFILE=0)
    assert names(tmp_path) == []


def test_options_choose_columns_and_the_rest_are_named(sonde, log, tmp_path):
    supported = "memtransfersize\n# a remark\rstreamID\r\n\n gridsize3d\rregperthread\nmemtransferdir\n"
    (tmp_path / "options").write_text(f"l2_read_misses\n{supported}enableonstart 0\n")
    run = log(COMPUTE_PROFILE_CONFIG="options", CUDA_PROFILE_CSV=1)
    path = tmp_path / "compute_profile_0.log"
    titles, first, *_, last = (re.sub(r"^(\w+,[\d.]+),[\d.]+", r"\1,CPU", row) for row in rows_of(path))
    assert titles == (
        "method,gputime,cputime,gridsizeX,gridsizeY,gridsizeZ,regperthread,occupancy,streamid,"
        "memtransfersize,memtransferdir"
    )
    assert (first, last) == (
        "_Z5scaleIfEvPT_,1.000,CPU,8,1,1,64,0.500,0",
        "memcpyHtoD,2.000,CPU,,,,,,0,4000,0",
    )
    for text in (path.read_text(), run.report("--json")):
        assert "not supported: l2_read_misses" in text
        assert "not supported: enableonstart 0" in text
    assert merged(sonde, path)["memcpyHtoD", 0]["bytes"] == 5000


@pytest.mark.parametrize(
    ("pattern", "wanted"),
    [
        ("%h-%r-%d.log", ["HOST-5-0.log", "HOST-5-1.log"]),
        ("one.log", ["one_5.1.log", "one_5.log"]),
        ("%d_%p%%.log", ["0_PID%.log", "1_PID%.log"]),
    ],
)
def test_names_keep_ranks_and_contexts_apart(log, tmp_path, pattern, wanted):
    rank = {"PMIX_RANK": 5, "PMIX_NAMESPACE": f"{tmp_path.name}{os.getpid()}"}
    run = log("basics", "second_device", "basics", gpus=2, COMPUTE_PROFILE_LOG=pattern, **rank)
    pid = str(run.json["processes"][0]["pid"])
    assert names(tmp_path) == [
        name.replace("HOST", socket.gethostname()).replace("PID", pid) for name in wanted
    ]


def test_a_log_that_another_process_is_writing_is_left_alone(log, tmp_path):
    path = tmp_path / "compute_profile_0.log"
    path.write_text("theirs\n")
    os.utime(path, (2**32, 2**32))
    log()
    assert (path.read_text(), len(names(tmp_path))) == ("theirs\n", 2)


def test_the_log_of_a_quiet_process_is_left_alone(sonde, log, tmp_path):
    log("basics", "spawns")
    calls = [sum(row["calls"] for row in merged(sonde, name).values()) for name in names(tmp_path)]
    assert sorted(calls) == [4, 113]


@pytest.mark.sanitize
@pytest.mark.parametrize(
    "text",
    [
        "method,gputime,cputime \n _Z1kv , 3 ,2 \n",
        '"# CUDA_DEVICE 0 a, b",,\n"GPUtime","method","cputime"\n,,\n"3","_Z1kv","2"\n',
        "method=[ _Z1kv ] gputime=[ 3 ] cputime=[ 2 ]\n",
    ],
)
def test_logs_that_were_filtered_or_saved_again(sonde, tmp_path, text):
    (tmp_path / "saved_1.log").write_text(text)
    row = merged(sonde, "saved_1.log")["k", 1]
    assert (row["symbol"], row["time_s"], row["cpu_s"]) == ("_Z1kv", 3e-6, 2e-6)


def test_a_log_that_cannot_be_had_says_why(log, tmp_path):
    run = log(COMPUTE_PROFILE_LOG="missing/folder.log", COMPUTE_PROFILE_CONFIG="absent")
    assert "missing/folder.log: No such file" in run.report("--json")
    assert "absent: No such file" in run.report("--json")
    assert run.json["gpu"]["operations"] == 113
    log(plays="nsight")
    assert (
        "NV_Warning: nothing is logged, since another profiler"
        in (tmp_path / "compute_profile_0.log").read_text()
    )


def test_fortran_ranks_without_the_launcher(sonde, stand_ins, tmp_path):
    need("mpif90.mpich", "mpirun.mpich")
    libraries = BUILD / "lib"
    stand_ins.build(
        "named_log.f90",
        f"mpif90.mpich {{src}} -o named libcuda.so.1 -L{libraries} -lsonde -Wl,-rpath,{libraries}",
    )
    environment = stand_ins.environment(tmp_path, COMPUTE_PROFILE=1, UCX_TLS="self,sm")
    command = ["mpirun.mpich", "-launcher", "fork", "-iface", "lo", "-n", "2", stand_ins.folder / "named"]
    subprocess.run(command, env=environment, cwd=tmp_path, check=True, timeout=60)
    assert names(tmp_path) == ["compute_profile_0.log", "compute_profile_1.log"]
    assert {key: row["calls"] for key, row in merged(sonde, *names(tmp_path)).items()} == {
        ("step", 0): 1,
        ("step", 1): 2,
    }


@pytest.mark.sanitize
def test_old_logs_of_both_forms_merge(sonde, tmp_path):
    (tmp_path / "cuda_profile_3.log").write_text(
        f"NV_Warning: an option is ignored\n{HEAD}timestamp,method,gputime,cputime,occupancy\r\n"
        "timestamp=[ 1.5 ] method=[ _Z4axpyPfS_ ] gputime=[ 40 ] gridsize=[ 64, 1 ] occupancy=[ 0.750 ] \r\n"
        "method=[ _Z4axpyPfS_ ] gputime=[ 20.000 ] occupancy=[ 0.250 ]"
    )
    (tmp_path / "cuda_profile_12.log").write_text(
        f"{HEAD}gpustarttimestamp,method,gputime,cputime,occupancy,memtransfersize\n"
        "14a0,_Z4axpyPfS_,5.5,9.5,1.0\n14b0,memcpyHtoD,2.4,11.25,,4096\n"
    )
    rows = merged(sonde, *names(tmp_path))
    assert list(rows) == [("axpy", 3), ("axpy", 12), ("memcpyHtoD", 12)]
    assert [rows["axpy", 3][key] for key in ("calls", "time_s", "cpu_s", "occupancy_percent")] == [
        2,
        60e-6,
        None,
        50,
    ]
    assert rows["memcpyHtoD", 12]["bytes"] == 4096
    assert re.search(r"axpy +3 +2 ", sonde("report", *names(tmp_path)).stdout)


@pytest.mark.sanitize
@pytest.mark.parametrize(
    ("head", "paths", "sources"),
    [
        (
            "",
            ["a/cuda_profile_0.log", "b/cuda_profile_0.log"],
            ["a/cuda_profile_0.log", "b/cuda_profile_0.log"],
        ),
        ("", ["alpha_0.log", "beta_0.log"], ["alpha_0.log", "beta_0.log"]),
        ("", ["a/cuda_profile_0.log", "b/cuda_profile_1.log"], [None, None]),
        ("# SONDE_RANK 4\n", ["one.log", "again/one.log"], ["./", "again/"]),
        ("# SONDE_RANK 4\n", ["one.log", "one.1.log"], [None]),
    ],
)
def test_logs_are_one_rank_only_if_they_belong_together(sonde, tmp_path, head, paths, sources):
    for path in paths:
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text(f"{HEAD}{head}method,gputime\nk,1\n")
    rows = json.loads(sonde("report", *paths, "--json").stdout)
    assert [(row["from"], row["calls"]) for row in rows] == [(each, 2 // len(sources)) for each in sources]
    assert (" from " in sonde("report", *paths).stdout) == any(sources)


@pytest.mark.sanitize
@pytest.mark.parametrize(
    "row", ["k,fast,1\n", "k,-1,1\n", "k,nan\n", "k\n", "k,1,2,3\n", "method=[ k ] gputime=[ 1\n", "k,1"]
)
def test_a_malformed_row_is_named(sonde, tmp_path, row):
    (tmp_path / "bad.log").write_text(f"{HEAD}method,gputime,cputime\ngood,1,1\n{row}")
    result = sonde("report", "bad.log", "--json")
    assert result.returncode == 1
    assert "bad.log:5: " in result.stderr
    assert [each["name"] for each in json.loads(result.stdout)] == ["good"]


@pytest.mark.parametrize("label", ["Total", "TOTAL", "total:", '"Grand Total"', "Total time", "Sum"])
def test_a_total_that_was_added_by_hand_is_no_kernel(sonde, tmp_path, label):
    rows = f"sum,1,1,0.5\nTotal,2,1,1\ntotal_energy,4,1\n{label},7,3,1.5\n{label},7\n"
    (tmp_path / "edited.log").write_text(f"{HEAD}method,gputime,cputime,occupancy\n{rows}")
    result = sonde("report", "edited.log", "--json")
    assert re.findall(r"edited.log:(\d+): .* a total of other rows", result.stderr) == ["7", "8"]
    times = {row["name"]: row["time_s"] for row in json.loads(result.stdout)}
    assert times == {"sum": 1e-6, "Total": 2e-6, "total_energy": 4e-6}


@pytest.mark.parametrize("option", ["--rank", "--thread", "--process", "--region"])
def test_a_selection_in_logs_is_refused(sonde, tmp_path, option):
    (tmp_path / "cuda_profile_1.log").write_text(f"{HEAD}method,gputime\nk,1\n")
    result = sonde("report", option, "0", "cuda_profile_1.log")
    assert (result.returncode, result.stdout) == (125, "")
    assert "logs are read whole" in result.stderr


@pytest.mark.sanitize
def test_damaged_logs_are_refused_or_read(sonde, tmp_path):
    whole = (
        f"{HEAD}method,gputime,cputime\n_Z1kv,1,2\nmethod=[ _Z1kv ] gputime=[ 1.0 ] cputime=[ ] \n".encode()
    )
    chance = random.Random(5)
    for _ in range(40):
        damaged = bytearray(whole)
        for _ in range(4):
            damaged[chance.randrange(len(whole))] = chance.choice(b"\0\n,=[] 9e\xff")
        (tmp_path / "damaged.log").write_bytes(damaged)
        result = sonde("report", "damaged.log")
        assert result.returncode == 0 or (result.returncode == 1 and "damaged.log" in result.stderr)
    (tmp_path / "other.log").write_text("Epoch 1\n")
    assert "is not a COMPUTE_PROFILE log" in sonde("report", "other.log").stderr
