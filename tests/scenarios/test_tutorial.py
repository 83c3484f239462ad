"""Runs the commands of docs/guides/slow.md."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from clusters import start_slurm, two_hosts
from harness import ROOT, SONDE, Sonde, need

INTRODUCTION, *PARTS = (ROOT / "docs/guides/slow.md").read_text().split("\n## ")


def commands_in(text):
    return "".join(re.findall(r"```sh\n(.*?)```", text, re.S))


def follow(heading, folder, prefix=(), **variables):
    """Runs one part, whose last command is a diff, and checks its gain. Returns what it printed."""
    (commands,) = (commands_in(part) for part in PARTS if part.startswith(heading))
    start = commands_in(INTRODUCTION) if not prefix else ""
    path = os.pathsep.join([str(SONDE.parent), str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "HOME": str(folder), "OPENBLAS_NUM_THREADS": "1"} | variables
    pipes = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
    result = subprocess.run(
        [*prefix, "bash", "-ec", start + commands], cwd=ROOT, env=environment, timeout=120, **pipes
    )
    assert result.returncode == 0, result.stderr
    assert len(set(re.findall(r"^trace \d+", result.stdout, re.M))) == 1
    # The wall time also depends on what else the machine is doing.
    diff = Sonde(folder / "sonde-tutorial")(*commands.splitlines()[-1].split()[1:], "--json")
    assert json.loads(diff.stdout)["cpu"][0]["change_percent"] <= -40
    return result.stdout


def test_cpp_alone_and_under_slurm(tmp_path):
    need("g++")
    output = follow("C++", tmp_path)
    assert re.search(r"\d\d\.\d% +(13 +for \(int k|14 +c\[i)", output)
    with two_hosts(tmp_path) as cluster:
        prefix = cluster.alpha.prefix(tmp_path / "sonde-tutorial")
        follow("Under Slurm", tmp_path, prefix, **start_slurm(cluster))


@pytest.mark.parametrize("heading, tool", [("Python", sys.executable), ("R", "Rscript")])
def test_scripts(tmp_path, heading, tool):
    need(tool)
    assert re.search(r"\d\d\.\d% +([\d.]+ \w*B +)?\d+ .*sum\(a\[i", follow(heading, tmp_path))
