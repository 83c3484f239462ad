"""Which file, how much, how long, and from which line."""

import json
import os
import platform
import re
import shutil
import subprocess
import sys

import pytest

from harness import PROGRAMS, ROOT, line_of, need, need_that
from launching import MPI_ENVIRONMENT

SCIENCE = ROOT / ".deps/science/bin/python"
BYTES = 100_000


def by_name(run):
    return {row["name"]: row for row in run.json["files"]}


def python(sonde, script, interpreter=sys.executable, **keywords):
    (sonde.folder / "job.py").write_text(script)
    return sonde.profile(interpreter, "job.py", **keywords)


def assert_adds_up(run, most_other_bytes):
    rows = by_name(run)
    for key in "read_bytes", "written_bytes":
        assert sum(row[key] for row in rows.values() if row["kind"] != "socket") == run.json[key]
        assert rows.get("[other]", {key: 0})[key] <= most_other_bytes


def test_every_route(sonde, build):
    run = sonde.profile("sh", "-c", '"$0" > redirected', build("files/routes.c"))
    rows = by_name(run)
    written = "sent copied duplicated folder/below folder/moved wide unclosed redirected inherited killed"
    expected = dict.fromkeys(written.split(), (0, BYTES))
    expected |= dict.fromkeys(["positioned", "vector", "stream", "[pipe]", "[socket]"], (BYTES, BYTES))
    expected |= {"plain": (3 * BYTES, BYTES), "unseen": (0, 0)}
    assert {name: (rows[name]["read_bytes"], rows[name]["written_bytes"]) for name in expected} == expected
    assert rows["[other]"]["written_bytes"] == BYTES
    assert_adds_up(run, BYTES)

    plain = rows["plain"]
    counts = {"files": 1, "writes": 100, "reads": 300, "opens": 1, "lookups": 200, "syncs": 1, "failed": 0}
    assert {key: plain[key] for key in counts} == counts
    assert (plain["requests_below_1k"], plain["write_size_bytes"]) == (400, 1000)
    assert plain["path"] == str(sonde.folder / "plain")
    mount = subprocess.check_output(["findmnt", "-no", "TARGET,FSTYPE", "-T", sonde.folder], text=True)
    assert [plain["mount"], plain["file_system"]] == mount.split()[-2:]
    assert [rows["missing"][key] for key in ("files", "opens", "lookups", "failed")] == [0, 100, 100, 200]
    assert [rows["folder"][key] for key in ("opens", "lookups", "changes")] == [2, 1, 1]
    assert (plain["function"], rows["stream"]["function"]) == ("by_descriptors", "by_streams")
    assert rows["stream"]["writes"] < 100


@pytest.mark.parametrize("name", ["streams.cpp", "records.f90", "R", "Python"])
def test_languages(sonde, build, name):
    if name == "R":
        need("Rscript")
        (sonde.folder / "job.R").write_text(
            'writeLines(rep(strrep("x", 999), 100), "data")\nx <- readLines(file("data", raw = TRUE))\n'
        )
        run = sonde.profile("Rscript", "job.R")
    elif name == "Python":
        run = python(sonde, "open('data', 'w').write('x' * 100_000)\nopen('data').read()\n")
    else:
        need("g++", "gfortran")
        run = sonde.profile(build(f"files/{name}"))
    row = by_name(run)["data"]
    assert (row["read_bytes"], row["written_bytes"]) == (BYTES, BYTES)
    assert os.path.basename(row["file"]) in (name, "job.py", "job.R")


def test_hdf5_netcdf_and_an_import_storm(sonde):
    need_that(list(SCIENCE.parents[1].glob("lib/python3*/site-packages/netCDF4")), "netCDF4 is not installed")
    script = """import h5py, netCDF4, numpy
with h5py.File("a.h5", "w") as file: file["x"] = numpy.ones(1 << 20)
with netCDF4.Dataset("a.nc", "w") as f: f.createVariable("x", "f8", [f.createDimension("n", 1 << 20)])[:] = 1
"""
    run = python(sonde, script, SCIENCE)
    rows = by_name(run)
    for line, name in enumerate(["a.h5", "a.nc"], 2):
        assert 8 << 20 < rows[name]["written_bytes"] < (8 << 20) + 50_000
        assert rows[name]["line"] == line
    (packages,) = [row for row in rows.values() if row["kind"] == "packages" and row["read_bytes"]]
    assert packages["path"].endswith("science/lib/python*/**")
    assert packages["files"] > 150


def test_a_killed_job_keeps_its_counts(sonde):
    script = "import os\nopen('data', 'w').write('x' * 100_000)\nos.kill(os.getpid(), 9)\n"
    assert by_name(python(sonde, script, status=None))["data"]["written_bytes"] == BYTES


def test_a_mapped_file(sonde):
    (sonde.folder / "data").write_bytes(bytes(32 << 20))
    script = """import mmap, time
with open("data") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as pages:
    pages[: 16 << 20 : 4096]
    time.sleep(1)
"""
    row = by_name(python(sonde, script))["data"]
    assert (row["read_bytes"], row["mapped_bytes"] >> 22) == (0, 4)


def test_brief_mappings(sonde):
    (sonde.folder / "huge").touch()
    os.truncate(sonde.folder / "huge", 4 << 30)
    for name in "closed", "kept", "copied":
        (sonde.folder / name).write_bytes(bytes(1 << 20))
    script = """import mmap, os
def mapped(name): return mmap.mmap(os.open(name, os.O_RDONLY), 0, access=mmap.ACCESS_COPY)
for _ in range(2): mapped("closed")[::4096]
kept, copied, huge = mapped("kept"), mapped("copied"), mmap.mmap(os.open("huge", 0), 0, prot=mmap.PROT_READ)
huge.close()
os.read(os.open("/dev/zero", 0), 16 << 20)
kept[::4096]
copied[:] = bytes(1 << 20)
os._exit(0)
"""
    rows = by_name(python(sonde, script))
    assert [rows[name]["mapped_bytes"] for name in ("closed", "kept", "copied", "huge")] == [
        2 << 20,
        1 << 20,
        0,
        0,
    ]
    assert rows["[other]"]["read_bytes"] < 1 << 20  # the page table of "huge" has 8 MiB


def test_a_descriptor_that_is_used_again(sonde, build):
    rows = by_name(sonde.profile(build("files/reuse.c")))
    (made,) = [name for name in rows if name.startswith("made")]
    expected = {"stale": 0, "right": 7, made: 1, "[socket]": 1, "[terminal]": 1}
    assert {name: rows[name]["written_bytes"] for name in expected} == expected


def test_many_files_are_few_rows(sonde):
    script = """import os, random
random.seed(1)
def word(): return "".join(random.choices("abcdefghijklmnopqrstuvwxyz", k=8))
names = [f"out.{i}.h5" for i in range(3000)] + [f"frames/{word()}.png" for _ in range(3000)]
names += [f"run{i}/log" for i in range(100)]
names += [f"tree/{a}/{b}/{c}" for a in "abcdefgh" for b in "abcdefgh" for c in "abcd"]
for name in names + ["one1.txt", "one2.txt"]:
    os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
    with open(name, "w") as file: file.write("x")
for name in names: os.stat(name)
"""
    rows = by_name(python(sonde, script))
    expected = {"out.#.h5": 3000, "frames/*.png": 3000, "run#/log": 100, "one1.txt": 1, "one2.txt": 1}
    assert {name: (rows[name]["files"], rows[name]["written_bytes"]) for name in expected} == {
        name: (count, count) for name, count in expected.items()
    }
    tree = [row for name, row in rows.items() if name.startswith("tree/")]
    assert (len(tree) < 20, sum(row["written_bytes"] for row in tree)) == (True, 256)


def test_many_processes_are_added_up(sonde):
    run = sonde.profile("sh", "-c", "for i in $(seq 150); do echo x > in$i; cat in$i in1 > /dev/null; done")
    row = by_name(run)["in#"]
    assert [row[key] for key in ("files", "opens", "written_bytes", "read_bytes")] == [150, 450, 300, 600]


def test_ranks(sonde, build):
    need("mpicc.mpich")
    run = sonde.profile("mpirun.mpich", "-n", 2, build("files/ranks.c"), env=os.environ | MPI_ENVIRONMENT)
    rows = by_name(run)
    keys = "files", "ranks", "sharing", "written_bytes"
    assert [rows["together.bin"][key] for key in keys] == [1, 2, "shared", 2 << 16]
    assert [rows["part.#.bin"][key] for key in keys] == [2, 2, "one for each rank", 1001 << 16]
    assert (rows["part.#.bin"]["slowest_rank"], rows["part.#.bin"]["line"]) == (
        1,
        line_of("files/ranks.c", "part"),
    )
    assert rows["together.bin"]["function"] == "main"


def test_a_wait_names_its_object(sonde):
    run = sonde.profile(sys.executable, PROGRAMS / "files/waits.py")
    port, pid = run.stdout.split()
    objects = {row["line"]: row["object"] for row in reversed(run.json["waits"]) if row["object"]}
    assert [objects[line_of("files/waits.py", mark)] for mark in ("lock", "pipe", "socket")] == [
        str(sonde.folder / "guard.lock"),
        f"from sleep (pid {pid})",
        f"127.0.0.1:{port}",
    ]
    assert f"127.0.0.1:{port}" in run.report("--waits")


def test_secrets_and_control_characters(sonde):
    secret = "ghp_" + "aB3dE6gH9" * 4
    script = "import os\nfor name in os.environ['NAMES'].split(','): open(name, 'w').write('x')\n"
    run = python(sonde, script, env=os.environ | {"NAMES": f"{secret}.txt,a?password=hunter2,\x1b[2Jodd\n"})
    assert sum(row["written_bytes"] for row in run.json["files"] if row["kind"] == "file") == 3
    assert not re.search(f"{secret[4:]}|hunter2", json.dumps(run.json))
    assert "\x1b" not in run.report("--files")


def test_secrets_in_urls_and_patterns(sonde):
    script = """import os
os.path.exists(os.environ["URL"])
for number in range(20): open(f"{os.environ['NAME']}.{number}", "w").close()
"""
    variables = {"URL": "postgresql://ann:hunter2@db/runs", "NAME": "ghp_" + "aBc3dEf6gHi9" * 3}
    run = python(sonde, script, env=os.environ | variables)
    assert by_name(run)["postgresql://ann:***@db/runs"]["failed"] == 1
    assert by_name(run)["***"]["opens"] == 20
    assert not [path for path in run.profile.iterdir() if re.search(b"hunter2|dEf", path.read_bytes())]


def test_it_can_be_turned_off(sonde):
    run = sonde.profile("sh", "-c", "echo x > data", options=["--no-file-trace"])
    assert (run.json["files"], run.json["written_bytes"]) == ([], 2)
    assert "--no-file-trace" in run.report("--files")


@pytest.mark.parametrize("case", ["errno", "old", "cancel", "handlers", "children", "clock"])
def test_no_harm(sonde, build, case):
    run = sonde.profile(build("files/harm.c"), case)
    assert run.stdout == "ok\n"
    assert not [row for row in run.json["unavailable"] if "overwr" in row["why"] or "damag" in row["why"]]
    rows = by_name(run)
    written = sum(row["written_bytes"] for row in rows.values() if row["kind"] == "file")
    if case == "old":
        assert rows["file"]["lookups"] == 1
    if case == "handlers":
        assert written == int(re.search(r"touched (\d+)", run.stderr)[1])
    if case == "children":
        assert (rows["kept.txt"]["written_bytes"], written) == (60, 1060)


def test_a_file_that_is_used_in_the_midst_of_vfork(sonde, build):
    script = f'LD_PRELOAD=$LD_PRELOAD:{build("files/before_vfork.c")} exec "$0" children'
    run = sonde.profile("sh", "-c", script, build("files/harm.c"))
    assert run.stdout == "ok\n"
    assert by_name(run)["kept.txt"]["written_bytes"] == 60


def test_on_glibc_2_28(sonde, build):
    root = ROOT / f".deps/env/{platform.machine()}-conda-linux-gnu/sysroot"
    need_that(root.exists(), "the sysroot of glibc 2.28 is not installed")
    loader = [root / "lib64/ld-2.28.so", "--library-path", root / "lib64"]
    flags = f"--sysroot={root} -B{root}/usr/lib64 -L{root}/usr/lib64 -L{root}/lib64"
    program = build("files/own_stat.c", f"gcc -g -rdynamic {flags} {{src}} -o {{exe}} -ldl")
    run = sonde.profile(*loader, program)
    assert run.stdout == "2.28\n"
    assert [by_name(run)["data"][key] for key in ("written_bytes", "lookups")] == [4, 1]


@pytest.mark.parametrize("is_first", [True, False])
def test_beside_another_preloaded_library(sonde, build, is_first):
    library = build("files/early.c")
    order = f"{library}:$LD_PRELOAD" if is_first else f"$LD_PRELOAD:{library}"
    dd = shutil.which("dd")
    run = sonde.profile(
        "sh", "-c", f"LD_PRELOAD={order} {dd} if=/dev/zero of=data bs=1000 count=1 status=none"
    )
    row = by_name(run)["data"]
    assert (row["written_bytes"], row["writes"]) == (1000, 2)
