"""Jobs with a known fault, and how to follow the advice that they get. The tests use them too."""

import re
import shutil
import sys
from contextlib import AbstractContextManager
from pathlib import Path
from platform import machine

from benchlib.command import ROOT, Command, command
from benchlib.following import (
    CPU_TIME,
    MEMORY,
    RESERVED_MEMORY,
    TIME_WITHOUT_LINES,
    Remedy,
    Start,
    edit,
    expect,
    quoted,
    settings,
)
from benchlib.gpu_remedies import RECORDED
from benchlib.mpi import ON_THIS_HOST_ONLY, OPEN_MPI
from benchlib.slow_disk import mounted

PROGRAMS = ROOT / "tests/programs/findings"
PYTHON = ROOT / ".deps/science/bin/python"
OPENBLAS = ROOT / ".deps/openblas/lib"
INTEL_MPI = ROOT / ".deps/impi/bin/mpiexec"
JULIA = ROOT / ".deps/julia/bin/julia"


def build(source: str, *flags: str, compiler: str = "cc") -> None:
    """As ./job. Many remedies share a build."""
    kept = Path("_".join([compiler, source, *flags]).replace("/", "_"))
    if not kept.exists():
        command(compiler, PROGRAMS / source, "-o", kept, *flags, "-lm").output()
    shutil.copy(kept, "job")


def native(source: str, case: str, *flags: str, **variables: str) -> Start:
    def start() -> Command:
        build(source, *flags or ("-O2", "-g"))
        return command("./job", case, **variables)

    return start


def on_threads(case: str, threads: int = 2, **variables: str) -> Start:
    return native("threads.c", case, "-O2", "-g", "-fopenmp", OMP_NUM_THREADS=str(threads), **variables)


def on_reference_blas() -> Command:
    folder = f"/usr/lib/{machine()}-linux-gnu/blas"
    build("product.c", "-O2", "-g", f"{folder}/libblas.so.3")
    return command("./job", LD_LIBRARY_PATH=f"{folder}:{OPENBLAS}", OPENBLAS_NUM_THREADS="1")


def ranks(case: str) -> Start:
    def start() -> Command:
        build("ranks.c", "-O2", "-g", compiler="mpicc.openmpi")
        return command(OPEN_MPI, "-n", 2, "./job", case, **ON_THIS_HOST_ONLY)

    return start


def fortran_records(case: str) -> Start:
    def start() -> Command:
        build("../files/records.f90", "-O2", "-g", compiler="gfortran")
        return command("./job", case)

    return start


def slow_disk() -> AbstractContextManager[Path]:
    flags = command("pkg-config", "--cflags", "--libs", "fuse3").output().split()
    command("cc", PROGRAMS / "../files/slow_disk.c", "-o", "slow_disk", *flags).output()
    return mounted(Path("slow_disk").resolve(), Path.cwd())


def file_fault(case: str) -> Start:
    return lambda: command(sys.executable, "-I", PROGRAMS / "../files/faults.py", case, "slow")


def slow_imports() -> Command:
    packages = Path("store/env/site-packages")
    packages.mkdir(parents=True)
    for number in range(90):
        (packages / f"part{number}.py").touch()
    command("tar", "-cf", "store/env.tar", "-C", "store", "env").output()
    script = "import sys; sys.path.insert(0, sys.argv[1]); [__import__(f'part{i}') for i in range(90)]"
    return command(sys.executable, "-B", "-c", script, "slow/env/site-packages")


def unpack(job: Command, advice: str) -> Command:
    expect("tar -xf", advice)
    return command("sh", "-c", 'tar -xf slow/env.tar && exec "$@"', "-", *job.words[:-1], "env/site-packages")


def one_writer() -> Command:
    build("../files/ranks.c", "-O2", "-g", compiler="mpicc.mpich")
    return command("mpirun.mpich", "-n", 2, "./job", "gathered", "slow", **ON_THIS_HOST_ONLY)


def python(case: str, threads: int = 1) -> Start:
    return lambda: command(PYTHON, PROGRAMS / "packages.py", case, OPENBLAS_NUM_THREADS=str(threads))


def r(case: str) -> Start:
    return lambda: command("Rscript", PROGRAMS / "packages.R", case, OPENBLAS_NUM_THREADS="1")


def make() -> Command:
    recipe = "\t@i=0; while [ $$i -lt 160000 ]; do i=$$((i + 1)); done\n"
    Path("Makefile").write_text(f"all: a b c d e f\na b c d e f:\n{recipe}")
    return command("make", MAKEFLAGS="")


def commands() -> Command:
    Path("job.sh").write_text(
        'if [ "$1" ]; then for i in $(seq 600); do echo $i.fq; done | cut -d. -f1\n'
        "else for i in $(seq 600); do echo $i.fq | cut -d. -f1; done; fi\n"
    )
    return command("bash", "job.sh")


def rebuild(job: Command, advice: str) -> Command:
    build("loops.c", "-g", *re.findall(r" (-[\w=-]+)", advice))
    return job


def add_flag(job: Command, advice: str) -> Command:
    build("loops.c", "-O2", *re.findall(r"Add (-\w+)", advice))
    return job


def compressing() -> Command:
    return command("sh", "-c", "seq 500000 | xz -9 > numbers.xz")


def change_compressor(job: Command, advice: str) -> Command:
    return command(*job.words[:-1], job.words[-1].replace("-9", quoted(advice)))


def searching() -> Command:
    Path("job.py").write_text(
        'wanted = [f"read{number}" for number in range(300000)]\n'
        "for name in map(str, range(500)):\n"
        "    found = name in wanted\n"
    )
    return command(PYTHON, "job.py")


def search_a_set(job: Command, advice: str) -> Command:
    making, test = advice.split("`")[1::2]
    script = Path("job.py").read_text().replace("in wanted", test)
    Path("job.py").write_text(script.replace("\nfor", f"\n{making}\nfor"))
    return job


def dispatching() -> Command:
    Path("job.jl").write_text((PROGRAMS / "../generated/dispatch.jl").read_text())
    return command(JULIA, "job.jl")


def make_constant(job: Command, advice: str) -> Command:
    expect("Make the globals on this line const", advice)
    Path("job.jl").write_text("const " + Path("job.jl").read_text())
    return job


def given_mib(case: str, size: int) -> Start:
    return native("memory.c", case, SLURM_CPUS_ON_NODE="1", SLURM_MEM_PER_NODE=str(size))


def ask_for_it(job: Command, advice: str) -> Command:
    (size,) = re.findall(r"--mem=(\d+)M", advice)
    return Command(job.words, job.environment | {"SLURM_MEM_PER_NODE": size})


def under_ulimit() -> Command:
    return command("prlimit", f"--data={60 << 20}", *native("memory.c", "filling")().words)


def bound_by(launcher: object, **variables: str) -> Start:
    def start() -> Command:
        job = on_threads("shared_loop")()
        return command(launcher, "-n", 1, *job.words, **ON_THIS_HOST_ONLY | job.environment | variables)

    return start


def under_another_mpi() -> Command:
    build("ranks.c", "-O2", "-g", compiler="mpicc.mpich")
    return command(OPEN_MPI, "-n", 2, "./job", "shared", **ON_THIS_HOST_ONLY)


def own_launcher(job: Command, advice: str) -> Command:
    expect("mpirun of the MPI that it was built with; ldd", advice)
    launcher = "mpirun.mpich" if "libmpich" in command("ldd", "job").output() else OPEN_MPI
    return command(launcher, *job.words[1:], **job.environment)


def has_counters() -> bool:
    return any(Path("/sys/bus/event_source/devices").glob("*/events/cache?misses"))


def chasing() -> Command:
    return command("--counters", "cache", *native("memory.c", "chasing")().words)


IN_SCRIPTS = [
    Remedy("pandas-apply", "apply", python("apply"), edit("f(df) in place of df.apply(f, axis=1)")),
    Remedy("pandas-iterrows", "iterrows", python("iterrows"), edit("for row in df.itertuples()")),
    Remedy("growing-table", "concat", python("concat"), edit("pd.concat(pieces)")),
    Remedy("growing-table", "growing", r("growing"), edit("do.call(rbind, pieces)")),
    Remedy("growing-table", "vstack", python("vstack"), edit("np.vstack(pieces)")),
    Remedy("sparse-insert", "sparse", python("sparse"), edit("lil_matrix")),
    Remedy("polars-map", "map_elements", python("map_elements"), edit("as an expression")),
    Remedy("slow-compression", "compress", python("compress"), edit("compresslevel=1")),
    Remedy("one-at-a-time", "cells", python("cells"), edit("df['c'] = df.a * df.b")),
    Remedy("table-scan", "query", python("query"), edit("ON your_table(name)")),
    Remedy("small-tasks", "imap", python("imap"), edit("chunksize=100")),
    Remedy("dplyr-rowwise", "by_rows", r("by_rows"), edit("pmax")),
    Remedy("uneven-workers", "workers", r("workers"), edit("mc.preschedule = FALSE")),
    Remedy("heavy-imports", "unused_import", python("unused_import"), edit("move the import")),
    Remedy("heavy-imports", "many_starts", python("many_starts"), edit("Start the script once")),
]
# Afterwards these get no advice at all.
OF_WHOLE_JOBS = [
    Remedy("short-commands", "cut in a loop", commands, edit("`done | cut")),
    Remedy("slow-compressor", "xz -9", compressing, change_compressor),
    Remedy("list-search", "names in a list", searching, search_a_set),
    Remedy("ranks-not-connected", "MPICH under Open MPI", under_another_mpi, own_launcher),
]
FOR_RESOURCES = [
    Remedy("near-memory-limit", "one array", given_mib("filling", 100), edit("in parts"), MEMORY),
    Remedy("failed-allocation", "under ulimit -d", under_ulimit, edit("in parts"), MEMORY),
    Remedy("allocation", "--mem=4000M", given_mib("filling", 4000), ask_for_it, RESERVED_MEMORY),
    Remedy("no-debug-info", "no -g", native("loops.c", "recurrence", "-O2"), add_flag, TIME_WITHOUT_LINES),
]
BY_SETTINGS = [
    Remedy("oversubscribed", "a pool of processes", python("workers", 2), settings),
    Remedy("idle-pool", "NumPy and sleep", python("naps", 2), settings, CPU_TIME),
    Remedy("launcher-binding", "Open MPI", bound_by(OPEN_MPI), settings),
    Remedy("serial-make", "six commands", make, settings),
    Remedy("idle-cores", "one OpenMP thread", on_threads("shared_loop", 1), settings),
    Remedy(
        "shared-core", "two threads on core 0", on_threads("shared_loop", GOMP_CPU_AFFINITY="0"), settings
    ),
    Remedy("page-faults", "a large buffer", native("memory.c", "faulting"), settings),
    Remedy("reference-blas", "dgemm", on_reference_blas, settings),
]
OTHER_LAUNCHERS = [
    Remedy("launcher-binding", "MPICH", bound_by("mpirun.mpich", HYDRA_BINDING="core"), settings),
    Remedy("launcher-binding", "Intel MPI", bound_by(INTEL_MPI, I_MPI_PIN_DOMAIN="1"), settings),
]
# The tests of findings, and of Julia, have these with their twins.
BY_EDITS = [
    Remedy("unoptimised-build", "-O0", native("loops.c", "scalar", "-g"), rebuild),
    Remedy("scalar-hot-loop", "axpy", native("loops.c", "scalar"), rebuild),
    Remedy("scalar-hot-loop", "a sum", native("loops.c", "reduction"), rebuild),
    Remedy("strided-access", "columns", native("loops.c", "strided"), edit("Reorder the loops")),
    Remedy("division-heavy", "one divisor", native("loops.c", "division"), edit("reciprocal")),
    Remedy("maths-heavy", "pow", native("loops.c", "powers"), edit("use sqrt")),
    Remedy("allocator-heavy", "malloc in a loop", native("memory.c", "allocating"), edit("Allocate once")),
    Remedy("copy-heavy", "memcpy in a loop", native("memory.c", "copying"), edit("swap buffers")),
    Remedy("small-io", "fflush in a loop", native("memory.c", "writing"), edit("flush")),
    Remedy("memory-growth", "a leak", given_mib("growing", 300), edit("Call free()"), MEMORY),
    Remedy("dynamic-dispatch", "a global in Julia", dispatching, make_constant),
    Remedy("reopen-loop", "a Fortran log", fortran_records("reopen"), edit("Open the file once")),
    Remedy("text-format", "a Fortran array", fortran_records("text"), edit("unformatted")),
    Remedy("serial-phase", "OpenMP", on_threads("serial"), edit("parallel too")),
    Remedy("openmp-imbalance", "an uneven loop", on_threads("uneven_loop"), edit("schedule(dynamic)")),
    Remedy("lock-contention", "a shared sum", on_threads("locking"), edit("own copy")),
    Remedy("interpreter-loop", "Python", python("loop"), edit("whole NumPy arrays")),
    Remedy("gil-contention", "two threads", python("threads"), edit("ProcessPoolExecutor")),
    Remedy("gc-heavy", "many lists", python("garbage"), edit("gc.disable()")),
    Remedy("rank-imbalance", "one slow rank", ranks("uneven"), edit("Divide this work")),
    Remedy("rank-imbalance", "ranks late in turn", ranks("turns"), edit("each step's work evenly")),
    Remedy("small-messages", "one number a call", ranks("sums"), edit("in one call")),
]
ON_A_SLOW_DISK = [
    Remedy(rule, f"{name}, on FUSE", start, follow, setting=slow_disk)
    for rule, name, start, follow in [
        ("many-files", "250 files", file_fault("many-files"), edit("zip archive")),
        ("sync-loop", "a log", file_fault("syncs"), edit("fsync once")),
        ("small-requests", "records", file_fault("small-requests"), edit("buffering=1 << 20")),
        ("repeated-reads", "a table", file_fault("repeated-reads"), edit("keep the data in memory")),
        ("shared-imports", "60 modules", slow_imports, unpack),
        ("one-rank-io", "two ranks", one_writer, edit("write its own part")),
    ]
]
ANYWHERE = [*IN_SCRIPTS, *OF_WHOLE_JOBS, *BY_SETTINGS, *BY_EDITS, *ON_A_SLOW_DISK, *FOR_RESOURCES, *RECORDED]
WITH_COUNTERS = [Remedy("cache-misses", "a shuffled list", chasing, edit("work in tiles"))]
