"""A few tests that miss on a profile's figures get a second try. Harm to a job never does."""

import os
import subprocess
import sys

import pytest

from harness import ROOT

TEST = "def test_it():\n    {}\n"
MISS = TEST.format("assert 1 > 2")
SECOND_TRY, FAILED = 75, 1


@pytest.mark.parametrize(
    ("name", "tests", "options", "status"),
    [
        ("test_it.py", MISS, ["-n", "1"], SECOND_TRY),
        ("test_harmless.py", MISS, [], FAILED),
        ("test_it.py", TEST.format("harness.wait_until(bool, timeout_s=0)"), [], FAILED),
        ("test_it.py", TEST.format("raise TimeoutError"), [], FAILED),
        ("test_it.py", "@pytest.mark.parametrize('_', range(7))\n" + MISS.replace("()", "(_)"), [], FAILED),
    ],
    ids=["figure", "harm", "harness", "hang", "many"],
)
def test_second_try(tmp_path, name, tests, options, status):
    (tmp_path / name).write_text(f"import harness, pytest\n{tests}")
    command = [sys.executable, "-m", "pytest", "-p", "scripts.ci_rules", "--offer-second-try", *options]
    paths = {"PYTHONPATH": f"{ROOT}:{ROOT / 'tests'}"}
    assert subprocess.run(command, cwd=tmp_path, env=os.environ | paths, check=False).returncode == status
