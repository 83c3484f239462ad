"""Each of stress-ng's stressors that passes its own checks bare passes them under sonde.

Only those are listed that keep to their own processes and files, and to little memory.
"""

import re

import pytest
from pairs import run_pair

from harness import need

STRESSORS = {
    "signals": "alarm bad-altstack itimer sigabrt sigchld sigfd sigfpe sigio signal signest sigpending "
    "sigpipe sigq sigrt sigsegv sigsuspend sigtrap timer timerfd",
    "threads": "context futex longjmp nanosleep pthread rseq sem sleep switch yield",
    "processes": "daemon dynlib exec exit-group fork personality pidfd prctl ptrace seccomp session spawn "
    "usersyscall vfork wait zombie",
    "memory": "fault malloc mincore mmap mmapfixed mprotect mremap munmap stackmmap vm vm-rw vm-segv",
    "resources": "close dup eventfd fcntl fifo flock lockf pipe poll pty rlimit",
    "computing": "cpu fp-error funccall qsort regs tsc vdso vecmath",
}
LIMITS = {
    "exec": "--exec-max 16",
    "malloc": "--malloc-max 1024",
    "mmap": "--mmap-bytes 16M",
    "mremap": "--mremap-bytes 16M",
    "pthread": "--pthread-max 256",
    "pty": "--pty-max 16",
    "sleep": "--sleep-max 64",
    "vm": "--vm-bytes 32M",
    "zombie": "--zombie-max 256",
}
CANNOT_RUN_HERE = (3, 4)  # no resources, and not implemented: see stress-ng(1), EXIT STATUS


def operations(ending):
    """A stressor that is killed at once may still leave a status of 0."""
    report = ending.folder / "results.yaml"
    return sum(map(int, re.findall(r"bogo-ops: (\d+)", report.read_text()))) if report.exists() else 0


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, id=f"{part}-{name}") for part in STRESSORS for name in STRESSORS[part].split()],
)
def test_stressor(open_folder, name):
    need("stress-ng")
    options = f"--{name} 1 {LIMITS.get(name, '')} --timeout 1 --verify --metrics --yaml results.yaml"
    bare, watched = run_pair(open_folder, ["stress-ng", *options.split()], timeout_s=30)
    if bare.status in CANNOT_RUN_HERE or (bare.status == 0 and not operations(bare)):
        pytest.skip(f"it does not run here, even bare: {bare.said[-300:]}")
    assert bare.status == 0, bare.said
    assert watched.status == 0 and operations(watched), watched.said
