"""sonde needs no privileges, and keeps a run to its owner. These need root, to become other users.

SONDE_TEST_UNPRIVILEGED chooses the scenarios that are run again as an ordinary user, as pytest's -k does.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from harness import BUILD, ROOT, Run, children_of, need, started, wait_until
from installed import ORDINARY_USER

USUAL_CHOICE = (
    "each_kind_of_wait and O0 or sixty or blocking_calls or dlopen_runpath or own_sigurg or sigkill "
    "or ends_itself or each_page_once and shared or io_faults or each_signal or cannot_enter and static"
)

pytestmark = [pytest.mark.hardware, pytest.mark.skipif(os.geteuid() != 0, reason="needs root")]


def test_the_scenarios_pass_as_an_ordinary_user_with_perf_events_refused(open_folder, build):
    need("setpriv")
    for folder in ("tests", "scripts", "examples", "include", "bindings", "docs", "bench"):
        if (ROOT / folder).exists():
            shutil.copytree(ROOT / folder, open_folder / folder)
    for folder in ("bin", "lib"):
        shutil.copytree(BUILD / folder, open_folder / "build" / folder)
    shutil.copy(ROOT / "pyproject.toml", open_folder)
    confined = [build("launch/confined.c"), "perf_event_open", *ORDINARY_USER]
    choice = os.environ.get("SONDE_TEST_UNPRIVILEGED", USUAL_CHOICE)
    result = subprocess.run(
        [*confined, sys.executable, "-m", "pytest", "-q", "-k", choice, f"--basetemp={open_folder}/scratch"],
        cwd=open_folder,
        env={
            "PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin",
            "HOME": str(open_folder),
            "LANG": "C.UTF-8",
        },
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 0, result.stdout[-20000:] + result.stderr


@pytest.mark.parametrize("hidepid", [1, 2])
def test_a_process_that_hidepid_hides_keeps_its_samples(sonde, open_folder, build, hidepid):
    need("setpriv", "unshare")
    for folder in ("bin", "lib"):
        shutil.copytree(BUILD / folder, open_folder / folder)
    shutil.copy(build("launch/undumpable.c"), open_folder)
    # Before Linux 5.8, all the mounts of /proc in a pid namespace share their options.
    mount = f'mount -t proc -o hidepid={hidepid} proc /proc || exit 77; "$@"; exit'
    hiding = ["unshare", "--mount", "--pid", "--fork", "sh", "-c", mount, "-", *ORDINARY_USER]
    if subprocess.run([*hiding, "true"], cwd=open_folder, check=False).returncode:
        pytest.skip("/proc cannot be mounted here")
    result = subprocess.run([*hiding, "bin/sonde", "-o", "out", "./undumpable"], cwd=open_folder, check=False)
    run = Run(sonde, open_folder / "out", result.returncode, "", "")
    assert run.seconds("hot_spot") == pytest.approx(0.3, abs=0.05)
    assert "hidepid" in run.report()


def test_another_user_can_touch_nothing_of_a_run(sonde, open_folder):
    need("setpriv")
    sonde.folder = open_folder
    script = "echo $SONDE_CHANNEL; exec sleep 30"
    with started(sonde, "sh", "-c", script, umask=0) as (process, run):
        segment = int(process.stdout.readline().split(":")[0], 16)
        [file] = wait_until(lambda: list(run.profile.glob("*")))
        collector = children_of(process.pid)["collector"]

        def stranger_can(*command):
            return (
                subprocess.run([*ORDINARY_USER, *command], capture_output=True, check=False).returncode == 0
            )

        assert stranger_can("ls", open_folder)
        assert not stranger_can("ls", run.profile)
        assert not stranger_can("cat", file)
        assert not stranger_can("ls", f"/proc/{collector}/fd")
        attach = f"import ctypes; exit(ctypes.CDLL(None).shmat({segment}, 0, 0o10000) == -1)"
        assert subprocess.run([sys.executable, "-c", attach], check=False).returncode == 0
        assert stranger_can(sys.executable, "-c", "import ctypes")
        assert not stranger_can(sys.executable, "-c", attach)


@pytest.mark.parametrize(
    ("limit", "children", "is_profiled"), [(1, 0, False), (12, 11, False), (40, 11, True)]
)
def test_a_job_gets_all_the_processes_that_its_limit_allows(open_folder, limit, children, is_profiled):
    need("setpriv", "prlimit")
    for folder in ("bin", "lib"):
        shutil.copytree(BUILD / folder, open_folder / folder)
    open_folder.chmod(0o777)
    user = 100_000 + 64 * (os.getpid() % 10_000) + limit  # who runs nothing else
    limited = ["setpriv", f"--reuid={user}", "prlimit", f"--nproc={limit}"]
    script = f"{'sleep 0.3 & ' * children} wait; ulimit -p"
    words = [*limited, "bin/sonde", "dash", "-c", script]
    result = subprocess.run(words, cwd=open_folder, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stdout) == (0, f"{limit}\n"), result.stderr
    assert ("Saved in" if is_profiled else f"`ulimit -u` leaves room for {limit - 1} more") in result.stderr
