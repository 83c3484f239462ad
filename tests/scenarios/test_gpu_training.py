"""Sampled traces, GPU memory, NCCL and what limits a GPU, against stand-ins for NVIDIA's libraries."""

import json
import os
import subprocess
import sys

import pytest

from harness import SONDE, line_of
from stand_in import StandIns

GIB = 1 << 30
FP32_PRODUCT = "sm80_xmma_gemm_f32f32_f32f32_f32_tn_n"


@pytest.fixture(scope="module")
def stand_ins(tmp_path_factory):
    built = StandIns(tmp_path_factory.mktemp("stand-ins"))
    built.build("loops.c")
    return built


@pytest.fixture
def play(sonde, stand_ins, tmp_path):
    return lambda job, status=0, **settings: sonde.profile(
        stand_ins.folder / "loops", job, status=status, env=stand_ins.environment(tmp_path, **settings)
    )


def row_at(rows, mark):
    (row,) = [row for row in rows if row["line"] == line_of("gpu/loops.c", mark)]
    return row


def advice(document):
    return {row["id"]: row for row in document["findings"]}


@pytest.mark.sanitize
def test_fast_launches_are_sampled(play):
    run = play("fast", plays="talkative")
    gpu = run.json["gpu"]
    *detachments, uneven_ns = run.stdout.split()
    even, uneven, rare = (row_at(gpu["lines"], mark) for mark in ("even", "uneven", "rare"))
    assert (even["calls"], uneven["calls"], gpu["operations"]) == (120000, 120000, 244004)
    assert detachments
    assert gpu["untraced_operations"] > 100000
    assert even["time_s"] == pytest.approx(0.36)
    assert 0 < uneven["error_s"] < 0.1 * uneven["time_s"]
    assert uneven["time_s"] == pytest.approx(int(uneven_ns) / 1e9, abs=2 * uneven["error_s"])
    assert (rare["calls"], rare["time_s"]) == (4, pytest.approx(0.3))
    assert gpu["devices"][0]["busy_s"] == pytest.approx(gpu["work_s"], rel=0.05)
    assert "are estimated" in run.stderr


@pytest.mark.alone
def test_a_step_that_is_longer_than_a_window_leaves_cupti_off(play):
    run = play("deep", plays="talkative")
    assert run.json["gpu"]["work_s"] == pytest.approx(1.6)
    assert run.json["gpu"]["untraced_operations"] > 350000
    assert run.stdout.count("detached") <= 4


@pytest.mark.alone
def test_a_grid_that_keeps_growing_leaves_cupti_off_and_has_its_time(play):
    gpu = play("generate").json["gpu"]
    assert (gpu["operations"], gpu["untraced_operations"] > 360000) == (480000, True)
    assert gpu["work_s"] == pytest.approx(2000 * (48 * 4000 + 20 * sum(range(64, 256))) / 1e9)


def test_a_kernel_whose_time_varies_widely_gets_some_more_windows_and_a_wide_error(play):
    run = play("deep", plays="wild talkative")
    *detachments, true_ns = run.stdout.split()
    solve = row_at(run.json["gpu"]["lines"], "solve")
    assert 3 <= len(detachments) < 25
    assert abs(solve["time_s"] - int(true_ns) / 1e9) < 1.5 * solve["error_s"] < solve["time_s"]


@pytest.mark.alone
@pytest.mark.parametrize("plays", ["jump", "drift"])
def test_a_change_in_a_kernels_time_is_followed(play, plays):
    run = play("change", plays=plays)
    gpu = run.json["gpu"]
    assert gpu["untraced_operations"] > 60000
    (kernel,) = gpu["kernels"]
    assert abs(kernel["time_s"] - int(run.stdout) / 1e9) < 1.5 * kernel["error_s"] < 0.2 * kernel["time_s"]
    assert run.json["findings"] == []


def test_a_script_that_launches_quickly_gets_fewer_samples(sonde, stand_ins, tmp_path):
    def samples(work):
        script = (
            "import ctypes, time\n"
            "gpu = ctypes.CDLL('libcuda.so.1'); gpu.cuInit(0); gpu.use_device(0)\n"
            "def layer(depth):\n"
            "    if depth: return layer(depth - 1)\n"
            f"    while time.process_time() < 1.5: {work}; sum(range(1000))\n"
            "layer(900)\n"
        )
        return sonde.profile(sys.executable, "-c", script, env=stand_ins.environment(tmp_path)).json[
            "samples"
        ]

    hurried, calm = samples("gpu.launch(b'small', 1, 0, 100)"), samples("gpu.is_idle()")
    assert hurried["cpu_s"] == pytest.approx(calm["cpu_s"], rel=0.1)
    assert hurried["count"] < 0.7 * calm["count"]


def test_launches_of_two_attachments_stay_apart(play):
    gpu = play("again").json["gpu"]
    assert (gpu["operations"], gpu["work_s"]) == (160008, pytest.approx(0.96))
    assert gpu["devices"][0]["busy_s"] == pytest.approx(0.96, rel=0.02)


def test_cupti_never_attaches_while_a_kernel_waits_for_the_host(play):
    gpu = play("fast", plays="gate").json["gpu"]
    assert (gpu["operations"], gpu["untraced_operations"] > 0) == (244000, True)


@pytest.mark.parametrize(
    "settings", [{"plays": "private"}, {"plays": "cuda-14"}, {"plays": "cupti-12.4"}, {"COMPUTE_PROFILE": 1}]
)
def test_all_is_traced_where_a_sample_will_not_do(play, settings):
    run = play("fast", **settings)
    assert (run.json["gpu"]["operations"], run.json["gpu"]["untraced_operations"]) == (244004, 0)
    assert "it had been off" not in str(run.json["unavailable"])


def test_work_that_a_sample_may_have_missed_is_noted(play):
    assert "it had been off" in str(play("late").json["unavailable"])


@pytest.mark.parametrize(("plays", "collectives"), [("", 6000), ("seldom", 100)])
def test_cupti_is_paused_only_between_collectives_that_are_far_apart(play, plays, collectives):
    gpu = play("shard", plays=plays).json["gpu"]
    assert (gpu["operations"], gpu["untraced_operations"] > 0) == (60000 + collectives, plays == "seldom")
    assert gpu["nccl_s"] == pytest.approx((collectives + collectives // 7 * 7) * 1e-6)


@pytest.mark.sanitize
def test_memory_at_a_brief_peak_and_migrations(play):
    gpu = play("peak").json["gpu"]
    held = [(row["kind"], row["line"], row["resident_bytes"]) for row in gpu["memory_lines"]]
    assert held == [
        ("gpu", line_of("gpu/loops.c", "brief"), 8 * GIB),
        ("gpu", line_of("gpu/loops.c", "kept"), GIB),
    ]
    assert [(row["direction"], row["bytes"]) for row in gpu["copies"]] == [("migrated to device", 1 << 20)]


def test_mapped_memory_counts_once_and_a_reset_frees_the_rest(play):
    held = [(row["line"], row["resident_bytes"]) for row in play("mapped").json["gpu"]["memory_lines"]]
    assert held == [(line_of("gpu/loops.c", "afresh"), 4 * GIB), (line_of("gpu/loops.c", "own"), 2 * GIB)]


def test_the_parts_are_those_of_the_steady_time_alone(play):
    steady = play("burst", plays="hard briefly").json["gpu"]["steady"]
    assert steady["multiprocessor_percent"] == pytest.approx(90, abs=2)


def test_nccl_behind_a_kernel_leaves_the_computing_whole(play):
    (rank,) = play("overlap").json["ranks"]
    assert (rank["nccl_s"], rank["wall_s"] - rank["compute_s"]) == pytest.approx((1, 0.5), abs=0.2)


def test_the_line_that_fills_a_gpu(play):
    run = play("leak", status=1)
    leak, weights = (row_at(run.json["gpu"]["memory_lines"], mark) for mark in ("leak", "weights"))
    assert (leak["resident_bytes"], weights["resident_bytes"]) == (13 * GIB, 2 * GIB)
    assert leak["growth_bytes_per_s"] > weights["growth_bytes_per_s"] == 0
    assert row_at(run.json["failed_allocations"], "leak")["gpu"] == run.json["gpu"]["devices"][0]["uuid"]
    assert "256 MiB of GPU memory failed" in advice(run.json)["failed-allocation"]["text"]
    assert "on the GPU failed at loops.c" in run.stderr


@pytest.mark.parametrize(
    ("kernel", "plays", "limit", "rules"),
    [
        (FP32_PRODUCT, "", "arithmetic", ["tensor-cores-idle"]),
        (FP32_PRODUCT.replace("_f32f32_f32_", "_tf32f32_f32_"), "", "arithmetic", []),
        ("stencil", "hard", "memory", []),
        ("hash", "integers", "kernels", []),
        ("stencil", "easy long", "kernels", ["gpu-oversized"]),
    ],
)
def test_what_limits_a_busy_gpu(play, kernel, plays, limit, rules):
    run = play("multiply", plays=plays, KERNEL=kernel)
    assert (run.json["gpu"]["steady"]["limited_by"], list(advice(run.json))) == (limit, rules)
    assert ("most of the GPU unused" in " ".join(run.stderr.split())) == ("easy" in plays)
    assert run.stderr.index("GPU time by your line") < run.stderr.index("GPU kernels")
    assert row_at(run.json["gpu"]["own_lines"], "product")["percent"] == pytest.approx(100)
    (device,) = run.json["gpu"]["devices"]
    parts = [
        device[key] for key in ("multiprocessor_percent", "memory_bandwidth_percent", "pcie_bytes_per_s")
    ]
    if plays in ("", "hard"):
        assert parts == (pytest.approx([90, 70, GIB], rel=0.01) if plays else [None] * 3)


def test_a_compiled_backward_pass_belongs_to_its_line(sonde, stand_ins, build, tmp_path):
    torch = tmp_path / "site-packages/torch"
    files = {
        torch / "autograd/__init__.py": "import ctypes, time\n"
        "gpu = ctypes.CDLL('libcuda.so.1'); gpu.cuInit(0); gpu.use_device(0)\n"
        f"engine = ctypes.CDLL('{build('gpu/autograd.cpp')}')\n"
        "def grad(): time.sleep(0.3)\n"
        "def backward(): engine.run_on_thread(gpu.use_device, gpu.launch); time.sleep(0.3)\n",
        torch / "__init__.py": "",
        torch / "_dynamo/convert_frame.py": "from torch.autograd import grad\ndef trace(): grad()\n",
        tmp_path / "train.py": f"import sys; sys.path.insert(0, '{torch.parent}')\n"
        "import torch.autograd, torch._dynamo.convert_frame\n"
        "torch._dynamo.convert_frame.trace()\n"
        "torch.autograd.backward()\n",
    }
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    document = sonde.profile(sys.executable, tmp_path / "train.py", env=stand_ins.environment(tmp_path)).json
    assert [(row["name"], row["line"]) for row in document["gpu"]["kernels"]] == [("gradient", 4)]


def test_compiling_is_start_up_and_its_cache_is_not_your_code(sonde, stand_ins, tmp_path):
    compiler = tmp_path / "site-packages/torch/_dynamo/convert_frame.py"
    kernel = tmp_path / f"cache/c{'a2' * 25}b.py"
    for path, text in (
        (compiler, "import time\nfor _ in range(26):\n    launch(100)\n    time.sleep(0.2)\n"),
        (kernel, "launch(10**8)\n"),
        (
            tmp_path / "train.py",
            "import ctypes, functools\n"
            "gpu = ctypes.CDLL('libcuda.so.1'); gpu.cuInit(0); gpu.use_device(0)\n"
            "launch = functools.partial(gpu.launch, b'fused', 1, 0)\n"
            f"exec(compile(open('{compiler}').read(), '{compiler}', 'exec'))\n"
            f"for _ in range(6): exec(compile(open('{kernel}').read(), '{kernel}', 'exec'))"
            "; gpu.synchronize()\n",
        ),
    ):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    document = sonde.profile(sys.executable, tmp_path / "train.py", env=stand_ins.environment(tmp_path)).json
    assert (advice(document)["gpu-compiling"]["line"], "gpu-starved" in advice(document)) == (4, False)
    assert document["gpu"]["steady"]["compiling_s"] == pytest.approx(5.2, rel=0.15)
    assert [(row["file"], row["line"]) for row in document["gpu"]["kernels"]] == [
        (str(tmp_path / "train.py"), 5)
    ]


@pytest.mark.parametrize(
    ("compiler", "caller", "words"),
    [
        ("libnvrtc.so.13", "libcudnn_engines_runtime_compiled.so.9", "enable_cudnn_sdp(False)"),
        ("libnvidia-ptxjitcompiler.so.1", "libcuda.so.580", "-arch=native"),
        ("libnvrtc.so.13", "libsolver.so", "save its cubin"),
    ],
)
def test_compiling_in_a_library_is_told_from_starving(sonde, stand_ins, tmp_path, compiler, caller, words):
    for name, code, libraries in (
        (compiler, "int usleep(int); void compile(void) { usleep(520000); }", []),
        (caller, "void compile(void); void prepare(void) { compile(); }", [tmp_path / compiler]),
    ):
        build = ["cc", "-shared", "-fPIC", "-xc", "-", "-xnone", *libraries, "-o", tmp_path / name]
        subprocess.run(build, input=code, text=True, check=True)
    script = tmp_path / "shapes.py"
    script.write_text(
        "import ctypes\n"
        "gpu = ctypes.CDLL('libcuda.so.1'); gpu.cuInit(0); gpu.use_device(0)\n"
        "for _ in range(11):\n"
        f"    ctypes.CDLL('{tmp_path / caller}').prepare()\n"
        "    gpu.launch(b'attention', 1, 0, 10**7); gpu.synchronize()\n"
    )
    (finding,) = sonde.profile(sys.executable, script, env=stand_ins.environment(tmp_path)).json["findings"]
    assert (finding["id"], finding["line"], words in finding["advice"]) == ("gpu-compiling", 4, True)


def test_nccl_is_communication(sonde, stand_ins, tmp_path):
    command = [SONDE, "-q", "-o", tmp_path / "ranks.sonde", stand_ins.folder / "loops", "reduce"]
    launch = {"PMIX_NAMESPACE": tmp_path.name + str(os.getpid())}
    ranks = [
        subprocess.Popen(command, env=stand_ins.environment(tmp_path, PMIX_RANK=rank, **launch))
        for rank in range(2)
    ]
    assert [rank.wait() for rank in ranks] == [0, 0]
    document = json.loads(sonde("report", tmp_path / "ranks.sonde", "--json").stdout)
    gpu, calls = document["gpu"], row_at(document["gpu"]["collectives"], "reduce")
    assert (calls["name"], calls["calls"], calls["bytes"]) == ("AllReduce", 20, 20 * 4096)
    assert (gpu["work_s"], gpu["nccl_s"], gpu["devices"][0]["busy_s"]) == (0, pytest.approx(0.8), None)
    assert [rank["nccl_s"] for rank in document["ranks"]] == pytest.approx([0.8, 0])
    assert document["balance"]["slowest_rank"] == 1
    assert {(row["name"], row["parent"]) for row in document["regions"]} == {
        ("ncclCommInitRank", None),
        ("ncclAllReduce", None),
    }
    summary = sonde("report", tmp_path / "ranks.sonde").stdout
    assert ("wait for rank 1" in summary, "ncclCommInitRank" in summary) == (True, False)
