"""Runs a command bare and under sonde. Both run as an ordinary user, who cannot change the system."""

import json
import os
import shutil
import signal
import subprocess
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from harness import BUILD, Run, Sonde
from installed import ORDINARY_USER


@dataclass
class Ending:
    folder: Path
    status: object  # a number, or "hung"

    @property
    def said(self):
        return (self.folder / "said").read_text(errors="replace")[-6000:]


@contextmanager
def running(folder, words):
    folder.mkdir()
    folder.chmod(0o777)
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "TMPDIR": str(folder), "LANG": "C.UTF-8"}
    with open(folder / "said", "w") as said:
        streams = {"stdin": subprocess.DEVNULL, "stdout": said, "stderr": said}
        command = [*ORDINARY_USER, *map(str, words)]
        process = subprocess.Popen(command, cwd=folder, env=environment, start_new_session=True, **streams)
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def status_of(process, timeout_s):
    try:
        return process.wait(timeout_s)
    except subprocess.TimeoutExpired:
        return "hung"


def run_pair(folder, command, timeout_s):
    """The two run at once, since they mostly sleep. Gives how each ended, the bare one first."""
    for part in ("bin", "lib"):
        shutil.copytree(BUILD / part, folder / part, symlinks=True, ignore=shutil.ignore_patterns("*.a"))
    profile = folder / "run.sonde"
    prefixes = {
        folder / "bare": [],
        folder / "watched": [folder / "bin/sonde", "--quiet", "-o", profile, "--"],
    }
    with ExitStack() as stack:
        started = {at: stack.enter_context(running(at, [*words, *command])) for at, words in prefixes.items()}
        bare, watched = (Ending(at, status_of(process, timeout_s)) for at, process in started.items())
    # A job that sonde has left alone proves nothing.
    processes = json.loads(Run(Sonde(folder), profile, 0, "", "").report("--processes", "--json"))
    assert any(row["unsampled"] is None for row in processes), watched.said
    return bare, watched
