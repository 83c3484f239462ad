"""The summary and the views, on real runs."""

import contextlib
import csv
import fcntl
import io
import json
import os
import pty
import re
import shutil
import struct
import subprocess
import termios

import pytest

from harness import PROGRAMS, SONDE, Sonde, wait_until

VIEWS = [
    "functions",
    "lines",
    "own-lines",
    "tree",
    "callers=copy",
    "modules",
    "threads",
    "processes",
    "waits",
    "wait-stacks",
    "timeline",
]


@pytest.fixture(scope="module")
def phases(build, tmp_path_factory):
    return Sonde(tmp_path_factory.mktemp("phases")).profile(build("report/phases.cpp"))


def place_of(name, remark):
    lines = (PROGRAMS / "report" / name).read_text().splitlines()
    (number,) = (number for number, line in enumerate(lines, 1) if line.endswith(f"// {remark}"))
    return f"{name}:{number} "


def section(summary, heading):
    return next((part for part in summary.split("\n\n") if part.startswith(heading)), "")


def test_the_report_repeats_the_runs_summary(phases):
    assert phases.report() in phases.stderr


def test_library_time_lands_on_the_users_line(phases):
    lines = section(phases.stderr, "Your lines")
    assert re.search(place_of("phases.cpp", "the copy") + r" *move\(to.data", lines)
    assert "phases.cpp" not in section(phases.report("--own", "/nowhere"), "Your lines")


def test_only_the_wait_that_matters_is_in_the_summary(phases):
    waits = section(phases.stderr, "Waits")
    assert place_of("phases.cpp", "the nap") in waits
    assert place_of("phases.cpp", "the idle pool") not in waits
    assert place_of("phases.cpp", "the idle pool") in phases.report("--waits")


def test_json_has_the_names_that_scripts_depend_on(phases):
    report = phases.json
    assert (report["schema"], report["exit_code"], report["signal"], report["complete"]) == (1, 0, None, True)
    assert {"command", "ranks", "mpi", "regions", "findings", "unavailable"} <= report.keys()
    for row, names in [
        (report["cpu_percent"], "min mean max sd"),
        (report["memory_bytes"], "min mean max sd"),
        (report["samples"], "count lost rooted cpu_s"),
        (report["functions"][0], "name module file language self_s total_s calls"),
        (report["lines"][0], "file line function self_s total_s count"),
        (report["waits"][0], "function file line time_s"),
        (report["gpu"], "devices kernels copies"),
    ]:
        assert set(names.split()) <= row.keys()
    cores = (report["user_s"] + report["system_s"]) / report["wall_s"]
    assert report["cpu_percent"]["mean"] == pytest.approx(100 * cores, abs=0.01)


@pytest.mark.parametrize("view", ["functions", "tree", "modules"])
def test_self_times_add_up_to_the_samples(phases, view):
    rows = json.loads(phases.report(f"--{view}", "--json"))
    assert sum(row["self_s"] for row in rows) == pytest.approx(phases.json["samples"]["cpu_s"])


@pytest.mark.parametrize("view", VIEWS)
def test_csv_and_json_agree(phases, view):
    rows = json.loads(phases.report(f"--{view}", "--json"))
    records = list(csv.DictReader(io.StringIO(phases.report(f"--{view}", "--csv"))))
    assert len(rows) == len(records) > 0
    for row, record in zip(rows, records, strict=True):
        assert list(row) == list(record)
        assert all(
            float(record[key]) == value for key, value in row.items() if isinstance(value, int | float)
        )


def test_a_thread_is_selected_by_its_name(phases):
    names = {row["name"] for row in json.loads(phases.report("--functions", "--json", "--thread", "helper"))}
    assert "Kernel<int>::spin" in names
    assert "main" not in names
    refused = phases.sonde("report", phases.profile, "--thread", "nobody")
    assert refused.returncode == 1
    assert "no thread" in refused.stderr


def test_a_limit_says_what_it_left_out(phases):
    lines = phases.report("--functions", "--limit", "2").splitlines()
    assert len(lines) == 4
    assert lines[-1].startswith(f"2 of {len(phases.json['functions'])} rows")


def on_terminal(profile, columns, **variables):
    reader, writer = pty.openpty()
    fcntl.ioctl(writer, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    with subprocess.Popen([SONDE, "report", profile], stdout=writer, env={"TERM": "xterm"} | variables):
        os.close(writer)
        output = b""
        with contextlib.suppress(OSError):  # how a terminal says that its other end is closed
            while chunk := os.read(reader, 4096):
                output += chunk
    os.close(reader)
    return output.decode()


def test_text_fits_the_terminal_and_is_plain_on_request(phases):
    plain = on_terminal(phases.profile, 60, NO_COLOR="1")
    assert max(map(len, plain.splitlines())) <= 60
    assert "Kernel<…>::spin" in plain or "Kernel<std::vector<…> >::spin" in plain
    styled = on_terminal(phases.profile, 60)
    assert styled != plain == re.sub("\x1b\\[[0-9;]*m", "", styled)
    assert "\x1b" not in phases.report()


def test_odd_bytes_in_a_command_stay_text(sonde, tmp_path):
    program = tmp_path / "=größe,\x1b[2J"
    shutil.copy(shutil.which("true"), program)
    run = sonde.profile(program.name, os.fsdecode(b"\xff\xc2\x9b"), env={"PATH": str(tmp_path)})
    assert run.json["command"] == [program.name, "\ufffd\x9b"]
    table = run.report("--processes", "--csv")
    assert not re.search("[\x1b\x9b]", run.stderr + run.report("--processes") + run.report("--json") + table)
    assert next(csv.DictReader(io.StringIO(table)))["command"].startswith("'=größe,")


def test_a_program_without_debug_information_is_told_to_use_g(sonde, build):
    run = sonde.profile(build("report/phases.cpp", "c++ -O1 -pthread {src} -o {exe}"))
    assert "phases has no debug information. Build it with -g." in run.stderr


def test_a_deadlock_reads_as_two_lines(sonde, build):
    profile = sonde.new_profile_path()
    places = [place_of("deadlock.c", f"stuck going {way}") for way in ("forward", "backward")]

    def shows_both(heading):
        return all(place in section(sonde("report", profile).stdout, heading) for place in places)

    with subprocess.Popen([SONDE, "--quiet", "-o", profile, build("report/deadlock.c")]) as job:
        try:
            wait_until(lambda: shows_both("Now"))
            assert "still running" in sonde("report", profile).stdout
        finally:
            job.terminate()
    assert shows_both("Last seen")
    assert "killed by SIGTERM" in sonde("report", profile).stdout


def test_a_cut_profile_says_so_in_every_format(phases, tmp_path):
    cut = shutil.copytree(phases.profile, tmp_path / "cut.sonde")
    (file,) = cut.iterdir()
    os.truncate(file, file.stat().st_size - 5)
    assert "Incomplete profile" in phases.sonde("report", cut).stdout
    assert "Incomplete profile" in phases.sonde("report", cut, "--csv").stderr
    assert json.loads(phases.sonde("report", cut, "--json").stdout)["complete"] is False
