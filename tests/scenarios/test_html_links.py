"""The page's rows and boxes lead to the lines of their own context, and it has the summary's warnings."""

import json
import os
import re
import subprocess

import pytest

from harness import BUILD, ROOT, Run, Sonde, line_of, need
from launching import MPI_ENVIRONMENT
from linking import LINK
from stand_in import StandIns

in_both_browsers = pytest.mark.parametrize("browser", ["chromium", "firefox"], indirect=True)

EDGES = "import('sonde/packing.js').then(({ data }) => data.timelines.step_edges_us)"


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    return Sonde(tmp_path_factory.mktemp("links"))


@pytest.fixture(scope="module")
def contexts(shared, build):
    program = build("html/contexts.cpp", f"c++ -std=c++17 -O1 -g {{src}} -o {{exe}} {LINK}")
    return shared.profile(program, options=["--counters", "os"])


@pytest.fixture(scope="module")
def launch(shared, build):
    need("mpicc.mpich", "mpirun.mpich")
    program = build("html/uneven.c", "mpicc.mpich -O1 -g -o {exe} {src}")
    core = min(os.sched_getaffinity(0))
    return lambda ranks, *words, **keywords: shared.profile(
        *("taskset", "-c", core, "mpirun.mpich", "-n", ranks, program, *words),
        options=["--no-file-trace", "--no-memory-trace"],
        env=os.environ | MPI_ENVIRONMENT,
        **keywords,
    )


@pytest.fixture(scope="module")
def uneven(launch):
    """On one core."""
    return launch(5)


def at(comment, program="html/contexts.cpp"):
    return f"{program.rpartition('/')[2]}:{line_of(program, comment)}"


def phase(page, run, start, end):
    """The part of an address for the steps that lie wholly between two of the job's stamps."""
    stamps = dict(line.split() for line in run.stdout.splitlines())
    start_us, end_us = (1e6 * (float(stamps[name]) - run.json["start_epoch_s"]) for name in (start, end))
    inside = [i for i, edge_us in enumerate(page.call("evaluate", EDGES)) if start_us < edge_us < end_us]
    assert len(inside) > 1
    return f"time={inside[0]}-{inside[-1]}"


def follow(page, row, link="a"):
    """The line that a link leads to, in the first row that has this text."""
    page.call("click", f"#panel tbody tr:has-text('{row}') {link} >> nth=0")
    return page.text("#chosen")


def press(page, *keys):
    for key in keys:
        page.call("keyboard.press", key)


@in_both_browsers
def test_a_box_leads_to_its_calling_line(show, contexts):
    page = show(contexts, "view=flames&order=inverted&search=::correct")
    page.call("press", "#flames", "ArrowDown")
    assert re.search("pow|libm", page.text("#box b"))
    press(page, "Enter")
    page.call("press", "#search", "Enter")
    assert page.text("#box b").endswith("::correct")
    page.call("click", "#box a")
    assert "// the second power" in page.text("#chosen")


@in_both_browsers
@pytest.mark.parametrize("width", [390, 1200])
def test_names_are_cut_by_what_they_mean(show, contexts, width):
    page = show(contexts, "view=code&table=own-lines")
    page.resize(width)
    seen = page.run(
        """return page.$$eval("#panel tbody tr", (rows) => rows.map((row) =>
          [...row.cells]
            .map((cell) => [cell, cell.getBoundingClientRect()])
            .filter(([, { width, right }]) => width && right <= innerWidth)
            .filter(([cell]) => cell.scrollWidth <= cell.clientWidth)
            .sort(([, a], [, b]) => a.top - b.top || a.left - b.left)
            .map(([cell]) => cell.textContent)))"""
    )
    for method, comment in ("predict", "the first power"), ("correct", "the second power"):
        (cells,) = [cells for cells in seen if at(comment) in cells]
        (name,) = [text for text in cells if text.endswith(f"::{method}")]
        assert width > 600 or cells[:2] == [name, at(comment)]
    assert page.call("evaluate", "document.documentElement.scrollWidth") <= width


def test_wide_tables_keep_their_last_columns_in_view(show, sonde):
    page = show(Run(sonde, ROOT / "tests/profiles/gpu/torch-starved", 0, "", ""))
    for state in "view=code&table=functions", "view=gpu":
        hidden = "[...document.querySelectorAll('.scroller')].map((it) => it.scrollWidth - it.clientWidth)"
        assert page.go(state).call("evaluate", hidden) == [0]
    page.resize(390)
    assert (
        page.call(
            "evaluate",
            "(({ scrollWidth, clientWidth }) => scrollWidth - clientWidth)(document.querySelector('h1'))",
        )
        == 0
    )


@in_both_browsers
def test_long_names_can_be_read_and_found(show, sonde):
    page = show(Run(sonde, ROOT / "tests/profiles/memory-and-files", 0, "", ""))
    path, caller = "/scratch" + "/project" * 30 + "/grid.bin", "simulation::" * 5 + "Mesh::save"
    lengthen = f"""import("sonde/packing.js").then(({{ data }}) => {{
      const {{ rows, sites }} = data.tables.find(({{ name }}) => name === "files");
      rows[0].name = "{path}";
      Object.assign(sites.all[0], {{ function: "{caller}", file: null }});
    }})"""
    page.call("evaluate", lengthen)
    # A stretch, so that the rows are worked out again.
    page.go("view=files&time=0-5&search=simulation::simulation::simulation")
    assert page.call("getAttribute", "td.sites", "title") == f"{caller}, job.c:8"
    cell, text = (
        page.run(f"return page.locator('{part}').boundingBox()") for part in ("td.long-path", "bdi")
    )
    assert page.text("bdi") == path
    assert text["x"] < cell["x"] and text["x"] + text["width"] <= cell["x"] + cell["width"]


def test_lines_sort_by_their_numbers_and_titles_differ(show, sonde):
    page = show(
        Run(sonde, ROOT / "tests/profiles/gpu/throttled", 0, "", ""), "view=code&table=own-lines&sort=file"
    )
    lines = [int(row["line"].partition(":")[2]) for row in page.rows()]
    assert lines == sorted(lines) and len(str(lines[0])) < len(str(lines[-1]))
    assert "how long" in page.go("view=waits&table=where").rows()[0]


def test_names_and_figures_are_written_as_in_the_terminal(show, contexts):
    page = show(contexts)
    for columns in 70, 100:
        table = contexts.sonde(
            "report", contexts.profile, "--functions", "--all", env={"COLUMNS": str(columns)}
        ).stdout
        (printed,) = re.findall(r"\S+predict", table)
        (name,) = [row["name"] for row in contexts.json["functions"] if row["name"].endswith("::predict")]
        shorten = "(words) => import('sonde/names.js').then(({ shorten }) => shorten(...words))"
        assert page.run(f"return page.evaluate({shorten}, {[name, len(printed)]})") == printed
    # Python rounds as printf does.
    cases = [[sixteenths / 16, decimals] for sixteenths in range(200) for decimals in range(4)]
    cases += [[thousandths / 1000, 2] for thousandths in range(5, 2000, 10)]
    fixed = "(all) => import('sonde/figures.js').then(({ fixed }) => all.map((each) => fixed(...each)))"
    assert page.run(f"return page.evaluate({fixed}, {cases})") == [
        f"{value:.{digits}f}" for value, digits in cases
    ]


def test_regions_of_one_name_have_their_own_lines_and_counters(show, contexts):
    page = show(contexts, "view=regions")
    rows = page.rows()
    for parent, comment, mib in ("first", "the first power", 120), ("second", "the second power", 60):
        place = [row["region"] for row in rows].index(parent) + 1
        (counted,) = [row for row in contexts.json["regions"] if row["parent"] == parent]
        assert rows[place]["faults"] == f"{counted['counters']['faults']:,}"
        assert counted["counters"]["faults"] >= mib / 2  # with huge pages
        page.call("click", f"#panel tbody tr:nth-child({place + 1}) .depth a")
        assert f"// {comment}" in page.text("#chosen")
        page.call("click", "nav >> text=Regions")


def test_a_stretch_has_its_own_lines(show, contexts):
    page = show(contexts)
    stretch = phase(page, contexts, "second", "sleep")
    hottest = next(row["name"] for row in contexts.json["functions"] if "/libm." in row["module"])
    for state, comment in ("", "the first power"), (stretch, "the second power"):
        assert f"// {comment}" in follow(page.go(f"view=code&table=functions&{state}"), hottest)
        assert f"// {comment}" in follow(page.go(f"view=code&table=modules&{state}"), "libm.")
    for state, comment, mib in ("", "the large block", 120), (stretch, "the small block", 60):
        page.go(f"view=memory&{state}")
        assert float(page.rows()[0]["resident"].removesuffix(" MiB")) == pytest.approx(mib, rel=0.1)
        assert f"// {comment}" in follow(page, "MiB")


def test_files_and_programs_lead_to_their_lines(show, contexts):
    page = show(contexts, "view=files")
    assert "// the writing" in follow(page, "steps.log")
    assert "// the child" in follow(page.go("view=threads&table=programs"), "awk")


def test_no_link_leads_to_a_line_that_the_page_lacks(show, sonde):
    """A profile has only the source near its samples, which may be far from a function's first line."""
    page = show(Run(sonde, ROOT / "tests/profiles/gpu/heat", 0, "", ""))
    move = """import("sonde/packing.js").then(({ data }) => {
      const { rows } = data.tables.find(({ name }) => name === "functions");
      rows.find(({ name }) => name === "analyse").line = 999;
    })"""
    page.call("evaluate", move)
    page.go("view=code&table=functions&search=analyse")
    assert page.rows()[0]["defined at"].endswith(":999")
    assert page.run("""return page.locator("#panel a[href*='line=999']").count()""") == 0
    assert "// entropy" in follow(page, "analyse")


def test_a_crash_leads_to_its_line(show, sonde, build):
    run = sonde.profile(build("html/crash.c"), status=None)
    page = show(run)
    assert "crashed with SIGSEGV" in page.text("#warnings")
    assert "// the crash" in follow(page, "crash.c")
    page.go("view=overview").call("click", "#warnings a")
    assert "// the crash" in page.text("#chosen")


def test_a_short_sleep_is_in_every_view(show, contexts):
    page = show(contexts)
    page.go(phase(page, contexts, "sleep", "lock"))
    assert (page.rows()[0]["state"], page.rows()[0]["your line"]) == ("sleep", at("the sleep"))
    page.call("click", "nav >> text=Source")
    assert "// the sleep" in page.text("#chosen")
    page.call("click", "nav >> text=Flame graph")
    page.call("fill", "#search", "sleep")
    press(page, "Enter")
    page.call("click", "#box a")
    assert "// the sleep" in page.text("#chosen")


def test_a_thread_and_its_wait_lead_to_each_other(show, contexts):
    page = show(contexts, "view=threads&table=threads")
    page.call("click", "#panel tr:has-text('waiter') .related a")
    assert [(row["state"], row["your line"]) for row in page.rows(1)] == [("lock", at("the lock"))]
    page.call("click", "#panel .related a")
    assert [row["name"] for row in page.rows(1)] == ["waiter"]
    page.call("click", "#unrelate")
    assert len(page.rows()) > 1
    assert "// the lock" in follow(page, "waiter", ".sites a")


def test_a_kernel_has_both_its_lines(show, sonde):
    stand_ins = StandIns(sonde.folder)
    run = sonde.profile(stand_ins.job, "basics", env=stand_ins.environment(sonde.folder))
    page = show(run, "view=gpu&search=scale")
    often, seldom = (at(comment, "gpu/job.c") for comment in ("often", "seldom"))
    assert [row["your line"] for row in page.rows()] == [often + seldom]
    page.call("click", "#table-gpu-lines")
    assert [(row["your line"], row["calls"]) for row in page.rows()] == [(often, "100"), (seldom, "10")]


def warnings_of(page, run):
    """They must all be the summary's."""
    warnings = page.run("return page.$$eval('#warnings p', (all) => all.map((each) => each.textContent))")
    assert set(warnings) <= set(run.report().splitlines())
    return "\n".join(warnings)


def test_the_summarys_warnings(show, sonde, contexts):
    warnings = warnings_of(show(contexts), contexts)
    assert "Region 'unclosed'" in warnings and re.search("Region '(inner|outer)'", warnings)
    throttled = Run(sonde, ROOT / "tests/profiles/gpu/throttled", 0, "", "")
    assert re.search("GPU 0 was throttled.* power limit", warnings_of(show(throttled), throttled))


def test_the_slow_rank_is_named_with_its_line(show, uneven):
    page = show(uneven, "view=ranks")
    warnings = warnings_of(page, uneven)
    assert "The others wait for rank 2" in warnings and "The ranks lacked cores" in warnings
    page.call("click", "#panel tbody tr:nth-child(3) .sites a >> nth=0")
    assert "// the first work" in page.text("#chosen")
    page.call("click", "nav >> text=Overview")
    page.call("click", "#warnings a")
    assert "// the first work" in page.text("#chosen")


def test_an_mpi_function_leads_to_its_line_in_the_stretch(show, uneven):
    page = show(uneven)
    edges_s = [edge_us / 1e6 for edge_us in page.call("evaluate", EDGES)]
    followed = set()
    for step, (start_s, end_s) in enumerate(zip(edges_s, edges_s[1:])):
        sites = json.loads(uneven.report("--mpi-sites", "--json", "--from", start_s, "--to", end_s))
        barriers = [row for row in sites if row["function"] == "MPI_Barrier"]
        if barriers and barriers[0]["time_s"] > 0.01 + 1.5 * sum(row["time_s"] for row in barriers[1:]):
            (row,) = [
                row
                for row in page.go(f"view=mpi&time={step}-{step + 1}").rows()
                if row["function"] == "MPI_Barrier"
            ]
            assert row["at"].startswith(f"uneven.c:{barriers[0]['line']}")
            if barriers[0]["line"] not in followed:
                assert barriers[0]["source"] in follow(page, "MPI_Barrier")
            followed.add(barriers[0]["line"])
    assert len(followed) == 2


def test_a_killed_rank_is_named(show, launch):
    run = launch(2, "killed", status=None)
    assert "Rank 1 failed first: SIGKILL." in warnings_of(show(run), run)


def labels(page, side):
    return page.text(f"#panel .axis.by-{side}").split()


def test_idle_ranks_are_in_the_matrix(show, uneven):
    page = show(uneven, "view=messages")
    assert labels(page, "top") == labels(page, "left") == list("01234")


def test_one_rank_among_12000(browser, sonde, uneven):
    driver, folder = BUILD / "bench/bench_many_ranks", sonde.folder / "many.sonde"
    subprocess.run([driver, uneven.profile / "rank-0.prof", "12000", folder], check=True)
    (folder / "rank-11234.prof").unlink()
    subprocess.run([driver, uneven.profile / "rank-2.prof", "12000", folder, "11234"], check=True)
    assert sonde("html", folder, "-o", "all.html").returncode == 0
    browser.open(sonde.folder / "all.html", "view=ranks&sort=-work_s")
    assert browser.rows()[0]["rank"] == "11234"

    # Where it is furthest from being in MPI, as the others are.
    when = browser.go("view=ranks").call(
        "evaluate",
        """import("sonde/packing.js").then(({ data: { heat, timelines: { edges_us } } }) => {
          const { values, bins } = heat.mpi_percent;
          const gaps = values.slice(0, bins).map((first, bin) => first - (values[11234 * bins + bin] ?? 100));
          const bin = gaps.indexOf(Math.max(...gaps));
          return (edges_us[bin] + edges_us[bin + 1]) / 2 / edges_us[bins];
        })""",
    )
    browser.call("mouse.click", *browser.point("#heat", when, 11234 / 12000 * 384 / 406))
    assert browser.text("#heat-square b") == "rank 11234"
    assert "11234" in [row["rank"] for row in browser.rows()]

    assert sonde("html", folder, "--rank", "0,11234", "-o", "two.html").returncode == 0
    browser.open(sonde.folder / "two.html", "view=ranks")
    assert labels(browser, "top") == [row["rank"] for row in browser.rows()] == ["0", "11234"]
    browser.call("click", "nav >> text=Messages")
    assert labels(browser, "top") == ["0", "1", "11234", "11718"]  # with those that they send to


@in_both_browsers
def test_the_chosen_box_stays_in_view(show, sonde):
    page = show(Run(sonde, ROOT / "tests/profiles/gpu/torch-starved", 0, "", ""), "view=flames")
    page.resize(1200, 400)
    page.call("focus", "#flames")
    for key, count in ("ArrowDown", 30), ("ArrowUp", 25):
        page.run(f"for (let i = 0; i < {count}; i++) await page.keyboard.press('{key}')")
        tabs, name, box = page.run(
            "return page.$$eval('nav, #box, #flames + .cursor',"
            "(all) => all.map((each) => each.getBoundingClientRect().toJSON()))"
        )
        assert 0 <= tabs["bottom"] <= name["top"] + 1 and name["bottom"] <= box["top"] < box["bottom"] <= 400


@in_both_browsers
def test_the_keys_of_the_search_box_and_back(show, contexts):
    page = show(contexts, "view=source&line=1")
    press(page, "/", *"power")
    assert "// the first power" in page.text("#chosen")
    press(page, "Enter")
    assert "// the second power" in page.text("#chosen")
    press(page, "Escape", "3", "/", "Enter", "Enter")
    assert page.call("inputValue", "#search") == "power"
    assert page.call("evaluate", "chosen.sectionRowIndex") == 1

    page.call("click", "#theme")
    page.call("evaluate", "history.back()")
    page.text("#listing")
    assert page.call("getAttribute", "html", "data-theme") == "dark"


@pytest.mark.parametrize("browser", ["firefox"], indirect=True)
def test_a_drag_narrows_the_page_in_firefox(show, uneven):
    page = show(uneven, "view=ranks")
    page.drag(0.3, 0.6)
    assert "of this stretch" in page.text("h2")
    page.call("mouse.move", *page.point("#heat", 0.5, 0.42))
    assert page.text("#tip b") == "rank 2"
