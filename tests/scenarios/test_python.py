"""Python's frames, on real interpreters. SONDE_TEST_PYTHONS=all tries every one that is installed."""

import json
import os
import random
import shutil
import subprocess
import sys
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

SCRIPTS = PROGRAMS / "python"
SYSTEM = Path(sys.executable)
PYTHONS = {"system": SYSTEM} | {name: ROOT / f".deps/python{name}/bin/python3" for name in ["3.9", "3.14t"]}
if os.environ.get("SONDE_TEST_PYTHONS") == "all":
    PYTHONS |= {path.name[6:]: path / "bin/python3" for path in sorted(ROOT.glob(".deps/python3.*"))}
    for pattern in "3.9.*", "3.1[0-5].*":
        for path in sorted(Path.home().glob(f".pyenv/versions/{pattern}")):
            PYTHONS[f"pyenv-{path.name}"] = path / "bin/python3"


@pytest.fixture(params=PYTHONS)
def python(request):
    need(PYTHONS[request.param])
    return PYTHONS[request.param]


@pytest.fixture(autouse=True)
def no_cached_bytecode(monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")


def evaluate(python, expression):
    command = [python, "-c", f"import sysconfig; print({expression})"]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def line_of(script, comment):
    lines = (SCRIPTS / script).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"# {comment}"))


def own_line(run, script, comment):
    place = (str(SCRIPTS / script), line_of(script, comment))
    return next(row for row in run.json["own_lines"] if (row["file"], row["line"]) == place)


def test_the_offsets_are_those_of_the_headers(python, build):
    headers = evaluate(python, "sysconfig.get_path('include')")
    folders = " ".join(f"-I{folder}" for folder in [ROOT / "src", headers, f"{headers}/internal/mimalloc"])
    checker = build("python/layout.c", f"gcc -w {folders} -I{headers}/internal {{src}} -o {{exe}}")
    assert subprocess.run(checker, check=True, capture_output=True, text=True).stdout == "checked\n"


def test_lines_get_their_shares_and_callers_their_callees(python, sonde):
    run = sonde.profile(python, SCRIPTS / "split.py")
    seventy, thirty = (own_line(run, "split.py", mark)["self_s"] for mark in ["seventy", "thirty"])
    samples = (seventy + thirty) / run.json["samples"]["period_s"]
    assert seventy + thirty > 0.8
    assert seventy / (seventy + thirty) == pytest.approx(0.7, abs=sampling_error(0.7, samples))
    split = next(row for row in run.json["functions"] if row["name"] == "split")
    assert (split["language"], split["line"]) == ("python", line_of("split.py", "seventy") - 1)

    stacks = stacks_of(run)
    assert under(stacks, "a", "x") == pytest.approx(under(stacks, "x")) != 0
    assert under(stacks, "b", "y") == pytest.approx(under(stacks, "y")) != 0
    assert not [row for row in run.json["functions"] if row["name"].startswith(("_PyEval", "PyObject"))]


def test_each_kind_of_frame_is_seen(python, sonde):
    folder = sonde.folder / "données 数据"
    shutil.copytree(SCRIPTS, folder)
    run = sonde.profile(python, "./kinds.py", cwd=folder)
    stacks = stacks_of(run)
    for calls in [
        ("<module>", "generator", "hot_spot"),
        ("task", "coroutine", "hot_spot"),
        ("<module>", "constructs", "__init__", "hot_spot"),
        ("_bootstrap_inner", "run", "without_the_lock"),
        ("<module>", "größe", "计算", "𠀀", "hot_spot"),
        ("deep", "hot_spot"),
    ]:
        assert under(stacks, *calls) > 0.05, calls
    deepest = max((stack for stack in stacks if "deep" in stack), key=stacks.get)
    assert "[deep stack shortened]" in deepest
    assert deepest[deepest.index("deep") - 1] == "<module>"
    assert {row["file"] for row in run.json["functions"] if row["name"] == "计算"} == {
        str(folder / "kinds.py")
    }


def test_lines_are_right_far_into_a_long_function(python, sonde):
    """Steps of every size, up and down, in the table of lines."""
    dice = random.Random(6)
    lines, hot = ["def f(v=0):"], set()
    for _ in range(6):
        for _ in range(dice.randrange(200)):
            lines += [
                "    v = (v +",
                *[""] * dice.choice([0, 0, 1, 2, 40, 300]),
                " " * dice.randrange(200) + "1)",
            ]
        lines += ["    sum("]
        hot.add(len(lines))
        lines += [*[""] * dice.choice([0, 200]), "        range(4000000))"]
    (sonde.folder / "long.py").write_text("\n".join([*lines, "f()"]))
    rows = sonde.profile(python, "long.py").json["own_lines"]
    assert {row["line"] for row in rows if row["function"] == "f" and row["self_s"] > 0.01} == hot


@pytest.mark.parametrize("options", [[], ["--interpreter-frames"]], ids=["hidden", "shown"])
def test_a_callback_is_in_true_order_running_and_blocked(python, sonde, build, options):
    run = sonde.profile(python, SCRIPTS / "callback.py", build("python/callback.c"), options=options)
    order = ["<module>", "outer", "middle", "calls_back", "callback", "inner"]
    burning = [stack for stack in stacks_of(run) if stack[-1] == "burns"]
    assert {tuple(name for name in stack if name in order) for stack in burning} == {tuple(order)}
    assert all(("_PyEval_EvalFrameDefault" in stack) == bool(options) for stack in burning)

    wait = json.loads(run.report("--wait-stacks", "--json"))[0]
    frames = [frame for frame in reversed(wait["stack"]) if frame["function"] in [*order, "sleeps"]]
    assert [frame["function"] for frame in frames] == [*order, "sleeps"]
    assert frames[-2]["line"] == line_of("callback.py", "sleep")


def test_freed_code_does_not_lend_its_name(python, sonde):
    stacks = stacks_of(sonde.profile(python, SCRIPTS / "freed.py"))
    for letters in "aa", "bb":
        callee = f"after_{letters}"
        assert under(stacks, f"made_{letters}", callee) == pytest.approx(under(stacks, callee)) != 0


def test_waits_have_lines_and_the_gil_is_named(python, sonde):
    waits = sonde.profile(python, SCRIPTS / "waits.py").json["waits"]
    nap = next(row for row in waits if row["state"] == "sleep")
    assert (nap["function"], nap["line"]) == ("naps", line_of("waits.py", "nap"))
    has_gil = evaluate(python, "sysconfig.get_config_var('Py_GIL_DISABLED')") != "1"
    for_gil_s = sum(row["time_s"] for row in waits if (row["state"], row["function"]) == ("gil", "hot_spot"))
    assert for_gil_s > 0.1 if has_gil else for_gil_s == 0


def test_children_are_followed_from_a_virtual_environment(python, sonde):
    subprocess.run([python, "-m", "venv", "--without-pip", sonde.folder / "venv"], check=True)
    stacks = stacks_of(sonde.profile("venv/bin/python", SCRIPTS / "children.py"))
    for way in "fork", "spawn", "forkserver", "subprocess":
        assert under(stacks, f"by_{way}", "hot_spot") > 0.05, way


@pytest.mark.sanitize
def test_a_storm_harms_nothing(python, sonde):
    """SONDE_TEST_STORM_S=500 takes a million samples."""
    seconds = float(os.environ.get("SONDE_TEST_STORM_S", "0.6"))
    run = sonde.profile(python, SCRIPTS / "storm.py", seconds, options=["--rate", "10000"], timeout=600)
    assert run.stdout == "ok\n"
    assert run.share("<module>") > 0.5
    stacks = stacks_of(run)
    for caller in "recurse", "fail":
        callees = {stack[i + 1] for stack in stacks for i, name in enumerate(stack[:-1]) if name == caller}
        assert not callees & {"recurse", "fail", "chain", "through_c", "<module>"} - {caller}


def test_time_is_split_by_line(sonde):
    run = sonde.profile(SYSTEM, SCRIPTS / "products.py", 10)
    inner, blas, importing = (own_line(run, "products.py", mark) for mark in ["inner", "blas", "import"])
    assert run.json["own_lines"][0] == inner
    assert inner["interpreter_s"] > 0.9 * inner["self_s"]
    assert blas["native_s"] > 0.8 * blas["self_s"]
    assert importing["import_s"] == importing["self_s"] > 0
    for row in run.json["own_lines"]:
        assert row["interpreter_s"] + row["native_s"] + row["import_s"] == pytest.approx(row["self_s"])
    assert run.json["scripts"]["import_s"] >= importing["import_s"]
    assert "% interpreter  c[i][k] +=" in run.stderr
    assert "s importing" in run.stderr
    assert "return a @ b" in run.report("--script-lines")


def test_the_hottest_line_agrees_with_py_spy(sonde):
    spy = ROOT / ".deps/python-peers/bin/py-spy"
    need(spy)
    job = [SYSTEM, SCRIPTS / "products.py", "20"]
    run = sonde.profile(*job, options=["--rate", "5000"])
    need_that(kernel_counts("task-clock"), "perf events are refused, so the samples are too few")
    assert run.json["samples"]["period_s"] < 0.001
    ours = own_line(run, "products.py", "inner")["self_s"] / run.seconds("by_loops")

    # 1,000 samples would settle it. But on a crowded machine py-spy falls behind, and catches up by reading
    # a stack that has not moved, so it is given more runs if need be.
    output = sonde.folder / "spy.txt"
    samples = inner = 0
    for _ in range(8):
        output.write_text("")  # py-spy writes none if it fails to attach
        command = [spy, "record", "-r", "1000", "-f", "raw", "-o", output, "--", *job]
        subprocess.run(command, capture_output=True, check=False)
        for line in output.read_text().splitlines():
            count = int(line.split()[-1]) if ";by_loops" in line else 0
            samples += count
            inner += count * (f":{line_of('products.py', 'inner')})" in line)
        if samples >= 1000 and abs(ours - inner / samples) < 0.05:
            break
    assert samples >= 1000
    assert ours == pytest.approx(inner / samples, abs=0.05)


@pytest.fixture
def library():
    return evaluate(SYSTEM, "'{LIBDIR}/{INSTSONAME}'.format_map(sysconfig.get_config_vars())")


def test_a_library_in_the_place_of_an_unloaded_python_keeps_its_frames(sonde, build, library):
    program = build("python/unload.c")
    assert sonde.profile(program, library, f"{program}.so").seconds("hot_spot") > 0.1


def test_a_program_that_loads_python_late(sonde, build, library):
    code = f"import sys; sys.path.append({str(SCRIPTS)!r}); import work; work.hot_spot(0.2)"
    stacks = stacks_of(sonde.profile(build("python/embed.c"), library, code))
    assert under(stacks, "main", "<module>", "hot_spot") > 0.1


def test_frames_are_read_where_a_sandbox_refuses_checked_reads(sonde, build):
    confined = [build("launch/confined.c"), "process_vm_readv"]
    code = "import work; work.hot_spot(0.2)"
    run = sonde.profile(SYSTEM, "-c", code, prefix=confined, env=os.environ | {"PYTHONPATH": str(SCRIPTS)})
    assert under(stacks_of(run), "<module>", "hot_spot") > 0.1


def test_a_subinterpreter_has_its_frames_below_its_callers(sonde):
    need(PYTHONS["3.14t"])
    inner = f"import sys; sys.path.append({str(SCRIPTS)!r}); import work; work.hot_spot(0.2)"
    outer = (
        f"from concurrent import interpreters\ndef enters(): interpreters.create().exec({inner!r})\nenters()"
    )
    stacks = stacks_of(sonde.profile(PYTHONS["3.14t"], "-c", outer))
    assert sum(time_s for stack, time_s in stacks.items() if {"enters", "hot_spot"} <= set(stack)) > 0.1


def test_a_running_job_shows_where_it_is(sonde):
    (sonde.folder / "stuck.py").write_text("import time\ndef stuck():\n    time.sleep(60)\nstuck()\n")
    with started(sonde, SYSTEM, "stuck.py") as (_, run):
        wait_until(lambda: "stuck.py:3" in sonde("report", run.profile, "--where").stdout)


@pytest.mark.parametrize("minor", [99, 12])
def test_an_unknown_version_or_layout_has_native_frames_and_says_why(sonde, build, minor):
    recipe = f"gcc -O2 -g -rdynamic -DVERSION=0x03{minor:02x}00f0 {{src}} -o {{exe}}"
    run = sonde.profile(build("python/future.c", recipe))
    assert run.share("_PyEval_EvalFrameDefault") > 0.8
    assert sum(f"Python is 3.{minor}" in line for line in run.stderr.splitlines()) == 1
    assert set(run.json["scripts"].values()) == {None}


def test_a_long_script_gets_fewer_samples_and_keeps_its_shares(sonde):
    run = sonde.profile(SYSTEM, SCRIPTS / "long.py", 13)
    samples = run.json["samples"]
    assert (
        2400
        < samples["count"]
        < samples["cpu_s"] / samples["period_s"] - 200 - float(run.stdout) / samples["period_s"]
    )
    assert samples["coverage_percent"] > 98
    assert samples["error_percent"] > 1.01 * 98 / samples["count"] ** 0.5
    assert run.seconds("less") / 13 == pytest.approx(0.3, abs=2 * samples["error_percent"] / 100)
    assert run.seconds("in_kernel") == pytest.approx(float(run.stdout), rel=0.2)
