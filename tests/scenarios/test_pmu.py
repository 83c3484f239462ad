"""Loops of known length on the host's PMU, if it has one. tests/emulated runs them on QEMU's."""

import subprocess

import pytest

from harness import need_event
from known_loops import Transcript, check_exact, check_multiplexed
from linking import LINK


@pytest.mark.hardware
def test_the_hosts_pmu(build):
    need_event("instructions")
    program = build("regions/known_loop.c", f"cc -O2 {{src}} -o {{exe}} {LINK}")
    transcript = Transcript(subprocess.check_output([program], stderr=subprocess.STDOUT, text=True))
    check_exact(transcript, "host")
    check_multiplexed(transcript, "host", 0.25)
