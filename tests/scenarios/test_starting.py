"""Programs start under sonde as they do bare, however they are built and started."""

import errno
import platform
import re
import shutil
import subprocess
import sys

import pytest

from harness import BUILD, need
from launching import MPI_ENVIRONMENT

MUSL_SAYS = "0 failures, 2 handled, waited for 23\nreplaced\n"
PYTHON = [sys.executable, "-c"]


@pytest.mark.parametrize(
    "command",
    [
        ["./musl"],
        ["./script"],
        ["env", "./musl"],
        [*PYTHON, "import os; os.system('./musl')"],
        [*PYTHON, "import os; os.waitpid(os.posix_spawn('./script', ['script'], os.environ), 0)"],
        ["mpirun.mpich", "-n", "1", "./musl"],
        ["sh", "-c", "mpirun.mpich -n 1 ./musl; true"],
    ],
)
def test_a_program_of_musl_runs(sonde, build, monkeypatch, command):
    need("musl-gcc", "mpirun.mpich")
    for name, value in MPI_ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    shutil.copy(build("launch/musl.c"), sonde.folder)
    (sonde.folder / "script").write_text("#!./musl\n")
    (sonde.folder / "script").chmod(0o700)
    result = sonde("-q", *command)
    assert (result.returncode, result.stdout) == (0, MUSL_SAYS), result.stderr


def test_the_children_of_a_program_of_musl_are_sampled(sonde, build):
    need("musl-gcc")
    shutil.copy(build("harm/ordinary.c"), sonde.folder / "echo")
    run = sonde.profile(build("launch/musl.c"), env={"PATH": f"{sonde.folder}:/usr/bin:/bin"})
    assert run.seconds("hot_spot") > 0


def test_the_summary_tells_why_a_program_of_musl_is_not_sampled(sonde, build):
    need("musl-gcc")
    run = sonde.profile(
        build("harm/ordinary.c", "musl-gcc -O1 -o {exe} {src}"),
        prefix=[build("launch/confined.c"), "perf_event_open"],
    )
    assert "built against musl" in " ".join(run.stderr.split())
    assert run.json["processes"][0]["unsampled"] == "musl"


@pytest.mark.skipif(platform.machine() != "x86_64", reason="aarch64 came after glibc 2.15")
def test_each_version_of_posix_spawn_treats_a_script_without_a_first_line_in_its_own_way(sonde, build):
    (sonde.folder / "script").write_text("echo ran\n")
    (sonde.folder / "script").chmod(0o700)
    said = sonde.profile(build("launch/old_spawn.c"), "./script").stdout
    assert said.split() == ["ran", "0"] * 2 + [str(errno.ENOEXEC)] * 2


def exports_of(library):
    """The addresses of each name's versions."""
    found = {}
    listing = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
    for address, name in re.findall(r"(?m)^(\w+) [TWi] (\w+)", listing):
        found.setdefault(name, set()).add(address)
    return found


def test_the_agent_hides_no_older_version_of_a_function():
    need("nm", "cc")
    libc = exports_of(subprocess.check_output(["cc", "-print-file-name=libc.so.6"], text=True).strip())
    agent = exports_of(BUILD / "lib/sonde/libsonde-agent.so")
    assert "posix_spawn" in agent.keys() & libc.keys()
    assert [name for name in agent if len(agent[name]) < len(libc.get(name, ()))] == []


LOCK_AND_START = """
import fcntl, os, sys
way, number, *command = sys.argv[1:]
os.dup2(first := os.open(command[0], os.O_RDONLY), int(number))
os.close(first)
fcntl.lockf(int(number), fcntl.LOCK_SH)
if way == "exec":
    os.execv(command[0], command)
os.waitpid(os.posix_spawn(command[0], command, os.environ), 0)
"""
ASK_ABOUT_LOCK = """
import fcntl, struct
answer = fcntl.fcntl(open("shell"), fcntl.F_GETLK, struct.pack("hhqqi4x", fcntl.F_WRLCK, 0, 0, 0, 0))
print(struct.unpack_from("h", answer)[0] == fcntl.F_RDLCK)
"""


@pytest.mark.parametrize(("way", "descriptor"), [("spawn", 9), ("exec", 64), ("spawn", 1000)])
def test_a_job_keeps_its_lock_on_a_program_that_it_starts(sonde, way, descriptor):
    shutil.copy("/bin/sh", sonde.folder / "shell")
    ask = ["./shell", "-c", '"$@"; true', "-", *PYTHON, ASK_ABOUT_LOCK]
    assert sonde.profile(*PYTHON, LOCK_AND_START, way, descriptor, *ask).stdout == "True\n"
