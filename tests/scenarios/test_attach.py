"""`sonde attach`, on processes that were started without sonde."""

import json
import os
import pty
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from attaching import assert_shares, attach, own_line, running, where
from harness import (
    BUILD,
    PROGRAMS,
    SONDE,
    Run,
    children_of,
    is_running,
    line_of,
    need,
    need_event,
    wait_until,
)
from installed import ORDINARY_USER
from stand_in import StandIns

FOR_EVER = 10**9
SPLIT = {"sixty": 0.6, "thirty": 0.3, "ten": 0.1}
STATIC = "gcc -O2 -g -static -pthread {src} -o {exe}"
SCRIPTS = {
    "python": ([sys.executable, PROGRAMS / "attach/split.py", 3], "attach/split.py"),
    "r": (["Rscript", PROGRAMS / "attach/split.R"], "attach/split.R"),
}


def cpu_s_of(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def has_deadlock(snapshot):
    return snapshot["deadlocks"]


def test_a_native_job_is_profiled_from_now_on(sonde, build):
    need_event("task-clock")
    with running("sh", "-c", '"$0" "$1" thread; true', build("attach/split.c"), FOR_EVER) as job:
        child = wait_until(lambda: children_of(job.pid).get("split"))
        wait_until(lambda: cpu_s_of(child) > 0.3)
        before_s = cpu_s_of(child)
        run = attach(sonde, "--for=1", "--rate=500", job.pid)
        used_s = cpu_s_of(child) - before_s
        assert job.poll() is None
    assert_shares(run, "rounds", SPLIT)
    assert 0.6 * used_s < run.json["user_s"] + run.json["system_s"] < used_s + 0.03
    assert run.json["ending"] == "running"
    assert "still running" in run.stdout
    assert line_of("attach/split.c", "the wait") in [row["line"] for row in run.json["waits"]]


@pytest.mark.parametrize("language", SCRIPTS)
def test_a_script_has_its_functions_and_lines(sonde, language):
    need_event("task-clock")
    command, source = SCRIPTS[language]
    need(command[0])
    with running(*command, says_ready=True) as job:
        run = attach(sonde, "--for=1", "--rate=500", job.pid)
        line = line_of(source, "most")
        where(
            sonde, job.pid, until=lambda now: line in [frame["line"] for frame in now["threads"][0]["stack"]]
        )
    assert_shares(run, "spin", {"most": 0.75, "rest": 0.25})


def test_the_cores_of_a_job_are_those_of_all_its_threads(sonde):
    cores = os.sched_getaffinity(0)
    with running(*SCRIPTS["python"][0], says_ready=True) as job:
        os.sched_setaffinity(job.pid, {min(cores)})
        run = attach(sonde, "--for=1", job.pid)
    assert run.json["cpu_percent"]["limit"] == sonde.profile("true").json["cpu_percent"]["limit"]


def test_the_use_of_a_gpu_is_read(sonde, tmp_path):
    stand_ins = StandIns(tmp_path)
    environment = stand_ins.environment(tmp_path)
    with running(stand_ins.job, *["rest"] * 200, env=environment) as job:
        run = attach(sonde, "--for=2", job.pid, env=environment)
    assert run.json["gpu"]["devices"][0]["used"]


def test_a_full_pipe_is_named_as_a_deadlock(sonde):
    with running(sys.executable, PROGRAMS / "attach/full_pipe.py") as job:
        parent, child = where(sonde, job.pid, until=has_deadlock)["threads"]
        text = " ".join(sonde("attach", "--where", job.pid).stdout.split())
    assert own_line(parent) == line_of("attach/full_pipe.py", "the wait")
    assert parent["waits_for"] == f"its child yes (pid {child['pid']}) to end"
    assert child["waits_for"].endswith(f"(pid {job.pid}) to read a full pipe")
    assert "sys.exit(child.wait())" in text
    assert text.count("Deadlock: ") == 1


@pytest.mark.parametrize(
    ("how", "words"),
    [
        ("mutexes", "waits for a mutex that"),
        ("files", "waits for a lock on"),
        ("condition", "every thread of"),
    ],
)
def test_other_deadlocks_are_named(sonde, build, how, words):
    with running(build("attach/stuck.c"), how, cwd=sonde.folder) as job:
        [deadlock] = where(sonde, job.pid, until=has_deadlock)["deadlocks"]
    assert deadlock.count(words) == (1 if how == "condition" else 2)


def test_a_wait_that_will_end_is_no_deadlock_and_like_threads_are_grouped(sonde, build):
    def all_wait(snapshot):
        return [thread["state"] for thread in snapshot["threads"]] == ["lock"] * 6

    with running(build("attach/stuck.c"), "timed") as job:
        assert not where(sonde, job.pid, until=all_wait)["deadlocks"]
        text = sonde("attach", "--where", job.pid).stdout
    assert f"4 threads of stuck (pid {job.pid}), waiting (lock)" in text
    assert text.count("// the semaphore") == 1


@pytest.mark.parametrize("how", ["alarm", "relay"])
def test_an_alarm_or_a_new_thread_can_end_a_wait(sonde, build, how):
    def most_wait(snapshot):
        return [thread["state"] for thread in snapshot["threads"]].count("lock") >= 5

    with running(build("attach/stuck.c"), how) as job:
        for _ in range(10):
            assert not where(sonde, job.pid, until=most_wait)["deadlocks"]


def test_a_pipe_that_a_stranger_can_read_is_no_deadlock(sonde):
    reading, writing = os.pipe()
    with running("sh", "-c", "yes; true", stdin=reading, stdout=writing) as job:
        snapshot = where(sonde, job.pid, until=lambda now: now["threads"][-1]["state"] == "pipe")
    os.close(reading)
    os.close(writing)
    assert not snapshot["deadlocks"]


def test_no_call_is_interrupted_however_sonde_ends(sonde, build):
    with running(build("attach/touchy.c"), stdin=subprocess.PIPE) as job:
        for turn in range(8):
            words = ["--where"] if turn % 4 == 0 else ["--rate=5000", "-o", sonde.new_profile_path()]
            with running(SONDE, "attach", *words, job.pid, stderr=subprocess.DEVNULL):
                time.sleep(0.03 * turn)
        attach(sonde, "--for=1", "--rate=5000", job.pid)
        assert job.communicate("")[0] == "unharmed\n"


def test_ctrl_c_ends_it_early_with_a_summary(sonde):
    terminal, other_end = pty.openpty()
    with (
        running("sleep", 1000) as job,
        running(SONDE, "attach", "--for=1000", job.pid, cwd=sonde.folder, stderr=other_end) as attached,
    ):
        assert b"of 1000 s" in os.read(terminal, 200)
        os.killpg(attached.pid, signal.SIGINT)
        assert "Saved in sleep-" in attached.communicate(timeout=20)[0]
        assert (attached.returncode, job.poll()) == (0, None)
    os.close(terminal)
    os.close(other_end)


def test_a_secret_in_a_title_is_not_in_the_name_of_the_folder(sonde):
    with running("train --password hunter2", 1000, executable="sleep") as job:
        result = sonde("attach", "--for=1", job.pid)
    [folder] = sonde.folder.glob("train*.sonde")
    assert "hunter2" not in folder.name + result.stdout + result.stderr


def test_the_collector_leaves_when_sonde_is_killed(sonde):
    with (
        running("sleep", 1000) as job,
        running(SONDE, "attach", "--for=1000", job.pid, cwd=sonde.folder) as attached,
    ):
        [collector] = wait_until(lambda: children_of(attached.pid)).values()
        attached.kill()
        wait_until(lambda: not is_running(collector))


def test_it_ends_with_the_job(sonde):
    with running("cat", stdin=subprocess.PIPE) as job:
        path = sonde.new_profile_path()
        with running(SONDE, "attach", "--for=1000", "-o", path, job.pid) as attached:
            wait_until(path.exists)
            job.stdin.close()
            assert attached.wait(timeout=20) == 0
    assert Run(sonde, path, 0, "", "").json["ending"] != "running"


def test_a_pid_that_is_gone_or_wrong_is_explained(sonde):
    with subprocess.Popen(["true"]) as job:
        wait_until(lambda: not is_running(job.pid))
        assert "has ended" in sonde("attach", job.pid).stderr
    result = sonde("attach", job.pid)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert f"no process {job.pid}" in result.stderr
    for words in ([], ["python3"], ["0"], ["1", "2"], ["--job=1;2"], ["--job=1", "1"], ["--json", "1"]):
        assert sonde("attach", *words).returncode == 125, words
    assert not list(sonde.folder.glob("*.sonde"))


class OrdinaryUser:
    """Runs a copy of sonde as a user with no privileges, for whom some system calls may be refused."""

    def __init__(self, folder, build):
        if os.geteuid() != 0:
            pytest.skip("needs root")
        need("setpriv")
        shutil.copytree(BUILD / "bin", folder / "bin")
        shutil.copytree(BUILD / "lib", folder / "lib")
        shutil.copy(PROGRAMS / "attach/split.py", folder)
        shutil.copy(build("attach/split.c"), folder)
        shutil.copy(build("attach/split.c", STATIC), folder / "static")
        self.folder, self.confined, self.refused = folder, build("launch/confined.c"), "nothing"

    def __call__(self, *words):
        command = [self.confined, self.refused, *ORDINARY_USER, "bin/sonde", *map(str, words)]
        return subprocess.run(
            command, cwd=self.folder, capture_output=True, text=True, check=False, timeout=60
        )

    def new_profile_path(self):
        return self.folder / "run.sonde"

    def start(self, *command, **keywords):
        return running(*ORDINARY_USER, *command, cwd=self.folder, **keywords)


@pytest.fixture
def user(open_folder, build):
    return OrdinaryUser(open_folder, build)


def test_another_users_process_is_refused_in_one_sentence(user):
    with running("sleep", 1000) as job:
        result = user("attach", job.pid)
    assert result.returncode == 1
    assert result.stderr == f"sonde: process {job.pid} belongs to another user; run sonde as that user\n"


def test_a_process_that_is_not_dumpable_is_refused_in_one_sentence(user):
    script = "import ctypes; ctypes.CDLL(None).prctl(4, 0); print('ready', flush=True); input()"
    with user.start("/usr/bin/python3", "-c", script, says_ready=True, stdin=subprocess.PIPE) as job:
        result = user("attach", "--where", job.pid)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "not dumpable" in result.stderr


@pytest.mark.parametrize("program", ["split", "static"])
def test_without_ptrace_native_stacks_come_from_the_files(user, program):
    """Yama refuses the same call."""
    need_event("task-clock")
    user.refused = "process_vm_readv"
    with user.start(f"./{program}", FOR_EVER) as job:
        wait_until(lambda: cpu_s_of(job.pid) > 0.05)
        run = attach(user, "--for=1", "--rate=500", job.pid)
        snapshot = where(
            user,
            job.pid,
            until=lambda now: "_start" in [frame["function"] for frame in now["threads"][0]["stack"]],
        )
    assert run.seconds("sixty") / run.seconds("thirty") == pytest.approx(2, rel=0.6)
    assert run.share("main") > 0.7
    for text in (run.stdout, *snapshot["gaps"]):
        assert "a seccomp filter refuses process_vm_readv" in text
    assert len(snapshot["gaps"]) == 1


def test_without_perf_events_a_script_and_its_waits_are_still_seen(user):
    user.refused = "perf_event_open"
    with user.start("/usr/bin/python3", "split.py", 1, says_ready=True) as job:
        run = attach(user, "--for=2", job.pid)
        snapshot = where(user, job.pid, until=lambda now: now["threads"][0]["stack"])
    assert_shares(run, "<module>", {"most": 0.75, "rest": 0.25})
    assert "Event.wait" in [frame["function"] for frame in snapshot["threads"][1]["stack"]]
    for text in (run.stdout, *snapshot["gaps"]):
        assert "a seccomp filter refuses perf_event_open" in text
    assert len(snapshot["gaps"]) == 1


@pytest.mark.parametrize("call", ["nothing", "perf_event_open", "process_vm_readv"])
def test_the_doctor_tells_what_attach_may_do(user, call):
    need_event("task-clock")
    user.refused = call
    [row] = [row for row in json.loads(user("doctor", "--json").stdout) if row["what"] == "attach"]
    assert row["works"] == (call == "nothing")
    assert row["works"] or f"refuses {call}" in row["detail"]
