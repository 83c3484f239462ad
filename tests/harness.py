"""Builds test programs and runs sonde on them."""

import json
import math
import os
import shlex
import shutil
import subprocess
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("SONDE_TEST_BUILD", ROOT / "build")).resolve()
SONDE = BUILD / "bin" / "sonde"
PROGRAMS = ROOT / "tests" / "programs"


def need(*tools):
    """Skips the test if a program is missing; in CI, which installs them all, fails it."""
    for tool in tools:
        if not shutil.which(tool):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{tool} is not installed")


def sampling_error(share, samples):
    """Four standard errors of a share that was estimated from so many samples."""
    return 4 * math.sqrt(share * (1 - share) / samples)


def wait_until(condition, timeout_s=20):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value


class Builder:
    """Compiles a program by the `build:` comment on its first line, or by the given recipe."""

    def __init__(self, folder):
        self.folder = folder
        self.built = {}

    def __call__(self, name, recipe=None):
        if (name, recipe) not in self.built:
            source = PROGRAMS / name
            executable = self.folder / str(len(self.built)) / source.stem
            executable.parent.mkdir(exist_ok=True)
            command = recipe or source.read_text().splitlines()[0].split("build:")[1]
            command = command.format(src=shlex.quote(str(source)), exe=shlex.quote(str(executable)))
            subprocess.run(command, shell=True, check=True, cwd=executable.parent)
            self.built[name, recipe] = executable
        return self.built[name, recipe]


@dataclass
class Run:
    """A finished run, and its profile."""

    sonde: "Sonde"
    profile: Path
    status: int
    stdout: str
    stderr: str

    @cached_property
    def json(self):
        return json.loads(self.report("--json"))

    def report(self, *options):
        result = self.sonde("report", self.profile, *options)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def seconds(self, function, key="total_s"):
        return sum(row[key] for row in self.json["functions"] if row["name"] == function)

    def share(self, function, key="total_s"):
        return self.seconds(function, key) / self.json["samples"]["cpu_s"]


class Sonde:
    """Calling it runs sonde with those arguments; the keywords are those of subprocess.run."""

    def __init__(self, folder):
        self.folder = folder
        self.runs = 0

    def __call__(self, *arguments, prefix=(), **keywords):
        defaults = {"cwd": self.folder, "capture_output": True, "errors": "replace", "timeout": 120}
        return subprocess.run([*map(str, [*prefix, SONDE, *arguments])], check=False, **defaults | keywords)

    def new_profile_path(self):
        self.runs += 1
        return self.folder / f"run{self.runs}.sonde"

    def profile(self, *command, options=(), status=0, **keywords):
        """Profiles a command, which must end with `status` unless that is None."""
        path = self.new_profile_path()
        result = self("-o", path, *options, "--", *command, **keywords)
        assert status in (None, result.returncode), result.stdout + result.stderr
        return Run(self, path, result.returncode, result.stdout, result.stderr)
