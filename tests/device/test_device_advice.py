"""Advice on GPUs that has no recorded profiles is followed on a real one. scripts/check-gpu runs these."""

import shutil

import pytest

from benchlib.gpu_remedies import ON_A_GPU

pytestmark = pytest.mark.skipif(not shutil.which("nvidia-smi"), reason="this machine has no NVIDIA GPU")


@pytest.mark.parametrize("remedy", ON_A_GPU, ids=lambda remedy: remedy.rule)
def test_following_the_advice_helps(remedy, monkeypatch, tmp_path):
    pytest.importorskip("torch")
    monkeypatch.chdir(tmp_path)
    assert remedy.share_left(*remedy.try_out()) < 0.9
