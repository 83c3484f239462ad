"""--counters, --sample-on and what `sonde doctor` says of them. test_pmu.py has the tests on a real PMU."""

import errno
import functools
import json
import os
import platform
import subprocess
from ctypes.util import find_library

import pytest

from harness import PROGRAMS, ROOT, SONDE, need_event, need_that
from linking import LINK, build_cases, regions_of

CORES = sorted(os.sched_getaffinity(0))
PAPI_7_2 = ROOT / ".deps/papi7.2/lib"


@functools.cache
def doctor(*options, **variables):
    answer = subprocess.check_output([SONDE, "doctor", "--json", *options], env=os.environ | variables)
    return {row["what"]: row for row in json.loads(answer)}


@pytest.fixture
def cases(build):
    return build_cases(build)


@pytest.fixture
def perf_events():
    need_event("task-clock")


@pytest.fixture
def two_cores():
    if len(CORES) < 2:
        pytest.skip("there is only one core")


@pytest.fixture
def fake_pmu(build):
    return lambda kind: os.environ | {"LD_PRELOAD": str(build("regions/fake_pmu.c")), "FAKE_PMU": str(kind)}


def view(run, *options):
    return json.loads(run.report(*options, "--json"))


def about(pages):
    """A few faults are the program's own code and stack, and up to 70 the agent's, at its first samples."""
    return pytest.approx(pages + 50, abs=50)


@pytest.mark.hardware
@pytest.mark.usefixtures("two_cores")
def test_each_core_and_the_sum(sonde, cases):
    run = sonde.profile(cases, "two_cores", options=["--counters", "os"])
    regions = regions_of(run)
    assert regions["touch"]["counters"]["faults"] == about(8000)
    assert (regions["touch"]["counters"]["migrations"], regions["move"]["counters"]["migrations"]) == (0, 1)
    faults = {(row["name"], row["core"]): row["faults"] for row in view(run, "--regions-by", "core")}
    assert faults == {
        ("touch", CORES[0]): about(3000),
        ("touch", CORES[1]): about(5000),
        ("move", None): about(2000),
    }
    assert {row["core"] for row in run.json["cores"]} >= set(CORES[:2])
    assert "1 of 1 counted thread moved between cores" in run.stderr
    assert "OMP_PLACES=cores OMP_PROC_BIND=close" in run.stderr


def test_a_bound_thread_is_left_in_peace(sonde, cases):
    run = sonde.profile(cases, "one_core", options=["--counters", "os"], prefix=["taskset", "-c", CORES[0]])
    assert run.json["affinity"] == {"busy_threads": 1, "moved_threads": 0, "smt_threads": 0}
    assert "OMP_PLACES" not in run.stderr


def test_the_whole_run_with_its_children(sonde, cases):
    run = sonde.profile("sh", "-c", f"'{cases}' one_core; '{cases}' one_core", options=["--counters", "os"])
    whole, *cores = (row["counters"] for row in run.json["counters"])
    assert 20_000 < whole["faults"] < 22_000
    assert sum(core["faults"] for core in cores) == whole["faults"]
    assert whole["cpu_s"] == pytest.approx(run.json["user_s"] + run.json["system_s"], rel=0.3)
    assert "whole run" in run.stderr


@pytest.mark.parametrize(("refusal", "remedy"), [(errno.EACCES, "CAP_PERFMON"), (errno.EPERM, "--cap-add")])
def test_no_permission_is_an_ordinary_case(sonde, cases, fake_pmu, refusal, remedy):
    options = ["--counters", "os,branch", "--sample-on", "page-faults"]
    run = sonde.profile(cases, "one_core", options=options, env=fake_pmu(refusal))
    counters = regions_of(run)["touch"]["counters"]
    assert (counters["faults"], counters["migrations"]) == (about(10_000), 0)
    assert counters["branches"] is counters["mispredicted_percent"] is None
    assert run.json["counters"][0]["counters"]["faults"] > 10_000
    gaps = {row["what"]: row["remedy"] for row in run.json["unavailable"]}
    assert remedy in gaps["Samples on page-faults"]
    assert any("branches, mispredicted" in what and remedy in how for what, how in gaps.items())


def test_each_group_has_values_or_a_reason(sonde, cases):
    groups = "cycles,cache,branch,tlb,instructions,flops,os"
    run = sonde.profile(cases, "one_core", options=["--counters", groups])
    counters = regions_of(run)["touch"]["counters"]
    for label, row in doctor("--counters", groups).items():
        assert counters[label] is not None or any(label in gap["what"] for gap in run.json["unavailable"])
        assert row["works"] or counters[label] is None


@pytest.mark.hardware
@pytest.mark.usefixtures("perf_events", "two_cores")
@pytest.mark.parametrize("kind", ["plain", "hybrid"])
def test_a_cpus_events_are_summed_and_not_scaled(sonde, cases, fake_pmu, kind):
    environment = fake_pmu(f"{kind}:{CORES[0]}:{CORES[1]}")
    bound = ["taskset", "-c", f"{CORES[0]},{CORES[1]}"]
    run = sonde.profile(
        "env", cases, "two_cores", options=["--counters", "cycles"], env=environment, prefix=bound
    )
    for name, pages in (("touch", 8000), ("move", 2000)):
        region = regions_of(run)[name]
        assert region["counters"]["instructions"] == pytest.approx(pages, rel=0.02)
        assert region["counters"]["ipc"] == 1
        assert region["counted_percent"] > 98
    whole = run.json["counters"][0]
    assert 10_000 < whole["counters"]["cycles"] < 11_500
    assert "Counts of stalled_cycles: this CPU has no such event" in run.stderr


@pytest.mark.hardware
@pytest.mark.usefixtures("perf_events")
def test_the_programs_descriptors_are_never_touched(sonde, cases):
    run = sonde.profile(cases, "takes_descriptors", options=["--counters", "n=page-faults:u,minor-faults:u"])
    assert int(run.stdout) == 1
    faults = {name: row["counters"]["n"] for name, row in regions_of(run).items()}
    assert faults == {"before": about(100), "across": None, "after": about(200)}
    assert "Region 'across' lacks some counts" in run.stderr


@pytest.mark.hardware
@pytest.mark.usefixtures("perf_events")
@pytest.mark.parametrize("more", [[], ["--sample-every", "7", "--rate", "2000"]])
def test_sample_on_page_faults(sonde, cases, more):
    run = sonde.profile(cases, "one_core", options=["--sample-on", "page-faults", *more])
    hottest = run.json["event_lines"][0]
    assert (hottest["function"], hottest["count"]) == ("touch_pages", pytest.approx(10_000, rel=0.03))
    assert (
        "the line that faults" in (PROGRAMS / "regions/cases.c").read_text().splitlines()[hottest["line"] - 1]
    )
    assert view(run, "--events", "--region", "touch")[0]["function"] == "touch_pages"
    assert run.seconds("work_inside") == pytest.approx(0.1, abs=0.04)


@pytest.mark.hardware
@pytest.mark.usefixtures("perf_events")
def test_an_event_that_is_sampled_at_a_rate_adds_up(sonde, cases):
    run = sonde.profile(cases, "nested", options=["--sample-on", "task-clock"])
    assert sum(row["count"] for row in run.json["event_functions"]) == pytest.approx(0.21e9, rel=0.3)


@pytest.mark.parametrize(
    ("option", "value", "words"),
    [
        ("--counters", "os,cahce", "nearest are cache"),
        ("--counters", "LLC-load-mises", "nearest are LLC-load-misses"),
        ("--counters", "{cycles", "no counter '{cycles'"),
        ("--counters", "cpu/nothing=1/", "no counter"),
        ("--counters", ",".join(["os"] * 20), "at most 48"),
        ("--counters", "x" * 5000, "more than 4095 bytes"),
        ("--sample-on", "page-fault", "nearest are page-faults"),
        ("--sample-on", "context-switches", "only in the kernel"),
        ("--sample-on", "cycles+branches", "not one"),
    ],
    ids=lambda value: value[:16],
)
def test_a_bad_list_is_refused_before_the_job_starts(sonde, option, value, words):
    result = sonde(option, value, "touch", "ran")
    assert result.returncode == 125
    assert words in result.stderr
    assert not list(sonde.folder.iterdir())


def papi_7_2():
    """The variables that load it, and the newer libpfm4 that it brings."""
    need_that(PAPI_7_2.exists(), "PAPI 7.2 is not installed")
    return {"LD_LIBRARY_PATH": str(PAPI_7_2)}


def encodings(model, counters, **variables):
    need_that(platform.machine() == "x86_64" and find_library("pfm"), "libpfm4 for x86 is not installed")
    rows = doctor("--counters", counters, LIBPFM_FORCE_PMU=model, **variables)
    return {
        label: row["detail"].split(" in set ")[0]
        for label, row in rows.items()
        if " in set " in row["detail"]
    }


# The unit mask, then the event's number, as the vendors' manuals give them.
INTEL = {
    "stalled_cycles": "4:0x40004a3",
    "l2_accesses": "4:0xe724",
    "l2_misses": "4:0x2724",
    "loads": "4:0x81d0",
    "stores": "4:0x82d0",
}
AVX2 = {"flops_double": "4:0x1c7+2*4:0x4c7+4*4:0x10c7", "flops_single": "4:0x2c7+4*4:0x8c7+8*4:0x20c7"}
AVX512 = {
    "flops_double": AVX2["flops_double"] + "+8*4:0x40c7",
    "flops_single": AVX2["flops_single"] + "+16*4:0x80c7",
}
ZEN = {"l2_accesses": "4:0xff64", "l2_misses": "4:0x964", "loads": "4:0x529", "stores": "4:0x629"}
ZEN |= {"llc_loads": "4:0x5e43", "llc_misses": "4:0x4843"}
MODELS = {
    "hsw_ep": INTEL,
    "bdw_ep": INTEL | AVX2,
    **dict.fromkeys(["skx", "clx", "icx", "spr"], INTEL | AVX512),
    "amd64_fam17h_zen2": ZEN | {"flops": "4:0xf03", "llc_loads": "4:0x5a43"},
    "amd64_fam19h_zen3": ZEN | {"flops": "4:0xf03"},
    "amd64_fam19h_zen4": ZEN | {"flops": "4:0x1f03", "stalled_cycles": "4:0x2d6"},
    "amd64_fam1ah_zen5": ZEN | {"flops": "4:0xf03", "stalled_cycles": "4:0x2d6"},
}


@pytest.mark.parametrize("model", MODELS)
def test_each_models_encodings(model):
    variables = papi_7_2() if model.endswith("zen5") else {}
    found = encodings(model, "cycles,cache,branch,tlb,instructions,flops", **variables)
    assert {label: code for label, code in found.items() if code.startswith("4:")} == MODELS[model]
    assert (found["itlb_misses"], found["mispredicted"]) == ("3:0x10004", "0:0x5")
    assert found["llc_misses"] == MODELS[model].get("llc_misses", "3:0x10002")


def test_a_label_names_the_event_to_sample(sonde, cases):
    run = sonde.profile(cases, "two_cores", options=["--sample-on", "llc_misses"])
    assert "llc_misses" in run.stderr
    assert sonde("--sample-on", "misses", "true").returncode == 125


def test_names_of_perf_and_libpfm4():
    found = encodings(
        "skx", "a=r01c7,l2_rqsts.miss,b=L2_RQSTS:MISS:c=1,c=software/config=2/,d=2*cycles:k+-1*branches"
    )
    assert found == {
        "a": "4:0x1c7",
        "l2_rqsts.miss": "4:0x3f24",
        "b": "4:0x1003f24",
        "c": "1:0x2",
        "d": "2*0:0x0+-1*0:0x4",
    }


@pytest.mark.parametrize("which", ["system", "7.2"])
def test_papis_presets(sonde, which):
    need_that(which == "7.2" or find_library("papi"), "PAPI is not installed")
    variables = papi_7_2() if which == "7.2" else {}
    found = encodings("skx", "PAPI_L2_TCA,PAPI_BR_PRC,PAPI_DP_OPS,PAPI_CA_SNP,PAPI_FPU_IDL", **variables)
    assert found["PAPI_L2_TCA"] == "4:0xe724+4:0xe424"
    assert found["PAPI_BR_PRC"] == "4:0x1c4+-1*4:0x1c5"
    assert found["PAPI_DP_OPS"] == AVX512["flops_double"]
    assert "PAPI_FPU_IDL" not in found
    environment = os.environ | variables
    assert "nearest are PAPI_L2_TCA" in sonde("--counters", "PAPI_L2_TCAA", "true", env=environment).stderr


@pytest.fixture
def asker(build):
    return build("regions/preset.c", f"gcc {{src}} -o {{exe}} {LINK}")


@pytest.fixture
def stand_in_papi(build, tmp_path):
    (tmp_path / "libpapi.so").symlink_to(build("regions/papi.c"))
    return os.environ | {"LD_LIBRARY_PATH": str(tmp_path)}


def test_papi_changes_nothing_in_the_job(sonde, asker, stand_in_papi):
    untouched = subprocess.check_output([asker], text=True)
    for preset, environment in ("PAPI_FAULTS", stand_in_papi), ("PAPI_TOT_INS", os.environ | papi_7_2()):
        linked = subprocess.run([asker, preset], env=environment, capture_output=True, text=True, check=True)
        run = sonde.profile(asker, preset, options=["--counters", preset], env=environment)
        assert linked.stdout == run.stdout == untouched
        assert "PAPI speaks" not in linked.stderr + run.stderr


@pytest.mark.parametrize(
    ("plays", "why"), [("later", "does not know this version"), ("crash", "failed to start")]
)
def test_a_papi_that_is_of_no_use_costs_only_its_presets(sonde, asker, stand_in_papi, plays, why):
    environment = stand_in_papi | {"PAPI_PLAYS": plays}
    refused = sonde("--counters", "PAPI_FAULTS", "true", env=environment)
    assert (refused.returncode, why in refused.stderr) == (125, True)
    linked = subprocess.run([asker, "PAPI_FAULTS"], env=environment, capture_output=True, check=False)
    assert (linked.returncode, linked.stdout) == (1, subprocess.check_output([asker]))


def test_a_plain_run_loads_neither_library(sonde):
    loaded = sonde("-q", "true", env=os.environ | {"LD_DEBUG": "files"}).stderr
    assert "libsonde-agent" in loaded
    assert "libpfm" not in loaded
    assert "libpapi" not in loaded
