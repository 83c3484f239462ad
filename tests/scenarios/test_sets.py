"""`sonde report` and `sonde html` of many profiles. A real array is in test_hosts.py."""

import csv
import json
import os
import random
import shutil
import signal
import subprocess
import time

import pytest

from harness import BUILD, ROOT, Sonde, control_group, line_of, started, wait_until

TASK = "sets/task.c"
ENDINGS = {2: "crash", 4: "fail", 5: "fail"}
LARGE = 6


def as_task(index, job=77, **more):
    slurm = {"ARRAY_JOB_ID": job, "ARRAY_TASK_ID": index, "ARRAY_TASK_COUNT": 10, "JOB_ID": 1000 + index}
    slurm |= {"CPUS_ON_NODE": 4, "CPUS_PER_TASK": 4, "MEM_PER_NODE": 4096} | more
    return os.environ | {f"SLURM_{name}": str(value) for name, value in slurm.items()}


def task_input(sonde, index, ending="ok", size=200_000):
    (sonde.folder / f"in_{index}.txt").write_text(f"{ending} {'x' * size}")
    return f"in_{index}.txt"


def report(sonde, *words):
    result = sonde("report", *words, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


@pytest.fixture(scope="module")
def array(tmp_path_factory, build):
    """Tasks 0 to 9, of which 8 never started."""
    sonde = Sonde(tmp_path_factory.mktemp("array"))
    for index in {*range(10)} - {8}:
        name = task_input(sonde, index, ENDINGS.get(index, "ok"), 4_000_000 if index == LARGE else 200_000)
        sonde("-q", build(TASK), name, env=as_task(index))
    return sonde


@pytest.fixture(scope="module")
def generated(array, tmp_path_factory):
    """300 tasks: 25 to 49 are on a slow host, and of each 100, the 7th is large and the 13th fails."""
    folder = tmp_path_factory.mktemp("generated")
    subprocess.run([BUILD / "bench/bench_many_tasks", profile_of(array, LARGE), "300", folder], check=True)
    return folder


def profile_of(array, index):
    (profile,) = array.folder.glob(f"task-*-77_{index}-{os.uname().nodename.split('.')[0]}.sonde")
    return profile


def test_each_run_has_the_figures_of_its_own_report(array):
    runs = report(array, ".")["runs"]
    assert [run["task"] for run in runs] == [0, 1, 2, 3, 4, 5, 6, 7, 9]
    for run in runs:
        alone = report(array, run["profile"])
        assert run["profile"] == profile_of(array, run["task"]).name
        for key in ("slurm_job", "task", "host", "ending", "exit_code", "signal", "wall_s", "command"):
            assert run[key] == alone[key]
        assert run["cpu_s"] == pytest.approx(alone["user_s"] + alone["system_s"], abs=1e-5)
        assert run["peak_bytes"] == alone["memory_bytes"]["max"]
    rows = list(csv.DictReader(array("report", ".", "--csv").stdout.splitlines()))
    assert [(row["profile"], float(row["wall_s"])) for row in rows] == [
        (run["profile"], run["wall_s"]) for run in runs
    ]


def test_the_summary_says_which_tasks_failed_and_why_and_what_to_ask_for(array):
    text = array("report", ".").stdout
    assert (
        "6 succeeded and 3 failed, on 1 host, in Slurm job 77.\n1 task of the array has no profile here: 8."
        in text
    )
    assert f"task 2: crashed with SIGSEGV, at task.c:{line_of(TASK, 'crash')}" in text
    assert "tasks 4-5: exit 3\n" in text
    assert "To run them again: --array=2,4-5\n" in text
    assert "\n#SBATCH --cpus-per-task=1 --mem=100M --time=0:02:00 --array=0-5,7,9\n" in text
    assert "\n#SBATCH --cpus-per-task=1 --mem=200M --time=0:02:00 --array=6\n" in text
    assert "may need more than this" in text
    assert "core-hours (75%)" in text
    assert len(text.splitlines()) <= 40
    large = report(array, ".")["runs"][LARGE]
    assert (large["cause"], large["line"]) in [
        ("large-input", line_of(TASK, "hot")),
        ("more-memory", line_of(TASK, "held")),
    ]


def test_one_runs_cores_are_not_advised_beside_the_request(array):
    assert "idle-cores" in {row["id"] for row in report(array, profile_of(array, LARGE))["findings"]}
    assert not {"idle-cores", "allocation"} & {row["id"] for row in report(array, ".")["findings"]}


def test_a_link_is_no_second_run_and_a_name_can_be_pasted(array, sonde):
    shutil.copytree(profile_of(array, 4), sonde.folder / "a;b c")
    (sonde.folder / "a link to it").symlink_to("a;b c")
    assert [run["profile"] for run in report(sonde, ".")["runs"]] == ["a;b c"]
    assert "To look at one: sonde report 'a;b c'\n" in sonde("report", ".").stdout


def test_lines_and_files_are_added_up_over_the_runs(array):
    whole = report(array, ".")
    alone = [report(array, run["profile"]) for run in whole["runs"]]
    hot_s = sum(
        row["self_s"] for run in alone for row in run["own_lines"] if row["line"] == line_of(TASK, "hot")
    )
    (hot,) = (row for row in whole["own_lines"] if row["line"] == line_of(TASK, "hot"))
    assert hot["time_s"] == pytest.approx(hot_s, abs=1e-4)
    assert {row["name"]: row["runs"] for row in whole["files"]}["in_*.txt"] == 9
    assert report(array, ".", "--own-lines") == whole["own_lines"]


def test_waits_over_many_runs_have_no_share(sonde):
    for index in range(2):
        sonde("-q", "sleep", "0.3", env=as_task(index))
    assert {row["percent"] for row in report(sonde, ".")["waits"]} == {None}  # threads wait side by side


def test_the_order_and_repeats_of_the_operands_do_not_matter(array, generated):
    paths = sorted(generated.iterdir())
    expected = report(array, generated)
    shuffler = random.Random(1)
    for _ in range(3):
        words = [*paths, *shuffler.sample(paths, 5)]
        shuffler.shuffle(words)
        assert report(array, *words) == expected


def test_a_slow_host_and_large_inputs_stand_out_of_many(array, generated):
    whole, exact = report(array, generated), report(array, generated, "--all")
    assert {row["cause"]: row["array"] for row in whole["outliers"]} == {
        "slow-host": "25-49",
        "large-input": "7,107,207",
    }
    assert whole["failed_array"] == "13,113,213"
    assert (whole["summed_runs"] < 100, exact["summed_runs"]) == (True, 300)
    assert whole["own_lines"][0]["time_s"] == pytest.approx(exact["own_lines"][0]["time_s"], rel=0.02)


def test_running_damaged_and_unrelated_profiles_are_named_and_the_rest_reported(array, sonde, build):
    for index in (0, 1, 3, 4):
        shutil.copytree(profile_of(array, index), sonde.folder / f"t{index}")
    cut = sonde.folder / "t3/rank-0.prof"
    cut.write_bytes(cut.read_bytes()[:-9])
    (sonde.folder / "empty.sonde").mkdir()
    sonde("-o", "other", "sleep", "0")
    sonde("-o", "again", build(TASK), task_input(sonde, 4), env=as_task(4, job=78))
    with started(sonde, build(TASK), task_input(sonde, 0, "hang")) as (process, run):
        process.stdout.readline()
        wait_until(lambda: sonde("report", run.profile).returncode == 0)
        whole, text, table = report(sonde, "."), sonde("report", ".").stdout, sonde("report", ".", "--csv")
    left_out = {
        "empty.sonde": "damaged",
        "t3": "damaged",
        "other": "unrelated",
        "run1.sonde": "running",
        "t4": "ran-again",
    }
    assert {row["profile"]: row["cause"] for row in whole["left_out"]} == left_out
    assert [run["profile"] for run in whole["runs"]] == ["t0", "t1", "again"]
    for words in (
        "run1.sonde: still running",
        "other: another program, as in `sleep 0`",
        "77_4: failed, but",
    ):
        assert words in text
        assert words in table.stderr


def test_a_task_that_reaches_its_time_limit_is_given_more(array, sonde, build):
    now = int(time.time())
    environment = as_task(8, JOB_START_TIME=now - 3545, JOB_END_TIME=now + 55)
    with started(sonde, build(TASK), task_input(sonde, 8, "hang"), env=environment) as (process, run):
        process.stdout.readline()
        wait_until(
            lambda: f"task.c:{line_of(TASK, 'hang')}" in sonde("report", run.profile, "--where").stdout
        )
        process.terminate()
        process.communicate()
    text = sonde("report", array.folder, run.profile).stdout
    assert f"task 8: reached the time limit, last at task.c:{line_of(TASK, 'hang')}" in text
    assert "#SBATCH --cpus-per-task=1 --mem=4096M --time=2:00:00 --array=8\n" in text


@pytest.mark.hardware
def test_a_task_that_runs_out_of_memory_is_given_more(array, sonde, build):
    name, environment = task_input(sonde, 8, "greedy"), as_task(8, MEM_PER_NODE=200)
    with control_group("memory", {"memory.limit_in_bytes": "200M"}, {"memory.max": "200M"}) as inside:
        run = sonde.profile(build(TASK), name, prefix=inside, env=environment, status=-signal.SIGKILL)
    whole = report(sonde, array.folder, run.profile)
    assert (whole["runs"][8]["cause"], whole["runs"][8]["line"]) == ("out-of-memory", line_of(TASK, "greedy"))
    assert (whole["requests"][-1]["array"], whole["requests"][-1]["guess"]) == ("8", True)
    assert whole["requests"][-1]["memory_bytes"] >= 400 << 20


def test_what_a_set_cannot_show_is_refused(array):
    ranks = sorted((ROOT / "tests/profiles/format-1-ranks").glob("*.prof"))
    for words, status, complaint in [
        (["report", ".", "--tree"], 125, "--tree is a view of one profile"),
        (["report", ".", "--from", "1"], 125, "read whole"),
        (["html", ".", "--rank", "0"], 125, "read whole"),
        (["report", *ranks], 1, "only one rank of a launch; name its folder"),
    ]:
        result = array(*words)
        assert (result.returncode, complaint in result.stderr) == (status, True), result.stderr


def test_the_page_sorts_the_runs_and_lists_those_of_a_bar(sonde, generated, browser):
    assert "Saved runs-4242.html" in sonde("html", generated).stderr
    browser.open(sonde.folder / "runs-4242.html")
    for request in report(sonde, generated)["requests"]:
        assert request["sbatch"] in browser.text("main")
    browser.call("click", "#sort-wall_s")
    assert {row["task"] for row in browser.rows()[:3]} == {"7", "107", "207"}
    browser.call("click", "#peak_bytes-23")
    assert [row["reason"] for row in browser.rows()] == ["a larger input"] * 3
    browser.call("click", "#all")
    assert len(browser.rows()) == 50
