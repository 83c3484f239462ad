"""A rank's figures and notes are its own, and nothing outside the job is counted or saved."""

import json
import os
import subprocess
import sys

import pytest

from harness import SONDE, Run, need, need_that, wait_until
from linking import LINK

OUTSIDER = "NOT-PART-OF-THE-JOB"


def start_rank(sonde, rank, *command, prefix=()):
    variables = {"FLUX_TASK_RANK": str(rank), "FLUX_JOB_SIZE": "2", "FLUX_JOB_ID": sonde.folder.name}
    words = [*prefix, SONDE, "--quiet", "-o", "two.sonde", *command]
    return subprocess.Popen(words, cwd=sonde.folder, env=os.environ | variables)


def rank_of(sonde, rank):
    return json.loads(Run(sonde, sonde.folder / "two.sonde", 0, "", "").report("--json", "--rank", rank))


def beside(sonde, build, role, prefix=()):
    """Rank 1 works after rank 0 has done its worst, and is the first to end if rank 0 waits for that."""
    program = build("ranks/neighbour.c", f"gcc -O1 -g {{src}} -o {{exe}} {LINK}")
    try:
        worker = start_rank(sonde, 1, program, "works", prefix=prefix)
        wait_until((sonde.folder / "waiting").exists)
        other = start_rank(sonde, 0, program, role, prefix=prefix)
        if role != "floods":
            other.wait(60)
            (sonde.folder / "go").touch()
        assert worker.wait(60) == 0
    finally:
        (sonde.folder / "go").touch()
        (sonde.folder / "over").touch()
    assert other.wait(60) == 0

    clean = rank_of(sonde, 1)
    assert [region["calls"] for region in clean["regions"]] == [1] * 300
    assert all(region["name"].startswith("step") for region in clean["regions"])
    assert "hot_spot" in [row["name"] for row in clean["functions"]]
    assert clean["samples"]["lost"] == 0
    for trouble in ("overwrote", "than fit", "faster than"):
        assert trouble not in str(clean["unavailable"])
    return rank_of(sonde, 0)


def test_a_child_that_outlives_its_rank_does_not_count_into_another(sonde, build):
    assert beside(sonde, build, "leaves")["left_running"] == 1


def test_a_stray_write_damages_only_its_own_rank(sonde, build):
    assert "overwrote" in str(beside(sonde, build, "scribbles")["unavailable"])


def test_a_rank_that_fills_its_channel_has_the_loss_and_the_notes(sonde, build):
    need("prlimit")
    # The limit makes the channels small.
    flooded = beside(sonde, build, "floods", prefix=["prlimit", f"--as={160 << 20}"])
    assert flooded["samples"]["lost"] > 0
    assert {"Some samples", "Counts of some regions"} <= {row["what"] for row in flooded["unavailable"]}


def test_ranks_that_run_different_scripts_keep_their_own_functions(sonde):
    script = (
        "import os, time\n"
        "def {0}():\n"
        "    while time.process_time() < 0.3 or not os.path.exists('{1}'):\n"
        "        sum(range(9999))\n"
        "        time.process_time() > 0.15 and open('{0}', 'w').close()\n"
        "{0}()"
    )
    names = ["first", "second"]
    ranks = [
        start_rank(sonde, rank, sys.executable, "-c", script.format(names[rank], names[1 - rank]))
        for rank in range(2)
    ]
    assert [process.wait(60) for process in ranks] == [0, 0]
    for rank, name in enumerate(names):
        assert {row["name"] for row in rank_of(sonde, rank)["functions"]} & set(names) == {name}


@pytest.mark.parametrize(
    "container",
    [
        "unshare --pid --fork",
        "unshare --pid --ipc --fork",
        "bwrap --unshare-all --dev-bind / /",
        "bwrap --unshare-all --dev-bind / / --proc /proc",
    ],
)
def test_pids_in_a_container_are_not_taken_for_those_outside(sonde, container):
    need("unshare", container.split()[0])
    outer = ["unshare", "--map-root-user", "--pid", "--fork", "--kill-child", "--mount-proc"]
    if subprocess.run([*outer, *container.split(), "true"], check=False).returncode:
        pytest.skip("namespaces cannot be made here")
    # The outsiders have the pids 1 to 5, as the job's processes have in their container.
    script = f'for i in 1 2 3 4; do sh -c "sleep 60; :" {OUTSIDER} & done; "$@"; :'
    prefix = [*outer, "sh", "-c", script, OUTSIDER]
    run = sonde.profile(*container.split(), "sh", "-c", "(sleep 0.3; :); :", prefix=prefix)
    commands = [" ".join(row["command"]) for row in run.json["processes"]]
    assert any("sleep 0.3" in command for command in commands)
    assert not [command for command in commands if OUTSIDER in command or "sleep 60" in command]


def test_a_helper_that_worked_and_then_waits_is_no_busy_process_left_behind(sonde):
    helper = "import os, time\nwhile time.process_time() < 0.4: pass\nprint(flush=True)\nos.read(3, 1)"
    reader, writer = os.pipe()
    script = f'("$0" -c "$1" 3<&{reader} 2>&- &) | head -n 1; sleep 1.3'
    try:
        run = sonde.profile("bash", "-c", script, sys.executable, helper, pass_fds=[reader])
    finally:
        os.close(reader)
        os.close(writer)
    assert (run.json["left_running"], "behind" in run.stderr) == (1, False)


def test_nor_is_the_resource_tracker_of_joblib(sonde):
    has_joblib = subprocess.run([sys.executable, "-c", "import joblib"], check=False).returncode == 0
    need_that(has_joblib, "joblib is not installed")
    # The child holds the tracker's pipe open, so that the tracker is sure to outlive the command.
    script = (
        "import os, time; from joblib import *\n"
        "print(Parallel(n_jobs=2)(delayed(abs)(-i) for i in range(3)), flush=True)\n"
        "pid = os.getpid()\n"
        "if os.fork() == 0:\n"
        "    while os.getppid() == pid: time.sleep(0.05)\n"
        "    time.sleep(0.5); os._exit(0)"
    )
    run = sonde.profile(sys.executable, "-c", script)
    assert run.stdout == "[0, 1, 2]\n"
    assert any("resource_tracker" in row["command"][-1] for row in run.json["processes"])
    assert "behind" not in run.report()
