"""A FUSE file system in which each call takes 1 ms."""

import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchlib.command import Unmeasured


@contextmanager
def mounted(program: Path, parent: Path) -> Iterator[Path]:
    """Yields the folder `slow`, which shows `store` beside it. `program` is built from slow_disk.c."""
    if not os.access("/dev/fuse", os.R_OK | os.W_OK):
        raise Unmeasured("the kernel offers no FUSE")
    store, folder = parent / "store", parent / "slow"
    shutil.rmtree(store, ignore_errors=True)
    store.mkdir()
    folder.mkdir(exist_ok=True)
    with subprocess.Popen([program, store, folder]) as server:
        try:
            deadline = time.monotonic() + 30
            while not folder.is_mount():
                if server.poll() is not None or time.monotonic() > deadline:
                    raise Unmeasured("the kernel refuses to mount FUSE")
                time.sleep(0.01)
            yield folder
        finally:
            server.terminate()
