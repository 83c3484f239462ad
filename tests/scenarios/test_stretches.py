"""--from and --to, on a job whose start-up and main loop are known."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from harness import Run, Sonde

JOB = """\
import time
def spin(seconds):
    until = time.process_time() + seconds
    while time.process_time() < until: pass
def start_up(): spin(0.3)
def main_loop(): spin(0.3)
start_up()
time.sleep(0.5)
print(time.time())
time.sleep(0.5)
main_loop()
"""


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    sonde = Sonde(tmp_path_factory.mktemp("stretches"))
    (sonde.folder / "job.py").write_text(JOB)
    return sonde.profile(sys.executable, sonde.folder / "job.py")


@pytest.fixture(scope="module")
def pause(job):
    return f"{float(job.stdout) - job.json['start_epoch_s']:.3f}"


def test_the_two_parts_add_up_to_the_run(job, pause):
    early, late = (json.loads(job.report("--json", option, pause)) for option in ("--to", "--from"))
    assert (early["from_s"], early["to_s"], job.json["from_s"]) == (0, late["from_s"], None)
    assert early["to_s"] == pytest.approx(float(pause), abs=0.2)
    assert early["wall_s"] + late["wall_s"] == pytest.approx(job.json["wall_s"], abs=1e-3)
    assert early["samples"]["count"] + late["samples"]["count"] == job.json["samples"]["count"]
    for part, name in (early, "start_up"), (late, "main_loop"):
        times = {row["name"]: row["total_s"] for row in part["functions"]}
        assert {"start_up", "main_loop"} & set(times) == {name}
        assert times[name] == next(row["total_s"] for row in job.json["functions"] if row["name"] == name)
        assert part["findings_withheld"] == "only a whole job is judged"


@pytest.mark.parametrize(
    "words",
    [
        ["report", "--tree", "--all"],
        ["report", "--callers", "spin"],
        ["export", "--format", "folded", "-o", "-"],
        ["export", "--format", "perfetto", "-o", "-"],
    ],
)
def test_the_start_up_is_left_out(job, pause, words):
    text = job.sonde(words[0], job.profile, *words[1:], "--from", pause).stdout
    assert "main_loop" in text and "start_up" not in text


def test_annotate_and_diff(job, pause):
    rows = json.loads(job.sonde("annotate", job.profile, "job.py", "--json", "--from", pause).stdout)
    assert {row["line"] for row in rows if row["total_s"]} & {5, 6} == {6}
    result = json.loads(job.sonde("diff", job.profile, job.profile, "--json", "--to", pause).stdout)
    assert result["wall"][0]["before_s"] == json.loads(job.report("--json", "--to", pause))["wall_s"]
    assert "only the time from 0.00 s to" in job.sonde("diff", job.profile, job.profile, "--to", pause).stdout
    assert "only the time from" in job.report("--from", pause).splitlines()[1]


def test_where_says_which_job_and_when(job, pause):
    title, when, *_ = job.report("--where").splitlines()
    assert title.endswith("exit 0") and Path(sys.executable).name in title
    assert when.startswith("The job has ended.")
    assert "time.sleep(0.5)" in job.report("--where", "--to", pause)


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--from", "1h30"], 125, "'1h30' is not a time"),
        (["--from", "1h30m"], 1, "past the end of the profile"),
        (["--from", "1", "--to", "500ms"], 1, "--to 500ms is not after --from 1"),
    ],
)
def test_a_bad_time(job, options, status, message):
    result = job.sonde("report", job.profile, *options)
    assert (result.returncode, result.stdout) == (status, "")
    assert message in result.stderr


def test_what_an_earlier_profile_lacks_is_not_shown_as_the_stretchs(sonde):
    old = shutil.copytree(
        Path(__file__).parent.parent / "profiles/format-1-ranks", sonde.folder / "old.sonde"
    )
    assert json.loads(Run(sonde, old, 0, "", "").report("--json", "--to", "1ms"))["mpi_sizes"] is None
    assert "did not save them over time" in sonde("report", old, "--mpi-sizes", "--to", "1ms").stderr


def test_a_stretch_does_not_get_the_whole_runs_count_of_gpu_spans(sonde):
    run = Run(sonde, Path(__file__).parent.parent / "profiles/gpu/heat", 0, "", "")
    whole, part = (json.loads(run.report("--json", *stretch)) for stretch in ([], ["--to", "1ms"]))
    assert whole["gpu"]["spans"] > 0 and whole["gpu"]["operations"] > part["gpu"]["operations"]
    assert part["gpu"]["spans"] is None
