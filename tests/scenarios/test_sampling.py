"""Programs whose time is divided in known ways read right, within the sampling error."""

import platform
import re

import pytest

from harness import line_of, need_event, sampling_error

SPLITS = "sampling/splits.c"


def test_sixty_thirty_ten_by_function_and_by_line(sonde, build):
    run = sonde.profile(build(SPLITS), "functions")
    samples = run.json["samples"]
    lines = {row["line"]: row["self_s"] for row in run.json["lines"] if row["file"].endswith("splits.c")}
    for name, share in [("sixty", 0.6), ("thirty", 0.3), ("ten", 0.1)]:
        expected = pytest.approx(share, abs=sampling_error(share, samples["count"]))
        assert run.share(name, "self_s") == expected
        assert lines[line_of(SPLITS, name)] / samples["cpu_s"] == expected
    assert samples["rooted"] == samples["count"]
    assert samples["cpu_s"] == pytest.approx(run.json["user_s"] + run.json["system_s"], rel=0.02)


def assert_even_split(run, first, second):
    first_s, second_s = map(float, run.stdout.split())
    measured = run.seconds(first) / (run.seconds(first) + run.seconds(second))
    assert measured == pytest.approx(
        first_s / (first_s + second_s), abs=sampling_error(0.5, run.json["samples"]["count"])
    )


@pytest.mark.parametrize("mode", ["threads", "openmp", "c11"])
def test_one_thread_against_several(sonde, build, mode):
    assert_even_split(sonde.profile(build(SPLITS), mode), "first", "second")


# On a crowded core, threads take their turns just after a tick, and so hide from the next.
@pytest.mark.alone
def test_one_long_thread_against_thousands_of_short_ones(sonde, build):
    run = sonde.profile(build(SPLITS), "short-threads")
    assert len(run.json["threads"]) > 1000
    assert_even_split(run, "first", "second")


@pytest.mark.hardware
@pytest.mark.parametrize("arguments", [[1_700_000], [1_000_000, "short-threads"]], ids=["loop", "threads"])
def test_a_job_that_keeps_step_with_the_tick_on_a_crowded_core(sonde, build, arguments):
    need_event("unconfined-task-clock")
    run = sonde.profile(build("sampling/crowded.c"), 1.5, *arguments)
    seen_s = run.seconds("seventy") + run.seconds("thirty")
    error = sampling_error(0.7, seen_s / run.json["samples"]["period_s"])
    assert run.seconds("seventy") / seen_s == pytest.approx(0.7, abs=error)
    assert seen_s == pytest.approx(1.5, rel=0.25)


@pytest.mark.hardware
@pytest.mark.parametrize("options", [[], ["--rate", "100"]], ids=["usual", "slow"])
def test_time_in_the_kernel_on_a_crowded_core(sonde, build, options):
    need_event("unconfined-task-clock")
    run = sonde.profile(build("sampling/crowded.c"), 1.5, 20_000_000, "kernel", options=options)
    assert run.seconds("seventy") == pytest.approx(1.05, abs=0.25)
    assert run.seconds("thirty_in_kernel") == pytest.approx(0.45, abs=0.2)


def test_without_perf_events_the_error_of_a_crowded_job_covers_its_bias(sonde, build):
    refusing = [build("launch/confined.c"), "perf_event_open"]
    run = sonde.profile(build("sampling/crowded.c"), 0.5, 2_000_000, prefix=refusing)
    samples = run.json["samples"]
    off_s = abs(run.seconds("seventy") - 0.7 * 0.5)
    assert samples["error_percent"] > 100 * off_s / samples["cpu_s"]
    assert samples["error_percent"] > 20 + 100 / samples["count"] ** 0.5
    assert "crowded core" in " ".join(run.stderr.split())


@pytest.mark.parametrize("mode", ["long-calls", "short-calls"])
def test_system_calls_against_computing(sonde, build, mode):
    assert_even_split(sonde.profile(build(SPLITS), mode), "in_user", "in_kernel")


@pytest.mark.hardware
@pytest.mark.parametrize("mode", ["long-calls", "short-calls"])
def test_a_rate_above_the_tick(sonde, build, mode):
    need_event("task-clock")
    run = sonde.profile(build(SPLITS), mode, options=["--rate", "2000"])
    first_s, second_s = map(float, run.stdout.split())
    assert run.json["samples"]["count"] > 1400 * first_s
    # What the program measures also holds the cost of so many samples.
    assert run.seconds("in_user") == pytest.approx(first_s, rel=0.25)
    # The time in the kernel is still sampled on the tick.
    assert run.seconds("in_kernel") == pytest.approx(second_s, rel=0.4)


def test_a_rate_above_the_tick_falls_back_on_it_where_perf_events_are_refused(sonde, build):
    refusing = [build("launch/confined.c"), "perf_event_open"]
    run = sonde.profile(build(SPLITS), "alone", options=["--rate", "5000"], prefix=refusing)
    assert "perf_event_paranoid" in run.stderr
    assert run.seconds("first") == pytest.approx(0.6, abs=0.03)
    assert run.json["samples"]["count"] < 1000


@pytest.mark.alone
def test_a_rate_below_the_tick(sonde, build):
    run = sonde.profile(build(SPLITS), "alone", options=["--rate", "50"])
    assert run.json["samples"]["count"] == pytest.approx(30, abs=3)
    assert run.seconds("first") == pytest.approx(0.6, abs=0.05)


@pytest.mark.sanitize
@pytest.mark.parametrize("refused", ["nothing", "process_vm_readv"])
def test_libraries_that_take_turns_at_one_address_keep_their_own_names(sonde, build, refused):
    program = build("sampling/plugins.c")
    confined = [build("launch/confined.c"), refused]
    run = sonde.profile(program, "alpha", "beta", cwd=program.parent, prefix=confined)
    for name in ("alpha", "beta"):
        assert run.seconds(name) == pytest.approx(0.4, abs=0.06)
        assert {row["module"].rpartition("/")[2] for row in run.json["functions"] if row["name"] == name} == {
            f"lib{name}.so"
        }
    assert run.json["samples"]["rooted_percent"] >= 97


def test_a_library_with_no_start_up_code_is_found(sonde, build):
    program = build("sampling/plugins.c")
    run = sonde.profile(program, "bare", cwd=program.parent)
    assert run.seconds("bare") == pytest.approx(0.4, abs=0.06)


@pytest.mark.sanitize
def test_stacks_are_whole_through_every_kind_of_frame(sonde, build):
    run = sonde.profile(build("sampling/frames.c"))
    callers = ["under_signal", "realigned", "over_assembly", "in_vdso", "through_library", "never_returns"]
    for name in [*callers, "before_main"]:
        assert run.seconds(name) == pytest.approx(0.1, abs=0.035), name
    assert run.seconds("main") == pytest.approx(0.6, abs=0.04)
    assert run.json["samples"]["rooted"] == run.json["samples"]["count"]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")
def test_stacks_are_whole_where_the_entry_code_has_no_table(sonde, build):
    samples = sonde.profile(build("sampling/old_entry.c")).json["samples"]
    assert samples["rooted"] == samples["count"] > 10


def test_thousands_of_idle_threads_leave_room_for_the_samples_of_a_busy_one(sonde, build):
    assert sonde.profile(build("sampling/crowd.c")).seconds("hot_spot") == pytest.approx(0.2, abs=0.04)


def test_a_program_that_is_started_through_its_loader_has_its_own_names(sonde, build):
    program = build("harm/ordinary.c")
    loader = re.search(rb"/lib[\w/-]*/ld-linux[\w.-]*", program.read_bytes())[0].decode()
    assert sonde.profile(loader, "--library-path", "/nowhere", program).seconds("hot_spot") > 0.1


def test_the_summary_accounts_for_much_time_that_no_sample_explains(sonde, build):
    assert "did not come from pthread_create" in " ".join(
        sonde.profile(build("sampling/timer_thread.c")).stderr.split()
    )
