"""The ranks of a launch on one host: how they are told apart, brought together and merged."""

import os
import re
import shutil
import signal
import struct
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness import ENDLESS_INPUT, SONDE, Run, children_of, collectors_in, need, wait_until
from launching import MPI_ENVIRONMENT, build_ring, only_profile, ranks_of, summaries_in

BOTH_MPIS = pytest.mark.parametrize("mpi", ["openmpi", "mpich"])
NOBODY = 65534

# What each launcher that is not installed here sets for rank R of N.
VARIABLES = {
    "pals": "PALS_RANKID={R} PALS_APID=4f0c",
    "flux": "FLUX_TASK_RANK={R} FLUX_JOB_SIZE={N} FLUX_JOB_ID=ƒ2a PMI_RANK={R} PMI_SIZE={N}",
    "intel": "PMI_RANK={R} PMI_SIZE={N} I_MPI_HYDRA_UUID=77aa",
    "mvapich": "MV2_COMM_WORLD_RANK={R} MV2_COMM_WORLD_SIZE={N} MPIRUN_ID=31",
    "mvapich3": "MVP_COMM_WORLD_RANK={R} MVP_COMM_WORLD_SIZE={N} MPIRUN_ID=31 PMI_ID={R}",
    "aprun": "ALPS_APP_PE={R} ALPS_APP_ID=812",
    "torchrun": "RANK={R} WORLD_SIZE={N} TORCHELASTIC_RUN_ID=none MASTER_ADDR=a MASTER_PORT=1 "
    "SLURM_PROCID=0 SLURM_STEP_ID=0 SLURM_JOB_ID=5 SLURM_STEP_NUM_TASKS=1",
}


@pytest.fixture(autouse=True)
def mpi_environment(monkeypatch):
    for name, value in MPI_ENVIRONMENT.items():
        monkeypatch.setenv(name, value)


def variables(launcher, rank, size):
    return dict(word.split("=") for word in VARIABLES[launcher].format(R=rank, N=size).split())


@contextmanager
def rank_started(sonde, rank, size, *words, launcher="flux", **extra):
    """Its input is a pipe, so `cat` runs until the block ends."""
    environment = os.environ | variables(launcher, rank, size) | extra
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([SONDE, *map(str, words)], cwd=sonde.folder, env=environment, **pipes) as process:
        yield process


def run_ranks(sonde, ranks, size, *words, **keywords):
    """One after another, with rank 0 last. Returns all that they said."""
    said = ""
    for rank in sorted(ranks, reverse=True):
        with rank_started(sonde, rank, size, *words, **keywords) as process:
            said += process.communicate()[1]
            assert process.returncode == 0, said
    return said


def mpirun(mpi, ranks):
    need(f"mpirun.{mpi}")
    return [f"mpirun.{mpi}", "-n", str(ranks)]


def problems_of(run):
    return " ".join(run.report().split())


@BOTH_MPIS
def test_one_collector_serves_the_ranks_and_their_children(sonde, build, mpi):
    script = f"{build_ring(build, mpi)} && echo ended && while [ ! -e go ]; do sleep 0.05; done"
    words = [*mpirun(mpi, 3), SONDE, "sh", "-c", script]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(words, cwd=sonde.folder, stdin=subprocess.DEVNULL, **pipes) as launcher:
        lines = sorted(launcher.stdout.readline() for _ in range(4))
        collectors = collectors_in(sonde.folder)
        (sonde.folder / "go").touch()
        said = launcher.communicate()[1]
    assert lines == ["ended\n"] * 3 + ["sum 3\n"]
    assert (launcher.returncode, len(collectors), summaries_in(said)) == (0, 1, 1)
    run = only_profile(sonde)
    assert sorted(path.name for path in run.profile.glob("[!.]*")) == [
        "launch",
        *(f"rank-{n}.prof" for n in range(3)),
    ]
    assert "work" in run.report("--rank=2", "--functions")
    wait_until(lambda: not collectors_in(sonde.folder))


@BOTH_MPIS
def test_launches_at_once_do_not_mix(sonde, mpi):
    def start(word):
        words = [*mpirun(mpi, 2), SONDE, "-q", "-o", "out.sonde", "sh", "-c", "sleep 0.2", word]
        (sonde.folder / word).mkdir()  # two of Open MPI's race to make its own folder
        environment = os.environ | {"TMPDIR": str(sonde.folder / word)}
        return subprocess.Popen(words, cwd=sonde.folder, stdin=subprocess.DEVNULL, env=environment)

    assert [launcher.wait() for launcher in [start(word) for word in "abc"]] == [0, 0, 0]
    runs = [Run(sonde, folder, 0, "", "") for folder in sonde.folder.glob("*.sonde")]
    assert sorted(run.json["command"][-1] for run in runs) == list("abc")
    assert all(run.json["complete"] and len(ranks_of(run)) == 2 for run in runs)


def test_ranks_that_run_sonde_twice_make_two_profiles(sonde):
    script = f"{SONDE} -o out echo first; {SONDE} -o out echo second"
    result = subprocess.run(
        [*mpirun("mpich", 3), "sh", "-c", script],
        cwd=sonde.folder,
        stdin=ENDLESS_INPUT,
        capture_output=True,
        text=True,
        check=True,
    )
    assert summaries_in(result.stderr) == 2
    for folder, word in (("out", "first"), ("out-2", "second")):
        run = Run(sonde, sonde.folder / folder, 0, "", "")
        assert (run.json["command"], len(ranks_of(run))) == (["echo", word], 3)


@pytest.mark.sanitize
def test_ranks_may_run_different_programs(sonde):
    result = sonde(*mpirun("mpich", 1), "true", ":", "-n", 2, SONDE, "sleep", 0)
    assert (result.returncode, summaries_in(result.stderr)) == (0, 1)
    assert "3 ranks of true : sleep 0 " in result.stderr
    assert sorted(ranks_of(only_profile(sonde))) == [0, 1, 2]


@pytest.mark.parametrize("launcher", VARIABLES)
def test_other_launchers_variables(sonde, launcher):
    assert summaries_in(run_ranks(sonde, range(3), 3, "true", launcher=launcher)) == 1
    run = only_profile(sonde)
    assert sorted(ranks_of(run)) == [0, 1, 2]
    assert run.json["complete"]


def test_a_launcher_that_is_a_script_is_followed_behind_a_wrapper(sonde):
    torchrun = sonde.folder / "torchrun"
    settings = VARIABLES["torchrun"].format(R="$rank", N=2)
    torchrun.write_text(f'#!/bin/sh\nfor rank in 0 1; do {settings} "$@" & done; wait; exit 3\n')
    torchrun.chmod(0o755)
    run = sonde.profile("timeout", "20", "env", "A=1", torchrun, "sleep", 0, status=3)
    assert (run.json["command"], sorted(ranks_of(run))) == (["sleep", "0"], [0, 1])


@pytest.mark.parametrize("name", ["nowhere", "false", "/bin/false"])
def test_a_program_that_runs_under_another_name_is_not_started_again(sonde, build, name):
    result = sonde(*mpirun("mpich", 2), build("ranks/renames.c"), name, "-c", 'echo "$0"')
    assert (result.returncode, result.stdout.split()) == (0, [name, name])


@pytest.mark.parametrize(
    "more",
    [
        "",
        "SLURM_STEP_ID=-5",
        "SLURM_STEP_ID=4294967290",
        "SLURM_STEP_ID=-5 SLURM_STEP_NUM_TASKS=4 PALS_RANKID=2 PALS_APID=4.0",
        "SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=4 SLURM_STEP_TASKS_PER_NODE=2(x2) SLURM_GTIDS=0 SLURM_NODEID=0",
    ],
)
def test_a_batch_script_is_no_rank(sonde, more):
    batch = f"SLURM_PROCID=0 SLURM_NTASKS=8 SLURM_JOB_ID=5 {more}".split()
    run = sonde.profile("true", prefix=["env", *batch])
    assert run.json["complete"]
    assert [path.name for path in run.profile.iterdir()] == ["rank-0.prof"]


@pytest.mark.parametrize("launcher", sorted(set(VARIABLES) - {"torchrun"}))
def test_the_variables_that_a_batch_script_began_with_make_no_rank(sonde, launcher):
    batch = ["sh", "-c", 'SLURM_PROCID=0 SLURM_TASK_PID=$$ "$@"; true', "-"]
    run = sonde.profile("true", prefix=batch, env=os.environ | variables(launcher, 1, 4))
    assert [path.name for path in run.profile.iterdir()] == ["rank-0.prof"]


def test_a_prolog_is_no_rank_under_slurms_plugin_for_cray(sonde):
    task = "SLURM_PROCID=$rank SLURM_STEP_NUM_TASKS=2 SLURM_JOB_ID=7 SLURM_STEP_ID=0 PALS_APID=7.0"
    task += " PALS_RANKID=$rank PMI_RANK=$rank PMI_SIZE=2"
    prolog = "SLURM_SCRIPT_CONTEXT=prolog_task SLURM_TASK_PID=1 /bin/true"
    srun = sonde.folder / "srun"
    srun.write_text(f'#!/bin/sh\nfor rank in 0 1; do {task} {prolog}; {task} "$@"; done\n')
    srun.chmod(0o755)
    run = sonde.profile(srun, "sleep", 0)
    assert (run.json["command"], sorted(ranks_of(run))) == (["sleep", "0"], [0, 1])


def test_pals_tells_its_size_in_a_file(sonde):
    (sonde.folder / "apinfo").write_bytes(struct.pack("i3QiQQiQQi80x", 5, *[1] * 9, 3))
    run_ranks(sonde, [0, 1], 3, "-q", "true", launcher="pals", PALS_APINFO="apinfo")
    assert "rank 2 of 3 is missing" in problems_of(only_profile(sonde))


@pytest.mark.alone
def test_a_late_rank_is_waited_for_where_the_size_is_unknown(sonde):
    with rank_started(sonde, 0, 2, "true", launcher="aprun") as first:
        wait_until(lambda: list(sonde.folder.glob("*.sonde/rank-0.prof")))
        time.sleep(0.1)
        run_ranks(sonde, [1], 2, "true", launcher="aprun")
        assert "2 ranks of true" in first.communicate()[1]


@BOTH_MPIS
def test_the_first_rank_under_sonde_names_those_that_are_not(sonde, mpi):
    words = [*mpirun(mpi, 1), "true", ":", "-n", "2", SONDE, "sleep", "0"]
    pipes = {"stdin": ENDLESS_INPUT, "capture_output": True, "text": True}
    said = subprocess.run(words, cwd=sonde.folder, check=True, **pipes).stderr
    assert (summaries_in(said), "2 ranks of sleep 0" in said) == (1, True)
    assert "rank 0 of 3 is missing" in " ".join(said.split())


def test_a_launcher_that_starts_nothing_leaves_nothing(sonde):
    result = sonde(*mpirun("mpich", 1)[:1], "--version")
    assert (result.returncode, "HYDRA" in result.stdout) == (0, True)
    assert "started no rank" in result.stderr
    assert not list(sonde.folder.iterdir())


def test_mpi_corrects_the_launchers_numbers(sonde, build):
    script = f'RANK=$((1 - PMI_RANK)) WORLD_SIZE=2 TORCHELASTIC_RUN_ID=x exec {SONDE} "$0"'
    words = [*mpirun("mpich", 2), "sh", "-c", script, build_ring(build, "mpich")]
    subprocess.run(words, cwd=sonde.folder, capture_output=True, check=True)
    folder = only_profile(sonde).profile
    assert list(ranks_of(Run(sonde, folder / "rank-0.prof", 0, "", ""))) == [1]
    assert only_profile(sonde).json["complete"]


@pytest.mark.parametrize("mpi", ["openmpi", "mpich"])
def test_each_launch_of_a_script_gets_a_profile_beside_its_own(sonde, build, mpi):
    script = 'mkdir work; cd work; "$1" -n 1 true; "$@"; "$1" --version >/dev/null; exit 3'
    ring = build_ring(build, mpi)
    result = sonde("-o", "out.sonde", "--rate=500", "sh", "-c", script, "-", *mpirun(mpi, 3), ring)
    assert (result.returncode, result.stdout) == (3, "sum 3\n")
    folders = {folder.name: Run(sonde, folder, 0, "", "") for folder in sonde.folder.rglob("*.sonde")}
    assert set(folders) == {"out.sonde", "out-ranks.sonde", "out-ranks-2.sonde"}
    run = folders["out-ranks-2.sonde"]
    assert [row["compute_s"] > 0 for row in ranks_of(run).values()] == [True] * 3
    assert run.json["complete"]
    assert run.json["samples"]["count"] > 350 * run.seconds("work")
    assert re.findall(r"Saved in (\S+)", result.stderr) == ["out.sonde", "out-ranks-2.sonde"]
    assert "see out-ranks-2.sonde" in problems_of(folders["out.sonde"])
    assert sonde("report").stdout.startswith("3 ranks of")


@pytest.mark.parametrize(
    "mishap", ["", "export SONDE_RATE=fast", "SONDE_LEDGER=$PWD/log", "SONDE_PROGRAM=/no", "ulimit -f 0"]
)
def test_a_scripts_launcher_is_started_as_it_is_bare(sonde, mishap):
    (sonde.folder / "log").write_text("kept")
    launcher = sonde.folder / "srun"
    shown = 'echo "$0" "$@" $(($PPID == $PARENT)); cat /proc/$$/comm; ls /proc/$$/fd; trap'
    launcher.write_text(f"#!/bin/bash -e\n{shown}\n")
    launcher.chmod(0o755)
    script = [
        "sh",
        "-c",
        f"{mishap}\ntrap '' URG PIPE; PARENT=$$ PATH=.:$PATH srun -n 'two words' ''; echo $?",
    ]
    bare = subprocess.check_output(script, cwd=sonde.folder, text=True, stderr=subprocess.STDOUT)
    result = sonde("-q", *script)
    assert (result.stdout, result.stderr) == (bare, "")
    assert (sonde.folder / "log").read_text() == "kept"
    assert only_profile(sonde).json["command"][0] == "sh"


def test_a_sonde_on_the_launchers_line_keeps_its_options(sonde):
    sonde.profile("sh", "-c", '"$@"; true', "-", *mpirun("mpich", 2), SONDE, "-qo", "inner.sonde", "true")
    assert sorted(folder.name for folder in sonde.folder.iterdir()) == ["inner.sonde", "run1.sonde"]
    assert list(ranks_of(Run(sonde, sonde.folder / "inner.sonde", 0, "", ""))) == [0, 1]


def test_a_script_whose_launcher_is_unknown_is_told_how_to_see_ranks(sonde, build):
    hydra = Path(shutil.which(mpirun("mpich", 3)[0])).resolve()
    (sonde.folder / "start").symlink_to(hydra)
    (sonde.folder / "hydra_pmi_proxy").symlink_to(hydra.with_name("hydra_pmi_proxy"))
    run = sonde.profile("sh", "-c", './start -n 3 "$0"; true', build_ring(build, "mpich"))
    assert "put sonde next to the launcher" in problems_of(run)
    assert run.seconds("work") > 0.1
    (rank,) = run.json["ranks"]
    assert rank["compute_s"] is None
    lives_s = 100 * rank["mpi_s"] / rank["mpi_percent"]
    assert rank["wall_s"] < lives_s < 3 * rank["wall_s"]
    assert sum(row["percent"] for row in run.json["mpi"]) == pytest.approx(rank["mpi_percent"], abs=0.1)


@pytest.mark.parametrize(("name", "is_blamed"), [("orted", False), ("helper", True)])
def test_a_singletons_daemon_is_no_busy_process_left_behind(sonde, name, is_blamed):
    (sonde.folder / name).symlink_to("/bin/sh")
    spin = "i=0; while [ $((i += 1)) -lt 200000 ]; do :; done; echo > spun; while [ -e spun ]; do :; done"
    script = f"./{name} -c '{spin}' >/dev/null 2>&1 & until [ -e spun ]; do sleep 0.05; done"
    try:
        run = sonde.profile("sh", "-c", script)
    finally:
        (sonde.folder / "spun").unlink()
    assert ("left busy processes" in problems_of(run)) == is_blamed


def test_cores_that_ranks_share_count_once(sonde):
    cores = sorted(os.sched_getaffinity(0))[:2]
    for rank, mask in enumerate([cores[:1], cores]):
        prefix = ["taskset", "-c", ",".join(map(str, mask))]
        assert sonde("-q", "true", prefix=prefix, env=os.environ | variables("flux", rank, 2)).returncode == 0
    assert re.search(rf"of {len(cores)} cores? busy", only_profile(sonde).report())


@pytest.mark.parametrize(("launcher", "folders"), [("torchrun", 2), ("flux", 1)])
def test_a_gap_in_an_old_profile_is_filled_only_where_ids_never_come_again(sonde, launcher, folders):
    run_ranks(sonde, [0], 2, "-q", "true", launcher=launcher)
    (file,) = sonde.folder.glob("*.sonde/rank-0.prof")
    os.utime(file, (0, file.stat().st_mtime - 600))
    run_ranks(sonde, [1], 2, "-q", "true", launcher=launcher)
    assert len(list(sonde.folder.glob("*.sonde"))) == folders


def torchrun_agent(host, launch):
    return {"GROUP_RANK": str(host), "TORCHELASTIC_ERROR_FILE": f"{launch}{host}/attempt_0/0/error.json"}


def ranks_by_folder(sonde):
    folders = sorted(sonde.folder.glob("*.sonde"), key=lambda folder: len(folder.name))
    return [list(ranks_of(Run(sonde, folder, 0, "", ""))) for folder in folders]


def test_a_gap_is_not_filled_by_the_next_launch_on_that_host(sonde):
    for rank, launch in (0, "a"), (1, "b"):
        run_ranks(sonde, [rank], 4, "-q", "true", launcher="torchrun", **torchrun_agent(0, launch))
    assert ranks_by_folder(sonde) == [[0], [1]]


def test_a_rank_that_has_filled_a_gap_follows_its_launch(sonde):
    run_ranks(sonde, [0], 2, "-q", "true", launcher="torchrun", **torchrun_agent(0, "a"))
    with rank_started(sonde, 1, 2, "-q", "cat", launcher="torchrun", **torchrun_agent(1, "b")):
        wait_until(lambda: list(sonde.folder.glob("*.sonde/rank-1.prof")))
        run_ranks(sonde, [0], 2, "-q", "true", launcher="torchrun", **torchrun_agent(0, "b"))
    assert ranks_by_folder(sonde) == [[0], [0, 1]]


def test_a_gap_is_not_filled_long_after_the_collectors_were_killed(sonde):
    run_ranks(sonde, [0], 2, "-q", "true", launcher="torchrun", **torchrun_agent(0, "a"))
    (file,) = sonde.folder.glob("*.sonde/rank-0.prof")
    os.truncate(file, file.stat().st_size - 1)
    os.utime(file, (0, file.stat().st_mtime - 600))
    run_ranks(sonde, [1], 2, "-q", "true", launcher="torchrun", **torchrun_agent(1, "b"))
    assert ranks_by_folder(sonde) == [[0], [1]]


def test_launches_of_torchrun_on_one_host_differ_by_their_agent(sonde):
    for rank, agent in (0, "a"), (1, "a"), (2, "b"):
        more = {"LOCAL_WORLD_SIZE": "3", "TORCHELASTIC_ERROR_FILE": f"{agent}/attempt_0/{rank}/error.json"}
        run_ranks(sonde, [rank], 3, "-q", "true", launcher="torchrun", **more)
    assert sorted(len(list(folder.glob("*.prof"))) for folder in sonde.folder.glob("*.sonde")) == [1, 2]


@BOTH_MPIS
@pytest.mark.parametrize(
    ("mishap", "spelling"), [("abort", "behind"), ("crash", "behind"), ("abort", "before")]
)
def test_a_failed_rank_leaves_a_merged_report(sonde, build, mpi, mishap, spelling):
    ring = build_ring(build, mpi)
    words = [*mpirun(mpi, 3), SONDE, ring] if spelling == "behind" else [SONDE, *mpirun(mpi, 3), ring]
    result = subprocess.run(
        [*words, mishap], cwd=sonde.folder, capture_output=True, text=True, check=False, timeout=60
    )
    assert result.returncode == 7 if mishap == "abort" else result.returncode
    # In the other cases, the launcher may stop listening as soon as it has killed the ranks.
    is_heard = spelling == "before" or (mpi, mishap) == ("mpich", "crash")
    assert is_heard <= summaries_in(result.stderr) <= 1, result.stderr
    wait_until(lambda: not collectors_in(sonde.folder))
    run = only_profile(sonde)
    assert sorted(ranks_of(run)) == [0, 1, 2]
    assert run.seconds("work") > 0.15


@pytest.mark.sanitize
def test_a_rank_ends_at_once_and_the_last_one_speaks(sonde):
    with rank_started(sonde, 1, 2, "sh", "-c", "echo ready; cat") as last:
        last.stdout.readline()
        with rank_started(sonde, 0, 2, "sh", "-c", "exit 3") as first:
            assert (first.communicate()[1], first.returncode) == ("", 3)
        assert summaries_in(last.communicate()[1]) == 1
    assert only_profile(sonde).json["exit_code"] == 3


def test_the_summary_does_not_wait_for_a_rank_elsewhere(sonde):
    # With another rate, it has another collector.
    with rank_started(sonde, 1, 2, "--rate=10", "sh", "-c", "echo ready; cat") as slow:
        slow.stdout.readline()
        said = " ".join(run_ranks(sonde, [0], 2, "true").split())
        assert f"run `sonde report {only_profile(sonde).profile.name}`" in said
        assert slow.communicate()[1] == ""
    assert only_profile(sonde).json["complete"]


def test_the_ranks_run_on_when_their_collector_is_killed(sonde):
    with rank_started(sonde, 0, 2, "sh", "-c", "echo ready; cat; exit 4") as rank:
        rank.stdout.readline()
        (collector,) = collectors_in(sonde.folder)
        assert collector not in children_of(rank.pid).values()
        os.kill(collector, signal.SIGKILL)
        assert "the collector ended before the job did" in rank.communicate()[1]
    assert rank.returncode == 4


@pytest.mark.skipif(os.geteuid() != 0, reason="acting as another user needs root")
def test_another_user_is_turned_away_from_the_collector(sonde):
    knock = """if True:
        import os, socket, sys
        os.setuid(int(sys.argv[2]))
        client = socket.socket(socket.AF_UNIX)
        client.connect("\\0" + sys.argv[1])
        print(len(client.recv(99)))"""
    with rank_started(sonde, 0, 2, "sh", "-c", "echo ready; cat") as rank:
        rank.stdout.readline()
        (collector,) = collectors_in(sonde.folder)
        own = {link.readlink().name for link in Path(f"/proc/{collector}/fd").iterdir()}
        sockets = re.findall(r"(\d+) @(sonde-\S+)", Path("/proc/net/unix").read_text())
        (name,) = {name for inode, name in sockets if f"socket:[{inode}]" in own}
        told = [
            int(subprocess.check_output([sys.executable, "-c", knock, name, str(user)]))
            for user in (0, NOBODY)
        ]
    assert told[0] > 0
    assert told[1] == 0


@pytest.mark.skipif(os.geteuid() != 0, reason="acting as another user needs root")
def test_another_users_folder_is_not_joined(sonde):
    run_ranks(sonde, [1], 2, "-q", "-o", "out", "true")
    os.chown(sonde.folder / "out", NOBODY, NOBODY)
    run_ranks(sonde, [0], 2, "-q", "-o", "out", "true")
    assert not (sonde.folder / "out/rank-0.prof").exists()
    assert (sonde.folder / "out-2").stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize("extra", [{}, {"STRIPE_REFUSED": "1"}])
def test_each_ranks_file_gets_one_stripe_before_it_is_opened(sonde, build, extra):
    library = build("ranks/lustre.c")
    extra = extra | {"STRIPE_LOG": str(sonde.folder / "log")}
    run_ranks(sonde, range(2), 2, "-o", "out.sonde", "true", LD_PRELOAD=str(library), **extra)
    calls = (sonde.folder / "log").read_text().splitlines()
    assert sorted(calls) == [
        f"{sonde.folder}/out.sonde/{name} new 0 -1 1 0"
        for name in (".reported", "launch", "rank-0.prof", "rank-1.prof")
    ]
    assert only_profile(sonde).json["complete"]


@pytest.mark.sanitize
def test_a_damaged_file_and_one_from_another_run_are_named_and_left_out(sonde):
    run_ranks(sonde, range(5), 5, "-q", "-o", "out.sonde", "true")
    run_ranks(sonde, [0], 5, "-q", "-o", "other", "true", FLUX_JOB_ID="other")
    folder = sonde.folder / "out.sonde"
    shutil.copy(sonde.folder / "other/rank-0.prof", folder)
    shutil.copy(folder / "rank-1.prof", folder / "rank-7.prof")
    damaged = bytearray((folder / "rank-2.prof").read_bytes())
    damaged[-20] ^= 1
    (folder / "rank-2.prof").write_bytes(damaged)
    run = only_profile(sonde)
    assert sorted(ranks_of(run)) == [1, 3, 4]
    assert not run.json["complete"]
    for words in (
        "rank-0.prof is from another run",
        "rank-2.prof is damaged",
        "rank-7.prof holds rank 1",
        "ranks 0, 2 of 5 are missing",
    ):
        assert words in problems_of(run)


@pytest.mark.sanitize
def test_a_merge_is_the_same_alone_and_shared(sonde, build):
    sonde("-q", "-o", "out.sonde", *mpirun("mpich", 5), build_ring(build, "mpich"), "none", 0.03)
    run, merged = only_profile(sonde), sonde.folder / "out.sonde/merged.prof"
    (run.profile / "rank-3.prof").write_text("spoilt")
    before, names = run.json, {path.name for path in run.profile.iterdir()}
    files = []
    for prefix in ([], mpirun("mpich", 2), mpirun("openmpi", 7)):
        result = sonde("merge", prefix=prefix)
        assert (result.returncode, result.stdout.count("Merged 4 ranks")) == (0, 1), result.stderr
        assert "rank-3.prof" in result.stderr
        files.append(merged.read_bytes())
    assert files[0] == files[1] == files[2]
    assert {path.name for path in run.profile.iterdir()} == names | {"merged.prof"}

    for path in run.profile.glob("rank-*"):
        path.unlink()
    after = only_profile(sonde).json
    for key in ("ranks", "functions", "lines", "mpi", "samples", "user_s", "wall_s", "complete"):
        assert after[key] == before[key]
    assert "rank-3.prof is not a sonde profile" in problems_of(run)


def test_a_running_job_is_not_merged(sonde):
    with rank_started(sonde, 0, 2, "-q", "sh", "-c", "echo ready; cat") as rank:
        rank.stdout.readline()
        wait_until(lambda: [path for path in sonde.folder.glob("*/rank-0.prof") if path.stat().st_size])
        result = sonde("merge")
    assert (result.returncode, "still running" in result.stderr) == (1, True)


def test_hundreds_of_ranks_are_folded_and_their_merged_file_is_used_while_it_is_fresh(sonde):
    settings = VARIABLES["flux"].format(R="$rank", N=300)
    script = f'for rank in $(seq 0 299); do {settings} "$0" -q true; done'
    subprocess.run(["sh", "-c", script, SONDE], cwd=sonde.folder, check=True)
    run = only_profile(sonde)
    assert (run.json["complete"], sorted(ranks_of(run))) == (True, list(range(300)))
    assert sonde("merge").returncode == 0
    (run.profile / "rank-5.prof").write_text("no longer read")
    assert only_profile(sonde).json == run.json
    (run.profile / "rank-5.prof").unlink()
    assert "rank 5 of 300 is missing" in problems_of(run)
