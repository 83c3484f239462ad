"""The help and the man page: their examples run, and their exit statuses are true."""

import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from harness import BUILD, ROOT, SONDE, Sonde, need
from helps import commands, help_of
from launching import MPI_ENVIRONMENT
from stand_in import StandIns

MAN_PAGE = BUILD / "share/man/man1/sonde.1"


def section(command, heading):
    return help_of(command).partition(f"\n{heading}:\n")[2].partition("\n\n")[0].splitlines()


def examples_of(command):
    lines = [line.partition("  # ")[0].strip() for line in section(command, "Examples")]
    return [line for line in lines if line]


def statuses_of(command):
    return dict(line.split(maxsplit=1) for line in section(command, "Exit status"))


@pytest.fixture(scope="module")
def project(tmp_path_factory, build):
    """A folder with all that the examples name."""
    sonde = Sonde(tmp_path_factory.mktemp("project"))
    shutil.copy(build("app.c"), sonde.folder)
    (sonde.folder / "train.py").write_text("print(sum(range(100000)))")
    assert sonde("-o", "before.sonde", "./app").returncode == 0
    assert sonde("-o", "run.sonde", "./app").returncode == 0
    shutil.copytree(sonde.folder / "before.sonde", sonde.folder / "after.sonde")
    return sonde.folder


def test_every_example_runs(project, tmp_path):
    need("mpirun")
    search_path = f"{SONDE.parent}:{Path(sys.executable).parent}:{os.environ['PATH']}"
    plain = os.environ | MPI_ENVIRONMENT | {"PATH": search_path}
    for command in commands():
        folder = shutil.copytree(project, tmp_path / command)
        environment = StandIns(folder).environment(folder, PATH=search_path) if command == "gpu" else plain
        assert examples_of(command)
        for example in examples_of(command):
            assert "sonde " in example
            result = subprocess.run(
                example, shell=True, cwd=folder, env=environment, capture_output=True, text=True, check=False
            )
            assert result.returncode == 0, f"{example}: {result.stderr}"


def test_each_status_is_given_for_its_reason(project, tmp_path):
    sonde = Sonde(shutil.copytree(project, tmp_path / "project"))
    sonde("-o", "quick.sonde", "sleep", "0")
    sonde("-o", "slow.sonde", "sleep", "1")
    of_a_job = {"any": ["sh", "-c", "exit 42"], "126": ["/"], "127": ["./missing"]}
    of_a_reader = {"0": ["run.sonde"], "1": ["missing.sonde"]}
    reasons = {
        "run": of_a_job,
        "time": of_a_job,
        "attach": {"0": ["--where", str(os.getpid())], "1": ["2147483647"]},
        "export": {status: [*words, "-f", "folded"] for status, words in of_a_reader.items()},
        "diff": {
            "0": ["before.sonde", "after.sonde"],
            "1": ["quick.sonde", "slow.sonde", "--fail-above", "5%"],
            "2": ["missing.sonde", "after.sonde"],
        },
        "scale": {status: ["--threads", "1,2", *words] for status, words in of_a_job.items()}
        | {"0": ["--threads", "1,2", "before.sonde", "run.sonde"], "1": ["run.sonde"]},
        "doctor": {"0": ["--counters", "cache"]},
        "help": {"0": []},
        "gpu": {"0": ["--help"]},
    }
    for command in commands():
        cases = reasons.get(command, of_a_reader) | {"125": ["--no-such-option"]}
        for status, words in cases.items():
            assert sonde(command, *words).returncode == int(status.replace("any", "42")), (command, words)
        if "1" in statuses_of(command).keys() - cases.keys():
            with open("/dev/full", "w") as full:
                assert sonde(command, *cases["0"], capture_output=False, stdout=full).returncode == 1
        assert statuses_of(command).keys() - {"1"} == cases.keys() - {"1"}
    suicide = ["sh", "-c", "kill $$"]
    assert sonde(*suicide).returncode == -signal.SIGTERM
    assert sonde("time", *suicide).returncode == 128 + signal.SIGTERM


def test_the_manual_has_the_same_statuses():
    table = (ROOT / "docs/commands.md").read_text().partition("## Exit status")[2].replace("`", "")
    documented, names = {}, []
    for row in re.findall(r"(?m)^\|(.*)\| (any|\d+) \| (.*) \|$", table):
        names = re.findall(r"\w+", row[0]) or names
        for name in names:
            documented.setdefault(name, {})[row[1]] = row[2]
    assert documented == {command: statuses_of(command) for command in commands()}


def test_the_man_page_is_clean_and_has_all_that_the_help_has():
    need("mandoc")
    assert subprocess.run(["mandoc", "-Tlint", MAN_PAGE], capture_output=True, check=True).stdout == b""
    rendered = subprocess.check_output(["mandoc", "-Tascii", "-Owidth=300", MAN_PAGE], text=True)
    text = " ".join(re.sub(".\b", "", rendered).split())
    for command in commands():
        options = [line for line in section(command, "Options") if re.match(r" +-(?![hV],)", line)]
        for line in (*options, *examples_of(command), *section(command, "Exit status")):
            assert " ".join(line.replace("`", "").split()) in text
    assert "SONDE_NO_SOURCE --no-source" in text


def test_the_help_fits_a_narrow_terminal(sonde):
    for command in commands():
        lines = sonde("help", command, env=os.environ | {"COLUMNS": "80"}).stdout.splitlines()
        assert max(map(len, lines)) <= 80
