"""Awkward but legitimate programs behave under sonde as they do bare, and are still profiled.

SONDE_TEST_STORMS says how often to repeat those that can fail by chance.
"""

import os
import platform
import shutil
import signal
import subprocess

import pytest

from harness import BUILD, PROGRAMS, SONDE, kernel_counts, need, started

UNSAMPLED = {"static_link.c", "exec_empty_env.c"}
AWKWARD = sorted(
    f"awkward/{path.name}"
    for path in (PROGRAMS / "awkward").iterdir()
    if path.suffix in (".c", ".f90") and path.name not in UNSAMPLED
)
HARM = ["exceptions.cpp", "own_unwinding.c", "signal_waiters.c", "own_sigurg.c", "small_signal_stack.c"]
HARM += ["registers.c", "coroutines.c", "generated_code.c", "spawning.c", "cancellation.c"]
HARM += ["shared_signal_stack.c", "old_signal_calls.c", "abandoned_signal_stack.c", "stacked_handlers.c"]
HARM += ["inherited_sigurg.c"]
STORMS = ["awkward/dlopen_storm.c", "awkward/fork_storm.c", "awkward/malloc_storm.c", "harm/own_unwinding.c"]
STORMS += ["harm/signal_storm.c"]
ORDINARY = "harm/ordinary.c"


def run_unharmed(sonde, *command, stderr="", options=(), **keywords):
    run = sonde.profile(*command, options=["--quiet", *options], **keywords)
    assert (run.stdout, run.stderr) == ("ok\n", stderr)
    assert run.json["complete"]
    return run


@pytest.mark.parametrize("name", AWKWARD + [f"harm/{name}" for name in HARM])
def test_native_programs(sonde, build, name):
    run = run_unharmed(sonde, build(name))
    assert max(row["self_s"] for row in run.json["functions"] if "hot_spot" in row["name"]) > 0.05
    # Those two do part of their work where no stack leads back to the thread's start.
    least_rooted = 25 if name in ("harm/coroutines.c", "harm/generated_code.c") else 97
    assert run.json["samples"]["rooted_percent"] >= least_rooted


def test_a_deep_stack_keeps_both_its_ends(sonde, build):
    run = run_unharmed(sonde, build("awkward/deep_recursion.c"))
    for name in ("main", "[deep stack shortened]", "descend", "hot_spot"):
        assert run.share(name) > 0.9


@pytest.mark.parametrize("name", STORMS)
def test_storms_at_a_high_rate(sonde, build, name):
    for _ in range(int(os.environ.get("SONDE_TEST_STORMS", "2"))):
        run = run_unharmed(sonde, build(name), options=["--rate", "5000"])
        shutil.rmtree(run.profile)


@pytest.mark.parametrize("name", ["python_pool_fork.py", "python_threads.py", "r_mclapply.R"])
def test_scripts(sonde, name):
    interpreter = "Rscript" if name.endswith(".R") else "python3"
    need(interpreter)
    run = run_unharmed(sonde, interpreter, PROGRAMS / "awkward" / name)
    assert run.json["samples"]["coverage_percent"] > 80


def test_the_eintr_program_does_fail_under_a_wall_clock_timer(build):
    preload = {"LD_PRELOAD": str(build("harm/wall_timer.c"))}
    result = subprocess.run(
        [build("awkward/blocking_calls.c")], env=preload, capture_output=True, check=False
    )
    assert b"was interrupted" in result.stdout


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86-64 can start a call again")
def test_on_an_old_kernel_an_interrupted_call_starts_again(sonde, build):
    need("setarch")
    program, old_kernel = build("harm/intruding_timer.c"), ["setarch", "--uname-2.6"]
    assert sonde.profile(program).stdout == "-1 -1 -1 -1\n"
    for refused in ("nothing", "perf_event_open"):
        run = sonde.profile(program, prefix=[build("launch/confined.c"), refused, *old_kernel])
        assert run.stdout == "0 0 0 0\n"
        assert run.seconds("hot_spot") == pytest.approx(0.1, abs=0.04)


@pytest.mark.parametrize("sanitizer", ["address", "thread", "undefined"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_programs_built_with_sanitizers(sonde, build, compiler, sanitizer):
    need(compiler, "setarch")
    program = build(ORDINARY, f"{compiler} -O1 -g -pthread -fsanitize={sanitizer} {{src}} -o {{exe}}")
    # Older sanitizers fail at random, even bare, with the wide address randomisation of newer kernels.
    assert run_unharmed(sonde, "setarch", "-R", program).seconds("hot_spot") > 0.08


def test_a_program_with_its_own_sanitizer_defaults_or_a_script_that_sets_them(sonde, build):
    defaults = 'const char *__asan_default_options(void) {{ return "detect_leaks=0"; }}'
    recipe = "gcc -O1 -g -pthread -fsanitize=address {src} -o {exe}"
    run_unharmed(sonde, "setarch", "-R", "env", "ASAN_OPTIONS=detect_leaks=0", build(ORDINARY, recipe))
    run_unharmed(sonde, "setarch", "-R", build(ORDINARY, f"echo '{defaults}' >own.c && {recipe} own.c"))


def test_go(sonde, build):
    need("go")
    run = run_unharmed(sonde, build("harm/busy.go"))
    assert run.json["user_s"] > 0.1


def test_go_can_always_preempt_its_loops(sonde, build):
    need("go")
    run_unharmed(sonde, "timeout", "30", build("harm/preempted.go"), options=["--rate", "10000"])


def test_a_child_that_is_forked_while_sigurg_is_held_back_is_sampled_once(sonde, build):
    run = run_unharmed(sonde, build("harm/own_sigurg.c"))
    assert run.seconds("work_in_child") == pytest.approx(0.1, abs=0.04)


def test_a_go_library_in_a_job_with_signal_stacks(sonde, build):
    need("go")
    library = build("harm/go_library.go")
    assert run_unharmed(sonde, build("harm/go_host.c"), library).seconds("hot_spot") > 0.05


def test_a_handler_on_an_alternate_stack_is_sampled(sonde, build):
    run = run_unharmed(sonde, build("harm/stacked_handlers.c"))
    assert run.seconds("work_in_handler") == pytest.approx(0.1, abs=0.04)
    assert run.seconds("work_after_jump") == pytest.approx(0.1, abs=0.04)


def test_a_child_that_is_forked_after_the_job_has_its_signal_stack_and_mask(sonde, build):
    with started(sonde, build("harm/late_daemon.c"), stdin=subprocess.PIPE) as (process, _):
        assert process.wait() == 0
        assert process.communicate()[0] == "ok\n"


def test_a_signal_with_no_room_for_its_frame_kills_as_it_does_bare(sonde, build):
    command = [build("harm/stacked_handlers.c"), "overflow"]
    assert subprocess.run(command, check=False).returncode == -signal.SIGSEGV
    sonde.profile(*command, status=-signal.SIGSEGV)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the program has i386 assembly")
@pytest.mark.parametrize("starter", [[], ["env"], ["sh", "-c"]])
@pytest.mark.parametrize("name", ["narrow", "script"])
def test_a_32_bit_program_gets_no_warning_from_its_loader(sonde, build, starter, name):
    need("/lib/ld-linux.so.2")
    program = build("harm/narrow.c")
    (sonde.folder / "script").write_text(f"#! {program} -x\n")
    (sonde.folder / "script").chmod(0o700)
    path = f"/nowhere:{program.parent}::{os.environ['PATH']}"
    run_unharmed(sonde, *starter, name, env=os.environ | {"PATH": path})


def test_a_program_that_is_replaced_by_a_32_bit_one_gets_no_warning_either(sonde, build):
    need("/lib/ld-linux.so.2")
    script = f"cp /bin/true tool && ./tool && ./tool && cp {build('harm/narrow.c')} tool && ./tool"
    run_unharmed(sonde, "sh", "-c", script)


def test_java(sonde, build):
    need("javac", "java")
    run = run_unharmed(sonde, "java", "-cp", build("harm/Busy.java").parent, "Busy")
    assert run.json["samples"]["coverage_percent"] > 60


def test_valgrind_which_has_no_vdso_and_lacks_some_instructions(sonde, build):
    """The agent's first stack pointer is not the kernel's there, which is no sign of an exec."""
    need("valgrind")
    run = run_unharmed(sonde, "valgrind", "-q", "--tool=none", build(ORDINARY))
    assert run.json["samples"]["count"]
    last_images = {row["pid"]: row for row in sorted(run.json["processes"], key=lambda row: row["start_s"])}
    assert not any(row["unsampled"] for row in last_images.values())


def test_another_allocator(sonde, build):
    bare = subprocess.run(["true"], env={"LD_PRELOAD": "libjemalloc.so.2"}, capture_output=True, check=True)
    if bare.stderr:
        pytest.skip("jemalloc is not installed")
    run = run_unharmed(sonde, build(ORDINARY), env=os.environ | {"LD_PRELOAD": "libjemalloc.so.2"})
    assert run.seconds("hot_spot") > 0.1


@pytest.mark.parametrize("order", ["{} $LD_PRELOAD", "$LD_PRELOAD {}"])
def test_another_preloaded_library_still_sees_its_calls(sonde, build, order):
    script = f'LD_PRELOAD="{order.format(build("harm/interposer.c"))}" exec "$0"'
    run = run_unharmed(sonde, "sh", "-c", script, build(ORDINARY), stderr="a thread starts\n" * 2)
    assert run.seconds("hot_spot") > 0.1


@pytest.mark.parametrize("order", ["{} $LD_PRELOAD", "$LD_PRELOAD {}"])
def test_another_preloaded_library_sees_who_opens_streams(sonde, build, order):
    script = f'LD_PRELOAD="{order.format(build("harm/stream_tracer.c"))}" exec "$0"'
    calls = "".join(
        f"{call} from streams\n" for call in ["fopen", "fdopen", "fclose", "fclose", "fopen", "fdopen"]
    )
    run_unharmed(sonde, "sh", "-c", script, build("harm/streams.c"), stderr=calls)


def test_a_thread_loses_little_of_its_stack(sonde, build):
    program = build("harm/stack_meter.c")
    bare, profiled = subprocess.check_output(program).split(), sonde.profile(program).stdout.split()
    assert max(int(ours) - int(its) for ours, its in zip(profiled, bare, strict=True)) < 1536


def test_a_low_limit_on_descriptors(sonde, build):
    run = run_unharmed(sonde, "sh", "-c", 'ulimit -n 4 && exec "$0"', build(ORDINARY))
    assert run.seconds("hot_spot") > 0.1
    assert run_unharmed(sonde, build(ORDINARY), prefix=["prlimit", "--nofile=16"]).seconds("hot_spot") > 0.1


@pytest.mark.parametrize("flags", [1, 2, 3, 7], ids=["current", "future", "both", "on-fault"])
@pytest.mark.parametrize("limit_kib", [1024, 8192], ids=["too-low", "usual"])
def test_mlockall_locks_what_it_does_bare(sonde, build, flags, limit_kib):
    command = [build("harm/locker.c"), str(flags), str(limit_kib)]
    error, *locked_kib = map(int, subprocess.check_output(command).split())
    run = sonde.profile(*command)
    # The loader and the arguments take a page or two more.
    assert list(map(int, run.stdout.split())) == [error, *(pytest.approx(kib, abs=64) for kib in locked_kib)]
    assert run.seconds("hot_spot") > 0.02


def test_mlockall_leaves_out_the_table_of_calls(sonde, build):
    command = [build("harm/locker.c", "gcc -O1 -pg -pthread {src} -o {exe}"), "3", "8192"]
    error, locked_kib, _ = map(int, subprocess.check_output(command, cwd=sonde.folder).split())
    figures = list(map(int, sonde.profile(*command).stdout.split()))
    assert figures[:2] == [error, pytest.approx(locked_kib, abs=64)]


def test_mlockall_under_a_sanitizer_still_does_nothing(sonde, build):
    program = build("harm/locker.c", "gcc -O1 -g -pthread -fsanitize=address {src} -o {exe}")
    assert sonde.profile("setarch", "-R", program, 3, 8192).stdout == "0 0 0\n"


@pytest.mark.parametrize("setter", ["itself", "shell", "site"])
def test_a_tight_limit_on_address_space(sonde, build, setter):
    need("prlimit")
    program = build("harm/filler.c")
    command, prefix = {
        "itself": ([program, "64"], []),
        "shell": (["sh", "-c", 'ulimit -v 65536 && "$0"', program], []),
        "site": ([program], ["prlimit", f"--as={64 << 20}"]),
    }[setter]
    run = sonde.profile(*command, prefix=prefix)
    assert int(run.stdout) >= int(subprocess.check_output(prefix + command)) - 3072
    assert run.seconds("hot_spot") > 0.02


def test_no_room_for_pending_signals(sonde, build):
    need("prlimit")
    run = run_unharmed(sonde, build(ORDINARY), prefix=["prlimit", "--sigpending=0"])
    assert run.json["user_s"] + run.json["system_s"] > 0.14
    assert "ulimit -i" in run.report()


def no_perf_events(build):
    return [build("launch/confined.c"), "perf_event_open"]


def in_container(sonde, build, hidden):
    container = build("harm/container.c")
    if subprocess.run([container, "", "true"], check=False).returncode:
        pytest.skip("namespaces cannot be made here")
    return run_unharmed(sonde, container, hidden, build(ORDINARY))


@pytest.mark.hardware
def test_a_container_without_the_agents_path(sonde, build):
    run = in_container(sonde, build, BUILD / "lib")
    assert run.json["user_s"] + run.json["system_s"] > 0.14
    assert run.seconds("hot_spot") > 0 if kernel_counts("task-clock") else run.json["unsampled"]


@pytest.mark.hardware
def test_a_container_with_pids_of_its_own(sonde, build):
    run = in_container(sonde, build, "")
    assert run.seconds("hot_spot") == pytest.approx(0.15, abs=0.04)
    assert run.json["user_s"] + run.json["system_s"] == pytest.approx(0.16, abs=0.03)
    assert sum(row["cpu_s"] for row in run.json["unsampled"]) < 0.02


def test_sonde_inside_sonde(sonde, build):
    outer = run_unharmed(sonde, SONDE, "--quiet", "-o", "inner.sonde", build(ORDINARY))
    assert "hot_spot" in sonde("report", "inner.sonde").stdout
    assert outer.json["user_s"] + outer.json["system_s"] > 0.14
    assert "nested" in [row["reason"] for row in outer.json["unsampled"]]


@pytest.mark.sanitize
@pytest.mark.parametrize("seed", range(4))
def test_a_job_that_scribbles_on_the_channel_does_not_crash_the_collector(sonde, build, seed):
    run = run_unharmed(sonde, build("harm/scribbler.c"), seed)
    assert run.json["user_s"] + run.json["system_s"] == pytest.approx(0.31, abs=0.05)
    assert "overwrote" in run.report()


@pytest.mark.sanitize
@pytest.mark.parametrize("seconds", [1.5, 9e4, 9e9])
def test_no_figure_of_a_damaged_record_is_more_than_there_was_time_for(sonde, build, seconds):
    run = run_unharmed(sonde, "sh", "-c", '"$0" "$1"; true', build("harm/bad_records.c"), seconds)
    most_s = run.json["wall_s"] * 9 / 8 + 0.05
    assert max(row["running_s"] for row in run.json["threads"]) <= most_s
    assert run.json["samples"]["cpu_s"] <= most_s
    most_s *= os.cpu_count()
    assert max(row["cpu_s"] for row in run.json["processes"]) <= most_s
    assert run.json["user_s"] + run.json["system_s"] <= most_s


@pytest.mark.parametrize(
    ("name", "reason", "share"), [("static_link.c", "static", 1), ("exec_empty_env.c", "environment", 0.5)]
)
def test_a_process_that_the_agent_cannot_enter_still_counts(sonde, build, name, reason, share):
    run = run_unharmed(
        sonde, "sh", "-c", '"$0"; true', build(f"awkward/{name}"), prefix=no_perf_events(build)
    )
    [unsampled] = run.json["unsampled"]
    assert unsampled["reason"] == reason
    assert unsampled["cpu_percent"] == pytest.approx(100 * share, abs=25)
    assert run.json["samples"]["unexplained_percent"] == pytest.approx(100 * share, abs=8)
    assert run.json["memory_bytes"]["mean"] > 500_000
    assert unsampled["remedy"] in " ".join(run.report().split())


def test_a_static_command_counts_to_its_very_end(sonde, build):
    report = run_unharmed(sonde, build("awkward/static_link.c"), prefix=no_perf_events(build)).json
    assert report["unsampled"][0]["cpu_s"] == pytest.approx(report["user_s"] + report["system_s"], abs=0.003)
