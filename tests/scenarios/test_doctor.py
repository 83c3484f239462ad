"""sonde doctor: each gap is made for real, and a run must agree with what it says."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from harness import BUILD, ROOT, SONDE, control_group, is_running, need, need_that, wait_until
from stand_in import StandIns

BARE = {"PATH": "/nowhere"}
DEPS = ROOT / ".deps"


def doctor(*options, prefix=(), env=BARE, program=SONDE, **keywords):
    """The rows by `what`. Every gap must have a cause, and a remedy unless the CPU lacks an event."""
    command = [
        *(shutil.which(word) or word for word in map(str, prefix)),
        program,
        "doctor",
        "--json",
        *options,
    ]
    result = subprocess.run(command, env=env, capture_output=True, check=True, timeout=60, **keywords)
    assert result.stderr == b""
    rows = json.loads(result.stdout)
    for gap in (row for row in rows if not row["works"]):
        assert gap["detail"]
        assert gap["remedy"] or "no such event" in gap["detail"]
    return {row["what"]: row for row in rows}


def assert_gap(row, cause, remedy):
    assert not row["works"]
    assert cause in row["detail"]
    assert remedy in row["remedy"]


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def build_library(path, source, *flags):
    subprocess.run(["cc", "-shared", "-xc", "-", "-o", path, *flags], input=source.encode(), check=True)


@pytest.fixture
def installed():
    """A copy of sonde that any user can reach, and that a test may damage."""
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o755)
        for folder in ("bin", "lib/sonde"):
            shutil.copytree(BUILD / folder, Path(name, folder))
        yield Path(name)


@pytest.fixture(scope="module")
def gpu(tmp_path_factory):
    return StandIns(tmp_path_factory.mktemp("stand-ins"))


def test_it_agrees_with_a_run_and_with_lscpu(sonde):
    need("lscpu", "taskset")
    rows, run = doctor(), sonde.profile("true").json
    assert rows["sampling"]["works"]
    assert rows["ptrace"]["works"]
    assert rows["tick rate"]["works"]
    assert rows["tick rate"]["detail"].startswith(f"{1 / run['samples']['period_s']:.0f} Hz")
    lines = subprocess.check_output(["lscpu", "--parse=socket,core,cpu"], text=True).splitlines()
    columns = zip(*(line.split(",") for line in lines if line[0] != "#"), strict=True)
    counted = re.findall(r"(\d+) (?:socket|core|thread)", rows["topology"]["detail"])
    assert counted == [str(len(set(column))) for column in columns]
    core = max(os.sched_getaffinity(0))
    assert f"1 thread ({core})" in doctor(prefix=["taskset", "-c", core])["allowed here"]["detail"]


@pytest.mark.hardware
def test_a_cgroups_limit():
    with control_group("cpu", {"cpu.cfs_quota_us": "50000"}, {"cpu.max": "50000"}) as inside:
        assert "the cgroup to the CPU time of 0.5" in doctor(prefix=inside)["allowed here"]["detail"]


def test_it_fits_a_screen_and_leaves_nothing(sonde):
    places = {"HOME": str(sonde.folder), "TMPDIR": str(sonde.folder)}
    result = sonde("doctor", env=places | {"PATH": "/usr/bin", "COLUMNS": "100"})
    lines = result.stdout.splitlines()
    assert (result.returncode, result.stderr, os.listdir(sonde.folder)) == (0, "", [])
    assert re.search(r"(?m)^yes --counters .*\bos\b", result.stdout)
    assert len(lines) <= 30
    assert max(map(len, lines)) <= 100


def test_a_bare_path():
    rows = doctor()
    for what in ("Python", "R", "launchers"):
        assert_gap(rows[what], "none is in PATH", "load its module")
    assert "Slurm" not in rows
    assert "job 7" in doctor(env=BARE | {"SLURM_JOB_ID": "7"})["Slurm"]["detail"]


@pytest.mark.hardware
@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_an_ordinary_user_with_perf_events_refused(installed, build):
    need("setpriv")
    user = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
    rows = doctor(
        prefix=[build("launch/confined.c"), "perf_event_open", *user], program=installed / "bin/sonde"
    )
    assert_gap(rows["perf events"], "seccomp filter refuses perf_event_open", "ask your administrator")
    assert all(rows[what]["works"] for what in ("sampling", "ptrace", "--counters os"))


@pytest.mark.parametrize(
    ("call", "what", "cause", "remedy"),
    [
        ("process_vm_readv", "ptrace", "seccomp filter refuses process_vm_readv", "SYS_PTRACE"),
        ("shmget", "sampling", "no shared memory", "System V"),
        ("timer_create", "sampling", "no CPU timer", "ulimit -i"),
    ],
)
def test_a_refused_call(build, call, what, cause, remedy):
    assert_gap(doctor(prefix=[build("launch/confined.c"), call])[what], cause, remedy)


def test_an_old_kernel(build):
    need("setarch")
    old = ["setarch", "--uname-2.6"]
    assert_gap(doctor(prefix=old)["kernel"], "Linux 2.6", "newer kernel")
    refused = doctor(prefix=[build("launch/confined.c"), "perf_event_open", *old])
    assert_gap(refused["kernel"], "EINTR", "perf events")


def test_an_install_that_is_not_whole(installed):
    libraries, program = installed / "lib/sonde", installed / "bin/sonde"
    (libraries / "libsonde-mpi.so").unlink()
    counted = [row["works"] for what, row in doctor(program=program).items() if what.startswith("MPI")]
    assert not any(counted)
    (libraries / "libsonde-agent.so").write_text("damaged")
    assert_gap(doctor(program=program)["sampling"], "does not load it", "install sonde again")
    (libraries / "libsonde-agent.so").unlink()
    assert_gap(doctor(program=program)["sampling"], "libsonde-agent.so", "install sonde again")


@pytest.mark.parametrize(
    ("folder", "abis"),
    [("mpich5", {"MPICH", "standard"}), ("openmpi5", {"Open MPI"})],
    ids=["mpich", "openmpi"],
)
def test_an_mpi_is_found_by_its_launcher(sonde, folder, abis):
    need(f"{DEPS}/{folder}/bin/mpirun")
    environment = {"PATH": f"{DEPS}/{folder}/bin", "HOME": str(sonde.folder)}  # Open MPI 5 needs a home
    rows = json.loads(sonde("doctor", "--json", env=environment).stdout)
    found = [row for row in rows if row["what"].startswith("MPI ") and f"/{folder}/" in row["detail"]]
    assert {re.search("; (.*) ABI", row["detail"])[1] for row in found} == abis
    assert all(row["works"] and re.search(r"5\.\d", row["what"]) for row in found)
    assert "mpirun" in next(row["detail"] for row in rows if row["what"] == "launchers")


def test_an_mpi_of_an_unknown_abi(tmp_path):
    build_library(tmp_path / "libmpi.so.12", "int PMPI_Type_commit(void) { return 0; }")
    assert_gap(doctor(env=BARE | {"LD_LIBRARY_PATH": str(tmp_path)})["MPI"], "ABI is unknown", "use an MPI")


def test_intel_mpi_is_run_also_inside_another_launch():
    need(f"{DEPS}/impi/bin/mpirun")
    rank = {"PMI_RANK": "1", "PMI_SIZE": "2", "PMI_FD": "99"}
    rows = json.loads(
        subprocess.check_output([SONDE, "doctor", "--json"], env=rank | {"PATH": f"{DEPS}/impi/bin"})
    )
    found = [row for row in rows if row["what"].startswith("MPI Intel")]
    assert {re.search("; (.*) ABI", row["detail"])[1] for row in found} == {"MPICH", "standard"}
    assert all(row["works"] and not row["untried"] for row in found)
    assert [row["untried"] for row in rows if row["what"] == "launchers"] == [True]


@pytest.mark.parametrize(
    ("soname", "cause", "remedy"),
    [("libmpi.so.12", "failed to start", "compute node"), ("libmpi.so.13", "ABI is unknown", "use an MPI")],
)
def test_an_mpi_that_looks_right_is_no_yes(tmp_path, soname, cause, remedy):
    asked = re.findall(r"each\((\w+),", (ROOT / "src/job/mpi/library.c").read_text())
    names = ["MPI_Init", "MPI_Finalize", "MPIR_Dup_fn", *(f"PMPI_{name}" for name in ["Type_commit", *asked])]
    source = "".join(f"int {name}() {{ return 1; }}" for name in names)
    build_library(tmp_path / "libmpi.so.12", source, f"-Wl,-soname,{soname}")
    assert_gap(doctor(env=BARE | {"LD_LIBRARY_PATH": str(tmp_path)})["MPI"], cause, remedy)


def test_every_python_is_walked(tmp_path):
    pythons = [*DEPS.glob("python3.*/bin/python3"), Path(sys.executable)]
    for number, python in enumerate(pythons):
        (tmp_path / f"python3.{number}").symlink_to(python)
    rows = doctor("--timeout", "50", env={"PATH": str(tmp_path)})
    for python in pythons:
        version = subprocess.check_output([python, "-V"], text=True).strip()
        assert rows[version + "t" * python.parts[-3].endswith("t")]["works"]


def test_r_is_walked():
    folders = [*DEPS.glob("r4.*/bin"), Path(shutil.which("Rscript") or "").parent]
    need_that((folders[0] / "Rscript").exists(), "R is not installed")
    for folder in folders if os.environ.get("SONDE_TEST_EVERY_R") else folders[:1]:
        rows = doctor(env={"PATH": f"{folder}:/usr/bin"})
        assert [row["works"] for what, row in rows.items() if re.fullmatch(r"R 4\.\d\.\d", what)] == [True]


def test_interpreters_that_cannot_be_walked(tmp_path, build):
    script(tmp_path / "python3.1", f"{build('app.c')}; echo 3.1.0; echo /")
    script(tmp_path / "python3.2", "kill -SEGV $$")
    script(tmp_path / "python3.3", "exit 127")
    rows = doctor(env={"PATH": str(tmp_path)})
    assert_gap(rows["Python 3.1.0"], "does not know", "3.9 to")
    assert_gap(rows["Python"], "python3.2; a trial crashed", "without sonde")


def test_what_hangs_is_given_up_and_killed(tmp_path):
    script(tmp_path / "Rscript", f"{shutil.which('sleep')} 100 & echo $! > {tmp_path}/pid; wait")
    pid_file = tmp_path / "pid"
    assert_gap(doctor("--timeout", "2", env={"PATH": str(tmp_path)})["R"], "no answer in time", "--timeout")
    wait_until(lambda: not is_running(int(pid_file.read_text())))
    pid_file.write_text("")
    with subprocess.Popen([SONDE, "doctor"], env={"PATH": str(tmp_path)}) as interrupted:
        pid = int(wait_until(pid_file.read_text))
        interrupted.send_signal(signal.SIGKILL)
    wait_until(lambda: not is_running(pid))


def test_gpus(gpu, tmp_path):
    rows = doctor(env=gpu.environment(tmp_path, gpus=2, **BARE))
    assert rows["GPU"]["works"]
    assert re.match(r"2 x .*, driver \d", rows["GPU"]["detail"])
    assert rows["CUPTI"]["works"]
    assert rows["CUPTI"]["detail"].startswith(f"{gpu.folder}/libcupti.so")


@pytest.mark.parametrize(
    ("plays", "what", "cause", "remedy"),
    [
        ("hang", "GPU", "no answer in time", "administrator"),
        ("crash", "GPU", "Segmentation fault", "administrator"),
        ("mismatch", "GPU", "version mismatch", "administrator"),
        ("unloaded", "GPU", "module is not loaded", "srun"),
        ("nsight", "CUPTI", "another profiler", "end the other"),
    ],
)
def test_gpu_gaps(gpu, tmp_path, plays, what, cause, remedy):
    limit = ["--timeout", "1"] if plays == "hang" else []
    assert_gap(doctor(*limit, env=gpu.environment(tmp_path, plays, **BARE))[what], cause, remedy)


def test_a_cupti_that_is_of_no_use(gpu, tmp_path):
    for major in (12, 13):
        build_library(tmp_path / f"libcupti.so.{major}", "int unrelated;")
    rows = doctor(env=gpu.environment(tmp_path, LD_LIBRARY_PATH=f"{tmp_path}:{gpu.folder}", **BARE))
    assert rows["GPU"]["works"]
    assert_gap(rows["CUPTI"], "libcupti lacks", "load a CUDA module")
