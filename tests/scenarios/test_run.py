"""The job cannot tell that it runs under sonde, and nor can whoever started it."""

import os
import pty
import re
import select
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness import BUILD, SONDE, children_of, is_running, need, started, wait_until


@pytest.mark.sanitize
def test_streams_and_status_pass_through(sonde):
    result = sonde("sh", "-c", "cat; echo complaint >&2; exit 42", input="some input")
    assert (result.returncode, result.stdout) == (42, "some input")
    assert result.stderr.startswith("complaint\n")
    assert "exit 42" in result.stderr


def test_dies_of_the_jobs_signal(sonde):
    assert sonde("sh", "-c", "kill -USR1 $$").returncode == -signal.SIGUSR1


@pytest.mark.sanitize
@pytest.mark.parametrize(
    ("command", "status", "cause"),
    [
        ("no-such-command", 127, "command not found"),
        ("./no-such-file", 127, "No such file"),
        ("runnable", 127, "write ./runnable"),
        ("./unrunnable", 126, "Permission denied"),
        ("./crlf", 127, "CRLF"),
        ("/", 126, "Permission denied"),
    ],
)
def test_a_command_that_cannot_start_is_explained_and_leaves_no_profile(sonde, command, status, cause):
    for name, mode in [("runnable", 0o755), ("unrunnable", 0o644), ("crlf", 0o755)]:
        (sonde.folder / name).write_bytes(b"#!/bin/sh\r\n")
        (sonde.folder / name).chmod(mode)
    result = sonde(command)
    assert result.returncode == status
    assert cause in result.stderr
    assert not list(sonde.folder.glob("*.sonde"))


def test_the_job_inherits_what_sonde_did(sonde):
    def unusual_start():
        for signo in (signal.SIGCHLD, signal.SIGINT, signal.SIGHUP):
            signal.signal(signo, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])
        os.close(0)

    for look in (["grep", "-E", "^(SigBlk|SigIgn|Umask)", "/proc/self/status"], ["ls", "/proc/self/fd"]):
        bare = subprocess.run(look, capture_output=True, text=True, preexec_fn=unusual_start, check=True)
        assert sonde.profile(*look, preexec_fn=unusual_start).stdout == bare.stdout


def test_a_pipe_closes_when_the_job_closes_it(sonde):
    with started(sonde, "sh", "-c", "exec >&-; sleep 30") as (process, _):
        assert process.stdout.read() == ""
        assert process.poll() is None


def test_each_signal_reaches_the_job_once(sonde, build):
    with started(sonde, build("launch/count_signals.c")) as (process, _):
        assert process.stdout.readline() == "ready\n"
        wait_until(lambda: "witness" in children_of(process.pid))
        # Real-time signals queue, so a second copy could not be hidden in the first.
        for signo in (signal.SIGRTMIN, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1):
            for send in (os.killpg, os.kill):
                send(process.pid, signo)
                assert process.stdout.readline() == f"{signo:d} 0\n"
                time.sleep(0.05)
        process.send_signal(signal.SIGUSR2)
        assert process.communicate(timeout=20)[0] == ""
        assert process.returncode == 0


def state_of(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]


@pytest.mark.parametrize("continued", ["sonde", "sh"])
def test_stops_with_the_job_and_goes_on_with_it(sonde, continued):
    with started(sonde, "sh", "-c", "kill -STOP $$; exit 3") as (process, _):
        wait_until(lambda: state_of(process.pid) == "T")
        os.kill((children_of(process.pid) | {"sonde": process.pid})[continued], signal.SIGCONT)
        assert process.wait(timeout=20) == 3


@pytest.fixture
def converse(sonde):
    """Types at an interactive shell, and returns the match of its reply."""
    need("bash")
    shell, terminal = pty.fork()
    if shell == 0:
        os.chdir(sonde.folder)
        os.execvpe(
            "bash", ["bash", "--norc", "-i"], {"PATH": os.environ["PATH"], "PS1": "> ", "TERM": "dumb"}
        )

    def say(keys, reply):
        os.write(terminal, keys.encode())
        heard = ""
        while not (match := re.search(reply, heard)):
            assert select.select([terminal], [], [], 20)[0], heard
            heard += os.read(terminal, 4096).decode(errors="replace")
        return match

    yield say
    os.close(terminal)
    os.waitpid(shell, 0)


@pytest.mark.parametrize(
    ("before", "after"),
    [("", ""), ("timeout 60", ""), ("timeout 60", "| cat"), ("--repeat=2 timeout 60", "")],
)
def test_a_shell_keeps_job_control_on_a_terminal(converse, before, after):
    job = 'test -t 0 && echo on-a-tty-$$-; while read word; do echo "heard-$word"; done'
    converse("set -o pipefail\n", "> $")
    pid = converse(f"'{SONDE}' {before} sh -c '{job}' {after}\n", r"on-a-tty-(\d+)-")[1]
    converse("one\n", "heard-one")
    converse("\x1a", r"Stopped")
    wait_until(lambda: state_of(pid) == "T")
    converse("fg\n", r"sonde.* sh -c")
    converse("two\n", "heard-two")
    converse("\x03", r"(?s)(SIGINT|exit 130).*> $")
    converse("echo status-$?\n", "status-130")


def test_a_pager_keeps_the_terminal_beside_a_job_that_leaves_the_group(converse):
    job = "sh -c 'echo $$; exec sleep 60'"
    has_terminal = "[ $(cut -d' ' -f5 /proc/$pid/stat) = $(cut -d' ' -f8 /proc/$pid/stat) ]"
    pager = f"read pid; until {has_terminal}; do sleep 0.02; done; read word </dev/tty; echo $word-$pid-; cat"
    converse(f"'{SONDE}' timeout 60 {job} | ({pager})\n", r"cat\)")
    pid = converse("key\n", r"key-(\d+)-")[1]
    converse("\x1a", r"Stopped")
    wait_until(lambda: state_of(pid) == "T")
    converse("kill %1\n", "> ")
    wait_until(lambda: not is_running(pid))


def test_a_small_stack_is_the_jobs_alone(sonde, build):
    small = ["sh", "-c", 'ulimit -s 64; exec "$@"', "-"]
    run = sonde.profile("sh", "-c", 'ulimit -s; "$0"', build("harm/ordinary.c"), prefix=small)
    assert run.stdout == "64\nok\n"
    assert "hot_spot" in run.stderr
    assert "hot_spot" in sonde("report", run.profile, "--lines", prefix=small).stdout


@pytest.mark.parametrize("folder", ["my tools, été", "a:b$LIB"])
def test_works_from_any_install_path(sonde, build, folder):
    home = sonde.folder / folder
    shutil.copytree(BUILD / "bin", home / "bin")
    shutil.copytree(BUILD / "lib", home / "lib")
    program = shutil.copy(build("harm/ordinary.c"), home / "prog, é")
    command = [home / "bin/sonde", "-o", home / "pro file, é", "sh", "-c", '"$0"', program]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert result.stdout == "ok\n"
    assert "hot_spot" in result.stderr
    assert "ld.so" not in result.stderr
    assert "hot_spot" in sonde("report", home / "pro file, é").stdout


def test_the_agent_loads_on_glibc_2_28_and_calls_next_to_nothing():
    need("nm", "readelf")
    agent = BUILD / "lib/sonde/libsonde-agent.so"
    imports = subprocess.check_output(["nm", "-D", "-u", "--format=just-symbols", agent], text=True).split()
    allowed = {"environ", "_environ", "__environ", "__errno_location", "_r_debug"}
    allowed |= {"__libc_stack_end", "__register_atfork", "_dl_debug_addr"}
    assert {name.partition("@")[0] for name in imports} <= allowed
    dynamic = subprocess.check_output(["readelf", "-dV", agent], text=True)
    assert all(name.startswith(("libc.so", "ld-linux")) for name in re.findall(r"library: \[(.*)\]", dynamic))
    needs = dynamic.partition("Version needs section")[2]
    assert max(int(minor) for minor in re.findall(r"GLIBC_2\.(\d+)", needs)) <= 28


def test_a_signal_from_the_job_to_its_parent_does_not_come_back(sonde):
    assert sonde.profile("sh", "-c", "kill -USR1 $PPID; sleep 0.2; echo ok").stdout == "ok\n"
