"""Every view of the page narrows to a stretch of time, with figures that are known beforehand."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import BUILD, Run, Sonde, line_of, need
from launching import MPI_ENVIRONMENT
from linking import LINK
from stand_in import StandIns

PROFILES = Path(__file__).parent.parent / "profiles"

# By table, the rows that the page adds up for the stretch in its address; null where it cannot.
NARROWED = """(async () => {
  const { data } = await import("sonde/packing.js");
  const { Job } = await import("sonde/job.js");
  const { narrowedMatrix } = await import("sonde/matrix.js");
  const job = new Job(data);
  const tables = Object.fromEntries(job.run.tables.map((table) => [table.name, job.narrowedRows(table)]));
  const cells = job.run.matrix ? narrowedMatrix(job, job.run.matrix).cells : [];
  const peers = [];
  for (let at = 0; at < cells.length; at += 4)
    peers.push({ from: cells[at], to: cells[at + 1], bytes: cells[at + 2], messages: cells[at + 3] });
  return { ...tables, "mpi-peers": peers, edges_s: job.stepEdges_s, findings: job.run.findings };
})()"""

# For each step, its length the wall time of the first rank in it, and the largest share of MPI.
WALL_TIMES = """(async () => {
  const { data } = await import("sonde/packing.js");
  const { Job } = await import("sonde/job.js");
  const job = new Job(data);
  return job.stepEdges_s.slice(1).map((end_s, step) => {
    history.replaceState(null, "", `#time=${step}-${step + 1}`);
    const ranks = job.rows("ranks");
    const percent = Math.max(0, ...ranks.map((rank) => rank.mpi_percent));
    const figures = [end_s - job.stepEdges_s[step], ranks[0]?.wall_s ?? 0, percent];
    history.replaceState(null, "", "#");
    return figures;
  });
})()"""

# Each table's name and columns, and the keys whose figures it has in a stretch.
SHAPES = """import("sonde/packing.js").then(({ data }) =>
  data.tables.map(({ name, columns, rows, series, moments }) =>
    ({ name, columns, rows,
       summed: series?.roles.filter(({ role }) => role !== "name").map(({ key }) => key) ?? [],
       keys: series?.roles.map(({ key }) => key) ?? (moments && columns.map(({ key }) => key)) })))"""

HOST_TABLES = {"functions", "lines", "own-lines", "modules", "events", "waits", "regions", "counters", "mpi"}
HOST_TABLES |= {"mpi-sites", "mpi-sizes", "ranks", "where-ranks", "threads", "processes", "files"}
GPU_TABLES = {"kernels", "gpu-lines", "copies", "gpu-waits", "gpu-idle", "gpus"}
PEAK_TABLES = {"memory"}  # test_html_links.py narrows these
IDENTIFIERS = {"tid", "pid", "rank", "min_bytes", "from", "to"}
HALF_DIGITS = {"seconds": 0.000501, "percent": 0.05051, "ratio": 0.005051}
NUMBERS = {"integer", "count", "bytes", "seconds", "duration", "percent", "ratio"}


@pytest.fixture(scope="module")
def phases(tmp_path_factory, build):
    need("mpicc.mpich", "mpirun.mpich")
    program = build("html/phases.c", f"mpicc.mpich -O1 -g -o {{exe}} {{src}} {LINK} -lm")
    return Sonde(tmp_path_factory.mktemp("phases")).profile(
        *("mpirun.mpich", "-n", 3, program),
        options=["--counters", "os", "--sample-on", "page-faults"],
        env=os.environ | MPI_ENVIRONMENT,
    )


@pytest.fixture(scope="module")
def stand_ins(tmp_path_factory):
    return StandIns(tmp_path_factory.mktemp("stand-ins"))


def sums(rows, names, key):
    totals = {}
    for row in rows:
        name = tuple(row[each] for each in names)
        totals[name] = totals.get(name, 0) + (row.get(key) or 0)
    return totals


def reported(run, view, *options):
    return json.loads(run.report(f"--{view}", "--json", *options))


def assert_same_rows(shown, printed, columns, where, span_s=None, summed=()):
    """The page keeps fewer digits than JSON, so rows that are nearly equal may change places. A figure
    that it has not summed itself has just the digits that are shown."""
    columns = [column for column in columns if column["type"] != "sites"]
    names = [column["key"] for column in columns if column["type"] not in NUMBERS | {"stack"}]
    companions = {"place": "line", "depth": "name"}
    names += [companions[column["type"]] for column in columns if column["type"] in companions]
    names += [column["key"] for column in columns if column["key"] in IDENTIFIERS]
    names += ["rank"] if shown and "rank" in shown[0] else []  # ranks on other hosts may have the same pids
    figures = [column for column in columns if column["type"] in NUMBERS]

    def order(row):
        return [str(row.get(key)) for key in names], [row[column["key"]] or 0 for column in figures]

    assert len(shown) == len(printed), where
    for ours, theirs in zip(sorted(shown, key=order), sorted(printed, key=order)):
        assert order(ours)[0] == order(theirs)[0], where
        for column in figures:
            key, kind = column["key"], column["type"]
            slacks = HALF_DIGITS
            if span_s and key in summed:
                slacks = {"seconds": 2e-4, "percent": 0.01 + 0.01 / span_s, "ratio": 1e-3}
            slack = (slacks | {"duration": 1e-7}).get(kind, 1)
            digits = 6e-3 if kind in ("duration", "bytes") else 1e-4
            assert ours[key] == pytest.approx(theirs[key], rel=digits, abs=slack), (*where, key, theirs)


def assert_page_is_the_report(page, run, expected_tables, shares=((0, 0.5), (0.3, 0.8), (0.6, 1))):
    """Every table that the page has: for the whole run, and in some stretches."""
    shapes, added = page.call("evaluate", SHAPES), page.call("evaluate", NARROWED)
    assert {shape["name"] for shape in shapes} >= expected_tables
    assert added["findings"] == run.json["findings"]
    edges_s = added["edges_s"]
    for shape in shapes:
        printed = reported(run, shape["name"])
        assert_same_rows(shape["rows"], printed, shape["columns"], [shape["name"]])
    shapes = [shape for shape in shapes if shape["name"] not in PEAK_TABLES]
    if run.json["mpi_peers"]:
        columns = [{"key": key, "type": "count"} for key in ("from", "to", "messages", "bytes")]
        keys = [each["key"] for each in columns]
        shapes.append({"name": "mpi-peers", "columns": columns, "keys": keys, "summed": keys})
    for share in shares:
        start, end = (round(each * (len(edges_s) - 1)) for each in share)
        page.open(run.sonde.folder / "page.html", f"time={start}-{end}")
        tables = page.call("evaluate", NARROWED)
        tables["mpi-peers"] = [pair for pair in tables["mpi-peers"] if pair["messages"]]
        options = "--from", f"{edges_s[start]:.6f}", "--to", f"{edges_s[end]:.6f}"
        for shape in shapes:
            name = shape["name"]
            columns = [column for column in shape["columns"] if column["key"] in shape["keys"]]
            span_s, printed = edges_s[end] - edges_s[start], reported(run, name, *options)
            if name.endswith(
                "lines"
            ):  # of several functions on a line, the page names the whole run's hottest
                columns = [column for column in columns if column["key"] != "function"]
            if name == "where-ranks":  # the page has only the first eight ranges of a list
                for row in tables[name] + printed:
                    row["ranks"] = row["ranks"].split(" and ")[0].split(", ")[:8]
            assert_same_rows(tables[name], printed, columns, [name, *options], span_s, shape["summed"])
    page.open(run.sonde.folder / "page.html")


def halves(page, run, pause_s):
    """The tables before the middle of the pause, and after it."""
    edges_s = page.call("evaluate", NARROWED)["edges_s"]
    middle = min(range(len(edges_s)), key=lambda step: abs(edges_s[step] - pause_s))
    for start, end in (0, middle), (middle, len(edges_s) - 1):
        page.open(run.sonde.folder / "page.html", f"time={start}-{end}")
        yield page.call("evaluate", NARROWED) | {"span_s": edges_s[end] - edges_s[start]}


def pause_of(phases):
    return float(phases.stdout.split()[0]) - phases.json["start_epoch_s"]


def column(rows, name, key):
    return {each: round(total, 6) for (each,), total in sums(rows, [name], key).items() if total}


def test_every_table_is_the_text_reports(show, phases):
    assert_page_is_the_report(show(phases), phases, HOST_TABLES)


def test_no_step_has_more_than_all_its_time_in_mpi(show, phases):
    assert max(percent for _, _, percent in show(phases).call("evaluate", WALL_TIMES)) <= 100


def test_each_phase_has_its_own_figures(show, phases):
    early, late = halves(show(phases), phases, pause_of(phases))
    for tables, step, messages, size in (early, 1, 30, 100), (late, 2, 10, 5000):
        pairs = {(row["from"], row["to"]): (row["messages"], row["bytes"]) for row in tables["mpi-peers"]}
        expected = {(rank, (rank + step) % 3): (messages, messages * size) for rank in range(3)}
        assert {pair: traffic for pair, traffic in pairs.items() if traffic[0]} == expected
        (row,) = tables["mpi-sizes"]
        assert row["min_bytes"] <= size * 2 and size < row["below_bytes"]
        assert row["percent"] == 100
        assert (
            row["messages"] == column(reported(phases, "mpi-sizes"), "function", "messages")[row["function"]]
        )
        for rank in tables["ranks"]:
            assert rank["wall_s"] == pytest.approx(tables["span_s"], abs=0.3)
            assert rank["blocked_s"] > 0.3
            assert rank["compute_s"] + rank["mpi_s"] == pytest.approx(rank["wall_s"], abs=0.001)
    assert early["mpi-sizes"][0]["function"] == "MPI_Sendrecv"
    assert column(early["mpi"], "function", "calls")["MPI_Sendrecv"] == 90
    assert column(late["mpi"], "function", "calls") == {"MPI_Sendrecv_replace": 30, "MPI_Finalize": 3}
    for before, after in zip(early["ranks"], late["ranks"]):
        assert after["peak_bytes"] > before["peak_bytes"] + 10e6
        assert after["work_s"] > 0.1

    for tables, region, name, calls, pages, sleep in (
        (early, "early", "first", 2, 3000, "0.01"),
        (late, "late", "second", 3, 20000, "0.02"),
    ):
        assert sorted(row["calls"] for row in tables["regions"]) == [3] + [3 * calls] * 70
        assert all(row["name"].startswith((region, name)) for row in tables["regions"])
        assert column(tables["regions"], "name", "faults")[region] == pytest.approx(3 * pages, abs=60)
        events = column(tables["events"], "function", "count")
        assert events[region] == pytest.approx(3 * pages, abs=3 * 202)
        assert {"early", "late"} & set(events) == {region}
        helpers = [row for row in tables["threads"] if row["name"] in ("first", "second")]
        assert [row["name"] for row in helpers] == [name] * 3
        assert [row["running_s"] for row in helpers] == pytest.approx([0.1] * 3, abs=0.02)
        assert [row["command"] for row in tables["processes"] if row["command"][:1] == ["sleep"]] == [
            ["sleep", sleep]
        ] * 3
    assert late["counters"][0]["faults"] == pytest.approx(60000, abs=3000)
    assert late["counters"][0]["cpu_s"] == pytest.approx(
        sum(row["cpu_s"] for row in late["processes"]), rel=0.2
    )

    libm = [
        sum(row["self_s"] for row in tables["modules"] if "/libm." in row["module"])
        for tables in (early, late)
    ]
    assert libm[0] == 0 and libm[1] > 0.3
    pause = line_of("html/phases.c", "the pause")
    assert [(row["count"], row["ranks"], row["line"]) for row in early["where-ranks"]] == [(3, "0–2", pause)]
    assert [(row["threads"], row["state"]) for row in early["where"] if row["line"] == pause] == [
        (3, "sleep")
    ]


def test_folded_ranks_narrow_too(show, phases, sonde):
    run = Run(sonde, sonde.folder / "many.sonde", 0, "", "")
    subprocess.run(
        [BUILD / "bench/bench_many_ranks", phases.profile / "rank-0.prof", "260", run.profile], check=True
    )
    assert sonde("merge", run.profile).returncode == 0
    page = show(run)
    assert "folded into" in page.text("#stretch")
    assert_page_is_the_report(page, run, HOST_TABLES - {"counters"}, [(0.3, 0.8)])

    # Each step has the slices that end in it, however those lie.
    for step_s, wall_s, _ in page.call("evaluate", WALL_TIMES)[:-1]:
        assert wall_s == pytest.approx(step_s, abs=0.02)

    # What only one phase has is all in that phase.
    early, late = halves(page, run, float(phases.stdout.split()[0]) - run.json["start_epoch_s"])
    for view, name, key, first, second in [
        ("mpi", "function", "bytes", "MPI_Sendrecv", "MPI_Sendrecv_replace"),
        ("mpi-sizes", "function", "messages", "MPI_Sendrecv", "MPI_Sendrecv_replace"),
        ("regions", "name", "faults", "early", "late"),
        ("functions", "name", "total_s", "early", "late"),
        ("threads", "name", "running_s", "first", "second"),
    ]:
        whole = column(reported(run, view), name, key)
        for tables, there, absent in (early, first, second), (late, second, first):
            assert column(tables[view], name, key)[there] == pytest.approx(whole[there], rel=2e-3), view
            assert absent not in column(tables[view], name, key), view
    assert [row["ranks"] for row in early["where-ranks"] if row["state"] == "sleep"] != []

    alone = Run(sonde, run.profile / "merged.prof", 0, "", "")
    assert "have no times" in show(alone).text("#stretch")


def test_too_many_regions_for_each_slice_are_said_to_be_spread(show, sonde):
    script = sonde.folder / "job.py"
    script.write_text(
        "import time, sonde\n"
        "until = time.monotonic() + 2.5\n"
        "while time.monotonic() < until:\n"
        "    for i in range(3000):\n"
        "        with sonde.region(f'r{i}'): pass\n"
        "    time.sleep(0.05)\n"
    )
    run = sonde.profile(
        "/usr/bin/python3", script, env=os.environ | {"PYTHONPATH": str(BUILD / "lib/sonde/python")}
    )
    regions = (
        "import('sonde/packing.js').then(({ data }) => data.tables.find(({ name }) => name === 'regions'))"
    )
    vaguest_us = show(run).call("evaluate", regions)["series"]["vaguest_us"]
    page = show(run, f"view=regions&time=0-{vaguest_us.index(max(vaguest_us))}")
    assert "spread evenly" in page.text("#panel")
    calls = column(page.call("evaluate", NARROWED)["regions"], "name", "calls")
    assert len(calls) >= 500
    assert min(calls.values()) == pytest.approx(max(calls.values()), rel=0.2, abs=4)


def test_a_gpus_tables(show, sonde, stand_ins, tmp_path):
    steps = "basics", "idle", "rest", "rest", "streams"
    run = sonde.profile(stand_ins.job, *steps, env=stand_ins.environment(tmp_path))
    page = show(run, "view=gpu")
    assert_page_is_the_report(page, run, GPU_TABLES)

    # Some of the second for which the host rests, before its last kernels.
    tables = page.call("evaluate", NARROWED)
    (device,) = tables["gpus"]
    slices = [row for row in reported(run, "gpu-timeline") if row["job_busy_percent"] == 0]
    resumed_s = max(row["time_s"] for row in slices if row["time_s"] < run.json["wall_s"] - 0.2)
    start, end = (sum(edge_s < resumed_s - ago_s for edge_s in tables["edges_s"]) for ago_s in (0.7, 0.3))
    span_s = tables["edges_s"][end] - tables["edges_s"][start]
    tables = show(run, f"time={start}-{end}").call("evaluate", NARROWED)
    assert tables["kernels"] == tables["copies"] == []
    assert (tables["gpu-idle"][0]["function"], tables["gpu-idle"][0]["state"]) == ("rest", "sleep")
    assert tables["gpu-idle"][0]["time_s"] == pytest.approx(span_s, abs=0.1)
    (resting,) = tables["gpus"]
    assert (resting["busy_s"], resting["idle_s"]) == pytest.approx((0, span_s), abs=1e-3)
    assert resting["energy_j"] == pytest.approx(device["power_mean_w"] * span_s, rel=0.3)


def test_several_gpus(show, sonde, stand_ins):
    steps = "basics", "second_device", "streams", "rest"
    run = sonde.profile(stand_ins.job, *steps, env=stand_ins.environment(sonde.folder, "hot", gpus=3))
    assert_page_is_the_report(show(run), run, GPU_TABLES - {"gpu-idle"}, [(0.3, 0.8)])
    page = show(run, "view=gpu&table=gpus")
    assert [(row["GPU"], row["used"]) for row in page.rows()] == [("0", "yes"), ("1", "yes"), ("2", "no")]
    warnings = page.text("#warnings")
    assert "GPU 0 was throttled" in warnings and "GPU 1 was throttled" in warnings
    assert re.search("GPU 2 .* never used", warnings)


def test_mpi_with_gpus(show, sonde, stand_ins):
    need("mpicc.mpich", "mpirun.mpich")
    stand_ins.build("../html/gpu_ranks.c")
    environment = stand_ins.environment(sonde.folder, gpus=2) | MPI_ENVIRONMENT
    run = sonde.profile("mpirun.mpich", "-n", 2, stand_ins.folder / "gpu_ranks", env=environment)
    page = show(run)
    assert_page_is_the_report(page, run, {"kernels", "gpus", "mpi", "ranks"}, [(0.5, 1)])
    assert {"time-mpi", "time-gpu_wait"} <= set(
        page.run("return page.$$eval('.parts li', (all) => all.map(({ id }) => id))")
    )
    page.call("click", "nav >> text=GPU")
    assert [(row["kernel"], row["calls"]) for row in page.rows()] == [("relax", "10")]
    page.call("click", "#panel td.function a")
    assert "// the launch" in page.text("#chosen")


def test_an_idle_h100_leads_to_its_line(show, sonde):
    run = Run(sonde, PROFILES / "gpu/heat", 0, "", "")
    page = show(run, "view=gpu&table=gpu-idle")
    assert_page_is_the_report(page, run, GPU_TABLES)
    page = show(run, "view=gpu&table=gpu-idle")

    # The host analyses the plate between two bouts of kernels.
    slices = reported(run, "gpu-timeline")
    busy = [i for i, row in enumerate(slices) if row["job_busy_percent"] > 50]
    lull = min(slices[busy[0] : busy[-1]], key=lambda row: row["job_busy_percent"])
    middle = (lull["time_s"] - lull["span_s"] / 2) / run.json["wall_s"]
    page.drag(middle, middle)
    assert page.rows()[0]["function"] == "analyse"
    assert [row["name"] for row in page.call("evaluate", NARROWED)["regions"]] == ["analyse"]
    page.call("click", "#panel td.place a")
    assert "// entropy" in page.text("#chosen")
    page.call("click", "#reminder")
    assert "of the wall time" in page.text("h2")


def test_a_stretch_that_cuts_through_joined_steps(show, sonde):
    page = show(Run(sonde, PROFILES / "gpu/heat", 0, "", ""))
    calls, caveat = page.call(
        "evaluate",
        """import("sonde/series.js").then(({ addUp, seriesCaveat }) => {
          const stretch = { start: 1, end: 4 };
          const job = { steps: 4, stepEdges_s: [0, 1, 4, 5, 6], stretch, within: () => [] };
          const measures = [{ cell: 1, unit: 1, is_peak: false, values: [40, 7] }];
          const cells = { steps: [0, 2], rows: [0, 0], measures, roles: [], wholes: [] };
          const series = { grain: 2, vaguest_us: [0, 0, 0, 0], ...cells };
          return [addUp(job, series, 1).cells[1][0], seriesCaveat(job, series)];
        })""",
    )
    assert calls == 30 + 7
    assert "within 3.00 s" in caveat


def test_a_saved_profile_keeps_when_its_gpu_idled(show, sonde):
    """The job rests for nearly all of its second."""
    run = Run(sonde, PROFILES / "count-spans", 0, "", "")
    for half in halves(show(run), run, 0.5):
        idle_s = column(half["gpu-idle"], "function", "time_s")
        assert idle_s == {"rest": pytest.approx(half["span_s"], abs=0.05)}


def test_memory_in_a_stretch_is_of_that_stretch(show, sonde):
    run = Run(sonde, PROFILES / "memory-and-files", 0, "", "")
    page = show(run, "view=memory")
    edges_s = page.call("evaluate", NARROWED)["edges_s"]
    for start, end in (0, 1), (0, 2), (2, 4), (4, 6):
        printed = reported(run, "memory", "--from", edges_s[start], "--to", edges_s[end])
        shown = page.go(f"view=memory&time={start}-{end}").call("evaluate", NARROWED)["memory"]
        assert [row["resident_bytes"] for row in shown] == pytest.approx(
            [row["resident_bytes"] for row in printed if row["percent"] >= 1], rel=6e-3
        )

    # Most jobs end before their last reading, which then has no memory.
    forget = """import("sonde/packing.js").then(({ data }) => {
      const table = data.tables.find(({ peaks }) => peaks);
      table.peaks = table.peaks.filter(({ step }) => step < 5);
      data.timelines.memory_bytes[5] = null;
    })"""
    page.call("evaluate", forget)
    page.go("view=memory&time=5-6")
    assert "not measured by line" in page.text("#panel") and "MiB" not in page.text("#panel > :last-child")
    for share, reading in (0.6, "job.c:7 64.0 MiB"), (0.99, "job.c:7 n/a"):
        page.call("mouse.move", *page.point("#memory-lines", share, 0.5))
        assert reading in page.text("#tip") and " 0 B" not in page.text("#tip")


def test_an_earlier_profile_says_what_it_lacks(show, sonde):
    run = Run(sonde, shutil.copytree(PROFILES / "format-1-ranks", sonde.folder / "old.sonde"), 0, "", "")
    page = show(run, "view=messages&time=0-1")
    assert page.text("#panel").count("did not save them over time") == 2
    assert "in the whole run" in page.text("#panel h3")
    assert page.call("evaluate", NARROWED)["ranks"]
