"""Each export, read by its own tool where there is one to be had. Its totals must be sonde's."""

import json
import os
import pstats
import re
import resource
import subprocess
from collections import Counter, defaultdict
from xml.etree import ElementTree

import pytest

from harness import PROGRAMS, ROOT, Sonde, line_of, need
from launching import MPI_ENVIRONMENT
from linking import build_cases
from stand_in import StandIns

FORMATS = ["pprof", "speedscope", "folded", "flamegraph", "perfetto", "pstats", "rprof"]
SPEEDSCOPE = ROOT / ".deps/npm/node_modules/speedscope"
KERNELS = "loop/kernels.c"
AWKWARD = 'a <b>&"c";d#e\x1b'
pytestmark = pytest.mark.sanitize


@pytest.fixture(scope="module")
def run(tmp_path_factory, build):
    """Two processes, one of them with an awkward name for a function."""
    sonde = Sonde(tmp_path_factory.mktemp("export"))
    program = build(KERNELS, "cc -O1 -g {src} -o {exe}")
    rename = ["objcopy", "--strip-debug", "--redefine-sym", f"varying={AWKWARD}", program, "odd"]
    subprocess.run(rename, cwd=sonde.folder, check=True)
    return sonde.profile("sh", "-c", f"./odd 0.05 0.3 & {program} 0.1; wait")


def export(run, name, *options):
    path = run.sonde.folder / f"out.{name}"
    result = run.sonde("export", run.profile, "--format", name, "-o", path, *options)
    assert result.returncode == 0, result.stderr
    return path


def check_times(run, self_s, total_s, tolerance_s=1e-5):
    assert sum(self_s.values()) == pytest.approx(run.json["samples"]["cpu_s"], abs=tolerance_s)
    for name in "varying", "hot_spot", "recurse", "main":
        assert self_s.get(name, 0) == pytest.approx(run.seconds(name, "self_s"), abs=tolerance_s)
        assert total_s[name] == pytest.approx(run.seconds(name), abs=tolerance_s)


def check_stacks(run, stacks):
    """Each is its functions from the root down, and its microseconds."""
    self_s, total_s = Counter(), Counter()
    for names, weight_us in stacks:
        self_s[names[-1]] += weight_us / 1e6
        total_s.update(dict.fromkeys(names, weight_us / 1e6))
    check_times(run, self_s, total_s)


def test_pprof(run):
    need("go")

    def top(*options):
        command = [
            "go",
            "tool",
            "pprof",
            "-top",
            "-unit=us",
            "-nodefraction=0",
            *options,
            export(run, "pprof"),
        ]
        result = subprocess.run(command, capture_output=True, text=True, check=True)
        rows = re.findall(r"^ *(\d+)(?:us)? +\S+ +\S+ +(\d+)(?:us)? +\S+  (.*)", result.stdout, re.M)
        return [{row[2]: int(row[column]) / 1e6 for row in rows} for column in (0, 1)]

    check_times(run, *top())
    assert f"varying {PROGRAMS / KERNELS}:{line_of(KERNELS, 'varies')}" in top("-lines")[0]
    assert top("-sample_index=wait")[1]["main"] > 0.15


def test_speedscope(run):
    need(SPEEDSCOPE / "bin/cli.mjs")
    import jsonschema

    document = json.loads(export(run, "speedscope").read_text())
    jsonschema.validate(
        document, json.loads((SPEEDSCOPE / "dist/release/file-format-schema.json").read_text())
    )
    names, stacks = [frame["name"] for frame in document["shared"]["frames"]], []
    for thread in document["profiles"]:
        assert sum(thread["weights"]) == thread["endValue"] and len(thread["weights"]) == len(
            thread["samples"]
        )
        stacks += [
            ([names[i] for i in sample], weight)
            for sample, weight in zip(thread["samples"], thread["weights"])
        ]
    check_stacks(run, stacks)
    assert AWKWARD in names


def test_folded(run):
    lines = [line.rpartition(" ") for line in export(run, "folded").read_text().splitlines()]
    check_stacks(run, [(path.split(";"), int(weight)) for path, _, weight in lines])
    alone = export(run, "folded", "--process", "odd").read_text()
    assert 'a <b>&"c",d#e\ufffd' in alone and "varying" not in alone


def test_flamegraph(run):
    svg = "{http://www.w3.org/2000/svg}"
    widths = Counter()
    for box in ElementTree.parse(export(run, "flamegraph")).iter(f"{svg}g"):
        widths[box.find(f"{svg}title").text.rpartition(": ")[0]] += float(box.find(f"{svg}rect").get("width"))
    for name in "varying", "recurse", "main":
        assert widths[name] / widths["all"] == pytest.approx(run.share(name), abs=1e-3)
    assert widths[AWKWARD.replace("\x1b", "\ufffd")]


def test_pstats(run):
    stats = pstats.Stats(str(export(run, "pstats")))
    self_s, total_s = Counter(), Counter()
    for (_, _, name), (_, _, own, cumulative, _) in stats.stats.items():
        self_s[name] += own
        total_s[name] += cumulative
    check_times(run, self_s, total_s)
    (callers,) = (value[4] for key, value in stats.stats.items() if key[2] == "varying")
    assert {key[2]: value[3] for key, value in callers.items()} == {
        "main": pytest.approx(run.seconds("varying"))
    }
    stats.sort_stats("cumulative").print_stats().print_callers().print_callees()


def test_pstats_has_exact_counts(sonde, build):
    stats = pstats.Stats(str(export(sonde.profile(build("counts/calls.c")), "pstats"))).stats
    (weigh,) = (value for key, value in stats.items() if key[2] == "weigh")
    assert weigh[1] == 100001
    assert {key[2]: value[0] for key, value in weigh[4].items()} == {"work": 100000, "main": 1}


def test_rprof(run):
    need("Rscript")
    script = """for (lines in c("hide", "show")) {
        times <- summaryRprof(commandArgs(TRUE), lines = lines)$by.total
        cat(paste(lines, rownames(times), times$self.time, times$total.time), sep = "\\n") }"""
    output = subprocess.check_output(["Rscript", "-e", script, export(run, "rprof")], text=True)
    rows = [line.replace('"', "").rsplit(" ", 2) for line in output.splitlines()]
    self_s, total_s = (
        {row[0][5:]: float(row[i]) for row in rows if row[0].startswith("hide")} for i in (1, 2)
    )
    # Each function is rounded to a whole sample in each process.
    check_times(run, self_s, total_s, tolerance_s=0.001 + 4 * run.json["samples"]["period_s"])
    assert f"show kernels.c#{line_of(KERNELS, 'varies')}" in [row[0] for row in rows]


def read_trace(path):
    """Checks that slices nest and time goes forward. Gives the stacks by track, and the events."""
    events = json.loads(path.read_text())["traceEvents"]
    names = {
        (event["pid"], event["tid"]): event["args"]["name"]
        for event in events
        if event["name" if event["ph"] == "M" else "ph"] == "thread_name"
    }
    # Perfetto finds a track by its tid alone, and gives each process a thread with the pid for its tid.
    owners = {(event[key], event["pid"]) for event in events for key in ("pid", "tid")}
    assert len(dict(owners)) == len(owners) and 0 not in dict(owners)
    tracks, open_slices, clocks = defaultdict(list), defaultdict(list), Counter()
    for event in (event for event in events if event["ph"] in "BE"):
        track = event["pid"], event["tid"]
        assert event["ts"] >= clocks[track]
        if open_slices[track]:
            tracks[names[track]].append((list(open_slices[track]), event["ts"] - clocks[track]))
        clocks[track] = event["ts"]
        open_slices[track].append(event["name"]) if event["ph"] == "B" else open_slices[track].pop()
    assert not any(open_slices.values())
    return tracks, events


def test_perfetto(run):
    tracks, events = read_trace(export(run, "perfetto"))
    stacks = [stack for track in tracks.values() for stack in track]
    check_stacks(run, [stack for stack in stacks if not stack[0][-1].startswith("[waiting")])
    assert sum(weight for names, weight in stacks if names[-1] == "[waiting: sleep]") > 150_000
    assert {event["name"] for event in events if event["ph"] == "C"} == {"CPU", "Memory", "Read", "Written"}
    assert max(event.get("ts", 0) for event in events) == pytest.approx(run.json["wall_s"] * 1e6, abs=150_000)


def test_perfetto_has_each_ranks_threads_and_regions(sonde, build):
    need("mpirun.mpich")
    run = sonde.profile(
        "mpirun.mpich", "-n", 2, build_cases(build), "nested", env=os.environ | MPI_ENVIRONMENT
    )
    tracks, _ = read_trace(export(run, "perfetto"))
    regions = {
        name.partition(":")[0]: stacks for name, stacks in tracks.items() if name.endswith(": regions")
    }
    assert set(regions) == {"rank 0", "rank 1"}
    assert all(["outer", "nap"] in [names for names, _ in stacks] for stacks in regions.values())


@pytest.mark.parametrize("name", FORMATS)
def test_a_failed_export_leaves_nothing_and_damages_nothing(run, sonde, name):
    kept = sonde.folder / "kept"
    kept.write_text("old")
    for path in kept, sonde.folder / "new":
        result = sonde(
            "export",
            run.profile,
            "-f",
            name,
            "-o",
            path,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64)),
        )
        assert result.returncode == 1 and "File too large" in result.stderr
    assert os.listdir(sonde.folder) == ["kept"] and kept.read_text() == "old"


def test_names_and_places(run, sonde):
    assert sonde("export", run.profile, "-f", "pprof").returncode == 0
    assert sonde("export", run.profile, "-o", "by-suffix.svg").returncode == 0
    (sonde.folder / "by-suffix.svg").chmod(0o640)
    (sonde.folder / "link").symlink_to("by-suffix.svg")
    assert sonde("export", run.profile, "-f", "folded", "-o", "link").returncode == 0
    assert sorted(os.listdir(sonde.folder)) == ["by-suffix.svg", "link", "run1.pb.gz"]
    assert (sonde.folder / "by-suffix.svg").stat().st_mode & 0o777 == 0o640
    assert (sonde.folder / "by-suffix.svg").read_text() == sonde(
        "export", run.profile, "-f", "folded", "-o", "-"
    ).stdout
    for arguments, cause in [
        (["-f", "pdf"], "not one of pprof"),
        ([], "choose a --format"),
        (["-f", "folded", "-o", run.profile / "rank-0.prof"], "part of a profile"),
        (["-f", "folded", "-o", "no/such/folder"], "No such file"),
        (["-f", "folded", "-o", "/dev/full"], "No space"),
    ]:
        result = sonde("export", run.profile, *arguments)
        assert result.returncode and cause in result.stderr


def test_a_profile_with_no_samples_exports_too(sonde):
    run = sonde.profile("true")
    paths = {name: export(run, name) for name in FORMATS}
    read_trace(paths["perfetto"])
    assert "profiles" in json.loads(paths["speedscope"].read_text())
    assert ElementTree.parse(paths["flamegraph"]).getroot().tag.endswith("svg")


def test_perfetto_has_gpu_streams_and_readings_on_the_threads_clock(sonde, tmp_path_factory):
    gpu = StandIns(tmp_path_factory.mktemp("stand-ins"))
    # The stand-in reads 0% before the job has its context and after it ends, unless a stranger is on it.
    run = sonde.profile(gpu.job, "rest", "streams", env=gpu.environment(sonde.folder, "stranger"))
    _, events = read_trace(export(run, "perfetto"))
    kernels = [event for event in events if event["ph"] == "X" and event["name"] == "wide"]
    assert len({event["tid"] for event in kernels}) == 4
    assert all(event["dur"] == pytest.approx(2e5, rel=0.01) for event in kernels)
    assert all(5e5 <= event["ts"] <= run.json["wall_s"] * 1e6 - 1.9e5 for event in kernels)
    assert {event["args"]["%"] for event in events if event["ph"] == "C" and "%" in event["args"]} == {80}
