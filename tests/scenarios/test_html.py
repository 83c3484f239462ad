"""The pages of `sonde html` and `sonde diff --html`, in a real browser."""

import json
import os
import re
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from harness import BUILD, PROGRAMS, ROOT, Run, Sonde, line_of, need, started, wait_until
from launching import MPI_ENVIRONMENT
from stand_in import StandIns

# The rows that the page itself adds up for a stretch of time, here asked for that of the whole run.
ADDED_UP = """(async () => {
  const { data } = await import("sonde/packing.js");
  const { Job } = await import("sonde/job.js");
  const job = new Job(data);
  return Object.fromEntries(job.run.tables.map((table) => [table.name, job.narrowedRows(table)]));
})()"""


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    return Sonde(tmp_path_factory.mktemp("pages"))


@pytest.fixture(scope="module")
def stages(shared, build):
    return shared.profile(build("html/stages.cpp"))


@pytest.fixture(scope="module")
def halo(shared, build):
    need("mpicc.mpich", "mpirun.mpich")
    program = build("html/halo.c", "mpicc.mpich -O1 -g -o {exe} {src}")
    return shared.profile("mpirun.mpich", "-n", 3, program, env=os.environ | MPI_ENVIRONMENT)


def number(text):
    return float(re.search(r"-?[\d.]+", text.replace(",", "").replace("−", "-"))[0])


def seconds_of(page, use):
    return number(page.text(f"#time-{use} small"))


def at(comment, program="html/stages.cpp"):
    return f"{program.rpartition('/')[2]}:{line_of(program, comment)}"


def drag_over(page, run, is_wanted):
    """Over all such slices but the first, which may have begun before."""
    middles = [row["time_s"] - row["span_s"] / 2 for row in run.json["timeline"] if is_wanted(row)]
    page.drag(middles[1] / run.json["wall_s"], middles[-1] / run.json["wall_s"])


def drive(name, *arguments):
    """Runs a program of bench/drivers."""
    subprocess.run([BUILD / f"bench/bench_{name}", *map(str, arguments)], check=True)


def sums(rows, names, key):
    totals = {}
    for row in rows:
        name = tuple(row[each] for each in names)
        totals[name] = totals.get(name, 0) + row.get(key, 0)
    return {name: total for name, total in totals.items() if total}


def test_figures_equal_the_text_reports(show, stages):
    page = show(stages, "view=code&table=functions")
    printed = [line.split()[:4] for line in stages.report("--functions").splitlines()[1:]]
    assert len(printed) > 5
    for row, words in zip(page.rows(), printed[:10]):
        assert [row[title].removesuffix(" s") for title in ("self %", "self", "total %", "total")] == words
    assert [row["function"] for row in page.rows()[:3]] == [
        row["name"] for row in stages.json["functions"][:3]
    ]
    assert f"Time     {page.text('.figures dd')} wall" in stages.stderr
    assert page.text("footer").splitlines()[-2] in stages.stderr


def test_the_verdict_divides_the_wall_time(show, stages):
    page = show(stages)
    parts = page.call(
        "evaluate", "[...document.querySelectorAll('.parts small')].map((part) => part.textContent)"
    )
    assert sum(map(number, parts)) == pytest.approx(stages.json["wall_s"], abs=0.03)
    saving_s, cpu_s = stages.seconds("save"), stages.json["user_s"] + stages.json["system_s"]
    disk_s = sum(row["time_s"] for row in stages.json["waits"] if row["state"] == "disk")
    assert seconds_of(page, "computing") == pytest.approx(cpu_s - saving_s, rel=0.1)
    assert saving_s - 0.05 < seconds_of(page, "io") < saving_s + disk_s + 0.05
    assert seconds_of(page, "waiting") > 0.35


def test_dragging_over_a_memory_spike_leads_to_its_line(show, stages):
    page = show(stages)
    assert page.rows()[0]["line"] == at("the mixing")
    drag_over(page, stages, lambda row: (row["memory_min_bytes"] or 0) > 190 << 20)
    assert page.rows()[0]["line"] == at("the spike")
    assert at("the mixing") not in page.text("#panel")
    assert "of this stretch" in page.text("h2")

    page.call("click", "#panel td.place a")
    assert "// the spike" in page.text("#chosen")
    address = page.run("return page.url()")
    page.open(stages.sonde.folder / "page.html", address.partition("#")[2])
    assert "// the spike" in page.text("#chosen")
    assert "of this stretch" in page.text("h2")

    page.call("click", "text=Show the whole run")
    assert "of the wall time" in page.text("h2")
    page.run("await page.goBack(); await page.waitForSelector('text=Show the whole run')")


def test_flame_graph(show, stages):
    page = show(stages, "view=flames")
    assert number(page.text("#box span")) == pytest.approx(stages.json["samples"]["cpu_s"], abs=0.0051)
    page.call("fill", "#search", "PREPARE")
    assert number(page.text("#found")) == pytest.approx(stages.seconds("prepare"), abs=0.0051)

    page.call("click", "text=Inverted")
    page.call("click", "#flames", {"position": {"x": 5, "y": 30}})
    assert page.text("#box b") == "mix"
    assert number(page.text("#box span")) == pytest.approx(stages.seconds("mix", "self_s"), abs=0.0051)
    page.call("keyboard.press", "ArrowDown")
    assert page.text("#box b") == "prepare"
    page.call("click", "text=Zoom out")
    assert page.text("#box b") == "all"

    page.call("click", "#flames", {"position": {"x": 5, "y": 30}, "modifiers": ["Shift"]})
    assert "// the mixing" in page.text("#chosen")


def test_tables_sort_and_filter(show, stages):
    page = show(stages, "view=code&table=functions")
    page.call("click", "#sort-total_s")
    totals = [number(row["total"]) for row in page.rows()]
    assert totals == sorted(totals, reverse=True)
    page.call("click", "#sort-total_s")
    assert number(page.rows()[0]["total"]) <= totals[-1]
    page.call("fill", "#search", "spike")
    assert [row["function"] for row in page.rows()] == ["spike"]


def test_a_search_finds_all_that_names_a_row(show, stages):
    page = show(stages, "view=code&table=own-lines")
    page.call("fill", "#search", at("the spike"))
    assert [row["line"] for row in page.rows()] == [at("the spike")]
    (process,) = stages.json["processes"]
    for search in "stages", process["pid"]:
        page.open(stages.sonde.folder / "page.html", f"view=threads&table=processes&search={search}")
        assert [row["pid"] for row in page.rows()] == [str(process["pid"])]

    page.open(stages.sonde.folder / "page.html", "view=source&line=1")
    page.call("fill", "#search", "// the ")
    found = [page.text("#chosen")]
    for _ in range(int(number(page.text("#found")))):
        page.call("click", "#next")
        found.append(page.text("#chosen"))
    assert all("// the " in line for line in found)
    assert found[0] == found[-1] and len(set(found)) == len(found) - 1 > 1


def test_a_page_says_why_it_has_no_advice(show, sonde, halo):
    assert "too short to judge" in show(sonde.profile("true")).text("#findings")
    page = sonde.folder / "rank.html"
    assert sonde("html", halo.profile, "--rank", 1, "-o", page).returncode == 0
    browser = show(halo)
    assert "No advice" not in browser.text("#findings")
    browser.open(page)
    assert "only a whole job is judged" in browser.text("#findings")
    assert "only --rank 1" in browser.text("header")


def test_keyboard_and_themes(show, stages):
    page = show(stages)
    page.call("keyboard.press", "2")
    assert page.text("[aria-current=page]") == "Flame graph"
    page.call("focus", "#timelines")
    for key in "ArrowRight", "ArrowRight", "Shift+ArrowRight":
        page.call("keyboard.press", key)
    assert "time=1-3" in page.run("return page.url()")
    for key in "Escape", "/", "m":
        page.call("keyboard.press", key)
    assert page.run("return page.url()").endswith("#view=flames&search=m")

    brightness = "parseInt(getComputedStyle(document.documentElement).backgroundColor.slice(4))"
    assert page.call("evaluate", brightness) > 200
    page.call("emulateMedia", {"colorScheme": "dark"})
    assert page.call("evaluate", brightness) < 50
    page.call("click", "#theme")
    assert page.call("evaluate", brightness) > 200
    page.call("emulateMedia", {"colorScheme": "light"})


def test_the_keyboard_goes_on_when_its_button_is_gone(show, stages):
    page = show(stages, "view=flames&time=0-2")
    for key in "ArrowDown", "Enter":
        page.call("press", "#flames", key)
    for button, focused in ("text=Zoom out", "flames"), ("text=Show the whole run", "timelines"):
        page.call("press", button, "Enter")
        assert page.call("evaluate", "document.activeElement.id") == focused
    page.call("keyboard.press", "1")
    page.call("press", "#panel td.place a", "Enter")
    assert page.call("evaluate", "document.activeElement.id") == "listing"


def middle_of_the_wait(halo):
    """For rank 1, as a share of the run."""
    times_s = {row["function"]: row["time_s"] for row in halo.json["mpi"]}
    return 1 - (times_s["MPI_Finalize"] / 3 + times_s["MPI_Barrier"] / 4) / halo.json["wall_s"]


def test_mpi(show, halo):
    page = show(halo, "view=messages")
    mean_s = sum(rank["mpi_s"] for rank in halo.json["ranks"]) / 3
    assert seconds_of(page, "mpi") == pytest.approx(mean_s, rel=0.03)
    page.call("mouse.move", *page.point("#matrix", 0.9, 0.5))
    assert page.text("#tip").splitlines() == ["From rank 1 to rank 2", "39.1 KiB in 20 messages"]

    page.call("click", "nav >> text=MPI")
    middle = middle_of_the_wait(halo)
    page.drag(middle, middle)
    assert [row["function"] for row in page.rows()] == ["MPI_Barrier"]
    page.call("click", "#panel td.function a")
    assert "// the wait" in page.text("#chosen")
    page.call("click", "nav >> text=Ranks")
    shares = []
    for y in 0.1, 0.4, 0.7:
        page.call("mouse.move", *page.point("#heat", 0.5, y))
        shares.append(number(page.text("#tip").splitlines()[-1]))
    assert shares[1] < 25 < min(shares[0], shares[2])


def test_one_slow_rank_among_many_stays_in_sight(show, halo, sonde):
    run = Run(sonde, sonde.folder / "many.sonde", 0, "", "")
    drive("many_ranks", halo.profile / "rank-0.prof", 600, run.profile)
    drive("many_ranks", halo.profile / "rank-1.prof", 600, sonde.folder / "slow", 3)
    (sonde.folder / "slow/rank-3.prof").replace(run.profile / "rank-3.prof")
    page = show(run, "view=ranks")
    assert "folded into" in page.text("#stretch")
    assert "600 ranks · node0 and 4 more hosts" in page.text("header")
    assert "mean of 5 ranks" in page.text("#panel")
    mean_s = sum(rank["mpi_s"] for rank in run.json["ranks"]) / 600
    assert seconds_of(page, "mpi") == pytest.approx(mean_s, rel=0.03)
    page.call("mouse.move", *page.point("#heat", middle_of_the_wait(halo), 0.002))
    rank, _, share = page.text("#tip").splitlines()
    assert (rank, number(share) < 25) == ("rank 3", True)
    page.call("mouse.click", *page.point("#heat", 0.5, 0.93))
    page.call("mouse.move", *page.point("#heat", 0.5, 0.94))
    assert page.text("#tip b") == "rank 599"
    assert "mean of 5 ranks" not in page.text("#panel")


def test_the_maps_work_from_the_keyboard(show, halo, sonde):
    def press(*keys):
        for key in keys:
            page.call("keyboard.press", key)

    page = show(halo, "view=messages")
    page.call("focus", "#traffic-messages")
    press("Tab", "ArrowDown", "End")
    assert page.text("#matrix-square").splitlines()[:2] == [
        "From rank 1 to rank 2",
        "39.1 KiB in 20 messages",
    ]
    assert "pair=1-2" in page.run("return page.url()")

    run = Run(sonde, sonde.folder / "many.sonde", 0, "", "")
    drive("many_ranks", halo.profile / "rank-0.prof", 300, run.profile)
    page = show(run, "view=ranks")
    page.call("focus", "#heat")
    press("Shift+ArrowDown", "ArrowRight")
    assert page.text("#heat-square b") == "ranks 30 to 32"
    press("Enter", "ArrowDown")
    reading = page.text("#heat-square")
    assert reading.startswith("rank 31\n")
    page.open(sonde.folder / "page.html", page.run("return page.url()").partition("#")[2])
    assert reading.startswith(page.text("#heat-square"))
    page.call("press", "#heat", "-")
    assert page.text("#heat-square b") == "ranks 30 to 32"

    page.call("click", "nav >> text=Messages")
    page.call("focus", "#matrix")
    press("+", "ArrowRight")
    assert page.text("#matrix-square b") == "From rank 0 to rank 1"
    assert "in 0 messages" not in page.text("#matrix-square")
    press("Escape", "PageDown")
    assert page.text("#matrix-square b") == "From ranks 297 to 299 to ranks 0 to 2"


def test_very_many_stacks_keep_their_totals(show, sonde):
    run = Run(sonde, sonde.folder / "many.sonde", 0, "", "")
    drive("many_stacks", run.profile, 30_000, 1)
    page = show(run, "view=flames")
    assert "are cut short" in page.text("#panel")
    assert number(page.text("#box span")) == pytest.approx(run.json["samples"]["cpu_s"], abs=0.0051)
    # A line may lose time to [folded], but must get none that is another's.
    exact = sums(run.json["own_lines"], ["file", "line"], "self_s")
    added = sums(page.call("evaluate", ADDED_UP)["own-lines"], ["file", "line"], "self_s")
    assert added
    assert all(time_s <= exact[line] + 1e-6 for line, time_s in added.items())
    page.call("click", "nav >> text=Code")
    assert re.search(rf"the 10,\d\d\d largest of {len(run.json['own_lines']):,} rows", page.text("#panel"))
    page.call("click", "#sort-total_percent")
    assert number(page.rows()[0]["total %"]) == round(
        max(row["total_percent"] for row in run.json["own_lines"]), 1
    )


def test_gpu(show, sonde, tmp_path):
    stand_ins = StandIns(tmp_path)
    steps = "basics", "idle", "rest", "rest", "streams"
    run = sonde.profile(stand_ins.job, *steps, env=stand_ins.environment(tmp_path))
    page = show(run, "view=gpu")
    assert seconds_of(page, "gpu_wait") == pytest.approx(run.json["gpu"]["wait_s"], rel=0.05)
    assert "GPU busy" in page.text(".labels")
    use = run.json["gpu"]["devices"][0]["utilisation_mean_percent"]
    assert f"GPU use\n{use:.1f}%" in page.text(".figures")
    page.drag(0.75, 0.999)
    assert [row["kernel"] for row in page.rows()] == ["wide"]
    page.call("click", "#panel td.place a")
    assert '"wide"' in page.text("#chosen")


def recorded(sonde, name):
    """A copy, since the page is written beside it."""
    return Run(sonde, shutil.copytree(ROOT / "tests/profiles/gpu" / name, sonde.folder / name), 0, "", "")


def test_the_phases_of_a_real_gpu_job(show, sonde):
    run = recorded(sonde, "heat")
    page = show(run, "view=gpu")
    assert seconds_of(page, "gpu_wait") == pytest.approx(run.json["gpu"]["wait_s"], rel=0.05)
    assert [row["kernel"] for row in page.rows()] == ["diffuse", "radiate", "add_rows"]
    page.drag(0.85, 0.999)
    assert [row["kernel"] for row in page.rows()] == ["radiate"]
    page.call("click", "#panel td.place a")
    assert "radiate<<<" in page.text("#chosen")


def test_a_real_pytorch_job(show, sonde):
    run = recorded(sonde, "torch-starved")
    page = show(run, "view=gpu")
    assert run.json["findings"][0]["advice"] in page.text("body")
    assert page.call("getAttribute", "#panel td.function", "title") == run.json["gpu"]["kernels"][0]["name"]
    kernels = [row["kernel"] for row in page.rows()[:20]]
    assert "<…direct_copy_kernel_cuda…>" in kernels[0] and len(set(kernels)) > 17
    page = show(recorded(sonde, "torch-tuned"))
    assert seconds_of(page, "gpu_wait") > 1
    assert (sonde.folder / "page.html").stat().st_size < 300e3


def test_jax_waits_for_its_gpu_on_a_lock(show, sonde):
    run = recorded(sonde, "jax-tuned")
    page = show(run, "view=regions")
    assert run.json["gpu"]["wait_s"] < 0.2
    assert seconds_of(page, "gpu_wait") > 2 > 0.3 > seconds_of(page, "waiting")

    assert (sonde.folder / "page.html").stat().st_size < 300e3
    assert f"largest of {len(run.json['regions']):,} rows" in page.text("#panel")

    # Packing loses nothing that a table shows, but for the template arguments of the longest names.
    tables = page.call(
        "evaluate", "import('sonde/packing.js').then(({ data }) => JSON.stringify(data.tables))"
    )
    rows = {table["name"]: table["rows"] for table in json.loads(tables)}
    for name in "functions", "lines", "threads", "processes":
        for row, reported in zip(rows[name], run.json[name], strict=True):
            assert len(row.keys() & reported.keys()) > 4
            for key in row.keys() & reported.keys():
                if key == "name" and len(reported[key]) > 140:
                    assert "…" in row[key] and len(row[key]) <= 140
                else:
                    half_digit = 0.05051 if key.endswith("percent") else 0.000501
                    assert row[key] == pytest.approx(reported[key], abs=half_digit)
    longest = sorted(run.json["regions"], key=lambda row: -row["total_s"])[:400]
    assert {row["name"] for row in longest} <= {row["name"] for row in rows["regions"]}


def test_regions_of_a_python_job(show, sonde):
    script = sonde.folder / "job.py"
    script.write_text(
        "import time, sonde\n"
        "for name in 'early', 'late':\n"
        "    with sonde.region(name), sonde.region('inner'):\n"
        "        until = time.thread_time() + 0.3\n"
        "        while time.thread_time() < until: sum(range(10000))\n"
    )
    run = sonde.profile(
        sys.executable,
        script,
        options=["--counters", "os"],
        env=os.environ | {"PYTHONPATH": str(BUILD / "lib/sonde/python")},
    )
    page = show(run, "view=regions")
    assert number(page.rows()[0]["faults"]) == run.json["regions"][0]["counters"]["faults"]
    page.drag(0.3, 0.3)
    early = page.rows()[0]
    assert early["region"] == "early"
    assert 0 < number(early["cpu"]) < 1.2 * number(early["total"])
    page.drag(0.85, 0.999)
    assert [row["region"] for row in page.rows()] == ["late", "inner"]
    page.call("click", "#panel >> text=late")
    assert "sum(range" in page.text("#chosen")

    page.open(sonde.folder / "page.html", "view=flames")
    names = []
    for _ in range(5):
        page.call("press", "#flames", "ArrowDown")
        names.append(page.text("#box b"))
    assert "job.py <module>" in names


def test_findings_lead_to_their_lines(show, sonde, build):
    run = sonde.profile(build("html/copies.c"))
    page = show(run)
    finding = next(row for row in run.json["findings"] if row["id"] == "copy-heavy")
    assert finding["text"] in page.text("#findings")
    assert number(page.text("#findings li:has-text('copy-heavy') .note")) == pytest.approx(
        finding["seconds"], abs=0.0051
    )
    assert finding["advice"] in page.text("#findings")
    page.call("click", "#findings li:has-text('copy-heavy') a")
    assert "// the copy" in page.text("#chosen")
    assert page.call("evaluate", "chosen.getBoundingClientRect().bottom < innerHeight")


def test_a_killed_run_opens_on_where_it_was(show, sonde, build):
    with started(sonde, build("report/deadlock.c")) as (process, run):
        wait_until(lambda: sonde("report", run.profile, "--where").stdout.count("stuck going") == 2)
        assert show(run).text("#fate") == "still running"
        process.terminate()
        process.wait()
    page = show(run)
    assert page.text("#fate") == "killed by SIGTERM"
    assert {row["your line"] for row in page.rows()} == {
        at(f"stuck going {way}", "report/deadlock.c") for way in ("forward", "backward")
    }


def visit_everything(page):
    """The text of every table of every tab."""
    return page.run(
        """let text = await page.innerText("body");
        for (const tab of await page.locator("nav a").all()) {
          await tab.dispatchEvent("click");
          await page.waitForFunction((link) => link.ariaCurrent === "page", await tab.elementHandle());
          text += await page.evaluate(() =>
            [null, ...[...document.querySelectorAll(".choice button")].map(({ id }) => id)].map((id) => {
              document.getElementById(id)?.click();
              return document.querySelector("#panel").textContent;
            }),
          );
        }
        return text"""
    )


def test_any_text_stays_text(show, sonde):
    markup = """</script><img src=x onerror="alert('&amp;')"><!--"""
    source = sonde.folder / os.fsdecode(b"<b>'\"\xff.py")
    source.write_bytes(
        b"# coding: latin-1\nimport time\ndef work():\n"
        b"    while time.process_time() < 0.3: sum(range(9999)) # \xff" + markup.encode() + b"\n"
        b"work.__code__ = work.__code__.replace(co_name=%r, co_qualname=%r)\nwork()\n" % (markup, markup)
    )
    run = sonde.profile(sys.executable, source, os.fsdecode(b"\xc3\x28" + markup.encode()))
    page = show(run)
    assert "\ufffd(</script><img" in page.text("h1")
    row = page.rows()[0]
    assert (row["function"], row["line"]) == (markup, "<b>'\"\ufffd.py:4")
    assert row["source"].endswith(markup)
    assert markup in visit_everything(page)
    assert page.call("evaluate", "document.querySelectorAll('img, td b').length") == 0

    assert sonde("diff", run.profile, run.profile, "--html", "-o", "diff.html").returncode == 0
    page.open(sonde.folder / "diff.html")
    assert markup in visit_everything(page)

    svg = ElementTree.fromstring(sonde("export", run.profile, "-f", "flamegraph", "-o", "-").stdout)
    assert {element.tag.partition("}")[2] for element in svg.iter()} == {"svg", "g", "rect", "text", "title"}
    assert markup in "".join(svg.itertext())


@pytest.mark.parametrize(
    "state",
    [
        "view=flames&zoom=9999.x.-1&time=5-2&order=%ff",
        "view=source&file=-3&line=1e99&time=0-99999",
        "view=code&table=<b>&sort=constructor&rows=-5&search=(*",
        "view=ranks&ranks=2-900&heat=__proto__&time=0-1",
        "view=messages&from=1-2&to=x&time=1-2",
    ],
)
def test_any_address_gives_a_page(show, halo, state):
    text = visit_everything(show(halo, state))
    assert "went to" in text
    assert not re.search(r"NaN|undefined|Infinity|\[object|−5", text)


def test_the_shortest_and_damaged_profiles(show, sonde, stages):
    assert not re.search(r"NaN|undefined|null", visit_everything(show(sonde.profile("true"))))
    whole = (stages.profile / "rank-0.prof").read_bytes()
    for share in 0.2, 0.6:
        torn = Run(sonde, sonde.new_profile_path(), 0, "", "")
        torn.profile.mkdir()
        (torn.profile / "rank-0.prof").write_bytes(whole[: int(len(whole) * share)])
        page = show(torn)
        assert page.text("#fate") == "ended without notice"
        assert not re.search(r"NaN|undefined|null", visit_everything(page))


def test_before_and_after(browser, stages, build):
    sonde, after = stages.sonde, stages.sonde.profile(build("html/stages.cpp"), "quick")
    result = sonde("diff", stages.profile, after.profile, "--html")
    name = f"{after.profile.stem}-diff.html"
    assert name in result.stdout
    browser.open(sonde.folder / name, "order=inverted&width=before")
    assert browser.text("h2") == result.stdout.splitlines()[0]
    browser.call("press", "#flames", "ArrowDown")
    for _ in range(3):
        if browser.text("#box b") != "mix":
            browser.call("keyboard.press", "ArrowRight")
    browser.call("keyboard.press", "Enter")
    red, _, blue, _ = browser.call(
        "evaluate", "[...flames.getContext('2d').getImageData(300, 22, 1, 1).data]"
    )
    assert blue > red + 30
    browser.call("fill", "#search", "mix")
    times_s = [run.seconds("mix") for run in (stages, after)]
    assert list(map(number, browser.text("#found").split("→"))) == pytest.approx(times_s, abs=0.0051)
    browser.call("fill", "#search", "")
    browser.call("click", "nav >> text=Functions")
    assert (browser.rows()[0]["name"], browser.rows()[0]["verdict"]) == ("mix", "less")


def test_files_and_mistakes(sonde):
    run = sonde.profile("true")
    assert "Saved run1.html" in sonde("html").stderr
    assert sonde("html", "-o", "-").stdout == (sonde.folder / "run1.html").read_text()
    for words, status, complaint in [
        (["html", "absent.sonde"], 1, "absent.sonde"),
        (["html", "one", "two"], 125, "one: No such file"),
        (["html", "-o", "absent/page.html"], 1, "cannot write absent/page.html"),
        (["html", "-o", "/dev/full"], 1, "No space left"),
        (["html", "-o", run.profile / "rank-0.prof"], 1, "a part of a profile"),
        (["diff", run.profile, run.profile, "-o", "page.html"], 125, "--html"),
    ]:
        result = sonde(*words)
        assert (result.returncode, complaint in result.stderr) == (status, True), result.stderr
    assert sorted(path.name for path in sonde.folder.iterdir()) == ["run1.html", "run1.sonde"]


def test_the_source_opens_at_the_line_with_the_busiest_workers(show, sonde):
    run = sonde.profile(sys.executable, PROGRAMS / "wall/workers.py", "processes")
    assert "# large job" in show(run, "view=source").text("#chosen")
