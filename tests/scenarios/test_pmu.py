"""Loops of known length on a PMU: the host's if it has one, and QEMU's after scripts/install-pmu."""

import json
import math
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import PROGRAMS, ROOT, SONDE, need, need_that
from linking import LINK

GUEST_PARTS = ROOT / ".deps/arm64"

# libsonde's own instructions between its two readings.
OWN_INSTRUCTIONS = 1000
LOOPS = {"plain": (20e6, 1), "inner": (8e6, 4), "threads": (40e6, 2)}


class Transcript:
    def __init__(self, text):
        self.text = text
        lines = [line.split() for line in text.splitlines()]
        self.figures = {
            (way, name): float(value) for _, way, name, value, *_ in self.starting("figure", lines)
        }
        self.encodings = {(model, label): code for _, model, label, code in self.starting("encoding", lines)}

    @staticmethod
    def starting(word, lines):
        return [line for line in lines if line[:1] == [word]]


def check_exact(transcript, way):
    for region, (instructions, calls) in LOOPS.items():
        assert (
            0 <= transcript.figures[way, f"{region}.instructions"] - instructions < calls * OWN_INSTRUCTIONS
        )
    # This one also holds the first and so slowest call of the region inside it.
    assert transcript.figures[way, "outer.instructions"] == pytest.approx(13e6, rel=0.01)


def check_multiplexed(transcript, way, tolerance):
    for label in ("i0", "i19"):
        assert transcript.figures[way, f"multiplexed.{label}"] == pytest.approx(400e6, rel=tolerance)
    assert "~ is an estimate" in transcript.text


@pytest.mark.hardware
def test_the_hosts_pmu(build):
    answer = subprocess.run([SONDE, "doctor", "--json"], capture_output=True, check=True).stdout
    hardware = next(row for row in json.loads(answer) if row["what"] == "hardware counters")
    if not hardware["works"]:
        pytest.skip(f"needs hardware: {hardware['detail']}")
    program = build("regions/known_loop.c", f"cc -O2 {{src}} -o {{exe}} {LINK}")
    transcript = Transcript(subprocess.check_output([program], stderr=subprocess.STDOUT, text=True))
    check_exact(transcript, "host")
    check_multiplexed(transcript, "host", 0.25)


def fill_guest(root):
    for folder in ("proc", "sys", "lib"):
        (root / folder).mkdir(parents=True)
    for name in ("ld-linux-aarch64.so.1", "libc.so.6"):
        shutil.copy(Path("/usr/aarch64-linux-gnu/lib") / name, root / "lib")
    shutil.copy(GUEST_PARTS / "libpfm.so.4", root / "lib")
    source = ROOT / "src"
    shared = [
        *source.glob("counters/*.c"),
        *(source / f"base/{name}.c" for name in ("hash", "distance", "glyph")),
    ]
    folders = [ROOT / "include", source, source / "base/aarch64", source / "counters/aarch64"]
    cc = ["aarch64-linux-gnu-gcc", "-O2", "-Wall", "-Werror", *(f"-I{folder}" for folder in folders)]
    library = root / "lib/libsonde.so"
    for arguments in (
        ["-D_GNU_SOURCE", "-shared", "-fPIC", *source.glob("regions/*.c"), *shared, "-o", library],
        [PROGRAMS / "regions/known_loop.c", f"-L{root}/lib", "-lsonde", "-o", root / "init"],
        [PROGRAMS / "regions/encodings.c", f"-L{root}/lib", "-lsonde", "-o", root / "encodings"],
    ):
        subprocess.run(cc + arguments, check=True)


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    need_that((GUEST_PARTS / "vmlinuz").exists(), "scripts/install-pmu has not been run")
    need("qemu-system-aarch64", "aarch64-linux-gnu-gcc", "cpio")
    folder = tmp_path_factory.mktemp("guest")
    fill_guest(folder / "root")
    subprocess.run(
        "find . | cpio --quiet -o -H newc > ../initrd", shell=True, check=True, cwd=folder / "root"
    )
    # Each instruction takes two nanoseconds, and so two cycles.
    machine = "-M virt -accel tcg -cpu max,pauth-impdef=on -icount shift=1 -smp 1 -m 512 -nic none"
    console = "-display none -monitor none -serial stdio -no-reboot"
    boot = ["-kernel", GUEST_PARTS / "vmlinuz", "-initrd", folder / "initrd"]
    boot += ["-append", "console=ttyAMA0 panic=-1 quiet -- guest"]
    qemu = ["qemu-system-aarch64", *machine.split(), *console.split(), *boot]
    text = subprocess.check_output(qemu, stdin=subprocess.DEVNULL, text=True, timeout=300)
    print(text)
    return Transcript(text)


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


@pytest.mark.parametrize("model", ["arm_n1", "arm_n2", "arm_v1", "arm_v2"])
def test_neoverse_encodings(guest, model):
    expected = {"l2_accesses": 0x16, "l2_misses": 0x17, "loads": 0x70, "stores": 0x71}
    if model != "arm_n1":
        expected |= {"flops_sve_per_128_bits": 0x80C0, "flops_fixed_width": 0x80C1}
    for label, number in expected.items():
        assert guest.encodings[model, label] == f"4:{number:#x}"
