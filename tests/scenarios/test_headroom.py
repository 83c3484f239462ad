"""Sonde leaves the job its limits and its signal masks, and takes no sample that could kill it."""

import platform
import shutil
import subprocess

import pytest

from harness import control_group, need
from linking import LINK, regions_of

X86_ONLY = pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86-64 can start a call again")


def words_of(run):
    return " ".join(run.report().split())


def test_a_guard_page_inside_the_stack_is_never_read(sonde, build):
    run = sonde.profile(build("harm/guarded_stack.c"))
    assert run.stdout == "ok\n"
    assert run.seconds("misdescribed") > 0


def test_unwind_tables_that_cannot_be_read_cost_only_the_callers(sonde, build):
    run = sonde.profile(build("harm/hidden_tables.c"))
    assert run.stdout == "ok\n"
    assert run.seconds("unwalkable") > 0


def test_thousands_of_threads_add_few_mappings_and_are_sampled(sonde, build):
    command = [build("harm/many_threads.c"), "4000"]
    run = sonde.profile(*command)
    assert int(run.stdout) - int(subprocess.check_output(command)) < 700
    assert run.seconds("last_thread") > 0


def run_under_limit(sonde, build, limit, thread_count):
    need("prlimit")
    command = ["prlimit", limit, build("harm/many_threads.c"), str(thread_count)]
    subprocess.run(command, check=True, capture_output=True)
    run = sonde.profile(*command)
    assert run.seconds("main") > 0
    return run


@pytest.mark.parametrize("limit", [f"--data={32 << 20}", f"--as={72 << 20}"])
def test_near_a_limit_on_memory_fewer_threads_are_sampled(sonde, build, limit):
    run = run_under_limit(sonde, build, limit, 200)
    assert run.seconds("last_thread") < 0.04  # of 0.05; past 0.02 it may be sampled from outside
    assert "ulimit -v and -d" in words_of(run)


@pytest.mark.alone
def test_the_job_keeps_room_for_timers_of_its_own(sonde, build):
    """All of a user's processes count against this limit, so no other test may have thousands of threads."""
    assert "ulimit -i" in words_of(run_under_limit(sonde, build, "--sigpending=1000", 1100))


@pytest.mark.parametrize(
    ("limit", "children", "words"), [(6, 5, "pids.max leaves room for 5"), (40, 32, "Saved in")]
)
def test_a_job_gets_the_processes_that_its_cgroup_allows(sonde, limit, children, words):
    with control_group("pids", {"pids.max": str(limit)}, {"pids.max": str(limit)}) as inside:
        result = sonde("dash", "-c", f"{'sleep 0.3 & ' * children} wait; echo ok", prefix=inside)
    assert result.stdout == "ok\n"
    assert words in result.stderr


@pytest.mark.parametrize("way", ["context", "syscall", "old", pytest.param("held", marks=X86_ONLY)])
def test_a_mask_that_is_set_without_sigprocmask_lets_no_sample_reach_the_job(sonde, build, way):
    run = sonde.profile(build("harm/hidden_masks.c"), way)
    assert run.stdout == "ok\n"
    assert (run.seconds("hot_spot") > 0) == (way != "held")


@pytest.mark.parametrize(
    ("way", "note"),
    [
        ("clock", "turned off the CPU's clock"),
        ("dispatch", "restricted their own system calls"),
        ("strict", "restricted their own system calls"),
        ("filter", "restricted their own system calls"),
        ("pointer", "replaced a thread's thread-local storage"),
    ],
)
def test_a_thread_whose_state_forbids_a_sample_lives(sonde, build, way, note):
    command = [build("harm/restricted.c"), way]
    if subprocess.run(command, check=False, capture_output=True).returncode == 77:
        pytest.skip("the kernel does not offer that state")
    run = sonde.profile(*command)
    assert run.stdout == "ok\n"
    assert run.seconds("hot_spot") > 0
    assert run.seconds("restricted_work") == 0
    assert note in words_of(run)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86-64 can turn its clock off")
def test_an_mpi_call_reads_no_clock_that_the_job_has_turned_off(sonde, build):
    need("mpicc.mpich")
    assert sonde.profile(build("harm/mpi_without_clock.c")).stdout == "ok\n"


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86-64 can turn its clock off")
def test_regions_read_no_clock_that_the_job_has_turned_off(sonde, build):
    run = sonde.profile(build("harm/regions_without_clock.c", f"gcc -O1 {{src}} -o {{exe}} {LINK}"))
    assert run.stdout == "ok\n"
    assert regions_of(run)["before"]["total_s"] >= 0.019


def test_a_system_call_from_an_ifunc_resolver(sonde, build):
    assert sonde.profile(build("harm/early_syscall.c")).stdout == "ok\n"


def test_dlopen_and_dlclose_make_no_more_system_calls_among_many_libraries(sonde, build):
    need("strace")
    program = build("harm/many_libraries.c")
    for number in range(301):
        shutil.copy(f"{program}.so", sonde.folder / f"{number}.so")

    def calls_among(count):
        run = sonde.profile("strace", "-o", "calls", program, count)
        assert run.stdout == "ok\n"
        return (sonde.folder / "calls").read_text().split("from here")[1].split("to here")[0].count("\n")

    # A sample can add a few. One call for each library would add 6,000.
    assert calls_among(300) < calls_among(1) + 300
    assert sonde.profile(program, 300).seconds("work_in_library") > 0


def test_a_range_that_the_job_unmapped_stays_free_on_a_crowded_core(sonde, build):
    assert sonde.profile(build("harm/keeps_a_gap.c")).stdout == "ok\n"
