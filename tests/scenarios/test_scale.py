"""sonde scale on real runs. tests/unit/analysis/scaling.c has the exact checks, on generated profiles."""

import csv
import json
import os
import signal
import subprocess

import pytest

from harness import SONDE, Sonde, line_of, need
from launching import MPI_ENVIRONMENT

THREADS, RANKS = "scaling/threads.c", "scaling/ranks.c"
CAUSES = ["serial", "imbalance", "communication", "waiting", "slower_work", "startup", "no_core"]
ASLEEP = os.environ | {"SLEEP": "1", "OMP_WAIT_POLICY": "passive"}

two_cores = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="there is only one core")


def study(sonde, *words, status=0, **keywords):
    result = sonde("scale", "--json", *words, **keywords)
    assert result.returncode == status, result.stderr
    found = json.loads(result.stdout)
    for point in found["points"]:
        assert sum(point[f"{cause}_s"] for cause in CAUSES) == pytest.approx(point["lost_s"], abs=1e-3)
    for rows in (found["losses"], found["function_losses"]):
        assert sum(row["lost_s"] for row in rows) == pytest.approx(found["points"][-1]["lost_s"], abs=1e-3)
    return found | {"stderr": result.stderr}


def runs_of(found):
    return {point["cores"]: point["runs"] + point["dropped_runs"] for point in found["points"]}


def assert_losses(found, program, expected):
    """Within 3 points of the core time. A thread that lacks a core also keeps the other waiting."""
    point = found["points"][-1]
    margin_s = 0.03 * point["core_s"] + 2 * sum(abs(each["no_core_s"]) for each in found["points"])
    for comment, (cause, lost_s) in expected.items():
        rows = [row for row in found["losses"] if row["line"] == line_of(program, comment)]
        assert sum(row[f"{cause}_s"] for row in rows) == pytest.approx(lost_s, abs=margin_s), comment


@pytest.fixture(scope="module")
def waits(tmp_path_factory, build):
    """A study of timed waits in the folder `study`, and what it printed."""
    sonde = Sonde(tmp_path_factory.mktemp("waits"))
    words = ["--threads", "8,1,4,2", "--repeat", "1", "-o", "study", build(THREADS), 0.4, 1.2, 0, 0]
    return sonde, study(sonde, *words, env=ASLEEP)


def test_a_prediction_for_16_covers_the_true_time(waits):
    _, found = waits
    assert runs_of(found) == {1: 1, 2: 1, 4: 1, 8: 1}
    assert "run 4 of 4, with 8 threads" in found["stderr"]
    (prediction,) = found["predictions"]
    assert prediction["cores"] == 16
    assert prediction["wall_low_s"] < 0.4 + 1.2 / 16 < prediction["wall_high_s"]
    worst = found["losses"][0]
    assert (worst["line"], worst["cause"]) == (line_of(THREADS, "serial"), "serial code")
    assert found["recommended_cores"] == 2


def test_a_saved_study_reads_the_same_in_every_form(waits):
    sonde, found = waits
    assert study(sonde, "study")["points"] == found["points"]
    rows = list(csv.DictReader(sonde("scale", "study", "--csv").stdout.splitlines()))
    assert [float(row["speedup"]) for row in rows] == [point["speedup"] for point in found["points"]]
    text = sonde("scale", "study/").stdout
    assert "Predicted for 16 cores, not measured" in text
    assert text.splitlines()[-1].startswith("Ask for 2 cores: --cpus-per-task=2.")
    assert study(sonde, "study", "--efficiency", "25")["recommended_cores"] == 8
    assert study(sonde, "study", "--weak")["points"][1]["speedup"] == pytest.approx(
        2 * found["points"][1]["speedup"], abs=1e-3
    )


def test_threads_are_counted_where_no_name_tells(waits, sonde):
    for name, threads in {"a": 4, "b": 1}.items():
        subprocess.run(
            ["cp", "-r", waits[0].folder / f"study/threads-{threads}.sonde", sonde.folder / name], check=True
        )
    assert runs_of(study(sonde, "a", "b", "a")) == {1: 1, 4: 1}
    assert runs_of(study(sonde, "a", "b", "--threads", "6,3")) == {3: 1, 6: 1}
    (warning,) = (
        row
        for row in json.loads(sonde("diff", "b", "a", "--json").stdout)["warnings"]
        if row["id"] == "threads"
    )
    assert "1 before, and 4 after. `sonde scale`" in warning["text"]


def test_different_programs_get_no_advice(waits, sonde):
    sonde("-qo", "other", "sleep", "0.1")
    found = study(
        sonde, "--threads", "1,2,4", *(waits[0].folder / f"study/threads-{n}.sonde" for n in (1, 2)), "other"
    )
    assert (found["recommended_cores"], found["remedy"], found["predictions"]) == (None, None, [])
    assert "programs" in {row["id"] for row in found["warnings"]}


def test_the_page_has_the_curves_and_the_losses(waits, browser):
    sonde, found = waits
    assert sonde("html", "study").returncode == 0
    browser.open(sonde.folder / "study.html")
    assert browser.text("h2") == "Ask for 2 cores: --cpus-per-task=2."
    for selector, count in {"#speedup .measured": 4, "#efficiency .predicted": 1}.items():
        assert browser.run(f'return page.locator("{selector}").count()') == count
    heights = browser.call(
        "evaluate", "[...document.querySelectorAll('rect.serial_percent')].map((bar) => bar.getBBox().height)"
    )
    shares = [point["serial_percent"] for point in found["points"]]
    assert [height / heights[-1] for height in heights] == pytest.approx(
        [share / shares[-1] for share in shares], abs=0.01
    )
    assert browser.rows()[0]["your line"] == f"threads.c:{line_of(THREADS, 'serial')}"


@two_cores
@pytest.mark.alone
def test_known_losses_of_threads(sonde, build):
    found = study(sonde, "--threads", "1,2", "--repeat", "1", build(THREADS), 0.3, 0.3, 0.75, 0)
    assert_losses(found, THREADS, {"serial": ("serial", 0.3), "uneven": ("imbalance", 0.25)})


@two_cores
@pytest.mark.alone
def test_known_losses_of_ranks(sonde, build):
    need("mpicc", "mpirun")
    command = ["mpirun", "-n", "{}", build(RANKS), 0.3, 0.3, 0.2, 0.75, 100]
    found = study(sonde, "--ranks", "1,2", "--repeat", "1", *command, env=os.environ | MPI_ENVIRONMENT)
    expected = {"alone": ("serial", 0.3), "repeated": ("serial", 0.3), "uneven": ("imbalance", 0.25)}
    assert_losses(found, RANKS, expected)
    # A call that is held up by chance counts as waiting for the other rank.
    exchange_s = float(found["stderr"].partition("with 2 ranks\n")[2].split()[0])
    (row,) = (row for row in found["losses"] if row["line"] == line_of(RANKS, "exchange"))
    assert row["lost_s"] == pytest.approx(2 * exchange_s, abs=0.03 * found["points"][-1]["core_s"])
    assert row["cause"] == "communication"


def test_words_are_passed_as_they_are_and_a_failed_count_is_dropped(sonde):
    script = (
        'echo "$OMP_NUM_THREADS|$1|$2|$3|$(cat)" >> seen; echo noise; [ "$OMP_NUM_THREADS" != 2 ] || exit 7'
    )
    (sonde.folder / "input").write_text("in")
    with (sonde.folder / "input").open() as stdin:
        words = ["sh", "-c", script, "", "$HOME; * {}x{}", "", "--json"]
        found = study(sonde, "--threads", "1,2,3", "--repeat", "2", *words, status=7, stdin=stdin)
    assert (sonde.folder / "seen").read_text() == "".join(
        f"{n}|$HOME; * {n}x{n}||--json|in\n" for n in (1, 2, 3, 1, 3)
    )
    assert runs_of(found) == {1: 2, 3: 2}
    assert "threads-2.sonde is left out: it ended with status 7" in found["warnings"][0]["text"]


def test_ctrl_c_keeps_the_runs_that_have_ended(sonde):
    """The fourth run ends with status 0 when it is interrupted, and must not pass for a whole one."""
    script = "echo >> runs; [ $(wc -l < runs) = 4 ] || exit 0; trap 'exit 0' INT; echo ready"
    script += "; while :; do sleep 0.1; done"
    words = [SONDE, "scale", "--threads", "1,2", "-o", "study", "sh", "-c", script]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen(words, cwd=sonde.folder, **pipes) as process:
        assert process.stdout.readline() == "ready\n"
        os.killpg(process.pid, signal.SIGINT)
        assert "Strong scaling of" in process.communicate(timeout=60)[0]
    assert process.returncode == -signal.SIGINT
    assert runs_of(study(sonde, "study")) == {1: 2, 2: 1}


def test_too_few_cores_and_an_unused_count_are_told(sonde):
    one_core = ["taskset", "-c", min(os.sched_getaffinity(0))]
    found = study(sonde, "--threads", "1,4", "--repeat", "1", "sleep", "0.1", prefix=one_core)
    assert "4 threads are asked for, but there is only 1 core here" in found["stderr"]
    assert {"cores", "count"} <= {row["id"] for row in found["warnings"]}


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["true"], "two counts or more"),
        (["--threads", "4", "true"], "two counts or more"),
        (["--threads", "1,0", "true"], "not a list of counts"),
        (["--threads", "1-4", "true"], "not a list of counts"),
        (["--threads", "1,2,1", "true"], "given twice"),
        (["--ranks", "1,2", "mpirun", "true"], "needs {} in the command"),
        (["--ranks", "1,2", "--threads", "1,2,3", "true", "{}"], "equally many"),
        (["--threads", "1,2,4", "a.sonde", "b.sonde"], "one count for each"),
    ],
)
def test_usage(sonde, words, complaint):
    result = sonde("scale", *words)
    assert (result.returncode, complaint in result.stderr, os.listdir(sonde.folder)) == (125, True, [])
