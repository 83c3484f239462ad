"""R's frames, on real interpreters. SONDE_TEST_R_VERSIONS=all tries every one that is installed."""

import json
import os
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from harness import (
    PROGRAMS,
    ROOT,
    kernel_counts,
    need,
    need_that,
    sampling_error,
    stacks_of,
    started,
    under,
    wait_until,
)

SCRIPTS = PROGRAMS / "r"
VERSIONS = {"system": "Rscript", "4.6": ROOT / ".deps/r4.6/bin/Rscript"}
TRIES_ALL = os.environ.get("SONDE_TEST_R_VERSIONS") == "all"
if TRIES_ALL:
    VERSIONS |= {path.name[1:]: path / "bin/Rscript" for path in sorted(ROOT.glob(".deps/r4.*"))}
ORACLE_SOURCES = [
    "unwind/r/code.c",
    "unwind/r/object.c",
    "unwind/script.c",
    "unwind/prefetch.c",
    "unwind/memory.c",
]
ORACLE_SOURCES += ["record/symbols/r/*.c", "base/*.c", "core/*.c"]


# For what depends on the layout of R's insides.
on_each_layout = pytest.mark.parametrize("rscript", VERSIONS, indirect=True)


@pytest.fixture(params=VERSIONS if TRIES_ALL else ["system"])
def rscript(request):
    need(VERSIONS[request.param])
    return VERSIONS[request.param]


@pytest.fixture(autouse=True)
def settings(monkeypatch):
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    monkeypatch.setenv("R_DEFAULT_PACKAGES", "stats,utils")  # it starts sooner


def line_of(script, comment):
    lines = (SCRIPTS / script).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"# {comment}"))


def line_s(run, script, comment, key="total_s", view="lines"):
    place = (Path(script).name, line_of(script, comment))
    return sum(row[key] for row in run.json[view] if (Path(row["file"] or "").name, row["line"]) == place)


def assert_split(run):
    seventy, thirty = (line_s(run, "split.R", mark) for mark in ["seventy", "thirty"])
    samples = (seventy + thirty) / run.json["samples"]["period_s"]
    assert seventy + thirty > 0.5 * run.seconds("split") > 0
    assert float(run.stdout) > 0.5
    assert seventy / (seventy + thirty) == pytest.approx(float(run.stdout), abs=sampling_error(0.7, samples))


@on_each_layout
def test_lines_get_their_shares_and_callers_their_callees(rscript, sonde, monkeypatch):
    monkeypatch.setenv("SPLIT_S", "1.2")
    # On a crowded core, the script's own readings of its CPU time would keep it in step with the tick.
    run = sonde.profile(rscript, SCRIPTS / "split.R", options=["--rate", "2000"])
    assert_split(run)
    split = next(row for row in run.json["functions"] if row["name"] == "split")
    assert (split["language"], split["file"], split["line"]) == ("r", str(SCRIPTS / "split.R"), 3)

    stacks = stacks_of(run)
    assert under(stacks, "a", "x") == pytest.approx(under(stacks, "x")) != 0
    assert under(stacks, "b", "y") == pytest.approx(under(stacks, "y")) != 0
    assert run.seconds("Rf_eval") < 0.1 * run.seconds("split")


@pytest.mark.parametrize(
    "command",
    [
        ["R", "--no-echo", "-f", "no extension"],
        ["R", "CMD", "BATCH", "--no-save", "split.R"],
        ["Rscript", "-e", "source('split.R')"],
        ["Rscript", "-e", "source('split.R', keep.source = TRUE)"],
    ],
    ids=["file", "batch", "source", "references"],
)
def test_each_way_to_run_a_script_gives_lines(sonde, monkeypatch, command):
    need("R")
    monkeypatch.setenv("SPLIT_S", "0.3")
    script = sonde.folder / ("no extension" if "-f" in command else "split.R")
    shutil.copy(SCRIPTS / "split.R", script)
    hottest = sonde.profile(*command).json["own_lines"][0]
    assert (hottest["file"], hottest["function"]) == (str(script), "split")
    assert hottest["line"] in (line_of("split.R", "seventy"), line_of("split.R", "thirty"))


@on_each_layout
@pytest.mark.parametrize("options", [[], ["--r-lines"]], ids=["plain", "r-lines"])
def test_each_kind_of_frame_is_seen(rscript, sonde, build, options):
    folder = sonde.folder / "données 数据"
    shutil.copytree(SCRIPTS, folder)
    callback = f"{build('r/callback.c')}.so"
    run = sonde.profile(rscript, "kinds.R", folder, callback, cwd=folder, options=options)
    stacks = stacks_of(run)
    for calls in [
        ("<top level>", "größe", "计算", "hot_spot"),
        ("doTryCatch", "lazy", "hot_spot"),
        ("slow", "hot_spot"),
        ("through_c", "call_back", "called_back", "hot_spot"),
        ("lapply", "<anonymous>", "hot_spot"),
        ("deep", "hot_spot"),
        ("alias", "hot_spot"),
        ("gc", "[garbage collection]"),
    ]:
        assert under(stacks, *calls) > 0.015, calls
    for comment in ["in a promise", "second call", "printed", "anonymous", "collects"]:
        assert line_s(run, "kinds.R", comment) > 0.015, comment
    assert line_s(run, "library.R", "hot") > 0.6 * run.seconds("hot_spot") - 0.1
    files = {row["name"]: row["file"] for row in run.json["functions"]}
    assert (files["计算"], files["lapply"], files["alias"]) == (str(folder / "library.R"), "<base>", None)

    vectorised_s = line_s(run, "kinds.R", "vectorised", "native_s", "own_lines")
    assert vectorised_s > 0.7 * line_s(run, "kinds.R", "vectorised") > 0
    assert run.seconds("sum") > 0.7 * vectorised_s
    assert line_s(run, "kinds.R", "sleeps", "time_s", "waits") > 0.2
    assert run.json["scripts"]["import_s"] > 0


@on_each_layout
def test_references_settle_what_the_text_cannot(rscript, sonde):
    """The two statements are equal and adjacent, so their byte code has a single label."""
    script = sonde.folder / "twice.R"
    script.write_text("f <- function() for (i in 1:5e6) i\n\n# a comment\n")
    with script.open("a") as text:
        text.write("g <- compiler::cmpfun(function() {\n  f()\n  f()\n  NULL\n})\ng()\n")

    def lines(*options):
        rows = sonde.profile(rscript, script, options=options).json["lines"]
        return {row["line"] for row in rows if row["file"] == str(script)} & {5, 6}

    assert lines() == set()
    assert lines("--r-lines") == {5, 6}


@pytest.mark.parametrize("kind", ["fork", "cluster"])
def test_workers_are_followed(rscript, sonde, kind):
    prefix = []
    if kind == "cluster":  # R listens for its workers on every address, so it gets a network of its own
        need("unshare", "ip")
        prefix = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
        if subprocess.run([*prefix, "true"], check=False).returncode:
            pytest.skip("network namespaces are not allowed here")
    run = sonde.profile(rscript, SCRIPTS / "workers.R", SCRIPTS / "library.R", kind, prefix=prefix)
    assert line_s(run, "workers.R", "in a worker") > 0.2
    assert line_s(run, "library.R", "hot") > 0.1


def test_the_awkward_script_shows_its_hot_spot(sonde):
    need("Rscript")
    run = sonde.profile("Rscript", PROGRAMS / "awkward/r_mclapply.R")
    assert (run.json["functions"][0]["name"], run.json["own_lines"][0]["line"]) == ("hot_spot", 6)


def test_a_script_sees_no_difference(rscript, sonde, monkeypatch):
    (sonde.folder / ".Rprofile").write_text("options(from.profile = 7)\n")
    command = [rscript, SCRIPTS / "visible.R", "an argument"]
    bare = subprocess.run(command, cwd=sonde.folder, check=True, capture_output=True, text=True).stdout
    assert '"bytecode"' in bare
    assert "[1] 0 3 0 7" in bare
    assert sonde.profile(*command, options=["--rate", "2000"]).stdout == bare

    (sonde.folder / "start.R").write_text("cat('started\\n')\n")
    monkeypatch.setenv("R_TESTS", "start.R")
    with_references = sonde.profile(*command, options=["--r-lines"]).stdout
    assert with_references.startswith("started\n")
    assert "[1] 0 3 1 7" in with_references


def test_a_block_round_the_whole_script_is_not_saved(rscript, sonde):
    (sonde.folder / "block.R").write_text('local({\n  key <- "secret"\n  for (i in 1:2e6) sqrt(i)\n})\n')
    rows = json.loads(sonde("annotate", sonde.profile(rscript, "block.R").profile, "--json").stdout)
    assert {row["line"] for row in rows} == {1, 3}


def test_a_running_job_shows_where_it_is(rscript, sonde):
    (sonde.folder / "stuck.R").write_text("stuck <- function() {\n  Sys.sleep(60)\n}\nstuck()\n")
    with started(sonde, rscript, "stuck.R") as (_, run):
        wait_until(lambda: "stuck.R:2" in sonde("report", run.profile, "--where").stdout)


def test_mpi_calls_through_a_package_have_the_scripts_lines(rscript, sonde, build, monkeypatch):
    need("mpicc.mpich", "mpirun.mpich")
    monkeypatch.setenv("UCX_TLS", "self,sm")
    plugin = build("mpi/plugin.c", "MPICH_CC=gcc mpicc.mpich -O2 -shared -fPIC {src} -o {exe}")
    binding = shutil.copy(plugin, sonde.folder / "Rmpi.so")
    run = sonde.profile(rscript, SCRIPTS / "binding.R", binding, prefix=["mpirun.mpich", "-n", "1"])
    calls = {row["line"]: row["calls"] for row in run.json["mpi_sites"] if row["function"] == "MPI_Barrier"}
    assert calls == {line_of("binding.R", "often"): 300, line_of("binding.R", "seldom"): 100}


def test_blas_workers_are_visible(sonde, monkeypatch):
    """conda-forge's R has OpenBLAS."""
    need(VERSIONS["4.6"])
    need_that(len(os.sched_getaffinity(0)) > 1, "OpenBLAS starts no workers on one core")
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    (sonde.folder / "blas.R").write_text("a <- matrix(1, 1200, 1200)\nfor (turn in 1:3) a %*% a\n")
    stacks = stacks_of(sonde.profile(VERSIONS["4.6"], "blas.R"))
    in_kernel_s = Counter()
    for stack, time_s in stacks.items():
        if any(name.startswith("dgemm_kernel") for name in stack):
            in_kernel_s["script" if "<top level>" in stack else "worker"] += time_s
    assert in_kernel_s["script"] > in_kernel_s.total() / 5 < in_kernel_s["worker"]


def test_a_script_from_a_pipe_is_left_to_r(sonde):
    need("R", "bash")
    script = "Sys.sleep(0.3)\n" + "# more than R reads at once\n" * 1000 + "cat('ok')"
    assert sonde.profile("bash", "-c", 'R --no-echo -f <(echo "$0")', script).stdout == "ok"


def test_rprof_works_and_agrees(sonde):
    """Both watch one run, but not at the same moments."""
    need("Rscript")
    code = f"source('{SCRIPTS}/products.R', keep.source = TRUE)"
    run = sonde.profile("Rscript", "-e", code, options=["--rate", "2000"])
    need_that(kernel_counts("task-clock"), "perf events are refused, so the samples are too few")
    assert run.json["samples"]["period_s"] < 0.001
    leaves = [
        next(word for word in sample.split() if "#" in word)
        for sample in (sonde.folder / "Rprof.out").read_text().splitlines()[1:]
        if "by_" in sample and not sample.startswith("#")
    ]
    share = leaves.count(f"1#{line_of('products.R', 'inner')}") / len(leaves)
    ours = line_s(run, "products.R", "inner") / (run.seconds("by_loops") + run.seconds("by_blas"))
    assert ours == pytest.approx(share, abs=0.05)
    hottest = run.json["own_lines"][0]
    assert hottest["line"] == line_of("products.R", "inner")
    assert hottest["interpreter_s"] > 0.9 * hottest["self_s"]
    assert line_s(run, "products.R", "blas", "native_s", "own_lines") > 0.5 * line_s(
        run, "products.R", "blas", "self_s", "own_lines"
    )


@on_each_layout
def test_a_storm_harms_nothing(rscript, sonde):
    """SONDE_TEST_STORM_S=100 takes a million samples."""
    seconds = os.environ.get("SONDE_TEST_STORM_S", "0.8")
    run = sonde.profile(rscript, SCRIPTS / "storm.R", seconds, options=["--rate", "10000"], timeout=900)
    assert run.stdout == "ok\n"
    stacks = stacks_of(run)
    assert under(stacks, "a", "from_a") == pytest.approx(under(stacks, "from_a"))
    assert under(stacks, "b", "from_b") == pytest.approx(under(stacks, "from_b"))
    assert under(stacks, "<top level>", "recurse") > 0
    assert under(stacks, "recurse", "fail") == under(stacks, "fail", "recurse", "fail") == 0


@on_each_layout
def test_the_parser_and_the_lines_agree_with_r(rscript, build):
    """SONDE_TEST_R_FUNCTIONS=9999 tries every instruction of R's four largest packages."""
    source = ROOT / "src"
    files = " ".join(f"{source}/{name}" for name in ORACLE_SOURCES)
    flags = f"-D_GNU_SOURCE -I{source} -I{source}/base/{os.uname().machine} -fPIC -fvisibility=hidden"
    recipe = f"gcc -O1 {flags} -ffunction-sections -Wl,--gc-sections -shared {{src}} {files} -o {{exe}}.so"
    functions = os.environ.get("SONDE_TEST_R_FUNCTIONS", "60")
    command = [
        rscript,
        SCRIPTS / "oracle.R",
        f"{build('r/oracle.c', recipe)}.so",
        functions,
        *SCRIPTS.glob("*.R"),
    ]
    *disagreements, counts = subprocess.check_output(command, text=True).splitlines()
    statements, words, found = map(int, counts.split())
    assert disagreements == []
    assert statements > 150
    assert found > 0.95 * words > 0


def test_each_stage_of_a_pipe_has_its_line(sonde):
    need_that(subprocess.call(["Rscript", "-e", "library(magrittr)"]) == 0, "magrittr is not installed")
    seconds = Counter()
    for row in sonde.profile("Rscript", SCRIPTS / "pipes.R").json["own_lines"]:
        seconds[row["line"]] += row["self_s"]
    for stage in ["middle", "with a dot", "last", "native middle", "native last"]:
        assert seconds[line_of("pipes.R", stage)] == pytest.approx(0.1, abs=0.05), stage
