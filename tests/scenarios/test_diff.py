"""sonde diff and --repeat. Wall times are those of sleeps, which a busy machine cannot shorten."""

import json
import os
import subprocess
import sys

import pytest

from harness import PROGRAMS, Sonde, need
from launching import MPI_ENVIRONMENT, build_ring
from linking import LINK
from stand_in import StandIns

KERNELS = "loop/kernels.c"


def compare(before, after):
    result = before.sonde("diff", before.profile, after.profile, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def warnings_of(result):
    """But for the one that a busy machine may add."""
    return [row["id"] for row in result["warnings"] if row["id"] != "starved"]


def row_of(table, name):
    (row,) = (row for row in table if name in row["name"] or name in (row["source"] or ""))
    return row


@pytest.mark.sanitize
@pytest.mark.parametrize("options", [[], ["--no-source"]])
def test_code_is_matched_across_a_new_name_and_moved_lines(sonde, options):
    text = (PROGRAMS / KERNELS).read_text()
    versions = {
        "old": text,
        "new": "\n" * 40 + text.replace("arithmetic(", "renamed(").replace("scale(", "shrink("),
    }
    runs = []
    for (name, source), seconds in zip(versions.items(), (0.5, 0.1)):
        (sonde.folder / f"{name}.c").write_text(source)
        subprocess.run(
            ["cc", "-O1", "-g", "-I", PROGRAMS / "loop", f"{name}.c", "-o", name],
            cwd=sonde.folder,
            check=True,
        )
        runs.append(sonde.profile(f"./{name}", seconds, options=options))
    result = compare(*runs)

    verdicts = {row["name"]: row["verdict"] for row in result["functions"]}
    assert (
        verdicts.items() >= {"varying": "less", "scale": "gone", "shrink": "new", "hot_spot": "noise"}.items()
    )
    varying = row_of(result["functions"], "varying")
    assert [varying["before_s"], varying["after_s"]] == [run.seconds("varying", "self_s") for run in runs]
    line = result["lines"][0]
    assert (line["name"], line["verdict"], line["file"]) == ("varying", "less", str(sonde.folder / "new.c"))
    assert line["change_s"] == pytest.approx(-0.4, abs=0.08)
    assert result["cpu"][0]["verdict"] == "less"
    assert warnings_of(result) == ["arguments"]


def test_a_crowded_core_is_named_as_the_cause(sonde, build):
    pinned = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    alone = sonde.profile(build(KERNELS), 0, prefix=pinned)
    rivals = [subprocess.Popen([*pinned, "sh", "-c", "while :; do :; done"]) for _ in range(4)]
    try:
        crowded = sonde.profile(build(KERNELS), 0, prefix=pinned)
    finally:
        for rival in rivals:
            rival.kill()
            rival.wait()
    for runs in (alone, crowded), (crowded, alone):
        assert [row["id"] for row in compare(*runs)["warnings"]] == ["starved"]
    assert compare(crowded, crowded)["warnings"] == []


@pytest.fixture(scope="module")
def naps(tmp_path_factory):
    sonde = Sonde(tmp_path_factory.mktemp("naps"))
    (sonde.folder / "nap.py").write_text(
        "import sys, time\ntime.sleep(float(sys.argv[1]))\nsys.exit(len(sys.argv) - 2)\n"
    )
    return [
        sonde.profile(sys.executable, "-S", "nap.py", *words, status=None)
        for words in ([0.1], [1.5], [0, "fail"])
    ]


def test_it_leads_with_the_speed_up_and_its_cause(naps):
    quick, slow, _ = naps
    first, second, *_ = quick.sonde("diff", slow.profile, quick.profile).stdout.splitlines()
    assert first.startswith(f"{slow.json['wall_s'] / quick.json['wall_s']:.2f}× faster (")
    assert "the wait at nap.py:2  time.sleep" in second
    assert "× slower" in quick.sonde("diff", quick.profile, slow.profile).stdout
    assert quick.sonde("diff", slow.profile, slow.profile).stdout.startswith("No change outside the noise")


def test_fail_above_sets_the_status(naps):
    quick, slow, failed = (run.profile for run in naps)
    for before, after, limit, status in [
        (quick, slow, "5%", 1),
        (quick, slow, "100000%", 0),
        (slow, quick, "0%", 0),
        (slow, slow, "0%", 0),
        (slow, failed, "5%", 2),
        (slow, "missing.sonde", "5%", 2),
        (quick, slow, "5", 125),
        (quick, slow, "-5%", 125),
    ]:
        assert naps[0].sonde("diff", before, after, "--fail-above", limit).returncode == status


def test_a_pass_says_so_if_the_runs_could_not_have_shown_the_limit(naps):
    quick, slow, _ = (run.profile for run in naps)
    for after, limit, is_blind in (slow, "5%", True), (slow, "15%", False), (quick, "5%", False):
        result = naps[0].sonde("diff", slow, after, "--fail-above", limit)
        assert result.returncode == 0 and ("--repeat" in result.stderr) == is_blind


def test_unrelated_programs_are_called_that_and_only_their_totals_compared(sonde, build, naps):
    other = sonde.profile(build(KERNELS), 0)
    result = compare(other, naps[1])
    assert result["warnings"][0]["id"] == "unrelated"
    assert result["wall"] and not result["functions"] and not result["lines"]
    assert sonde("diff", other.profile, naps[1].profile, "--fail-above", "5%").returncode == 2


def test_each_repeated_run_gets_the_whole_input_and_the_bars_take_in_their_spread(sonde):
    (sonde.folder / "input").write_text("word\n")
    script = "cat; if [ -e odd ]; then rm odd; sleep 0.5; else touch odd; fi"
    with open(sonde.folder / "input") as given:
        run = sonde.profile("sh", "-c", script, options=["--repeat", 3], stdin=given)
    assert run.stdout == 3 * "word\n" and run.stderr.count("Saved in") == 1
    walls = [run.json["wall_s"]]
    walls += [
        json.loads(sonde("report", run.profile / f"run-{n}.sonde", "--json").stdout)["wall_s"] for n in (2, 3)
    ]
    result = compare(run, run)
    assert result["before_runs"] == 3
    assert result["wall"][0]["before_s"] == pytest.approx(sum(walls) / 3, abs=1e-5)
    assert result["wall"][0]["error_s"] > max(walls) - min(walls)


def test_repeating_stops_at_a_failure_and_refuses_a_pipe(sonde):
    script = "echo ran; [ -e once ] && exit 7; touch once"
    assert sonde.profile("sh", "-c", script, options=["--repeat", 5], status=7).stdout == "ran\nran\n"
    result = sonde("diff", "run1.sonde", "run1.sonde", "--json")
    assert json.loads(result.stdout)["before_runs"] == 1 and "run-2.sonde failed" in result.stderr
    assert sonde("--repeat", 2, "./missing").returncode == 127
    reader, writer = os.pipe()
    os.write(writer, b"word")
    result = sonde("--repeat", 2, "cat", stdin=reader)
    for end in reader, writer:
        os.close(end)
    assert result.returncode == 125 and "pipe" in result.stderr and not result.stdout


def test_regions_are_compared(sonde):
    (sonde.folder / "app.c").write_text("""#include <sonde.h>
        #include <stdlib.h>
        #include <unistd.h>
        int main(int argc, char **argv) {
            sonde_begin("all"); sonde_begin("nap"); usleep(atoi(argv[1])); sonde_end("nap"); sonde_end("all");
        }""")
    subprocess.run(f"cc -g app.c -o app {LINK}", shell=True, cwd=sonde.folder, check=True)
    before, after = sonde.profile("./app", 400000), sonde.profile("./app", 0)
    nap = row_of(compare(before, after)["regions"], "all / nap")
    assert nap["verdict"] == "less"
    assert nap["before_s"] == pytest.approx(before.json["regions"][1]["total_s"], abs=1e-5)


def test_a_launch_is_repeated_whole_and_its_mpi_calls_are_compared(sonde, build):
    need("mpirun.mpich")
    command, environment = ["mpirun.mpich", "-n", 2, build_ring(build, "mpich")], os.environ | MPI_ENVIRONMENT
    once, twice = (sonde.profile(*command, options=["--repeat", n], env=environment) for n in (1, 2))
    result = compare(once, twice)
    assert (result["before_runs"], result["after_runs"], warnings_of(result)) == (1, 2, [])
    expected = {row["function"]: row["time_s"] for row in once.json["mpi"]}
    assert expected and {row["name"]: row["before_s"] for row in result["mpi"]} == pytest.approx(
        expected, abs=1e-5
    )
    narrowed = json.loads(sonde("diff", once.profile, twice.profile, "--rank", 1, "--json").stdout)
    expected = {
        row["function"]: row["time_s"] for row in json.loads(once.report("--rank=1", "--json"))["mpi"]
    }
    assert {row["name"]: row["before_s"] for row in narrowed["mpi"]} == pytest.approx(expected, abs=1e-5)


def test_kernels_and_copies_are_compared(sonde, tmp_path_factory):
    gpu = StandIns(tmp_path_factory.mktemp("stand-ins"))
    environment = gpu.environment(sonde.folder)
    before, after = (sonde.profile(gpu.job, "basics", *more, env=environment) for more in (["streams"], []))
    result = compare(before, after)
    kernels = {row["name"]: (row["verdict"], row["change_s"]) for row in result["kernels"]}
    assert kernels == {"wide": ("gone", -0.8), "scale<float>": ("noise", 0), "plain": ("noise", 0)}
    assert row_of(result["copies"], "host to device")["after_s"] == 3e-6


def test_functions_of_one_name_in_two_packages_are_two_rows(sonde):
    runs = []
    for version, seconds in ("v1", (0.1, 0.5)), ("v2", (0.5, 0.1)):
        for package in "a", "b":
            (sonde.folder / version / package).mkdir(parents=True)
            (sonde.folder / version / package / "__init__.py").write_text(
                "import time\n"
                "def run(until):\n"
                "    while time.process_time() < until:\n"
                "        for _ in range(10000): pass\n"
            )
        script = sonde.folder / version / "job.py"
        script.write_text(
            "import a, b, time\n"
            + "".join(f"{name}.run(time.process_time() + {each})\n" for name, each in zip("ab", seconds))
        )
        runs.append(sonde.profile(sys.executable, script))
    rows = [row for row in compare(*runs)["lines"] if "range" in (row["source"] or "")]
    assert sorted((row["file"].split("/")[-2], row["verdict"]) for row in rows) == [
        ("a", "more"),
        ("b", "less"),
    ]
    assert "a/__init__.py:4" in sonde("diff", runs[0].profile, runs[1].profile).stdout
