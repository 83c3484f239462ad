"""Completion, in real bash, zsh and fish."""

import re

import pytest

from helps import commands, help_of
from shells import offered, open_shell

FORMATS = {"pprof", "pprof-heap", "speedscope", "folded", "flamegraph", "perfetto", "pstats", "rprof"}
PROFILES = {"one.sonde", "two words.sonde"}


@pytest.fixture(scope="module", params=["bash", "bare bash", "zsh", "fish"])
def shell(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("shell")
    for name in (*PROFILES, "results", "results/inner.sonde"):
        (folder / name).mkdir()
    for name in ("run:1.sonde", "run:2.sonde", "n=4.sonde", "10:30/early.sonde"):
        (folder / "odd" / name).mkdir(parents=True)
    (folder / "notes.txt").touch()
    (folder / "my_app").touch(mode=0o755)
    shell = open_shell(request.param, folder)
    shell.name = request.param
    yield shell
    shell.close()


def test_commands_and_each_ones_options(shell):
    assert offered(shell, "sonde ") == offered(shell, "sonde help ") == commands()
    assert "annotate" in offered(shell, "sonde annot")
    for command in commands():
        options = set(re.findall(r"^  (?:-\w,|   ) (--[\w-]+)", help_of(command), re.M))
        assert offered(shell, f"sonde {command} --") == options


def test_values_and_operands(shell):
    expected = {
        "sonde --qui": {"--quiet"},
        "sonde -o x --no-so": {"--no-source"},
        "sonde report one.sonde --mpi-p": {"--mpi-peers"},
        "sonde export --format ": FORMATS,
        "sonde export -f spee": {"speedscope"},
        "sonde export --format=fla": {"flamegraph"},
        "sonde report --regions-by ": {"thread", "core", "rank"},
        "sonde --counters flo": {"flops"},
        "sonde --counters os,flo": {"flops"},
        "sonde doctor --counters=os,flo": {"flops"},
        "sonde --sample-on page-f": {"page-faults"},
        "sonde --rate ": set(),
        "sonde gpu n": set(),
        "sonde report ": PROFILES,
        "sonde diff --limit 3 one.sonde tw": {"two words.sonde"},
        "sonde html resu": {"results"},
        "sonde html results/": {"inner.sonde"},
        "sonde html -o not": {"notes.txt"},
        "sonde report --own ": PROFILES | {"results", "odd"},
    }
    assert {line: offered(shell, line) for line in expected} == expected


@pytest.mark.parametrize("start", ["sonde report ", "sonde -o ", "sonde --output="])
def test_names_with_the_marks_at_which_shells_cut_words(shell, start):
    expected = {
        "odd/run:": {"1.sonde", "2.sonde"},
        "odd/run:1": {"1.sonde"},
        r"odd/run\:2": {"2.sonde"},
        "odd/n=": {"4.sonde"},
        "odd/10:30/": {"early.sonde"},
        "odd/none:": set(),
    }
    assert {typed: offered(shell, start + typed) for typed in expected} == expected


@pytest.mark.parametrize(
    "start",
    ["sonde", "sonde run -q", "sonde -qo x --rate=9", "sonde --counters a:u,b --", "sonde time -f %e -v"],
)
def test_the_job_is_completed_as_it_would_be_alone(shell, start):
    assert "sha256sum" in offered(shell, f"{start} sha256s")
    assert offered(shell, f"{start} ./my_") == {"my_app"}
    assert "--quiet" not in offered(shell, f"{start} known --qui")
    if shell.name != "bare bash":
        assert offered(shell, f"{start} known ") == {"first", "second"}
