"""Only a missed bound in a test that is marked as statistical gets a second try."""

import os
import subprocess
import sys

import pytest

from harness import ROOT

MARKED = "@pytest.mark.statistical\ndef test_marked():\n    {}\n"
MISS = MARKED.format("assert 1 > 2")
SECOND_TRY, FAILED = 75, 1


@pytest.mark.parametrize(
    ("tests", "options", "status"),
    [
        (MISS, ["-n", "1"], SECOND_TRY),
        (MISS + "def test_exact():\n    assert 1 == 2\n", [], FAILED),
        (MARKED.format("harness.wait_until(bool, timeout_s=0)"), [], FAILED),
        (MARKED.format("raise TimeoutError"), [], FAILED),
        ("@pytest.mark.parametrize('_', range(5))\n" + MISS.replace("()", "(_)"), [], FAILED),
    ],
    ids=["bound", "unmarked", "harness", "exception", "many"],
)
def test_second_try(tmp_path, tests, options, status):
    (tmp_path / "test_it.py").write_text(f"import harness, pytest\n{tests}")
    command = [sys.executable, "-m", "pytest", "-p", "scripts.ci_rules", "--offer-second-try", *options]
    paths = {"PYTHONPATH": f"{ROOT}:{ROOT / 'tests'}"}
    assert subprocess.run(command, cwd=tmp_path, env=os.environ | paths, check=False).returncode == status
