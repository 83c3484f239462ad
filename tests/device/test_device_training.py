"""Sampled traces, training jobs and NCCL, on a real GPU. scripts/check-gpu runs these."""

import os
import shutil
import sys

import pytest

from harness import PROGRAMS, line_of

pytestmark = pytest.mark.skipif(not shutil.which("nvidia-smi"), reason="this machine has no NVIDIA GPU")

WINDOWS = "gpu/windows.cu"
TRAINING = "gpu/training.py"


def rows_at(rows, program, mark):
    return [
        row for row in rows if (row["file"], row["line"]) == (str(PROGRAMS / program), line_of(program, mark))
    ]


def shown(run):
    print(run.stdout, run.stderr)
    return run


def advice(run):
    return [row["id"] for row in run.json["findings"]]


@pytest.fixture
def train(sonde):
    pytest.importorskip("torch")
    return lambda way, **keywords: shown(sonde.profile(sys.executable, PROGRAMS / TRAINING, way, **keywords))


def test_a_sampled_trace_has_exact_counts_and_its_rare_kernels(sonde, build):
    run = shown(sonde.profile(build(WINDOWS), "rare", 3))
    gpu = run.json["gpu"]
    (frequent,), (rare,) = (rows_at(gpu["lines"], WINDOWS, mark) for mark in ("frequent", "rare"))
    assert [frequent["calls"], rare["calls"]] == [int(word) for word in run.stdout.split()]
    assert frequent["untraced_calls"] > 0.8 * frequent["calls"]
    assert rare["time_s"] == pytest.approx(0.1 * rare["calls"], rel=0.01)
    assert gpu["devices"][0]["busy_s"] == pytest.approx(gpu["work_s"], rel=0.02)
    assert not run.json["unavailable"]


@pytest.mark.parametrize("is_cupti_12", [False, True])
@pytest.mark.parametrize("way", ["handshake", "threads"])
def test_attaching_and_detaching_harm_no_job(sonde, build, way, is_cupti_12):
    older = os.environ.get("SONDE_TEST_CUPTI_12")
    if is_cupti_12 and not older:
        pytest.skip("SONDE_TEST_CUPTI_12 does not name a libcupti.so.12")
    environment = os.environ | ({"LD_PRELOAD": older} if is_cupti_12 else {})
    run = shown(sonde.profile("timeout", "-s", "KILL", 8, build(WINDOWS), way, 3, env=environment))
    assert run.json["gpu"]["untraced_operations"] > 0
    assert not run.json["unavailable"]
    if way == "threads":
        assert [row["calls"] for row in run.json["gpu"]["kernels"]] == [int(run.stdout)]


def test_migrations_are_counted(sonde, build):
    copies = shown(sonde.profile(build(WINDOWS), "managed", 0.5)).json["gpu"]["copies"]
    assert {row["direction"]: row["bytes"] for row in copies} == {
        "migrated to device": 64 << 20,
        "migrated to host": 64 << 20,
    }


def test_fp32_leaves_the_tensor_cores_idle(train):
    run = train("fp32")
    assert advice(run) == ["tensor-cores-idle"]
    steady = run.json["gpu"]["steady"]
    assert (steady["limited_by"], steady["tensor_percent"] < 10 < steady["fp32_percent"]) == (
        "arithmetic",
        True,
    )
    assert run.stderr.index("GPU time by your line") < run.stderr.index("Your lines")


def test_bf16_uses_them(train):
    run = train("bf16")
    assert (advice(run), run.json["gpu"]["steady"]["tensor_percent"] > 10) == ([], True)
    assert "cub::" not in run.stderr


def test_a_reset_frees_the_memory(sonde, build):
    rows = shown(sonde.profile(build(WINDOWS), "reset", 0)).json["gpu"]["memory_lines"]
    assert [(row["line"], row["resident_bytes"]) for row in rows] == [(line_of(WINDOWS, "afresh"), 2 << 30)]


@pytest.mark.parametrize("is_mapped", [False, True])
def test_the_line_that_fills_the_gpu(train, is_mapped):
    run = train(
        "leak", status=1, env=os.environ | {"PYTORCH_CUDA_ALLOC_CONF": f"expandable_segments:{is_mapped}"}
    )
    largest = run.json["gpu"]["memory_lines"][0]
    assert (largest["kind"], largest["line"]) == ("gpu_cache", line_of(TRAINING, "forward"))
    assert (largest["percent"] > 90, largest["growth_bytes_per_s"] > 0) == (True, True)
    assert "loss.item()" in run.json["findings"][0]["advice"]


def test_compiling_is_start_up(train, tmp_path):
    run = train("compile", env=os.environ | {"TORCHINDUCTOR_CACHE_DIR": str(tmp_path / "cache")})
    assert "gpu-compiling" in advice(run)
    assert "gpu-starved" not in advice(run)
    assert {row["file"] for row in run.json["gpu"]["kernels"] if "triton" in row["name"]} == {
        str(PROGRAMS / TRAINING)
    }


def test_the_rank_that_nccl_waits_for(sonde):
    pytest.importorskip("torch")
    command = ["torchrun", "--nproc-per-node", 2, PROGRAMS / TRAINING, "late_rank"]
    run = shown(sonde.profile(*command, env=os.environ | {"NCCL_SOCKET_IFNAME": "lo"}))
    (row,) = rows_at(run.json["gpu"]["collectives"], TRAINING, "reduce")
    assert (row["name"], row["calls"], row["bytes"]) == ("AllReduce", 200, 200 << 20)
    assert run.json["gpu"]["devices"][0]["busy_s"] < 0.1 < 3 < row["time_s"]
    assert (run.json["balance"]["slowest_rank"], run.json["balance"]["function"]) == (1, "prepare")
    assert not run.json["region_mistakes"]
