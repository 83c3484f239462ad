"""scripts/check_layers.py sees an include that points the wrong way, however it is spelled."""

import subprocess
import sys

import pytest

from harness import ROOT


def check(folder, includer, name):
    files = {"core/vec.h": "", "base/clock.h": "", "unwind/x86_64/link.h": "", includer: f"#include {name}\n"}
    for path, text in files.items():
        (folder / "src" / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / "src" / path).write_text(text)
    words = [sys.executable, ROOT / "scripts/check_layers.py", f"src/{includer}"]
    return subprocess.run(words, cwd=folder, check=False, capture_output=True, text=True)


@pytest.mark.parametrize("name", ['"core/vec.h"', "<core/vec.h>", '"../core/vec.h"', '"link.h"'])
def test_upwards_is_refused(tmp_path, name):
    result = check(tmp_path, "base/a.c", name)
    assert (result.returncode, result.stderr[:36]) == (1, "src/base/a.c:1: base may not include")


@pytest.mark.parametrize("name", ['"base/clock.h"', '"vec.h"', "<sys/types.h>"])
def test_downwards_passes(tmp_path, name):
    assert check(tmp_path, "core/a.c", name).returncode == 0


def test_a_folder_needs_a_row(tmp_path):
    assert "has no row" in check(tmp_path, "new/a.c", "<stdio.h>").stderr


@pytest.mark.parametrize("probe", ["job/agent", "job/mpi", "job/regions"])
def test_a_probe_borrows_only_from_the_probe_layer(tmp_path, probe):
    for folder in probe, "job/probe":
        (tmp_path / "src" / folder).mkdir(parents=True)
        (tmp_path / "src" / folder / "a.h").touch()
    assert check(tmp_path, "job/cuda/a.c", '"job/probe/a.h"').returncode == 0
    assert "may not include" in check(tmp_path, "job/cuda/a.c", f'"{probe}/a.h"').stderr
