"""Where the wall time went: spinning, workers, and the programs of a pipeline."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from harness import PROGRAMS, ROOT, line_of, need, need_event, need_that

OPENBLAS = ROOT / ".deps/openblas/lib/libopenblas.so.0"
STATIC = "gcc -O2 -static {src} -o {exe}"
BLOCK = 1 << 16


def headings(summary):
    return [part.split()[0] for part in summary.strip().split("\n\n")]


def line(run, table, file, comment):
    number = line_of(f"wall/{file}", comment)
    return next(row for row in run.json[table] if row["file"].endswith(file) and row["line"] == number)


def programs(run):
    return {row["name"]: row for row in run.json["programs"]}


@pytest.fixture(scope="module")
def blas(tmp_path_factory):
    """OpenBLAS with no symbols but its exports, behind a link with the standard name."""
    need_that(OPENBLAS.exists(), "OpenBLAS is not installed")
    folder = tmp_path_factory.mktemp("blas")
    subprocess.run(["strip", "-o", folder / OPENBLAS.name, OPENBLAS], check=True)
    (folder / "libcblas.so.3").symlink_to(OPENBLAS.name)
    environment = {"OPENBLAS_NUM_THREADS": "2", "LD_LIBRARY_PATH": str(OPENBLAS.parent)}
    return folder / "libcblas.so.3", os.environ | environment


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_thread_at_a_barrier_waits_in_openmp(sonde, build, compiler):
    need(compiler)
    program = build("wall/spinners.c", compiler + " -O2 -g -fopenmp {src} -o {exe}")
    run = sonde.profile(program, env=os.environ | {"OMP_WAIT_POLICY": "active"})
    job = run.json
    # How long it spins depends on who else wants its core. All that is not the work is that.
    assert job["spin_s"] == pytest.approx(job["samples"]["cpu_s"] - 0.5, abs=0.08)
    assert job["spin_s"] == pytest.approx(run.seconds("[waiting in OpenMP]", "self_s"), abs=1e-5)
    assert sum(job["wall"].values()) == pytest.approx(job["wall_s"], abs=1e-3)
    assert sum(row["idle_s"] for row in job["idle_lines"]) >= 0.8 * job["spin_s"] - 0.02


def test_a_team_that_sleeps_is_idle_too(sonde, build):
    run = sonde.profile(build("wall/spinners.c"), env=os.environ | {"OMP_WAIT_POLICY": "passive"})
    assert line(run, "idle_lines", "spinners.c", "the work")["idle_s"] > 0.25
    assert run.json["spin_s"] < 0.05
    assert "Lines that leave workers idle" in run.stderr
    [advice] = [row["advice"] for row in run.json["findings"] if row["id"] == "openmp-imbalance"]
    assert "`#pragma omp for schedule(dynamic)`" in advice


def test_a_job_that_sleeps_while_a_stripped_pool_spins_is_a_job_that_sleeps(sonde, build, blas):
    library, environment = blas
    run = sonde.profile(build("wall/products.c"), library, "idle", env=environment)
    assert run.share("[waiting in OpenBLAS]") > 0.6
    assert run.json["wall"]["waiting_s"] > 0.8
    assert re.search(r"^Wall +\S+ +\d+% waiting", run.stderr, re.MULTILINE)
    assert headings(run.stderr)[1] == "Waits"
    assert line(run, "waits", "products.c", "pause")["delay_s"] > 0.7
    assert run.json["idle_lines"][0] == line(run, "idle_lines", "products.c", "pause")


def test_a_blas_team_works_for_the_line_that_called_it(sonde, build, blas):
    library, environment = blas
    run = sonde.profile(build("wall/products.c"), library, "busy", env=environment)
    kernels_s = sum(row["self_s"] for row in run.json["functions"] if row["name"].startswith("dgemm_kernel"))
    assert line(run, "own_lines", "products.c", "product")["worker_s"] > 0.3 * kernels_s > 0
    assert line(run, "own_lines", "products.c", "serial")["worker_s"] < 0.02


@pytest.mark.parametrize("kind", ["threads", "processes"])
def test_a_pool_works_for_the_line_that_waits_at_the_time(sonde, kind):
    run = sonde.profile(sys.executable, PROGRAMS / "wall/workers.py", kind)
    small, large = (line(run, "own_lines", "workers.py", f"{size} job") for size in ("small", "large"))
    true_s = [*map(float, run.stdout.split())]
    # Each of two workers can be off by the time between two polls.
    assert [small["worker_s"], large["worker_s"]] == pytest.approx(true_s, abs=0.35)
    assert small["worker_s"] + large["worker_s"] > 0.7 * run.json["samples"]["cpu_s"]
    assert run.json["own_lines"][0] == large
    assert re.search(rf"workers.py:{large['line']} +\d+% workers", run.stderr)
    assert "Uneven" not in run.stderr
    assert "Programs" not in run.stderr
    listing = sonde("annotate", run.profile).stdout
    assert re.search(rf"{large['worker_s']:.3f} +(\S+ MiB +)?{large['line']}  .*large job", listing)
    rows = json.loads(sonde("annotate", run.profile, "workers.py", "--json").stdout)
    assert sum(row["total_s"] + row["worker_s"] for row in rows) < 1.1 * run.json["samples"]["cpu_s"]
    assert set(re.findall(r" line  .*/(\S+)$", listing, re.MULTILINE)) == {"workers.py"}


def test_a_static_command_works_for_the_line_that_ran_it(sonde, build):
    run = sonde.profile(
        sys.executable, PROGRAMS / "wall/workers.py", "commands", build("wall/stage.c", STATIC)
    )
    assert line(run, "own_lines", "workers.py", "small command")["worker_s"] == pytest.approx(0.25, abs=0.13)
    assert line(run, "own_lines", "workers.py", "large command")["worker_s"] == pytest.approx(0.75, abs=0.13)


@pytest.mark.parametrize("kind", ["threads", "processes"])
def test_uneven_workers_are_reported(sonde, kind):
    run = sonde.profile(sys.executable, PROGRAMS / "wall/workers.py", f"uneven {kind}")
    pool = run.json["pools"][0]
    assert (pool["kind"], pool["workers"]) == (kind, 2)
    work_s = sorted(row["running_s"] for row in run.json["threads"])
    assert pool["most_s"] == pytest.approx(work_s[-1], abs=0.01)
    assert pool["lost_s"] == pytest.approx((work_s[-1] - work_s[-2]) / 2, abs=0.04)
    assert f"Uneven workers: 2 {kind}" in run.stderr


def test_a_worker_with_almost_no_work_is_no_helper(sonde, build):
    code = (
        "import subprocess, sys\n"
        "for child in [subprocess.Popen([sys.argv[1], '1', time_s, '0']) for time_s in ('0.06', '1.5')]:\n"
        "    child.wait()"
    )
    pool = sonde.profile(sys.executable, "-c", code, build("wall/stage.c")).json["pools"][0]
    assert pool["workers"] == 2
    assert pool["lost_s"] == pytest.approx(0.73, abs=0.05)


@pytest.fixture
def stages(sonde, build):
    for name, recipe in {"source": None, "slow": STATIC, "sink": None}.items():
        shutil.copy(build("wall/stage.c", recipe), sonde.folder / name)


def pipeline(seconds):
    return "sh", "-c", f"./source 100 0.001 0 | ./slow 0 {seconds} 3 | ./sink 0 0 0 > /dev/null"


@pytest.mark.usefixtures("stages")
def test_a_pipeline_is_told_by_program(sonde):
    run = sonde.profile(*pipeline(0.008))
    rows = programs(run)
    assert {name: (row["runs"], row["failed"]) for name, row in rows.items()} == {
        "sh": (1, 0),
        "source": (1, 0),
        "slow": (1, 1),
        "sink": (1, 0),
    }
    assert rows["source"]["written_bytes"] == rows["sink"]["written_bytes"] == 100 * BLOCK
    assert 50 * BLOCK < rows["slow"]["written_bytes"] <= 100 * BLOCK
    assert rows["sh"]["written_bytes"] == 0
    assert rows["slow"]["peak_bytes"] > 0
    assert headings(run.stderr)[1] == "Programs"
    assert "slow (1 of 1, exit 3)" in run.stderr
    assert "The other stages wait for slow" in run.stderr


@pytest.mark.usefixtures("stages")
@pytest.mark.parametrize("is_sampled", [True, False])
def test_diff_blames_the_static_program_that_became_slower(sonde, build, is_sampled):
    if is_sampled:
        need_event("task-clock")
    prefix = [] if is_sampled else [build("launch/confined.c"), "perf_event_open"]
    before, after = (sonde.profile(*pipeline(seconds), prefix=prefix) for seconds in (0.001, 0.015))
    cause = "main (slow)" if is_sampled else "slow"
    assert f"The largest cause is {cause}," in sonde("diff", before.profile, after.profile).stdout


def test_each_way_to_fail_is_counted_once(sonde, tmp_path):
    need("make")
    recipe = ["-false", "-false", "yes | head -1", "-timeout -s KILL --foreground 0.1 sleep 9", "ls missing"]
    (tmp_path / "Makefile").write_text("\n\t".join(["all:", *recipe]))
    run = sonde.profile("make", "-f", tmp_path / "Makefile", status=2)
    failed = {name: (row["failed"], row["failure"]) for name, row in programs(run).items() if row["failed"]}
    assert failed == {
        "false": (2, "exit 1"),
        "sleep": (1, "signal 9"),
        "timeout": (1, "exit 137"),
        "ls": (1, "exit 2"),
        "make": (1, "exit 2"),
    }


def test_a_package_goes_by_its_folder(sonde, tmp_path):
    (tmp_path / "solver").mkdir()
    (tmp_path / "solver/__main__.py").touch()
    run = sonde.profile(sys.executable, tmp_path / "solver/__main__.py")
    assert [row["script"] for row in run.json["programs"]] == ["solver/__main__.py"]


def test_many_small_programs_together_get_a_table(sonde, build, tmp_path):
    steps = [f"{build('wall/stage.c')} 1 0.4 0"]
    steps += [f"{shutil.copy(build('wall/stage.c'), tmp_path / f'step{n}')} 1 0.04 0" for n in range(4)]
    run = sonde.profile("sh", "-c", f"({'; '.join(steps)}) > /dev/null")
    assert headings(run.stderr)[1] == "Programs"
    assert re.search(r"^  main .* step\d, stage.c:\d+$", run.stderr, re.MULTILINE), run.stderr


def test_a_command_that_system_runs_tells_of_its_own_failure(sonde):
    run = sonde.profile(sys.executable, "-c", "import os; assert os.system('exec ls missing') == 512")
    assert programs(run)["ls"]["failed"] == 1


def test_a_long_summary_is_cut_to_forty_lines_and_names_the_rest(sonde, build, tmp_path):
    """In a narrow terminal, six programs, their lines, two waits and a failure need far more room."""
    steps = [f"{sys.executable} {PROGRAMS / 'wall/workers.py'} 'uneven threads'", "sleep 0.5", "false"]
    for number in range(6):
        steps.append(f"{shutil.copy(build('wall/stage.c'), tmp_path / f'step{number}')} 1 0.25 0 > /dev/null")
    run = sonde.profile("sh", "-c", "; ".join(steps), env=os.environ | {"COLUMNS": "40"})
    assert len(run.stderr.splitlines()) <= 40
    views = re.findall(r"--[a-z-]+", run.stderr.partition("More rows: sonde report")[2].partition("Saved")[0])
    assert views, run.stderr
    for view in views:
        assert json.loads(run.report(view, "--json"))
