"""Jobs with a known fault, and how to follow the advice that they get. The tests use them too."""

import json
import re
import shutil
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from platform import machine
from typing import Any

from benchlib.command import ROOT, Command, Unmeasured, command
from benchlib.mpi import ON_THIS_HOST_ONLY, OPEN_MPI
from benchlib.profilers import SONDE_PATH
from benchlib.slow_disk import mounted

PROGRAMS = ROOT / "tests/programs/findings"
PYTHON = ROOT / ".deps/science/bin/python"
OPENBLAS = ROOT / ".deps/openblas/lib"

Start = Callable[[], Command]
Follow = Callable[[Command, str], Command]


def build(source: str, *flags: str, compiler: str = "cc") -> None:
    command(compiler, PROGRAMS / source, "-o", "job", *flags, "-lm").output()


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


def ranks(case: str, count: int = 2, source: str = "ranks.c", **variables: str) -> Start:
    def start() -> Command:
        build(source, "-O2", "-g", "-fopenmp", compiler="mpicc.openmpi")
        return command(OPEN_MPI, "-n", count, "./job", case, **ON_THIS_HOST_ONLY | variables)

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
    for number in range(60):
        (packages / f"part{number}.py").touch()
    command("tar", "-cf", "store/env.tar", "-C", "store", "env").output()
    script = "import sys; sys.path.insert(0, sys.argv[1]); [__import__(f'part{i}') for i in range(60)]"
    return command(sys.executable, "-B", "-c", script, "slow/env/site-packages")


def unpack(job: Command, advice: str) -> Command:
    if "tar -xf" not in advice:
        raise Unmeasured(f"the advice is not to unpack an archive, but: {advice}")
    return command("sh", "-c", 'tar -xf slow/env.tar && exec "$@"', "-", *job.words[:-1], "env/site-packages")


def one_writer() -> Command:
    build("../files/ranks.c", "-O2", "-g", compiler="mpicc.mpich")
    return command("mpirun.mpich", "-n", 2, "./job", "gathered", "slow", **ON_THIS_HOST_ONLY)


def python(case: str, threads: int = 1) -> Start:
    return lambda: command(PYTHON, PROGRAMS / "packages.py", case, OPENBLAS_NUM_THREADS=str(threads))


def r(case: str) -> Start:
    return lambda: command("Rscript", PROGRAMS / "packages.R", case, OPENBLAS_NUM_THREADS="1")


def make() -> Command:
    recipe = "\t@i=0; while [ $$i -lt 100000 ]; do i=$$((i + 1)); done\n"
    Path("Makefile").write_text(f"all: a b c d e f\na b c d e f:\n{recipe}")
    return command("make", MAKEFLAGS="")


def commands() -> Command:
    Path("job.sh").write_text(
        'if [ "$1" ]; then for i in $(seq 600); do echo $i.fq; done | cut -d. -f1\n'
        "else for i in $(seq 600); do echo $i.fq | cut -d. -f1; done; fi\n"
    )
    return command("bash", "job.sh")


def settings(job: Command, advice: str) -> Command:
    """Sets each variable that the advice names, and gives the launcher the option that it names."""
    variables = dict(re.findall(r"\b([A-Z_]{4,})=(\S*[^\s.,])", advice))
    option = re.search(r"the option (.*?)[,.]", advice)
    kept = {name: value for name, value in job.environment.items() if name != "GOMP_CPU_AFFINITY"}
    return Command([job.words[0], *(option[1].split() if option else []), *job.words[1:]], kept | variables)


def rebuild(job: Command, advice: str) -> Command:
    build("loops.c", "-g", *re.findall(r" (-[\w=-]+)", advice))
    return job


def edit(words: str) -> Follow:
    """The program has the change already, and the advice must ask for that one."""

    def follow(job: Command, advice: str) -> Command:
        if words not in advice:
            raise Unmeasured(f"the advice is not `{words}`, but: {advice}")
        return Command([*job.words, "repaired"], job.environment)

    return follow


@dataclass
class Outcome:
    report: Any
    rounds: int  # of a program that runs for a fixed time; otherwise 1

    def finding(self, rule: str) -> Any:
        return next((row for row in self.report["findings"] if row["id"] == rule), None)


def profile(job: Command) -> Outcome:
    shutil.rmtree("advised", ignore_errors=True)
    rounds = re.search(
        r"rounds (\d+)", command(SONDE_PATH, "-o", "advised", *job.words, **job.environment).output()
    )
    report = json.loads(command(SONDE_PATH, "report", "advised", "--json").output())
    return Outcome(report, int(rounds[1]) if rounds else 1)


@dataclass
class Remedy:
    rule: str
    name: str
    start: Start
    follow: Follow
    saves_cpu: bool = False  # and not wall time
    setting: Callable[[], AbstractContextManager[object]] = nullcontext

    def try_out(self) -> tuple[Outcome, Outcome]:
        """Profiles the job in the current folder, follows the advice, and profiles it again."""
        with self.setting():
            job = self.start()
            before = profile(job)
            if not (finding := before.finding(self.rule)):
                raise Unmeasured(f"{self.name} did not get {self.rule}, but {before.report['findings']}")
            return before, profile(self.follow(job, finding["advice"]))


IN_SCRIPTS = [
    Remedy("pandas-apply", "apply", python("apply"), edit("f(df) in place of df.apply(f, axis=1)")),
    Remedy("pandas-iterrows", "iterrows", python("iterrows"), edit("for row in df.itertuples()")),
    Remedy("growing-table", "concat", python("concat"), edit("pd.concat(pieces)")),
    Remedy("growing-table", "growing", r("growing"), edit("do.call(rbind, pieces)")),
    Remedy("growing-table", "vstack", python("vstack"), edit("np.vstack(pieces)")),
    Remedy("sparse-insert", "sparse", python("sparse"), edit("lil_matrix")),
    Remedy("polars-map", "map_elements", python("map_elements"), edit("as an expression")),
    Remedy("slow-compression", "compress", python("compress"), edit("compresslevel=1")),
    Remedy("small-tasks", "imap", python("imap"), edit("chunksize=100")),
    Remedy("dplyr-rowwise", "by_rows", r("by_rows"), edit("pmax")),
    Remedy("uneven-workers", "workers", r("workers"), edit("mc.preschedule = FALSE")),
    Remedy("heavy-imports", "unused_import", python("unused_import"), edit("move the import")),
    Remedy("heavy-imports", "many_starts", python("many_starts"), edit("Start the script once")),
]
IN_A_SHELL = Remedy("short-commands", "cut in a loop", commands, edit("`done | cut"))
BY_SETTINGS = [
    Remedy("oversubscribed", "a pool of processes", python("workers", 2), settings),
    Remedy("idle-pool", "NumPy and sleep", python("naps", 2), settings, saves_cpu=True),
    Remedy(
        "launcher-binding",
        "OpenMP under mpirun",
        ranks("shared_loop", 1, "threads.c", OMP_NUM_THREADS="2"),
        settings,
    ),
    Remedy("serial-make", "six commands", make, settings),
    Remedy("idle-cores", "one OpenMP thread", on_threads("shared_loop", 1), settings),
    Remedy(
        "shared-core", "two threads on core 0", on_threads("shared_loop", GOMP_CPU_AFFINITY="0"), settings
    ),
    Remedy("page-faults", "a large buffer", native("memory.c", "faulting"), settings),
    Remedy("reference-blas", "dgemm", on_reference_blas, settings),
]
# The tests of findings have these, with twins that must get no advice at all.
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
