"""Builds test programs and runs sonde on them."""

import json
import math
import os
import shlex
import shutil
import signal
import subprocess
import time
from collections import Counter
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("SONDE_TEST_BUILD", ROOT / "build")).resolve()
SONDE = BUILD / "bin" / "sonde"
PROGRAMS = ROOT / "tests" / "programs"

# When its input ends, MPICH's mpirun writes to its proxy, and dies of SIGPIPE if a short job is over by then.
ENDLESS_INPUT, _ = os.pipe()


def need_that(is_installed, otherwise):
    """Skips the test if a part is missing; in CI, which installs them all, fails it."""
    if not is_installed:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(otherwise)


def need(*tools):
    for tool in tools:
        need_that(shutil.which(tool), f"{tool} is not installed")


@cache
def kernel_counts(event):
    """Whether the kernel opens this event of launch/can_count.c. Sonde's own word could hide its fault."""
    with TemporaryDirectory() as folder:
        compile_program("launch/can_count.c", Path(folder, "can_count"))
        status = subprocess.run([Path(folder, "can_count"), event], check=False).returncode
    assert status in (0, 77)
    return status == 0


def need_event(event):
    if not kernel_counts(event):
        pytest.skip(f"the kernel refuses the perf event {event}")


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


def compile_program(name, executable, recipe=None, **keywords):
    """Compiles a file of tests/programs by the `build:` comment on its first line, or by the given recipe."""
    source = PROGRAMS / name
    command = recipe or source.read_text().splitlines()[0].split("build:")[1]
    command = command.format(src=shlex.quote(str(source)), exe=shlex.quote(str(executable)))
    subprocess.run(command, shell=True, check=True, cwd=executable.parent, **keywords)


class Builder:
    """Compiles each program once, in a folder of its own."""

    def __init__(self, folder):
        self.folder = folder
        self.built = {}

    def __call__(self, name, recipe=None):
        if (name, recipe) not in self.built:
            executable = self.folder / str(len(self.built)) / Path(name).stem
            executable.parent.mkdir(exist_ok=True)
            compile_program(name, executable, recipe)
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
        words = [*map(str, [*prefix, SONDE, *arguments])]
        if "input" not in keywords and any("mpirun" in word for word in words):
            defaults["stdin"] = ENDLESS_INPUT
        return subprocess.run(words, check=False, **defaults | keywords)

    def new_profile_path(self):
        self.runs += 1
        return self.folder / f"run{self.runs}.sonde"

    def profile(self, *command, options=(), status=0, **keywords):
        """Profiles a command, which must end with `status` unless that is None."""
        path = self.new_profile_path()
        result = self("-o", path, *options, "--", *command, **keywords)
        assert status in (None, result.returncode), result.stdout + result.stderr
        return Run(self, path, result.returncode, result.stdout, result.stderr)


def line_of(name, comment):
    """The number of the line in a file of tests/programs that ends in this comment."""
    lines = (PROGRAMS / name).read_text().splitlines()
    endings = (f"// {comment}", f"# {comment}")
    return next(number for number, line in enumerate(lines, 1) if line.endswith(endings))


def children_of(pid):
    """A process's children, by name."""
    pids = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return {Path(f"/proc/{child}/comm").read_text().strip(): int(child) for child in pids}


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def collectors_in(folder):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (process / "comm").read_text() == "collector\n" and (process / "cwd").resolve() == folder:
                found.append(int(process.name))
    return [pid for pid in found if is_running(pid)]


@contextmanager
def started(sonde, *command, **keywords):
    """Profiles a command in its own session, and gives the process and its run. What is left is killed."""
    path = sonde.new_profile_path()
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen(
        [SONDE, "-o", path, "--", *command], cwd=sonde.folder, **pipes | keywords
    ) as process:
        try:
            yield process, Run(sonde, path, 0, "", "")
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def control_group(controller, version_1, version_2):
    """A new cgroup with the settings for its version. Gives a prefix that runs a command inside it."""
    groups = dict(line.split(":")[1:] for line in Path("/proc/self/cgroup").read_text().splitlines())
    name = next((name for name in groups if controller in name.split(",")), "")
    folder = Path("/sys/fs/cgroup", name, groups.get(name, "").lstrip("/"), f"sonde-test-{os.getpid()}")
    try:
        try:
            folder.mkdir()
            for file, value in (version_1 if name else version_2).items():
                (folder / file).write_text(value)
        except OSError as error:
            pytest.skip(f"cannot make a {controller} cgroup: {error}")
        yield ["sh", "-c", 'echo $$ > "$0/cgroup.procs" && exec "$@"', folder]
    finally:
        with suppress(OSError):
            folder.rmdir()


def stacks_of(run):
    """Seconds by stack, which is its functions from the root down, without their classes."""
    seconds, path = Counter(), []
    for row in json.loads(run.report("--tree", "--json")):
        path[row["depth"] :] = [row["function"].rpartition(".")[2]]
        seconds[tuple(path)] += row["self_s"]
    return +seconds


def under(stacks, *calls):
    """The seconds of the stacks in which each of these calls the next."""
    return sum(time_s for stack, time_s in stacks.items() if f" {' '.join(calls)} " in f" {' '.join(stack)} ")
