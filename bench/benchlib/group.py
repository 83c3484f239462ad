"""Runs a group in a process of its own, so that one that crashes or hangs costs only its own rows."""

import os
import runpy
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress

from benchlib.command import ROOT, Unmeasured

FILES = {path.stem: path for path in sorted((ROOT / "bench/groups").glob("*.py"))}
LIMIT_S = float(os.environ.get("SONDE_BENCH_LIMIT_S", "1200"))
ENDED = 128 + signal.SIGTERM


def end_processes(leader: int) -> None:
    """With SIGTERM, which a launcher passes on to its ranks."""
    with suppress(ProcessLookupError):
        os.killpg(leader, signal.SIGTERM)


def rows_of(name: str) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        words = [sys.executable, "-m", __name__, name, folder]
        with subprocess.Popen(words, stdout=subprocess.PIPE, text=True, start_new_session=True) as process:
            signal.signal(signal.SIGALRM, lambda *_: end_processes(process.pid))
            signal.setitimer(signal.ITIMER_REAL, LIMIT_S)
            try:
                for line in process.stdout or []:
                    signal.setitimer(signal.ITIMER_REAL, LIMIT_S)
                    yield line.rstrip()
                status = process.wait()
            finally:
                signal.setitimer(signal.ITIMER_REAL, 0)
                end_processes(process.pid)
    if status in (-signal.SIGTERM, ENDED):
        raise Unmeasured(f"it was ended; a row may take {LIMIT_S:g} s (SONDE_BENCH_LIMIT_S)")
    if status:
        raise Unmeasured(f"it ended with status {status}, for the reason above")


def print_rows(name: str, folder: str) -> None:
    rows, sys.stdout = sys.stdout, sys.stderr
    os.chdir(folder)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(ENDED))  # a frozen job would otherwise stay for ever
    try:
        for row in runpy.run_path(str(FILES[name]))["measure"]():
            print(row.markdown(), file=rows, flush=True)
    except Unmeasured as error:
        sys.exit(f"{name}: {error}")


if __name__ == "__main__":
    print_rows(*sys.argv[1:])
