"""Runs the commands of docs/guides/, which are its blocks marked `sh`."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from attaching import running
from clusters import start_slurm, two_hosts
from harness import ROOT, SONDE, Sonde, need

EXAMPLES = "sonde-examples"


def blocks_in(text, kind="sh"):
    return [body for mark, body in re.findall(r"^```(\w*)\n(.*?)^```", text, re.S | re.M) if mark == kind]


def guide(name):
    return (ROOT / f"docs/guides/{name}.md").read_text()


def shell(commands, home, prefix=(), **variables):
    """Returns all that the commands printed. Any process that they leave is killed."""
    path = os.pathsep.join([str(SONDE.parent), str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "HOME": str(home), "OPENBLAS_NUM_THREADS": "1"} | variables
    streams = {"stdin": subprocess.DEVNULL, "stderr": subprocess.STDOUT}
    with running(*prefix, "bash", "-ec", commands, cwd=ROOT, env=environment, **streams) as process:
        output = process.communicate(timeout=120)[0]
    assert process.returncode == 0, output
    return output


def among_the_examples(commands):
    (start,) = blocks_in((ROOT / "docs/README.md").read_text())
    return start + commands


def follow(text, home, prefix=(), **variables):
    """Runs commands of which the last is a diff. Returns what they printed, and that diff."""
    commands = "".join(blocks_in(text))
    output = shell(commands if prefix else among_the_examples(commands), home, prefix, **variables)
    diff = Sonde(home / EXAMPLES)(*commands.splitlines()[-1].split()[1:], "--json")
    return output, json.loads(diff.stdout)


def speed_up(heading, home, prefix=(), **variables):
    """Follows a part of the guide for slow jobs, which must keep the result. Returns what it printed."""
    parts = re.split(r"\n## (?=Python|R\n|Under Slurm)", guide("slow"))
    (part,) = (part for part in parts if part.startswith(heading))
    output, diff = follow(part, home, prefix, **variables)
    assert len(set(re.findall(r"^trace \d+", output, re.M))) == 1
    # The wall time also depends on what else the machine is doing.
    assert diff["cpu"][0]["change_percent"] <= -40
    return output


def test_slow_cpp_alone_and_under_slurm(tmp_path):
    need("g++")
    assert re.search(r"\d\d\.\d% +product\.cpp:1[34] ", speed_up("# My job is slow", tmp_path))
    with two_hosts(tmp_path) as cluster:
        speed_up("Under Slurm", tmp_path, cluster.alpha.prefix(tmp_path / EXAMPLES), **start_slurm(cluster))


@pytest.mark.parametrize("heading, tool", [("Python", sys.executable), ("R", "Rscript")])
def test_slow_scripts(tmp_path, heading, tool):
    need(tool)
    assert re.search(r"\d\d\.\d% +product\.\w+:\d+ .*sum\(a\[i", speed_up(heading, tmp_path))


def test_memory(tmp_path):
    output, diff = follow(guide("memory"), tmp_path)
    assert re.search(r"Memory at its peak.*\n +\d+ MiB  leak\.py:10 ", output)
    assert diff["memory"][0]["change_percent"] <= -70


def test_files(tmp_path):
    output, diff = follow(guide("files"), tmp_path)
    assert re.search(r"results\.txt .* results\.py:8", output)
    assert diff["cpu"][0]["change_percent"] <= -40
    assert (tmp_path / EXAMPLES / "results.txt").read_text().split() == [*map(str, range(100_000))]


def test_stuck(tmp_path):
    start, look = (block.strip() for block in blocks_in(guide("stuck")))
    commands = (
        f'{start}\nuntil seen=$({look}) && [[ $seen == *Deadlock* ]]; do sleep 0.05; done\necho "$seen"'
    )
    assert "hang.py:6  child.wait()" in shell(among_the_examples(commands + "\nkill $!"), tmp_path)


def test_gpu_shows_what_the_recorded_profiles_give(tmp_path):
    text = guide("gpu")
    for commands, shown in zip(blocks_in(text), blocks_in(text, ""), strict=True):
        printed = shell(commands, tmp_path, COLUMNS="120").splitlines()
        assert set(shown.splitlines()) - {"..."} <= set(printed)


def test_cores(tmp_path):
    need("gcc")
    output = shell(among_the_examples("".join(blocks_in(guide("cores")))), tmp_path)
    assert len(set(re.findall(r"^energy \S+", output, re.M))) == 1
    # The losses depend on what else the machine is doing.
    study = json.loads(Sonde(tmp_path / EXAMPLES)("scale", "study", "--json").stdout)
    assert [point["cores"] for point in study["points"]] == [1, 2]
