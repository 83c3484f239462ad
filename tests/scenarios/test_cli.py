"""The command line: finding the command, options, help and usage errors."""

import json
import os
import re
import subprocess
from random import Random

import pytest

from helps import commands, help_of


def test_version(sonde):
    assert re.fullmatch(r"sonde \d+\.\d+\.\d+\n", sonde("--version").stdout)
    assert {sonde(command, "-V").stdout for command in commands()} == {sonde("--version").stdout}


def test_help_has_each_spelling(sonde):
    overall = sonde("--help")
    assert overall.returncode == 0
    assert "report" in overall.stdout
    assert sonde("help").stdout == sonde("-h").stdout == sonde("run", "--help").stdout == overall.stdout
    assert "--callers FUNCTION" in sonde("help", "report").stdout
    assert sonde("report", "--help").stdout == sonde("help", "report").stdout
    assert sonde("--help", "report").stdout == sonde("help", "report").stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "no command"),
        (["--"], "no command"),
        (["--quite", "true"], "did you mean --quiet?"),
        (["-o"], "needs a value"),
        (["--own", "nowhere", "true"], "No such file"),
        (["help", "nothing"], "'nothing' is not one of"),
        (["report", "--func"], "did you mean --functions?"),
        (["report", "-json"], "did you mean --json?"),
        (["report", "--limit", "0"], "of 1 or more"),
        (["report", "-n3x"], "'3x' is not a whole number"),
        (["report", "--json", "--csv"], "choose one"),
        (["report", "--tree", "--lines"], "choose one"),
        (["report", "a", "b"], "a: No such file"),
        (["diff", "before.sonde", ""], "is a variable not set?"),
        (["help", "reprot"], "did you mean report?"),
        (["help", "diff", "html"], "one command"),
        (["--json", "true"], "an option of `sonde report`"),
        (["--xyzzy", "true"], "`sonde help run` lists"),
        (["-output", "x", "true"], "did you mean --output?"),
        (["--output", "--quiet", "true"], "--output needs a value"),
        (["export", "-f", "pporf"], "did you mean pprof?"),
        (["export", "-f", "rprf"], "did you mean rprof?"),
        (["export", "-f", "PSTATS"], "did you mean pstats?"),
        (["export"], "choose a --format: pprof, "),
        (["report", "--regions-by", "threads"], "did you mean thread?"),
        (["html", "--rank", "first"], "--rank: 'first' is not a list of ranks"),
        (["time", "--ver", "true"], "could be --verbose or --version"),
        (["time", "--quiet=1", "true"], "takes no value"),
        (["report", "--html"], "did you mean `sonde html`?"),
        (["export", "pprof"], "did you mean --format pprof?"),
        (["annotate", "solve", "run.sonde"], "`sonde annotate run.sonde solve`"),
        (["--sample-every", "5", "true"], "--sample-on"),
        (["gpu", "--interval", "5"], "--watch"),
        (["time"], "`sonde time ./program`"),
    ],
)
def test_a_usage_error_names_its_cause(sonde, arguments, cause):
    result = sonde(*arguments)
    assert (result.returncode, result.stdout) == (125, "")
    assert cause in result.stderr


def test_a_slip_in_any_option_of_any_command_gets_an_option_that_is_as_near(sonde):
    random = Random(10)
    for command in sorted(commands()):
        names = re.findall(r"(?m)^  (?:-\w,|   ) --([\w-]{4,})", help_of(command))
        for name in names:
            at = random.randrange(1, len(name) - 1)
            typo = random.choice([name[:at] + "0" + name[at:], name[:at] + "0" + name[at + 1 :]])
            assert f"did you mean --{name}?" in sonde(command, f"--{typo}").stderr


@pytest.mark.parametrize(
    ("arguments", "ending"),
    [
        (["reprot", "--json"], "did you mean sonde report?"),
        (["tiem", "true"], "did you mean sonde time?"),
        (["version"], "did you mean sonde --version?"),
        (["-q", "report"], "with the options after it"),
        (["record", "./app"], "as in `sonde ./app`"),
        (["A=1", "true"], "put variables before sonde"),
        (["ls -l"], "`sonde sh -c '...'`"),
        ([""], "is a variable not set?"),
        (["srun", "./app"], "lists the launchers here"),
        (["lmp_mpi"], "command not found"),
        (["./reprot"], "No such file or directory"),
    ],
)
def test_a_mistyped_command(sonde, arguments, ending):
    result = sonde(*arguments, env={"PATH": "/nowhere"})
    assert (result.returncode, os.listdir(sonde.folder)) == (127, [])
    assert result.stderr.endswith(ending + "\n")


def test_a_file_that_is_no_program(sonde):
    for name in ("fit.py", "fit.R", "fit.f90", "data"):
        (sonde.folder / name).touch()
    (sonde.folder / "app").touch(mode=0o755)
    (sonde.folder / "run.sonde").mkdir()
    hints = {
        "fit.py": "`sonde python3 fit.py`",
        "./fit.R": "`sonde Rscript ./fit.R`",
        "fit.f90": "compile fit.f90",
        "./data": "not executable",
        "app": "write ./app",
        "run.sonde": "`sonde report run.sonde`",
    }
    for name, hint in hints.items():
        result = sonde(name)
        assert result.returncode == (126 if "/" in name else 127)
        assert hint in result.stderr


def test_a_mistyped_profile_or_name_in_it(sonde, build):
    (sonde.folder / "runs").mkdir()
    app = build("app.c")
    sonde("-o", "runs/first.sonde", app)
    endings = {
        ("report", "runs/first"): "did you mean runs/first.sonde?",
        ("diff", "runs/first.sonde", "runs/frist.sonde"): "did you mean runs/first.sonde?",
        ("merge", "runs"): "did you mean runs/first.sonde?",
        ("report", "runs/other.sonde"): "No such file or directory",
        ("report", app): f"make one with `sonde {app}`",
        ("report", "lines"): "did you mean --lines?",
        ("report", "--ranks", "0-3"): "did you mean --rank 0-3?",
        ("html", "out.html"): "named with -o",
        ("report", "runs/first.sonde", "--callers", "sovle"): "did you mean solve?",
        ("report", "runs/first.sonde", "--process", "apq"): "did you mean app?",
        ("report", "runs/first.sonde", "--region", "x"): "--regions` lists them",
        ("annotate", "runs/first.sonde", "ap.c"): "did you mean app.c?",
        ("annotate", "runs/first.sonde", "app.c:7"): "did you mean app.c?",
    }
    for arguments, ending in endings.items():
        assert sonde(*arguments).stderr.endswith(ending + "\n")


def test_a_program_with_a_name_like_a_commands_is_run(sonde):
    (sonde.folder / "reprot").symlink_to("/bin/echo")
    assert sonde("reprot", "hello", env=os.environ | {"PATH": str(sonde.folder)}).stdout == "hello\n"


def test_options_end_at_the_command(sonde):
    assert sonde("--quiet", "echo", "--quiet", "-h", "--", "x").stdout == "--quiet -h -- x\n"
    assert sonde("run", "--quiet", "echo", "report").stdout == "report\n"
    assert sonde("--quiet", "--", "report").returncode == 127


def test_a_variable_is_an_options_default(sonde):
    assert sonde("true", env=os.environ | {"SONDE_QUIET": "1"}).stderr == ""
    assert "exit 0" in sonde("--quiet=0", "true", env=os.environ | {"SONDE_QUIET": "1"}).stderr
    refused = sonde("true", env=os.environ | {"SONDE_RATE": "fast"})
    assert refused.returncode == 125
    assert "SONDE_RATE" in refused.stderr


def test_report_takes_the_newest_profile(sonde):
    assert sonde("report").returncode == 1
    sonde("true")
    assert json.loads(sonde("report", "--json").stdout)["command"] == ["true"]


def test_an_error_cannot_command_the_terminal(sonde):
    result = sonde("report", "\x1b[2Jmissing")
    assert result.returncode == 1
    assert "\ufffd[2Jmissing" in result.stderr


def test_a_full_disk_is_an_error(sonde):
    profile = sonde.profile("true").profile
    for arguments in (["--help"], ["report", profile], ["report", profile, "--json"]):
        with open("/dev/full", "w") as full:
            result = sonde(*arguments, capture_output=False, stdout=full, stderr=subprocess.PIPE)
        assert result.returncode == 1
        assert "No space left" in result.stderr
