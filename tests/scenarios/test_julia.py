"""Julia has its functions, inlined frames and lines, and its MPI calls."""

import pytest

from harness import PROGRAMS, ROOT, line_of, need, sampling_error, stacks_of, under
from launching import MPI_ENVIRONMENT, MPICH_5

JULIA = ROOT / ".deps/julia/bin/julia"


@pytest.fixture(autouse=True)
def plain_julia(monkeypatch, tmp_path):
    need(JULIA)
    monkeypatch.setenv("JULIA_DEPOT_PATH", f"{tmp_path}/depot:")
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")


def test_a_task_has_its_functions_and_lines(sonde):
    run = sonde.profile(JULIA, "--threads=2", PROGRAMS / "generated/split.jl", 1)
    stacks, rounds_s = stacks_of(run), run.seconds("rounds")
    assert rounds_s > 0.7
    for name, share in {"sixty": 0.6, "thirty": 0.3, "ten": 0.1}.items():
        assert abs(under(stacks, "rounds", name) / rounds_s - share) < sampling_error(share, 100 * rounds_s)
    assert under(stacks, "sixty", "churn") > 0.3
    top = run.json["own_lines"][0]
    assert (top["function"], top["line"]) == ("churn", line_of("generated/split.jl", "inlined"))
    assert {row["language"] for row in run.json["functions"] if row["name"] == "churn"} == {"julia"}
    assert run.json["samples"]["rooted_percent"] >= 99
    for phase in ("[compiling]", "[garbage collection]"):
        assert run.seconds(phase, "self_s") == run.seconds(phase) > 0


def test_following_the_advice_on_dispatch_helps(sonde):
    slow = PROGRAMS / "generated/dispatch.jl"
    mended = sonde.folder / "mended.jl"
    mended.write_text("const " + slow.read_text())
    before, after = (sonde.profile(JULIA, script) for script in (slow, mended))
    (finding,) = (row for row in before.json["findings"] if row["id"] == "dynamic-dispatch")
    assert finding["line"] == line_of("generated/dispatch.jl", "slow")
    assert "dynamic-dispatch" not in [row["id"] for row in after.json["findings"]]
    assert int(after.stdout) < int(before.stdout) / 3  # CPU time


def test_mpi_calls_are_counted(sonde, monkeypatch):
    need(MPICH_5 / "bin/mpirun")
    for name, value in MPI_ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    script = PROGRAMS / "generated/ranks.jl"
    run = sonde.profile(MPICH_5 / "bin/mpirun", "-n", 2, JULIA, script, MPICH_5 / "lib/libmpi.so")
    assert run.stdout.count("50.0") == 2
    (site,) = (row for row in run.json["mpi_sites"] if row["function"] == "MPI_Allreduce")
    assert (site["calls"], site["line"]) == (50, line_of("generated/ranks.jl", "reduce"))
