"""Memory by line: the figures of programs that hold known amounts, and that the hooks do no harm."""

import json
import os
import re
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import BUILD, PROGRAMS, ROOT, control_group, line_of, need, need_that, started, wait_until

MIB = 1 << 20
HOLDERS = "memory/holders.c"
AWKWARD = "memory/awkward.c"
SCIENCE = ROOT / ".deps/science/bin/python3"
ALLOCATORS = ["libjemalloc.so.2", "libtcmalloc_minimal.so.4", "libmimalloc.so.2", "libtbbmalloc_proxy.so.2"]


def rows_at(run, source, mark, table="memory_lines"):
    place = (Path(source).name, line_of(source, mark))
    return [row for row in run.json[table] if (Path(row["file"] or "").name, row["line"]) == place]


def mib_at(run, source, mark, key="resident_bytes"):
    return sum(row[key] or 0 for row in rows_at(run, source, mark)) / MIB


def mib_of(run, kind, name=""):
    rows = [row for row in run.json["memory_lines"] if row["kind"] == kind and name in (row["name"] or "")]
    return sum(row["resident_bytes"] for row in rows) / MIB


def assert_holds(run, source, expected):
    """Each line has its MiB to within 4% of the peak, and the rows add up to the peak."""
    peak = run.json["memory_bytes"]["max"]
    assert sum(row["resident_bytes"] for row in run.json["memory_lines"]) == pytest.approx(peak, rel=0.001)
    found = {mark: mib_at(run, source, mark) for mark in expected}
    assert found == pytest.approx(expected, abs=0.04 * peak / MIB), run.report("--memory")


def finding(run, rule):
    [found] = [row for row in run.json["findings"] if row["id"] == rule]
    return found


def need_library(library):
    loader = subprocess.run(["true"], env={"LD_PRELOAD": library}, capture_output=True, check=True)
    need_that(not loader.stderr, f"{library} is not installed")


def test_every_kind_of_memory_has_its_row(sonde, build):
    run = sonde.profile(build(HOLDERS), "every_kind")
    lines = {"quarter": 40, "small": 30.5, "twice as large": 61, "grown": 30, "aligned": 24}
    assert_holds(run, HOLDERS, lines | {"thread": 20, "mapping": 32})
    assert [mark for mark in ("freed", "untouched", "only read") if mib_at(run, HOLDERS, mark) > 3] == []
    assert mib_at(run, HOLDERS, "untouched", "allocated_bytes") == 2048
    assert mib_at(run, HOLDERS, "quarter", "allocated_bytes") == 160
    assert mib_of(run, "static", "grid") == pytest.approx(64, abs=5)
    assert mib_of(run, "stack") == pytest.approx(24, abs=4)
    # A file is shared memory if the test's folder is in a tmpfs.
    assert mib_of(run, "mapped_file", "data") + mib_of(run, "shared", "data") == pytest.approx(36, abs=4)
    assert mib_of(run, "shared") - mib_of(run, "shared", "data") == pytest.approx(28, abs=4)
    assert mib_of(run, "unexplained") < 20
    assert "grid (static)" in run.stderr

    listing = json.loads(sonde("annotate", run.profile, "holders.c", "--json").stdout)
    [quarter] = [row for row in listing if row["line"] == line_of(HOLDERS, "quarter")]
    assert quarter["resident_bytes"] / MIB == mib_at(run, HOLDERS, "quarter")


@pytest.mark.parametrize("case", ["holes", "holes_in_thread"])
def test_what_the_allocator_keeps_is_told_from_what_the_job_holds(sonde, build, case):
    run = sonde.profile(build(HOLDERS), case)
    assert_holds(run, HOLDERS, {"after holes": 50})
    assert mib_of(run, "freed") == pytest.approx(100, abs=8)


def test_pages_that_a_fork_shares_count_once(sonde, build):
    assert_holds(sonde.profile(build(HOLDERS), "forks"), HOLDERS, {"parent": 100, "child": 60})


def test_a_peak_between_two_polls_has_its_line(sonde, build):
    assert_holds(sonde.profile(build(HOLDERS), "spike"), HOLDERS, {"base": 40, "spike": 80})


def test_a_private_allocator_is_charged_by_first_touch(sonde, build):
    run = sonde.profile(build(HOLDERS), "reserve")
    [row] = rows_at(run, HOLDERS, "touch")
    assert (row["kind"], row["resident_bytes"] / MIB) == ("first_touch", pytest.approx(160, rel=0.15))


def test_thinning_a_site_that_churns_leaves_the_others_exact(sonde, build):
    assert_holds(sonde.profile(build(HOLDERS), "churn"), HOLDERS, {"among churn": 95.4})


def test_a_killed_job_leaves_its_table_and_the_line_that_grew(sonde, build):
    run = sonde.profile(build(HOLDERS), "leak", status=-signal.SIGKILL)
    assert_holds(run, HOLDERS, {"steady": 100, "leak": 100})
    assert mib_at(run, HOLDERS, "steady", "growth_bytes_per_s") == 0
    assert mib_at(run, HOLDERS, "leak", "growth_bytes_per_s") == pytest.approx(40, rel=0.2)
    assert "growing, " in run.stderr


def test_garbage_that_piles_up_before_a_kill_is_no_leak(sonde, build):
    run = sonde.profile(build(HOLDERS), "garbage", status=-signal.SIGKILL)
    growing = [row["line"] for row in run.json["memory_lines"] if row["growth_bytes_per_s"]]
    assert growing == [line_of(HOLDERS, "beside garbage")], run.report("--memory")


def test_a_cgroups_kill_leads_with_memory(sonde, build):
    program, limits = build(HOLDERS), ({"memory.limit_in_bytes": "180M"}, {"memory.max": "180M"})
    with control_group("memory", *limits) as prefix:
        run = sonde.profile(program, "until_killed", prefix=prefix, status=None)
    if run.status == 0:
        pytest.skip("the job goes to swap")
    assert mib_at(run, HOLDERS, "culprit") == pytest.approx(100, abs=5)
    assert mib_at(run, HOLDERS, "last straw") > 50
    assert run.stderr.split("\n\n")[1].startswith("Memory at its peak")
    found = finding(run, "near-memory-limit")
    assert all(f"holders.c:{line_of(HOLDERS, mark)}" in found["text"] for mark in ("culprit", "last straw"))


def test_a_running_job_has_its_table(sonde, build):
    with started(sonde, build(HOLDERS), "leak") as (_, run):
        steady = f"holders.c:{line_of(HOLDERS, 'steady')}"
        wait_until(lambda: steady in sonde("report", run.profile, "--memory").stdout)


def test_a_request_past_ulimit_has_its_line_and_size(sonde, build):
    run = sonde.profile("sh", "-c", 'ulimit -v 800000; "$0" refused', build(HOLDERS), status=1)
    [row] = rows_at(run, HOLDERS, "refused", "failed_allocations")
    assert (row["size_bytes"], row["limit_bytes"]) == (900 * MIB, 800000 * 1024)
    assert run.stderr.split("\n\n")[1].startswith("Allocating 900 MiB failed at holders.c")
    assert "ulimit" in finding(run, "failed-allocation")["text"]


def test_cxx(sonde, build):
    source = "memory/vectors.cpp"
    run = sonde.profile(build(source), status=-signal.SIGABRT)
    assert_holds(run, source, {"vector": 96, "nodes": 48.8})
    assert finding(run, "failed-allocation")["line"] == line_of(source, "vast")


def test_fortran(sonde, build):
    need("gfortran")
    run = sonde.profile(build("memory/arrays.f90"))
    assert_holds(run, "memory/arrays.f90", {"allocate": 96})
    assert mib_of(run, "static", "geometry") == pytest.approx(64, abs=4)


def test_python(sonde):
    need_that(SCIENCE.exists(), "the environment with NumPy and Arrow is not installed")
    source = "memory/arrays.py"
    run = sonde.profile(SCIENCE, PROGRAMS / source, status=1)
    assert_holds(run, source, {"empty": 0, "ones": 128, "objects": 84, "arrow": 128})
    assert finding(run, "failed-allocation")["line"] == line_of(source, "vast")


def test_r(sonde):
    need("Rscript")
    assert_holds(sonde.profile("Rscript", PROGRAMS / "memory/arrays.R"), "memory/arrays.R", {"ones": 128})


def test_files_in_memory_count_and_the_page_cache_does_not(sonde):
    slurm = {"SLURM_CPUS_ON_NODE": "1", "SLURM_MEM_PER_NODE": "4000"}
    script = 'head -c 200M /dev/zero >"$0/kept"; sleep 0.6; rm "$0/kept"'
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        run = sonde.profile("sh", "-c", script.replace("200M", "48M"), folder, env=os.environ | slurm)
    assert mib_of(run, "tmpfs", "kept") == pytest.approx(48, abs=3)
    assert run.json["memory_bytes"]["limit"] == 4000 * MIB
    assert run.json["memory_bytes"]["max"] / MIB == pytest.approx(50, abs=5)
    with tempfile.TemporaryDirectory(dir=BUILD) as folder:
        assert sonde.profile("sh", "-c", script, folder).json["memory_bytes"]["max"] < 10 * MIB


def test_another_jobs_file_in_memory_is_not_counted_for_what_went_into_a_pipe(sonde, tmp_path):
    script = (
        'head -c 100M /dev/zero | cat >/dev/null; : >"$0"; while [ -e "$0" ]; do sleep 0.1; done; sleep 0.5'
    )
    mark = tmp_path / "piped"
    with (
        tempfile.TemporaryDirectory(dir="/dev/shm") as folder,
        started(sonde, "sh", "-c", script, mark) as (process, run),
    ):
        wait_until(mark.exists)
        with Path(folder, "foreign").open("wb") as file:
            file.truncate(80 * MIB)  # at once, so that it is never small enough to be another test's
            file.write(bytes(80 * MIB))
        mark.unlink()
        process.wait()
    assert run.json["memory_bytes"]["max"] < 20 * MIB


def test_a_memfd_counts_once_whether_or_not_it_is_mapped(sonde, build):
    run = sonde.profile(build(HOLDERS), "in_memfd")
    assert run.json["memory_bytes"]["max"] / MIB == pytest.approx(122, abs=5)
    assert mib_of(run, "tmpfs", "scratch") + mib_of(run, "shared", "scratch") == pytest.approx(120, abs=5)


def test_the_page_and_pprof(sonde, build, show):
    need("go")
    run = sonde.profile(build(HOLDERS), "plain")
    page = show(run, "view=memory")
    place = f"holders.c:{line_of(HOLDERS, 'plain')}"
    assert page.rows()[0]["your line"] == place
    assert page.text("#panel .legend").startswith(place)
    page.call("mouse.move", *page.point("#memory-lines", 0.7, 0.5))  # the last slice may see the exit
    assert re.search(rf"{place} (9\d\.\d|10\d) MiB", page.text("#tip"))
    page = show(run, "view=flames&of=memory")
    assert re.search(r"15\d MiB, 100", page.text("#box"))

    assert sonde("export", run.profile, "-f", "pprof-heap", "-o", "heap.pb.gz").returncode == 0
    command = ["go", "tool", "pprof", "-top", "-lines", "-inuse_space", "-unit=MB", "heap.pb.gz"]
    top = subprocess.check_output(command, cwd=sonde.folder, text=True)
    assert float(re.search(rf"([\d.]+)MB .*{place}", top)[1]) == pytest.approx(100, abs=6)


def test_a_diff_names_the_line(sonde, build):
    before, after = (sonde.profile(build(HOLDERS), case) for case in ("plain", "spike"))
    rows = json.loads(sonde("diff", before.profile, after.profile, "--json").stdout)["memory_lines"]
    verdicts = {row["line"]: row["verdict"] for row in rows}
    assert [verdicts[line_of(HOLDERS, mark)] for mark in ("plain", "spike")] == ["gone", "new"]


def test_it_can_be_turned_off(sonde, build):
    run = sonde.profile(build(HOLDERS), "plain", options=["--no-memory-trace"])
    assert run.json["memory_lines"] == []
    assert run.json["memory_bytes"]["max"] > 150 * MIB


def test_the_job_sees_its_allocator_as_it_does_bare(sonde, build):
    command = ["setarch", "-R", build(AWKWARD)]
    bare = subprocess.check_output(command, text=True)
    assert sonde.profile(*command, options=["--rate", "5000"]).stdout == bare


def test_a_library_allocates_before_the_agent_is_relocated(sonde, build):
    assert sonde.profile(build("memory/early.c")).stdout == "ok\n"


def test_allocating_raises_no_floating_point_exception(sonde, build):
    assert sonde.profile(build("memory/traps.c")).stdout == "flags 0\n"


def test_ucx_still_hears_of_the_pages_that_free_gives_back(sonde, build):
    need_that(Path("/usr/include/ucm/api/ucm.h").exists(), "UCX is not installed")
    assert sonde.profile(build("memory/unmapped.c")).stdout == "64 MiB\n"


@pytest.mark.parametrize("way", ["preloaded", "linked"])
@pytest.mark.parametrize("library", ALLOCATORS)
def test_other_allocators(sonde, build, library, way):
    need_library(library)
    recipe = f"cc -O1 -g -fno-builtin -pthread {{src}} -o {{exe}} -Wl,--no-as-needed -l:{library}"
    recipe, env = (recipe, os.environ) if way == "linked" else (None, os.environ | {"LD_PRELOAD": library})
    assert sonde.profile(build(AWKWARD, recipe), "gently", env=env).stdout == "ok\n"
    run = sonde.profile(build(HOLDERS, recipe), "plain", env=env)
    assert_holds(run, HOLDERS, {"plain": 100, "pieces": 50})


@pytest.mark.parametrize("sanitizer", ["address", "leak", "thread"])
def test_sanitizers(sonde, build, sanitizer):
    program = build(AWKWARD, f"gcc -O1 -g -fno-builtin -pthread -fsanitize={sanitizer} {{src}} -o {{exe}}")
    run = sonde.profile("setarch", "-R", program, "gently", options=["--quiet"])
    assert (run.stdout, run.stderr) == ("ok\n", "")


def test_a_sanitizers_report_has_the_jobs_own_caller(sonde, build):
    program = build(HOLDERS, "gcc -O0 -g -fno-builtin -pthread -fsanitize=leak {src} -o {exe}")
    run = sonde.profile("setarch", "-R", program, "plain", options=["--quiet"], status=23)
    # Of the many blocks, since the registers of a sample can make any single one look reachable.
    assert f"in plain {PROGRAMS / HOLDERS}:{line_of(HOLDERS, 'pieces')}" in run.stderr
    assert "libsonde" not in run.stderr


def test_valgrinds_memcheck(sonde, build):
    need("valgrind")
    command = ["valgrind", "-q", "--error-exitcode=9", build("memory/early.c")]
    assert sonde.profile(*command).stdout == "ok\n"
