"""Loops of known length on the emulated machine's PMU, which counts exactly."""

import json
import math
import subprocess

import pytest

from harness import PROGRAMS, SONDE
from known_loops import Transcript, check_exact, check_multiplexed
from linking import LINK

MODELS = ["arm_n1", "arm_n2", "arm_v1", "arm_v2"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("counting")


@pytest.fixture(scope="module")
def guest(emulate, folder):
    recipe = f'aarch64-linux-gnu-gcc -O2 "$0" -o known_loop {LINK}'
    subprocess.run(["sh", "-c", recipe, PROGRAMS / "regions/known_loop.c"], cwd=folder, check=True)
    script = """sonde=$1; shift; cp /results/known_loop /tmp; /tmp/known_loop guest
        for model; do
            export LIBPFM_FORCE_PMU=$model
            "$sonde" doctor --json --counters cycles,cache,tlb,instructions,flops >/results/$model
        done"""
    return Transcript(emulate(script, SONDE, *MODELS, SONDE_GUEST_RESULTS=str(folder)))


@pytest.mark.parametrize("way", ["read", "registers", "user"])
def test_loops_read_their_length(guest, way):
    check_exact(guest, way)
    assert guest.figures[way, "plain.ipc"] == pytest.approx(0.5, abs=0.002)


@pytest.mark.parametrize("way", ["read", "registers"])
def test_multiplexed_counts_are_scaled_and_marked(guest, way):
    check_multiplexed(guest, way, 0.02)


def test_registers_are_read_without_a_system_call(guest):
    assert guest.figures["registers", "reads"] == 0
    assert guest.figures["read", "reads"] == 2


def test_an_event_that_the_cpu_lacks_costs_only_itself(guest):
    assert math.isnan(guest.figures["read", "plain.branches"])
    assert "branches is n/a: this CPU has no such event" in guest.text


def test_without_permission_the_os_group_still_counts(guest):
    assert math.isnan(guest.figures["refused", "plain.instructions"])
    assert "instructions is n/a: kernel.perf_event_paranoid forbids it" in guest.text
    assert guest.figures["refused", "plain.cpu_s"] == pytest.approx(0.04, rel=0.1)


@pytest.mark.parametrize("model", MODELS)
def test_neoverse_encodings(guest, folder, model):
    details = {row["what"]: row["detail"] for row in json.loads((folder / model).read_text())}
    expected = {"l2_accesses": 0x16, "l2_misses": 0x17, "loads": 0x70, "stores": 0x71}
    expected |= {"dtlb_misses": 0x34, "itlb_misses": 0x35}
    if model != "arm_n1":
        expected |= {"flops_sve_per_128_bits": 0x80C0, "flops_fixed_width": 0x80C1}
    for label, number in expected.items():
        assert details[label].split()[0] == f"4:{number:#x}"
