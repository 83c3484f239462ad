"""Each of CPython's own tests that passes bare passes under sonde."""

from pathlib import Path
from xml.etree import ElementTree

import pytest
from pairs import run_pair

from harness import need_that

PYTHON = "/usr/bin/python3"
MODULES = {
    "signals": "signal threadsignals eintr faulthandler",
    "threads": "thread threading threading_local",
    "processes": "subprocess fork1 wait3 wait4 popen pty",
    "resources": "resource posix",
}


def outcomes(ending):
    """The worst of each test's results, by its name."""
    report = ending.folder / "results.xml"
    cases = ElementTree.parse(report).iter("testcase") if report.exists() else ()
    bad = ("error", "failure", "skipped")
    return {
        case.get("name"): next((tag for tag in bad if case.find(tag) is not None), "passed") for case in cases
    }


def compare(folder, *arguments):
    """Gives the tests that pass only bare, with what became of them under sonde."""
    command = [PYTHON, "-m", "test", "--junit-xml", "results.xml", *arguments]
    bare, watched = run_pair(folder, command, timeout_s=240)
    print(watched.said)
    passed, after = [name for name, result in outcomes(bare).items() if result == "passed"], outcomes(watched)
    assert passed, bare.said
    harmed = {name: after.get(name, "not run") for name in passed if after.get(name) != "passed"}
    assert harmed or watched.status in (0, bare.status)
    return harmed


@pytest.fixture(autouse=True)
def suite_is_installed():
    is_installed = any(Path("/usr/lib").glob("python3*/test/test_signal.py"))
    need_that(is_installed, "CPython's tests are not installed: run `scripts/install outside`")


@pytest.mark.parametrize(
    "module", [pytest.param(name, id=f"{part}-{name}") for part in MODULES for name in MODULES[part].split()]
)
def test_module(open_folder, module):
    assert compare(open_folder, f"test_{module}") == {}


def test_the_comparison_finds_a_difference(open_folder):
    (open_folder / "test_telling.py").write_text(
        "import os, unittest\n"
        "class Tests(unittest.TestCase):\n"
        "    def test_same(self): pass\n"
        "    def test_broken(self): assert False\n"
        "    def test_differs(self): assert 'SONDE_CHANNEL' not in os.environ\n"
    )
    harmed = compare(open_folder, "--testdir", open_folder, "test_telling")
    assert harmed == {"test_telling.Tests.test_differs": "failure"}
