"""Regions in the profile, and what becomes of mistakes in them."""

import collections
import csv
import json
import os
import random
import signal
import subprocess

import pytest

from harness import ROOT, need
from linking import LINK, build_cases, regions_of
from stand_in import StandIns


@pytest.fixture
def cases(build):
    return build_cases(build)


def mistakes_of(run):
    return {row["name"]: (row["mistake"], row["count"]) for row in run.json["region_mistakes"]}


def view(run, *options):
    return json.loads(run.report(*options, "--json"))


def test_times_and_narrowing(sonde, cases):
    run = sonde.profile(cases, "nested")
    least_s, most_s = map(float, run.stdout.split())
    regions = regions_of(run)
    outer, inner, nap = regions["outer"], regions["inner"], regions["nap"]
    assert least_s * 0.999 <= outer["total_s"] <= most_s * 1.001
    assert outer["self_s"] == pytest.approx(outer["total_s"] - inner["total_s"] - nap["total_s"], abs=1e-4)
    assert (inner["parent"], inner["calls"], outer["parent"]) == ("outer", 3, None)
    assert 0.02 <= inner["min_s"] < inner["mean_s"] < inner["max_s"] >= 0.06
    assert inner["mean_s"] == pytest.approx(inner["total_s"] / 3)
    assert "Regions" in run.stderr
    assert not mistakes_of(run)

    inside = {row["name"] for row in view(run, "--region", "outer", "--functions")}
    assert "work_inside" in inside
    assert "work_outside" not in inside
    assert run.seconds("work_outside") > 0
    assert 0.1 < sum(row["time_s"] for row in view(run, "--region", "nap", "--waits")) < nap["total_s"] + 0.15
    assert [row["name"] for row in view(run, "--region", "nap", "--regions")] == ["nap"]
    assert "no region is called 'naps'" in sonde("report", run.profile, "--region", "naps").stderr


def test_recursion_counts_time_once(sonde, cases):
    regions = regions_of(sonde.profile(cases, "recursion"))
    even, odd = regions["even"], regions["odd"]
    assert (even["calls"], odd["calls"], odd["parent"]) == (500, 500, "even")
    assert even["total_s"] == even["max_s"] >= odd["total_s"] >= odd["self_s"] >= 0.03
    assert even["self_s"] + odd["self_s"] == pytest.approx(even["total_s"], rel=1e-3)


def random_script(seed):
    """Names that differ in one byte, at any place and of any length; and the calls that each path gets."""
    chance = random.Random(seed)
    names = [
        "n" * at + letter + "n" * (length - at - 1)
        for length in (1, 2, 3, 4, 7, 8, 9, 16, 17, 24, 25, 255)
        for at in {0, length // 2, length - 1}
        for letter in "ab"
    ]
    lines, paths, calls = [], [()], collections.Counter()
    for _ in range(4000):
        if len(paths) > 1 and (len(paths) > 4 or chance.random() < 0.5):
            lines.append("-" + paths.pop()[-1])
            continue
        name, path = chance.choice(names[: chance.choice([3, None])]), paths[-1]
        paths.append(path[: path.index(name) + 1] if name in path else (*path, name))
        calls[paths[-1]] += 1
        lines.append("+" + name)
    return "\n".join(lines + ["-" + path[-1] for path in reversed(paths[1:])]), calls


@pytest.mark.parametrize("seed", [1, 2])
def test_any_nesting_of_names_in_one_buffer(sonde, cases, seed):
    script, expected = random_script(seed)
    run = sonde.profile(cases, "scripted", input=script)
    calls, path = {}, []
    for row in run.json["regions"]:
        path[row["depth"] :] = [row["name"]]
        calls[tuple(path)] = row["calls"]
    assert calls == expected
    assert not mistakes_of(run)


def test_numbered_regions(sonde, cases):
    run = sonde.profile(cases, "numbered")
    calls = {name: region["calls"] for name, region in regions_of(run).items()}
    assert calls == {"kernel -1": 10, "kernel 0": 10, "kernel 1": 12}
    assert list(mistakes_of(run)) == ["other 1"]


def test_a_team_is_counted_in_every_thread(sonde, cases):
    run = sonde.profile(
        cases, "team", options=["--counters", "os"], env=os.environ | {"OMP_NUM_THREADS": "3"}
    )
    regions = regions_of(run)
    assert [(row["parent"], row["threads"]) for row in regions.values()] == [
        (None, 1),
        ("step", 3),
        ("loop", 3),
    ]
    assert 1500 <= regions["loop"]["counters"]["faults"] < 1700
    chunks = [row for row in view(run, "--regions-by", "thread") if row["name"] == "chunk"]
    assert len({row["tid"] for row in chunks}) == 3
    assert all(500 <= row["faults"] < 560 for row in chunks)  # a thread's first sample faults too
    assert regions["loop"]["slowest_thread_s"] < regions["loop"]["total_s"]


def test_ranks(sonde, cases):
    for rank in "01":
        launch = {"SLURM_PROCID": rank, "SLURM_NTASKS": "2", "SLURM_JOB_ID": "7", "SLURM_STEP_ID": "0"}
        launch |= {"SLURM_STEP_NUM_TASKS": "2"}
        sonde("-q", "-o", "job.sonde", "--counters", "os", cases, "numbered", env=os.environ | launch)
    rows = json.loads(sonde("report", "job.sonde", "--regions-by", "rank", "--json").stdout)
    assert [(row["rank"], row["calls"]) for row in rows if row["name"] == "kernel 0"] == [(0, 10), (1, 10)]
    rows = json.loads(sonde("report", "job.sonde", "--rank", "1", "--counters", "--json").stdout)
    assert {row["rank"] for row in rows} == {None, 1}


def test_thousands_of_threads(sonde, cases):
    run = sonde.profile(cases, "many_threads")
    assert regions_of(run)["task"]["calls"] == 3001
    assert mistakes_of(run)["task"][1] == 1


def test_a_forked_child_goes_on_inside_its_parents_region(sonde, cases):
    run = sonde.profile(cases, "forked", options=["--counters", "os"])
    regions = regions_of(run)
    assert {name: row["calls"] for name, row in regions.items()} == {"parent": 1, "before": 1, "child": 1}
    assert regions["child"]["parent"] == "parent"
    assert 700 <= regions["child"]["counters"]["faults"] < 740
    assert not mistakes_of(run)


@pytest.mark.parametrize(
    ("script", "name", "words"),
    [
        ("-stray", "stray", "ended but not begun"),
        ("+a +b -a -b", "b", "still open when a region around it ended"),
        ("+ -", "[no name]", "null or empty name"),
    ],
)
def test_a_mistake_is_named_and_recording_goes_on(sonde, cases, script, name, words):
    run = sonde.profile(cases, "scripted", input="\n".join([*script.split(), "+after", "-after"]))
    assert list(mistakes_of(run)) == [name]
    assert f"Region '{name}'" in run.stderr
    assert words in run.stderr
    assert (regions_of(run)["after"]["calls"], regions_of(run)["after"]["parent"]) == (1, None)


def test_exit_inside_a_region(sonde, cases):
    run = sonde.profile(cases, "scripted", input="+open")
    assert regions_of(run)["open"]["calls"] == 1
    assert "Region 'open' was still open at exit" in run.stderr


def test_a_killed_job_keeps_its_open_regions(sonde, cases):
    run = sonde.profile(cases, "killed", status=-signal.SIGKILL)
    regions = regions_of(run)
    outer, doomed = regions["outer"], regions["doomed"]
    assert run.json["wall_s"] >= outer["total_s"] >= doomed["total_s"] >= 0.1
    assert outer["self_s"] == pytest.approx(
        outer["total_s"] - doomed["total_s"] - regions["done"]["total_s"], abs=1e-4
    )
    assert (doomed["calls"], doomed["mean_s"]) == (1, None)
    assert set(mistakes_of(run)) == {"outer", "doomed"}


def test_null_and_long_names(sonde, cases):
    assert set(regions_of(sonde.profile(cases, "null_names"))) == {"[no name]", "4"}
    run = sonde.profile(cases, "long_names")
    assert [row["calls"] for row in regions_of(run).values()] == [2, 2]
    assert "more than 255 bytes" in run.stderr


def test_a_million_names(sonde, cases):
    run = sonde.profile(cases, "million_names")
    regions = regions_of(run)
    assert regions.pop("known")["calls"] == 2
    assert len(regions) == 10_000
    assert sum(row["calls"] for row in regions.values()) == 1_000_000
    assert list(mistakes_of(run)) == ["[other regions]"]
    assert len(run.stderr.splitlines()) < 50


def test_too_deep(sonde, cases):
    run = sonde.profile(cases, "too_deep")
    assert regions_of(run)["deep"]["calls"] + mistakes_of(run)["deep"][1] == 100_000
    assert regions_of(run)["after"]["parent"] is None


def alone(cases, case, folder, script="", **variables):
    options = {"cwd": folder, "env": os.environ | variables, "capture_output": True, "text": True}
    return subprocess.run([cases, case], input=script, check=True, **options)


def read_table(path):
    lines = [line for line in path.read_text().splitlines() if not line.startswith("#")]
    return list(csv.DictReader(lines, delimiter="\t"))


def test_alone_it_does_nothing_unless_asked(cases, tmp_path):
    assert not alone(cases, "numbered", tmp_path, SONDE_COUNTERS="os").stderr
    assert not list(tmp_path.iterdir())


def test_alone_through_the_api(cases, tmp_path):
    result = alone(cases, "by_itself", tmp_path)
    answers = [line.split("|") for line in result.stdout.splitlines()]
    assert [int(status) for status, _, _ in answers] == [-1, 0, -1, 0, 0, -1, -1, 0, -1, 0]
    assert all(bool(message) == (status != "0") for status, _, message in answers)
    assert "nearest are page-faults" in answers[0][2]
    assert (answers[3][1], answers[5][1]) == ("1", "nan")
    assert 400 <= int(answers[4][1]) < 410
    assert read_table(tmp_path / "table.tsv")[0]["faults"] == answers[4][1]
    assert "touch" in result.stderr


def test_alone_through_variables(cases, tmp_path):
    alone(cases, "team", tmp_path, SONDE_REGIONS="out.tsv", SONDE_COUNTERS="os", OMP_NUM_THREADS="3")
    rows = [row for row in read_table(tmp_path / "out.tsv") if row["core"] == "all"]
    assert [(row["region"], row["parent"], row["calls"]) for row in rows] == [
        ("step", "", "1"),
        ("loop", "step", "3"),
        ("chunk", "loop", "3"),
    ]
    alone(cases, "forked", tmp_path, SONDE_REGIONS="fork.tsv", PMI_RANK="3", PMIX_RANK="0")
    assert len(list(tmp_path.glob("fork.tsv.3*"))) == 2

    told = alone(cases, "numbered", tmp_path, SONDE_REGIONS="missing/out", SONDE_COUNTERS="cahce").stderr
    for words in ("cannot write to", "kernel -1", "Region 'other 1' was ended but not", "nearest are cache"):
        assert words in told


def test_cancellation_null_names_and_other_threads_at_exit(build, tmp_path):
    need("g++")
    program = build("regions/awkward.cpp", f"g++ -O1 {{src}} -o {{exe}} {LINK}")
    alone(program, "", tmp_path, SONDE_REGIONS="out.tsv", SONDE_COUNTERS="os,page-faults:u")
    rows = {row["region"]: row for row in read_table(tmp_path / "out.tsv") if row["core"] == "all"}
    assert {name: row["calls"] for name, row in rows.items()} == dict.fromkeys(
        ["4", "[no name]", "outer", "inner"], "1"
    )
    inner_s = float(rows["inner"]["total_s"])
    assert inner_s > 0.049
    assert float(rows["outer"]["self_s"]) < float(rows["outer"]["total_s"]) - 0.049
    assert "Region 'inner' is still open" in (tmp_path / "out.tsv").read_text()


def test_the_librarys_table_holds_only_text(cases, tmp_path):
    names = {b"#1": "'#1", b" =1": "' =1", b"\x9b2J": "?2J", "a\u202eb".encode(): "a?b", "é".encode(): "é"}
    script = b"".join(b"+%s\n-%s\n" % (name, name) for name in names)
    variables = os.environ | {"SONDE_REGIONS": str(tmp_path / "out"), "SONDE_COUNTERS": "@\x1b\t=faults"}
    subprocess.run([cases, "scripted"], input=script, env=variables, check=True)
    rows = [row for row in read_table(tmp_path / "out") if row["core"] == "all"]
    assert [row["region"] for row in rows] == list(names.values())
    assert "'@??" in rows[0]
    told = alone(cases, "numbered", tmp_path, SONDE_REGIONS="-", SONDE_COUNTERS="\x1b[2J").stderr
    assert "no counter '?[2J'" in told


def test_names_stay_text(sonde, cases, tmp_path):
    script = "+=1\t\x1b[2J\n-=1\t\x1b[2J\n-\x1b[2J"
    assert "\x1b" not in sonde.profile(cases, "scripted", input=script).stderr
    assert "\x1b" not in alone(cases, "scripted", tmp_path, script, SONDE_REGIONS="-").stderr
    alone(cases, "scripted", tmp_path, script, SONDE_REGIONS="out.tsv")
    assert read_table(tmp_path / "out.tsv")[0]["region"] == "'=1??[2J"


def test_a_region_narrows_the_gpus_work(sonde, tmp_path):
    (tmp_path / "driver").mkdir()
    stand_ins = StandIns(tmp_path / "driver")
    stand_ins.build("regions.c", f"cc -O1 -g {{src}} -o regions libcuda.so.1 {LINK}")
    run = sonde.profile(stand_ins.folder / "regions", env=stand_ins.environment(tmp_path))
    assert [kernel["calls"] for kernel in run.json["gpu"]["kernels"]] == [8]
    assert [kernel["calls"] for kernel in view(run, "--region", "solve")["gpu"]["kernels"]] == [5]


@pytest.mark.parametrize(
    ("ahead", "last_member", "tallies"),
    [(0, "before_exit", 1), (0, "follow_region", 1), (0, "region", 0), (1, "before_exit", 0)],
)
def test_libsonde_uses_only_an_agent_that_suits_it(build, ahead, last_member, tallies):
    flags = f"-D_GNU_SOURCE -I{ROOT}/src -DVERSIONS_AHEAD={ahead} -DLAST_MEMBER={last_member}"
    program = build("regions/other_agent.c", f"gcc {flags} {{src}} -o {{exe}} {LINK}")
    assert int(subprocess.check_output([program])) == tallies
