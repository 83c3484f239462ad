"""MPI calls are counted exactly, and the ranks give one answer."""

import json
import os
import re
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness import PROGRAMS, ROOT, Run, line_of, need, started, wait_until
from launching import INTEL_MPI, MPI_ENVIRONMENT, MPICH_5
from linking import LINK, regions_of

OPEN_MPI_5 = ROOT / ".deps/openmpi5"


@dataclass
class Mpi:
    cc: str
    mpirun: str
    fortran: str = ""
    python: str = ""
    libraries: str = ""  # for an MPI that comes with no compiler, and borrows the header of its ABI


MPIS = {
    "openmpi": Mpi("mpicc.openmpi", "mpirun.openmpi", "mpif90.openmpi", "/usr/bin/python3"),
    "mpich": Mpi("mpicc.mpich", "mpirun.mpich", "mpif90.mpich"),
    "mpich5": Mpi(f"{MPICH_5}/bin/mpicc", f"{MPICH_5}/bin/mpirun", python=f"{MPICH_5}/bin/python"),
    "standard-abi": Mpi(f"{MPICH_5}/bin/mpicc_abi", f"{MPICH_5}/bin/mpirun"),
    "intel": Mpi(
        "gcc -I/usr/include/x86_64-linux-gnu/mpich",
        f"{INTEL_MPI}/bin/mpiexec",
        "gfortran -I/usr/include/x86_64-linux-gnu/mpich -fallow-argument-mismatch",
        libraries=f"-L{INTEL_MPI}/lib -Wl,-rpath,{INTEL_MPI}/lib,--as-needed -lmpifort -lmpi",
    ),
} | ({"openmpi5": Mpi(f"{OPEN_MPI_5}/bin/mpicc", f"{OPEN_MPI_5}/bin/mpirun")} if OPEN_MPI_5.exists() else {})


@pytest.fixture(autouse=True)
def on_this_host_only(monkeypatch):
    settings = MPI_ENVIRONMENT | {
        "OMPI_MCA_hwloc_base_binding_policy": "none",
        "OMPI_MCA_mpi_yield_when_idle": "1",
        "OMPI_CC": "gcc",
        "MPICH_CC": "gcc",
        "I_MPI_PIN": "0",
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def compile_for(build):
    def compile_for(mpi, name, flags=""):
        compiler = MPIS[mpi].fortran if name.endswith("F90") else MPIS[mpi].cc
        need(compiler.split()[0], MPIS[mpi].mpirun)
        run_path = f"-Wl,-rpath,{Path(compiler).parents[1]}/lib" if compiler.startswith("/") else ""
        linking = MPIS[mpi].libraries or run_path
        return build(f"mpi/{name}", f"{compiler} -g -O2 {{src}} -o {{exe}} {flags} {linking}")

    return compile_for


def launch(sonde, mpi, *command, ranks=2, status=0):
    need(MPIS[mpi].mpirun)
    path = sonde.new_profile_path()
    result = sonde("-o", path, "--", *command, prefix=[MPIS[mpi].mpirun, "-n", ranks])
    assert status in (None, result.returncode), result.stdout + result.stderr
    return Run(sonde, path, result.returncode, result.stdout, result.stderr)


def calls_and_bytes(rows):
    return {row["function"].removeprefix("MPI_"): (row["calls"], row["bytes"]) for row in rows}


def places_in(name):
    """By the comment that ends a line."""
    lines = (PROGRAMS / "mpi" / name).read_text().splitlines()
    return {re.split("(?:[!#]|//) ", line)[-1]: (name, number) for number, line in enumerate(lines, 1)}


def sites(run, function):
    rows = [row for row in run.json["mpi_sites"] if row["function"] == function]
    return {(Path(row["file"]).name, row["line"]): row["calls"] for row in rows}


# Over both ranks, in ints of 4 bytes but for Alltoallw.
EVERY_SHAPE = {
    "Send": (10, 4 * 3700),
    "Recv": (10, 4 * 3700),
    "Bsend": (2, 0),
    "Ssend": (2, 0),
    "Startall": (6, 4 * 6 * 12),
    "Sendrecv": (4, 4 * 60),
    "Sendrecv_replace": (2, 4 * 4),
    "Bcast": (2, 4 * 14),
    "Allreduce": (2, 4 * 22),
    "Iallreduce": (2, 4 * 34),
    "Allgatherv": (2, 4 * 8),
    "Alltoall": (2, 4 * 8),
    "Alltoallw": (2, 2 * (3 + 5 * 8)),
    "Reduce_scatter": (2, 4 * 16),
    "Gather": (2, 4 * 26),
    "Gatherv": (2, 4 * 3),
    "Scatterv": (2, 4 * 8),
    "Neighbor_alltoall": (4, 4 * (19 * 4 + 31 * 2)),
    "Neighbor_alltoallv": (2, 4 * (7 + 3)),
    "Reduce": (2, 4 * 37),
    "Put": (2, 4 * 46),
    "Fetch_and_op": (2, 4 * 2),
    "Get_accumulate": (2, 4 * 4),
    "File_write_at_all": (2, 4 * 58),
    "Iprobe": (10000, 0),
    "Waitall": (6, 0),
    **dict.fromkeys(["Comm_split", "Comm_free", "Cart_create", "Win_fence"], (4, 0)),
    **dict.fromkeys(["Init", "Finalize", "Barrier", "Wait", "Send_init", "Recv_init", "Comm_dup"], (2, 0)),
    **dict.fromkeys(["Intercomm_create", "Win_allocate", "Win_free"], (2, 0)),
    **dict.fromkeys(["File_open", "File_close"], (2, 0)),
}

# The slots are filled lazily; at once and then protected; and in a program with copies of MPI's objects.
LINKINGS = [(mpi, "") for mpi in MPIS] + [
    ("mpich", "-fno-plt -Wl,-z,now,-z,relro"),
    ("openmpi", "-fno-pie -no-pie"),
    ("openmpi", "-pg"),
]


@pytest.mark.parametrize(("mpi", "flags"), LINKINGS)
def test_every_shape_of_call_has_its_exact_count_and_size(sonde, compile_for, mpi, flags):
    run = launch(sonde, mpi, compile_for(mpi, "calls.c", flags))
    assert run.stdout.count("refused") == 2
    assert calls_and_bytes(run.json["mpi"]) == EVERY_SHAPE
    assert sites(run, "MPI_Send") == {("calls.c", line_of("mpi/calls.c", "the send")): 10}
    sizes = [row for row in run.json["mpi_sizes"] if row["function"] == "MPI_Send"]
    assert [(row["min_bytes"], row["messages"]) for row in sizes] == [(256, 7), (2048, 3)]
    both_ways = 4 * (3 * 6 + 30 + 2)
    peers = [(row["from"], row["to"], row["messages"], row["bytes"]) for row in run.json["mpi_peers"]]
    assert peers == [(0, 1, 16, 4 * 3700 + both_ways), (1, 0, 6, both_ways)]
    assert not run.json["unavailable"]


@pytest.mark.parametrize("mpi", ["mpich5", "standard-abi"])
def test_the_calls_of_mpi_4(sonde, compile_for, mpi):
    run = launch(sonde, mpi, compile_for(mpi, "newer.c"))
    moved = {name: counts for name, counts in calls_and_bytes(run.json["mpi"]).items() if counts[1]}
    assert moved == {"Bcast": (4, 24), "Allgatherv": (2, 32), "Startall": (2, 56), "Start": (2, 352)}
    assert [(row["from"], row["to"], row["bytes"]) for row in run.json["mpi_peers"]] == [(0, 1, 176)]


@pytest.mark.parametrize("way", ["alone", "beside"])
@pytest.mark.parametrize("mpi", [name for name in MPIS if name.endswith("5")])
def test_a_session_is_counted_alone_or_beside_the_world(sonde, compile_for, mpi, way):
    run = launch(sonde, mpi, compile_for(mpi, "session.c"), way)
    moved = {name: counts for name, counts in calls_and_bytes(run.json["mpi"]).items() if counts[1]}
    assert moved == {"Irecv": (2, 24), "Send": (2, 24), "Alltoall": (2, 80)}
    peers = [(row["from"], row["to"], row["bytes"]) for row in run.json["mpi_peers"]]
    assert peers == ([(0, 1, 12), (1, 0, 12)] if way == "beside" else [])


def test_a_handle_that_was_freed_loses_its_meaning(sonde, compile_for):
    run = launch(sonde, "openmpi", compile_for("openmpi", "unseen.c"), ranks=1)
    assert run.stdout == "the same handle\n"
    assert calls_and_bytes(run.json["mpi"])["Start"] == (1, 0)


@pytest.mark.parametrize("mpi", MPIS)
def test_a_receive_has_the_size_that_arrived_and_the_job_sees_no_difference(sonde, compile_for, mpi):
    program = compile_for(mpi, "arrivals.c", "-pthread -w")
    run = launch(sonde, mpi, program, ranks=1)
    assert run.stdout == subprocess.check_output([MPIS[mpi].mpirun, "-n", "1", program], text=True)
    wanted = {
        "in every way": (18 * 204, 18 * (1 + 6 + 20100), 0),
        "persistent": (3, 60, 0),
        "matched": (3, 77, 0),
        "from nobody": (2, 0, 0),
        "cancelled": (1, 0, 0),
        "freed": (1, None, 1),
        "beside a failure": (1, 13, 0),
        "handed over": (4, 200, 0),
        "in threads": (12000, 30000, 0),
        "freed meanwhile": (1, 21, 0),
    }
    by_line = {row["line"]: (row["calls"], row["bytes"], row["unsized"]) for row in run.json["mpi_sites"]}
    place = places_in("arrivals.c")
    assert {name: by_line[place[name][1]] for name in wanted} == wanted
    sizes = [(row["function"], row["min_bytes"], row["messages"]) for row in run.json["mpi_sizes"]]
    assert [row[1:] for row in sizes if row[0] == "MPI_Start"][1:] == [(16, 2)]
    assert max(row[1] for row in sizes if row[0] == "MPI_Irecv") == 128


def test_a_request_that_gets_a_new_handle_keeps_its_size_and_peer(sonde, compile_for):
    run = launch(sonde, "openmpi", compile_for("openmpi", "restarts.c"))
    counted = calls_and_bytes(run.json["mpi"])
    assert (counted["Start"], counted["Startall"]) == ((3, 3 << 16), (3, 120 << 16))
    assert [(row["to"], row["messages"]) for row in run.json["mpi_peers"]] == [(1, 123)]


@pytest.mark.parametrize("quiet", [[], ["--quiet"]])
def test_a_spawned_world_gets_a_profile_of_its_own(sonde, compile_for, quiet):
    over_tcp = os.environ | {"OMPI_MCA_btl": "self,vader,tcp", "OMPI_MCA_btl_tcp_if_include": "lo"}
    program = compile_for("openmpi", "spawns.c")
    run = sonde.profile("mpirun.openmpi", "-n", 2, program, options=quiet, env=over_tcp)
    (other,) = set(sonde.folder.glob("*.sonde")) - {run.profile}
    assert run.stderr.count(f"the profile is in {other}") == (0 if quiet else 1)
    assert (len(run.json["ranks"]), len(Run(sonde, other, 0, "", "").json["ranks"])) == (2, 3)


def test_a_singleton_that_spawns_starts_its_own_launcher_undisturbed(sonde, compile_for, monkeypatch):
    monkeypatch.setenv("PATH", f"{MPICH_5}/bin:{os.environ['PATH']}")
    program = compile_for("mpich5", "spawns.c")
    # On a busy machine that launcher at times kills the singleton's whole process group, also without sonde.
    runs = (sonde.profile(program, status=None, start_new_session=True) for _ in range(4))
    assert next(run for run in runs if run.status != -signal.SIGKILL).status == 0
    assert len(list(sonde.folder.glob("*.sonde"))) == sonde.runs


def test_counting_outlasts_a_longjmp_and_a_fork_and_a_pause_is_not_computing(sonde, compile_for):
    run = launch(sonde, "openmpi", compile_for("openmpi", "escape.c"), ranks=1)
    assert calls_and_bytes(run.json["mpi"]) == {
        "Init": (1, 0),
        "Send": (2, 0),
        "Barrier": (1, 0),
        "Finalize": (1, 0),
    }
    rank = run.json["ranks"][0]
    assert rank["wall_s"] - rank["mpi_s"] - rank["compute_s"] > 0.29


@pytest.mark.parametrize("python", ["/usr/bin/python3", *sorted(ROOT.glob(".deps/python3*/bin/python"))])
def test_each_python_gives_its_lines_to_a_binding_that_is_opened_late(sonde, compile_for, python):
    binding = sonde.folder / "mpi4py/MPI.so"
    binding.parent.mkdir()
    binding.symlink_to(compile_for("mpich", "plugin.c", "-shared -fPIC"))
    run = launch(sonde, "mpich", python, PROGRAMS / "mpi/plugin.py", binding, ranks=1)
    place = places_in("plugin.py")
    assert sites(run, "MPI_Barrier") == {place["often"]: 300, place["seldom"]: 100}


def check_bindings(run, name, integer_bytes=4):
    counted = calls_and_bytes(run.json["mpi"])
    assert (counted.pop("Init", None) or counted.pop("Init_thread")) == counted.pop("Finalize") == (2, 0)
    assert counted.pop("Irecv") == counted.pop("Isend") == (2, 14 * integer_bytes)
    assert counted.pop("Waitall") == (2, 0)
    assert counted.pop("Send") == counted.pop("Recv") == (5, 50 * integer_bytes)
    assert counted == {"Barrier": (12, 0), "Allgather": (2, 6 * integer_bytes)}
    place = places_in(name)
    assert sites(run, "MPI_Send") == {place["the send"]: 5}
    assert sites(run, "MPI_Barrier") == {place["the barrier in the loop"]: 10, place["the last barrier"]: 2}


@pytest.mark.parametrize("mpi", ["openmpi", "mpich"])
@pytest.mark.parametrize("binding", [77, 90, 8])
def test_fortran_calls_count_once_at_their_own_lines(sonde, compile_for, mpi, binding):
    program = compile_for(mpi, "bindings.F90", f"-DBINDING={binding} -w -ffree-line-length-none")
    check_bindings(launch(sonde, mpi, program), "bindings.F90")


@pytest.mark.parametrize(("flags", "size"), [("", 4), ("-fdefault-integer-8 -lmpi_ilp64", 8)])
def test_intels_fortran_calls_have_their_lines_with_integers_of_both_sizes(sonde, compile_for, flags, size):
    program = compile_for("intel", "bindings.F90", f"-DBINDING=77 -w -ffree-line-length-none {flags}")
    check_bindings(launch(sonde, "intel", program), "bindings.F90", size)


@pytest.mark.parametrize("mpi", ["openmpi", "mpich5"])
def test_mpi4py_calls_count_once_at_their_own_lines(sonde, mpi):
    need(MPIS[mpi].python)
    check_bindings(launch(sonde, mpi, MPIS[mpi].python, PROGRAMS / "mpi/bindings.py"), "bindings.py")


@pytest.mark.parametrize(("mpi", "words"), [("openmpi", []), ("mpich", []), ("mpich", ["unsampled"])])
def test_threads_lose_no_counts(sonde, compile_for, mpi, words):
    run = launch(sonde, mpi, compile_for(mpi, "threads.c", "-pthread -ldl"), *words)
    counted = calls_and_bytes(run.json["mpi"])
    assert counted["Isend"] == counted["Recv"] == (160, 1280)
    assert counted["Iprobe"] == (160000, 0)


@pytest.mark.parametrize("way", ["preloaded", "linked"])
def test_another_tool_sees_its_calls_and_its_own_are_not_counted(sonde, compile_for, way):
    tool = compile_for("mpich", "tool.c", "-shared -fPIC")
    if way == "linked":
        run = launch(sonde, "mpich", compile_for("mpich", "calls.c", str(tool)))
    else:
        preload = f'LD_PRELOAD="$LD_PRELOAD:{tool}" exec "$0"'
        run = launch(sonde, "mpich", "sh", "-c", preload, compile_for("mpich", "calls.c"))
    assert run.stdout.count("the tool saw 10 sends") == 2
    assert calls_and_bytes(run.json["mpi"]) == EVERY_SHAPE


def test_a_tool_inside_the_program_sees_its_calls(sonde, compile_for):
    run = launch(sonde, "openmpi", compile_for("openmpi", "calls.c", str(PROGRAMS / "mpi/tool.c")))
    assert run.stdout.count("the tool saw 10 sends") == 2
    assert calls_and_bytes(run.json["mpi"])["Send"] == EVERY_SHAPE["Send"]


@pytest.mark.parametrize("opened", [[], ["libmpi.so.40"]])
def test_stubs_and_probes_for_mpi_behave_as_they_do_bare(sonde, build, opened):
    need("mpicc.openmpi")
    stubs = build("mpi/stubs.c", "gcc -shared -fPIC {src} -o {exe}")
    program = build("mpi/serial.c", f"gcc {{src}} -o {{exe}} {stubs} -ldl")
    run = sonde.profile(program, *opened)
    assert run.stdout == subprocess.check_output([program, *opened], text=True) == "7 0 0\n"
    assert run.json["mpi"] == []
    assert run.json["ranks"][0]["mpi_s"] is None


ONLY_USE_REQUESTS = ("Cancel", "Pready", "Parrived")


def test_the_table_agrees_with_the_standard_prototypes():
    need(MPIS["standard-abi"].cc)
    header = subprocess.check_output(["gcc", "-E", "-P", MPICH_5 / "include/mpi_abi.h"], text=True)
    prototypes = dict(re.findall(r"\bint MPI_(\w+)\s*\(([^)]*)\)", header))
    macro = "-DFUNCTION(name, role, reach, letters)=@name letters"
    table = subprocess.check_output(
        ["gcc", "-E", "-P", macro, ROOT / "src/channel/mpi_functions.h"], text=True
    )
    count, counts = r"(int|MPI_Count) \w*count$", r"const (int|MPI_Count) \w*counts\[\]"
    one_type, types = r"MPI_Datatype \w+$", r"const MPI_Datatype \w+\[\]"
    kinds = {"n": count, "m": count, "N": counts, "M": counts, "t": one_type, "u": one_type, "T": types}
    kinds |= {"U": types, "b": r".*void ?\* ?(send|recv)buf", "c": "MPI_Comm comm", "d": "int dest", ".": ""}
    kinds |= {
        "r": "int (root|source|dest|target_rank)",
        "R": "int root",
        "p": "int partitions",
        "s": "MPI_Status",
    }
    kinds |= dict.fromkeys("qw", "(const )?MPI_Request") | {"o": r"MPI_Request \*", "v": r"MPI_Request \w+$"}
    kinds |= {"e": "int source", "g": "MPI_Message", "f": r"int \*flag", "k": r"int \*outcount"}
    kinds |= {"i": r"int (\*inde?x|array_of_indices)", "S": r"MPI_Status \*?array_of_statuses"}
    rows = re.findall(r"@(\w+) ([^@]*)", table)
    assert len(rows) > 300
    for name, literals in rows:
        letters = re.sub(r'["\s]', "", literals)
        parameters = [" ".join(each.split()) for each in prototypes[name].split(",") if each != "void"]
        assert len(letters) == len(parameters) or name == "Pcontrol", name
        for letter, parameter in zip(letters, parameters):
            assert re.match(kinds[letter], parameter), f"{name}: {letter} is {parameter}"
            assert letter != "." or "MPI_Request" not in parameter or name.startswith(ONLY_USE_REQUESTS), name
            assert letter not in "nmNM" or ("MPI_Count" in parameter) == (
                name.endswith("_c") or "p" in letters
            )


@pytest.mark.parametrize("way", ["work", "poll"])
def test_uneven_work_is_traced_to_its_rank_and_code(sonde, compile_for, way, monkeypatch):
    monkeypatch.setenv("OMPI_MCA_mpi_yield_when_idle", "0")  # a poll that yields gets no samples under load
    # A sixth of so brief a call is its wrapper, and 150 samples cannot tell that from a fifth.
    if way == "poll":
        monkeypatch.setenv("SONDE_RATE", "4000")
    run = launch(sonde, "openmpi", compile_for("openmpi", "uneven.c"), way)
    idle, busy = run.json["ranks"]
    assert [idle["rank"], busy["rank"]] == [0, 1]
    assert busy["work_s"] == pytest.approx(0.8, abs=0.1)
    assert sum(row["time_s"] for row in run.json["mpi"]) == pytest.approx(idle["mpi_s"] + busy["mpi_s"], 1e-3)
    if way == "poll":
        assert run.seconds("MPI_Test") > 0.05
        timed = next(row["time_s"] for row in run.json["mpi"] if row["function"] == "MPI_Test")
        assert timed > 0.8 * run.seconds("MPI_Test")
        return
    balance = run.json["balance"]
    assert (balance["slowest_rank"], balance["cause"], balance["caller"]) == (1, "work", "extra_work")
    assert balance["saving_s"] == pytest.approx((busy["compute_s"] - idle["compute_s"]) / 2, abs=1e-3)
    assert idle["work_s"] == pytest.approx(0.2, abs=0.1)
    burn = next(row for row in run.json["functions"] if row["name"] == "burn")
    assert (burn["rank_min_s"], burn["rank_max_s"]) == pytest.approx((0.2, 0.8), abs=0.1)
    assert "The others wait for rank 1, which has more work" in run.stderr
    assert not re.search("opal_progress|Waits", run.stderr)

    alone = json.loads(run.report("--json", "--rank", "0"))
    assert [row["rank"] for row in alone["ranks"]] == [0]
    assert "extra_work" not in {row["name"] for row in alone["functions"]}
    assert alone["user_s"] < run.json["user_s"]
    assert calls_and_bytes(alone["mpi"])["Allreduce"] == (1, 4)
    for ranks, complaint in [("7", "no rank 7, only 0–1"), ("1-", "not a list of ranks")]:
        assert complaint in sonde("report", run.profile, "--rank", ranks).stderr


def site_of(run, function):
    return next(row for row in run.json["mpi_sites"] if row["function"] == function)


@pytest.mark.alone
def test_ranks_that_take_turns_at_being_late(sonde, compile_for):
    run = launch(sonde, "mpich", compile_for("mpich", "steps.c"), "turns")
    site, balance = site_of(run, "MPI_Allreduce"), run.json["balance"]
    assert site["waiting_s"] == pytest.approx(0.6, abs=0.2)
    assert site["transfer_s"] < 0.02
    assert (balance["cause"], balance["line"]) == ("steps", line_of("mpi/steps.c", "the work"))
    assert balance["saving_s"] == pytest.approx(0.3, abs=0.1)
    assert "take turns at being late" in run.stderr


@pytest.mark.alone
def test_large_messages_are_transfer(sonde, compile_for):
    run = launch(sonde, "openmpi", compile_for("openmpi", "steps.c"), "transfers")
    site = site_of(run, "MPI_Alltoall")
    assert site["waiting_s"] + site["transfer_s"] == pytest.approx(site["time_s"], abs=1e-4)
    assert site["waiting_s"] < 0.3 * site["time_s"]
    assert "rank-imbalance" not in run.stderr


@pytest.mark.parametrize("naps", [[], ["naps"]])
def test_a_manager_is_no_imbalance(sonde, compile_for, naps):
    run = launch(sonde, "openmpi", compile_for("openmpi", "steps.c"), "manager", *naps)
    assert (run.json["balance"]["manager_rank"], run.json["balance"]["cause"]) == (0, None)
    assert "rank-imbalance" not in run.stderr
    if naps:
        computing_s, blocked_s = map(float, re.search(r"^  0 +(\S+) +(\S+)", run.stderr, re.M).groups())
        assert blocked_s > max(0.4, computing_s)
        for width in (20, 30, 40, 50):
            summary = sonde("report", run.profile, env=os.environ | {"COLUMNS": str(width)}).stdout
            assert re.findall(r"^  ([01]) +\d", summary, re.M) in ([], ["0", "1"]), summary
    else:
        assert site_of(run, "MPI_Recv")["waiting_s"] > 0.5


@pytest.mark.parametrize(("how", "words"), [("crash", "SIGSEGV"), ("exit", "exit 3")])
def test_the_rank_that_failed_first_is_named(sonde, compile_for, how, words):
    run = launch(sonde, "openmpi", compile_for("openmpi", "steps.c"), how, status=None)
    assert f"Rank 1 failed first: {words}." in run.report()
    assert [row["failed_first"] for row in run.json["ranks"]] == [False, True]
    crashes = [(row["rank"], row["line"]) for row in run.json["crashes"]]
    assert crashes == ([(1, line_of("mpi/steps.c", "the crash"))] if how == "crash" else [])


@pytest.mark.alone
def test_a_rank_that_sleeps_is_told_from_one_that_works(sonde, compile_for):
    run = launch(sonde, "mpich", compile_for("mpich", "uneven.c"), "sleep")
    assert site_of(run, "MPI_Allreduce")["late_ranks"] == "1"
    balance = run.json["balance"]
    line = line_of("mpi/uneven.c", "the sleep")
    assert (balance["slowest_rank"], balance["cause"], balance["line"]) == (1, "blocked", line)


@pytest.mark.alone
def test_a_rank_that_loses_its_core_is_told_from_one_that_works(sonde, compile_for):
    need("taskset")
    cores = sorted(os.sched_getaffinity(0))[:2]
    if len(cores) < 2:
        pytest.skip("there is only one core")
    program = compile_for("mpich", "uneven.c")
    # The kernel may share a core between sessions first, and it moves all other work to rank 0's core.
    spin = ["taskset", "-c", str(cores[1]), "sh", "-c", "while :; do :; done"]
    rivals = [subprocess.Popen(spin, start_new_session=True) for _ in range(10)]
    try:
        path = sonde.new_profile_path()
        prefix = ["mpirun.mpich", "-n", 2, "-bind-to", f"user:{cores[0]},{cores[1]}"]
        result = sonde("-o", path, program, "even", prefix=prefix)
    finally:
        for rival in rivals:
            rival.kill()
            rival.wait()
    assert "The others wait for rank 1, which lost its core" in result.stderr
    assert [row["cores"] for row in Run(sonde, path, 0, "", "").json["ranks"]] == list(map(str, cores))


def test_a_hung_job_is_grouped_by_where_its_ranks_are(sonde, compile_for):
    meeting, hang = (line_of("mpi/uneven.c", comment) for comment in ["the meeting", "the hang"])
    wanted = f"  ranks 0, 2–3 in MPI_Allreduce at uneven.c:{meeting}\n  rank 1 at uneven.c:{hang} ("
    with started(sonde, "mpirun.mpich", "-n", "4", compile_for("mpich", "uneven.c"), "hang") as (job, run):
        try:
            wait_until(lambda: "Now\n" + wanted in sonde("report", run.profile).stdout)
        finally:
            job.send_signal(signal.SIGTERM)
            job.communicate(timeout=20)
    assert "Last seen\n" + wanted in run.report()
    # A call that never returned has its time all the same.
    timed = next(row["time_s"] for row in run.json["mpi"] if row["function"] == "MPI_Allreduce")
    assert timed > 0.8 * run.seconds("MPI_Allreduce") > 0


def test_an_abort_is_placed(sonde, compile_for):
    run = sonde.profile("mpirun.openmpi", "-n", "2", compile_for("openmpi", "uneven.c"), "abort", status=3)
    assert "rank 1 in MPI_Abort at uneven.c:" in run.report()


def test_launchers_and_progress_threads_are_not_blamed_for_waits(sonde, compile_for):
    run = sonde.profile(
        "sh", "-c", f"mpirun.openmpi -n 1 sleep 0.5; {compile_for('openmpi', 'uneven.c')} even"
    )
    polls = [row for row in run.json["waits"] if row["state"] == "poll" and row["time_s"] > 0.1]
    assert polls
    assert not any(row["delay_s"] for row in polls)


@pytest.mark.alone
def test_lammps_makes_the_calls_that_it_is_known_to(sonde):
    need("lmp")
    melt = Path("/usr/share/lammps/examples/melt/in.melt").read_text()
    (sonde.folder / "in.melt").write_text(re.sub(r"(?m)^run\s.*", "run 2500", melt))
    run = launch(sonde, "openmpi", "lmp", "-in", "in.melt")
    known = {"Send": 10130, "Irecv": 10130, "Wait": 10130, "Sendrecv": 378, "Allreduce": 315, "Bcast": 64}
    for rank in "01":
        counted = calls_and_bytes(json.loads(run.report("--mpi", "--json", "--rank", rank)))
        assert {name: counted[name][0] for name in known} == known
    counted = calls_and_bytes(run.json["mpi"])
    assert counted["Irecv"] == counted["Send"]


def test_a_region_narrows_the_calls(sonde, compile_for):
    run = launch(sonde, "openmpi", compile_for("openmpi", "regions.c", LINK))
    assert (regions_of(run)["halo"]["calls"], regions_of(run)["halo"]["threads"]) == (600, 2)
    for region, calls in {None: 4200, "solve": 3000, "halo": 1800, "step 7": 2}.items():
        rows = json.loads(run.report("--mpi", "--json", *(["--region", region] if region else [])))
        assert calls_and_bytes(rows)["Barrier"][0] == calls
    ranks = json.loads(run.report("--ranks", "--json", "--region", "solve"))
    inside_s = sum(row["compute_s"] + row["mpi_s"] for row in ranks)
    assert inside_s == pytest.approx(regions_of(run)["solve"]["total_s"], abs=1e-4)
