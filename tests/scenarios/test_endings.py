"""However a job or its disk ends, there is a profile that says how, and nothing is left behind."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from harness import SONDE, children_of, control_group, is_running, line_of, need, started, wait_until

DOOMED = "endings/doomed.c"


def assert_knows_where_threads_were(run):
    assert run.seconds("hot_spot") > 0.25
    first, second = sorted(run.json["positions"], key=lambda row: row["tid"] != row["pid"])
    assert "main" in [frame["function"] for frame in first["stack"]]
    assert (second["state"], second["line"]) == ("sleep", line_of(DOOMED, "asleep"))


@pytest.mark.sanitize
@pytest.mark.parametrize(
    ("how", "status", "words"),
    [("segfault", -signal.SIGSEGV, "SIGSEGV"), ("abort", -signal.SIGABRT, "SIGABRT"), ("_exit", 9, "exit 9")],
)
def test_a_job_that_ends_itself(sonde, build, how, status, words):
    run = sonde.profile(build(DOOMED), how, status=status)
    assert words in run.stderr
    assert run.json["complete"]
    assert_knows_where_threads_were(run)


@pytest.mark.parametrize(
    ("how", "send", "signals"),
    [
        ("busy", os.kill, [signal.SIGTERM]),
        ("busy", os.killpg, [signal.SIGTERM, signal.SIGTERM]),
        ("stubborn", os.killpg, [signal.SIGTERM, signal.SIGTERM]),
        ("busy", os.killpg, [signal.SIGINT]),
    ],
)
def test_a_job_that_is_told_to_end(sonde, build, how, send, signals):
    with started(sonde, build(DOOMED), how) as (process, run):
        assert process.stdout.readline() == "ready\n"
        for signo in signals:
            send(process.pid, signo)
            time.sleep(0.1 if how == "stubborn" else 0.001)
        summary = process.communicate(timeout=20)[1]
    assert process.returncode == -signals[0]
    assert signals[0].name in summary
    assert (run.json["ending"], run.json["signal"]) == ("signal", signals[0])
    assert_knows_where_threads_were(run)


@pytest.mark.hardware
def test_an_out_of_memory_kill(sonde, build):
    with control_group("memory", {"memory.limit_in_bytes": "200M"}, {"memory.max": "200M"}) as inside:
        run = sonde.profile(build(DOOMED), "greedy", prefix=inside, status=-signal.SIGKILL)
    assert run.json["ending"] == "out_of_memory"
    assert run.json["memory_bytes"]["max"] > 150 << 20
    assert_knows_where_threads_were(run)


def segments_made_by(pid):
    rows = [line.split() for line in Path("/proc/sysvipc/shm").read_text().splitlines()[1:]]
    return [row for row in rows if row[4] == str(pid)]


def test_sigkill_of_the_whole_group_loses_at_most_a_second(sonde, build):
    with started(sonde, build(DOOMED), "busy") as (process, run):
        assert process.stdout.readline() == "ready\n"
        time.sleep(1.6)
        family = children_of(process.pid).values()
        assert segments_made_by(process.pid)
        killed_s = time.time()
        os.killpg(process.pid, signal.SIGKILL)
    wait_until(lambda: not any(map(is_running, family)) and not segments_made_by(process.pid))
    assert (run.json["ending"], run.json["complete"]) == ("without_notice", False)
    assert "without notice" in run.report()
    assert run.json["wall_s"] > killed_s - run.json["start_epoch_s"] - 1
    assert_knows_where_threads_were(run)


def test_the_job_runs_on_if_only_the_collector_dies(sonde):
    with started(sonde, "sh", "-c", "read word; echo $word; exit 5", stdin=subprocess.PIPE) as (process, run):
        wait_until(lambda: list(run.profile.glob("*")) and "collector" in children_of(process.pid))
        os.kill(children_of(process.pid)["collector"], signal.SIGKILL)
        stdout, stderr = process.communicate("alive\n", timeout=20)
    assert (process.returncode, stdout) == (5, "alive\n")
    assert "the collector ended before the job did" in stderr


@pytest.mark.parametrize("starter", [[], ["setpriv", "--pdeathsig=clear"]])
def test_sigkill_of_sonde_alone_ends_the_job_and_leaves_the_profile(sonde, build, starter):
    need(*starter[:1])
    with started(sonde, *starter, build(DOOMED), "busy") as (process, run):
        assert process.stdout.readline() == "ready\n"
        time.sleep(0.3)
        family = children_of(process.pid)
        process.kill()
        wait_until(lambda: not any(map(is_running, family.values())))
    assert run.json["ending"] == "without_notice"
    assert_knows_where_threads_were(run)


def test_sigkill_of_sonde_alone_ends_a_repeated_job(sonde):
    words = [SONDE, "--repeat=2", "sh", "-c", "echo $$; exec sleep 60"]
    with subprocess.Popen(
        words, cwd=sonde.folder, stdout=subprocess.PIPE, stdin=subprocess.DEVNULL
    ) as process:
        job = int(process.stdout.readline())
        process.kill()
    wait_until(lambda: not is_running(job))


def test_a_daemon_does_not_hold_sonde_up_and_runs_on(sonde):
    script = "(while test ! -e stop; do sleep 0.02; done; echo done >stopped) </dev/null >/dev/null 2>&1 &"
    try:
        run = sonde.profile("sh", "-c", f"{script} sleep 0.1", timeout=20)
    finally:
        (sonde.folder / "stop").touch()
    assert run.json["left_running"] >= 1
    wait_until((sonde.folder / "stopped").exists)


def test_work_that_is_left_running_is_pointed_out(sonde, build):
    run = sonde.profile("sh", "-c", '"$0" alone & sleep 0.2', build("sampling/splits.c"))
    assert "it left busy processes behind" in run.stderr


def test_work_that_was_killed_with_the_command_is_not(sonde):
    script = "held = b'x' * 300_000_000\nwhile True: pass"
    run = sonde.profile("timeout", "-s", "KILL", 0.5, sys.executable, "-c", script, status=-signal.SIGKILL)
    assert (run.json["left_running"], "behind" in run.stderr) == (0, False)


def test_no_shared_memory(sonde, build):
    run = sonde.profile(build("harm/ordinary.c"), prefix=[build("launch/confined.c"), "shmget"])
    assert run.stdout == "ok\n"
    assert "no shared memory" in run.stderr
    assert run.json["user_s"] + run.json["system_s"] > 0.14


def test_a_folder_that_cannot_be_written(sonde, build):
    result = sonde(build("harm/ordinary.c"), cwd="/proc", env=os.environ | {"TMPDIR": str(sonde.folder)})
    assert (result.returncode, result.stdout) == (0, "ok\n")
    assert "cannot write to this folder" in result.stderr
    assert "hot_spot" in sonde("report").stdout


@pytest.mark.hardware
def test_a_disk_that_fills_up_during_the_run(sonde, build):
    need("unshare")
    if subprocess.run(["unshare", "-rm", "true"], check=False).returncode:
        pytest.skip("namespaces cannot be made here")
    (sonde.folder / "small").mkdir()
    on_small_disk = [
        "unshare",
        "-rm",
        "sh",
        "-c",
        'mount -t tmpfs -o size=4k none small && cd small && exec "$@"',
        "-",
    ]
    script = 'for i in $(seq 1500); do /bin/true $i; done; "$0"'
    environment = os.environ | {"TMPDIR": str(sonde.folder)}
    result = sonde("sh", "-c", script, build("harm/ordinary.c"), prefix=on_small_disk, env=environment)
    assert (result.returncode, result.stdout) == (0, "ok\n")
    assert "No space left" in result.stderr
    assert "hot_spot" in sonde("report", "--functions", "--all").stdout


@pytest.mark.sanitize
def test_with_nowhere_to_save_there_is_still_a_summary(sonde, build):
    need("prlimit")
    result = sonde(build("harm/ordinary.c"), prefix=["prlimit", "--fsize=0"])
    assert (result.returncode, result.stdout) == (0, "ok\n")
    assert "hot_spot" in result.stderr
    assert "File too large" in result.stderr
    assert not list(sonde.folder.iterdir())


@pytest.mark.parametrize("cleaning", ["rm -r out/run", "rm out/run/*", "mv out/run aside", "rm -r out"])
def test_a_job_that_cleans_its_folder_does_not_cost_the_profile(sonde, build, cleaning):
    (sonde.folder / "out").mkdir()
    script = f'until test -s out/run/*; do sleep 0.01; done; "$0"; {cleaning}'
    result = sonde("-o", "out/run", "sh", "-c", script, build("harm/ordinary.c"))
    folder = result.stderr.split("Saved in ")[1].split()[0]
    assert folder == "out/run" or cleaning == "rm -r out"
    assert "hot_spot" in sonde("report", folder).stdout
