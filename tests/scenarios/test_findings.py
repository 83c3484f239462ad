"""Each rule, on a program that has its fault and on a repaired twin."""

import csv
import json
import os
import platform
import re
import signal
import subprocess
from pathlib import Path

import pytest

from clusters import start_slurm, two_hosts
from harness import PROGRAMS, ROOT, SONDE, control_group, line_of, need, need_event, need_that, wait_until
from launching import MPI_ENVIRONMENT, only_profile
from stand_in import StandIns

CORES = sorted(os.sched_getaffinity(0))
ON_TWO_CORES = ["taskset", "-c", ",".join(map(str, CORES[:2]))]
OUTSIDE_SLURM = {name: value for name, value in os.environ.items() if not name.startswith("SLURM_")}
NATIVE = "-mcpu=native" if platform.machine() == "aarch64" else "-march=native"
VECTORISED = f"cc -O3 {NATIVE} -fopenmp-simd -g {{src}} -o {{exe}} -lm"

two_cores = pytest.mark.skipif(len(CORES) < 2, reason="there is only one core")
vectors = pytest.mark.skipif(
    not {"avx2", "asimd"} & set(Path("/proc/cpuinfo").read_text().split()), reason="the CPU lacks AVX2"
)


@pytest.fixture
def profile(sonde):
    def run(*command, prefix=(), status=0, env=OUTSIDE_SLURM, **variables):
        return sonde.profile(*command, prefix=prefix, status=status, env=env | variables)

    return run


def finding(run, rule, source=None, *marks, but=()):
    """The rule's finding, which must be the only one, and at one of the marked lines."""
    findings = [row for row in run.json["findings"] if row["id"] not in but]
    assert [row["id"] for row in findings] == [rule], run.stderr
    (found,) = findings
    assert found["seconds"] is None or 0 < found["seconds"] <= run.json["wall_s"]
    if source:
        assert found["file"] == str(PROGRAMS / "findings" / source)
        assert found["line"] in [line_of(f"findings/{source}", mark) for mark in marks]
    return found


def assert_healthy(run):
    assert run.json["findings_withheld"] != "the run was too short to judge"
    assert run.json["findings"] == [], run.stderr


@pytest.mark.parametrize(
    ("rule", "source", "case", "marks", "words"),
    [
        ("strided-access", "loops.c", "strided", ["strided"], "Reorder the loops"),
        ("division-heavy", "loops.c", "remainders", ["remainder"], "libdivide"),
        ("maths-heavy", "loops.c", "powers", ["power"], "use sqrt"),
        ("allocator-heavy", "memory.c", "allocating", ["allocating", "freeing"], "Allocate once"),
        ("copy-heavy", "memory.c", "copying", ["copying"], "swap buffers"),
        ("page-faults", "memory.c", "faulting", ["faulting"], "MALLOC_TRIM_THRESHOLD_"),
        ("small-io", "memory.c", "writing", ["writing"], "do not flush"),
    ],
)
def test_serial_faults(profile, build, rule, source, case, marks, words):
    program = build(f"findings/{source}")
    assert words in finding(profile(program, case), rule, source, *marks)["advice"]
    twin = profile(program, case, "repaired")
    assert twin.json["findings_withheld"] is None
    assert_healthy(twin)


def test_fortran_order(profile, build):
    need("gfortran")
    program = build("findings/order.f90")
    found = finding(profile(program), "strided-access")
    assert (found["line"], "first subscript" in found["advice"]) == (9, True)
    assert_healthy(profile(program, "repaired"))


@vectors
@pytest.mark.parametrize(("case", "words"), [("scalar", f"-O3 {NATIVE}"), ("reduction", "simd reduction")])
def test_scalar_loops(profile, build, case, words):
    run = profile(build("findings/loops.c"), case)
    assert words in finding(run, "scalar-hot-loop", "loops.c", case)["advice"]
    assert_healthy(profile(build("findings/loops.c", VECTORISED), case))


@vectors
def test_division_by_one_value(profile, build):
    program = build("findings/loops.c", VECTORISED)
    found = finding(profile(program, "division"), "division-heavy", "loops.c", "division")
    assert "reciprocal" in found["advice"]
    assert_healthy(profile(program, "division", "repaired"))


@pytest.mark.parametrize("case", ["recurrence", "tridiagonal", "lagged", "sieve"])
def test_loops_that_only_look_faulty(profile, build, case):
    assert_healthy(profile(build("findings/loops.c"), case))


@pytest.mark.parametrize(
    ("compiler", "rules"),
    [
        ("gcc -g", ["unoptimised-build"]),
        ("clang -g", ["unoptimised-build"]),
        ("gcc", ["unoptimised-build", "no-debug-info"]),
        ("gcc -O2 -fno-omit-frame-pointer", ["no-debug-info"]),
    ],
)
def test_build_flags(profile, build, compiler, rules):
    """The twin of them all is the recurrence above."""
    need(compiler.split()[0])
    run = profile(build("findings/loops.c", compiler + " {src} -o {exe} -lm"), "recurrence")
    assert [row["id"] for row in run.json["findings"]] == rules


def test_reference_blas(profile, build):
    def linked_to(library):
        need_that(library.exists(), f"{library} is not installed")
        return build(
            "findings/product.c", f"cc -O2 -g {{src}} -o {{exe}} {library} -Wl,-rpath,{library.parent}"
        )

    reference = linked_to(Path(f"/usr/lib/{os.uname().machine}-linux-gnu/blas/libblas.so.3"))
    assert "dgemm_" in finding(profile(reference), "reference-blas", "product.c", "product")["text"]
    assert_healthy(profile(linked_to(ROOT / ".deps/openblas/lib/libopenblas.so.0"), OPENBLAS_NUM_THREADS="1"))


@pytest.mark.hardware
def test_cache_misses(sonde, build):
    """Without a PMU, tests/unit/findings has the same two cases."""
    need_event("llc-misses")
    program, options = build("findings/memory.c"), ["--counters", "cache"]
    twin = sonde.profile(program, "chasing", "repaired", options=options, env=OUTSIDE_SLURM)
    assert_healthy(twin)
    finding(sonde.profile(program, "chasing", options=options, env=OUTSIDE_SLURM), "cache-misses")


def test_memory_growth(profile, build):
    program = build("findings/memory.c")
    with control_group("memory", {"memory.limit_in_bytes": "1G"}, {"memory.max": "1G"}) as prefix:
        assert "1.0 GiB" in finding(profile(program, "growing", prefix=prefix), "memory-growth")["text"]
        assert_healthy(profile(program, "growing", "repaired", prefix=prefix))


def test_near_memory_limit(profile, build):
    program = build("findings/memory.c")
    slurm = {"SLURM_CPUS_ON_NODE": "1", "SLURM_MEM_PER_CPU": "100"}
    run = profile(program, "filling", **slurm)
    assert "of the 100 MiB" in finding(run, "near-memory-limit", but=["allocation"])["text"]
    assert_healthy(profile(program, "filling", "repaired", **slurm))


def test_a_kill_for_memory_is_judged_however_short_the_run(profile, build):
    with control_group("memory", {"memory.limit_in_bytes": "60M"}, {"memory.max": "60M"}) as prefix:
        if subprocess.run([*prefix, build("findings/memory.c"), "filling"], check=False).returncode == 0:
            pytest.skip("the job goes to swap")
        run = profile(build("findings/memory.c"), "filling", prefix=prefix, status=None)
    assert "killed" in finding(run, "near-memory-limit")["text"]


@two_cores
@pytest.mark.parametrize(
    ("rule", "case", "marks", "words"),
    [
        ("openmp-imbalance", "uneven_loop", ["uneven"], "schedule(dynamic)"),
        ("openmp-imbalance", "one_long_piece", ["long piece"], "Split the longest"),
        ("serial-phase", "serial", ["serial"], "parallel too"),
        ("serial-phase", "serial_before_threads", ["before threads"], "parallel too"),
        ("lock-contention", "locking", ["locking", "unlocking"], "own copy"),
    ],
)
def test_thread_faults(profile, build, rule, case, marks, words):
    program, settings = build("findings/threads.c"), {"prefix": ON_TWO_CORES, "OMP_NUM_THREADS": "2"}
    assert words in finding(profile(program, case, **settings), rule, "threads.c", *marks)["advice"]
    assert_healthy(profile(program, case, "repaired", **settings))


def test_a_deadlock_is_no_contention(profile, build):
    run = profile(build("findings/threads.c"), "deadlock", status=-signal.SIGALRM)
    assert f"threads.c:{line_of('findings/threads.c', 'deadlock')}" in run.stderr
    assert_healthy(run)


@two_cores
def test_threads_and_cores(profile, build):
    def run(threads, **variables):
        return profile(
            build("findings/threads.c"), "even", prefix=ON_TWO_CORES, OMP_NUM_THREADS=threads, **variables
        )

    assert finding(run("1"), "idle-cores")["advice"] == "Set OMP_NUM_THREADS=2."
    assert finding(run("4"), "oversubscribed")["advice"] == "Set OMP_NUM_THREADS=2."
    assert f"core {CORES[0]} " in finding(run("2", GOMP_CPU_AFFINITY=str(CORES[0])), "shared-core")["text"]
    assert_healthy(run("2"))


@two_cores
def test_a_crowded_machine_is_not_the_jobs_fault(profile, build):
    with subprocess.Popen(["taskset", "-c", str(CORES[0]), "sh", "-c", "while :; do :; done"]) as other:
        try:
            program = build("findings/threads.c")
            bound = {"OMP_NUM_THREADS": "2", "OMP_PLACES": "threads", "OMP_PROC_BIND": "close"}
            run = profile(program, "even", prefix=ON_TWO_CORES, **bound)
        finally:
            other.kill()
    assert "in total for a free core" in run.stderr
    assert_healthy(run)


def test_python(profile):
    command = ["/usr/bin/python3", PROGRAMS / "findings/scripts.py", "loop"]
    need_that(subprocess.call([command[0], "-c", "import numpy"]) == 0, "NumPy is not installed")
    assert "NumPy" in finding(profile(*command), "interpreter-loop", "scripts.py", "loop")["advice"]
    assert_healthy(profile(*command, "repaired"))


def test_a_python_loop_takes_in_what_it_calls(profile):
    run = profile("/usr/bin/python3", PROGRAMS / "findings/scripts.py", "helper")
    finding(run, "interpreter-loop", "scripts.py", "helper")


@pytest.mark.parametrize(("rule", "largest"), [("copy-heavy", 1 << 25), ("page-faults", 1 << 17)])
def test_appending_to_an_array(profile, rule, largest):
    """Whether the kernel sees the memory come and go depends on the largest block that malloc keeps."""
    settings = {"MALLOC_MMAP_THRESHOLD_": str(largest), "MALLOC_TRIM_THRESHOLD_": str(largest)}
    command = ["/usr/bin/python3", PROGRAMS / "findings/scripts.py"]
    run = profile(*command, "appending", **settings)
    assert "np.hstack" in finding(run, "growing-table", "scripts.py", "appending")["advice"]
    run = profile(*command, "appending_to_a_copy", **settings)  # its line does not show that the array grows
    assert "final size" in finding(run, rule, "scripts.py", "to a copy")["advice"]


def test_python_builtins(profile):
    assert_healthy(profile("/usr/bin/python3", PROGRAMS / "findings/scripts.py", "builtins"))


@two_cores
def test_gil(profile):
    command = ["/usr/bin/python3", PROGRAMS / "findings/scripts.py", "threads"]
    finding(profile(*command), "gil-contention", "scripts.py", "threads", "turn", but=["interpreter-loop"])
    assert_healthy(profile(*command, "repaired"))


def test_python_garbage(profile):
    command = ["/usr/bin/python3", PROGRAMS / "findings/scripts.py", "garbage"]
    run = profile(*command)
    others = ["interpreter-loop", "page-faults"]
    assert "gc.disable()" in finding(run, "gc-heavy", "scripts.py", "garbage", but=others)["advice"]
    twin = profile(*command, "repaired")
    assert twin.seconds("[garbage collection]") < 0.05
    assert {row["id"] for row in twin.json["findings"]} <= set(others)


def test_r_garbage(profile):
    need("Rscript")
    command = ["Rscript", PROGRAMS / "findings/garbage.R"]
    kept = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": "-1"}  # as page-faults would advise
    assert "strings" in finding(profile(*command, **kept), "gc-heavy", "garbage.R", "garbage")["advice"]
    assert_healthy(profile(*command, "repaired", **kept))


@two_cores
@pytest.mark.alone
@pytest.mark.parametrize(("rule", "case"), [("rank-imbalance", "uneven"), ("small-messages", "chatter")])
def test_mpi(profile, build, rule, case):
    """A rank that spins while its peer has no core would drown the messages' own cost."""
    need("mpicc.openmpi", "mpirun.openmpi")
    program = build("findings/ranks.c", "mpicc.openmpi -O2 -g {src} -o {exe}")
    command = ["mpirun.openmpi", "--mca", "mpi_yield_when_idle", 1, "-n", 2, program, case]
    finding(profile(*command, **MPI_ENVIRONMENT), rule, "ranks.c", case)
    assert_healthy(profile(*command, "repaired", **MPI_ENVIRONMENT))


@two_cores
@pytest.mark.alone
def test_ranks_that_have_finished(profile, build):
    need("mpicc.openmpi", "mpirun.openmpi")
    program = build("findings/ranks.c", "mpicc.openmpi -O2 -g {src} -o {exe}")
    run = profile("mpirun.openmpi", "-n", 2, program, "last_step", **MPI_ENVIRONMENT)
    assert "serial last step" in finding(run, "rank-imbalance", "ranks.c", "last_step")["advice"]


def test_ranks_that_share_a_core(profile, build):
    need("mpicc.mpich", "mpirun.mpich")
    command = ["mpirun.mpich", "-n", 3, build("findings/ranks.c"), "uneven", "repaired"]
    run = profile(*command, prefix=["taskset", "-c", CORES[0]])
    assert "The ranks lacked cores" in run.stderr
    finding(run, "oversubscribed")


def test_the_launcher_of_another_mpi(profile, build):
    """The twin is each run of test_mpi."""
    need("mpicc.mpich", "mpirun.openmpi")
    run = profile("mpirun.openmpi", "-n", 2, build("findings/ranks.c"), **MPI_ENVIRONMENT)
    assert "mpirun of the MPI" in finding(run, "ranks-not-connected")["advice"]


@pytest.fixture(scope="module")
def stand_ins(tmp_path_factory):
    built = StandIns(tmp_path_factory.mktemp("stand-ins"))
    built.build("../findings/gpu.c", "cc -O2 -g {src} -o cases libcuda.so.1")
    return built


@pytest.fixture
def on_gpu(profile, stand_ins, tmp_path):
    return lambda *words, **settings: profile(
        stand_ins.folder / "cases", *words, env=stand_ins.environment(tmp_path, **settings)
    )


@pytest.mark.parametrize(
    ("rule", "case"), [("gpu-starved", "starved"), ("tiny-kernels", "tiny"), ("pageable-copies", "pageable")]
)
def test_gpu_faults(on_gpu, rule, case):
    assert finding(on_gpu(case), rule)["line"] == line_of("findings/gpu.c", case)
    assert_healthy(on_gpu(case, "repaired"))


def test_idle_and_hot_gpus(on_gpu):
    assert "gave it no work" in finding(on_gpu("unused"), "gpu-unused")["text"]
    slurm = {"SLURM_CPUS_ON_NODE": "1", "SLURM_JOB_GPUS": "0,1"}
    run = on_gpu("unused", "repaired", gpus=2, **slurm)
    assert "1 of the 2 GPUs" in finding(run, "gpu-unused", but=["allocation"])["text"]
    assert "heat" in finding(on_gpu("unused", "repaired", plays="hot"), "gpu-throttled")["text"]
    assert_healthy(on_gpu("unused", "repaired", gpus=2))


@two_cores
def test_slurm_allocation(sonde, build, tmp_path_factory):
    with two_hosts(tmp_path_factory.mktemp("cluster")) as cluster:
        environment = OUTSIDE_SLURM | start_slurm(cluster)

        def batch(*options, line=None):
            script = (line or f"{SONDE} {build('findings/loops.c')} recurrence") + "; touch ended"
            words = [*cluster.alpha.prefix(sonde.folder), "sbatch", *options, "--wrap", script]
            subprocess.run(words, env=environment, check=True, capture_output=True)
            wait_until((sonde.folder / "ended").exists)
            run = only_profile(sonde)
            findings = {row["id"]: row for row in run.json["findings"]}
            (sonde.folder / "ended").unlink()
            run.profile.rename(run.profile.with_suffix(".seen"))
            return findings

        wasteful = batch("--cpus-per-task=2")
        assert list(wasteful) == ["idle-cores", "allocation"]
        assert "--mem=100M --cpus-per-task=1 --time=0:02:00" in wasteful["allocation"]["advice"]
        assert batch(*re.findall(r"--[a-z-]+=[\w:]+", wasteful["allocation"]["advice"])) == {}

        # This Slurm binds no task, so taskset does.
        step = f"OMP_NUM_THREADS=2 srun -n1 -c1 taskset -c {min(os.sched_getaffinity(0))} {SONDE}"
        crowded = batch("-c2", line=f"{step} {build('findings/threads.c')} shared_loop")
        assert "give srun --cpus-per-task=2." in crowded["oversubscribed"]["advice"]


def test_a_short_run_says_so(profile):
    run = profile("true")
    if run.json["wall_s"] < 0.4:
        assert "No advice: the run was too short to judge." in run.stderr
    assert (run.json["findings"], bool(run.json["findings_withheld"])) == ([], True)


def test_the_summary_and_the_views_agree(profile, build):
    run = profile(build("findings/memory.c"), "copying")
    (found,) = run.json["findings"]
    assert list(found) == ["id", "text", "seconds", "file", "line", "advice"]
    assert json.loads(run.report("--findings", "--json")) == [found]
    assert next(csv.DictReader(run.report("--findings", "--csv").splitlines()))["advice"] == found["advice"]
    text = run.report("--findings")
    assert re.fullmatch(
        r"Worth trying\n  1\. memory\.c:\d+: .* \[copy-heavy, [\d.]+ s\]\n     Pass .*\n", text
    )
    assert text in run.stderr
    assert run.report("--findings", "--process", "memory") == "No advice: only a whole job is judged.\n"
