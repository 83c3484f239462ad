"""libsonde from each language, and from other projects' builds."""

import os
import re
import shlex
import subprocess
import sys

import pytest

from harness import BUILD, PROGRAMS, ROOT, need
from linking import LIBRARIES, regions_of

SOURCES = PROGRAMS / "regions"
CALLS = {"outer": 1, "inner": 4, "kernel 0": 2, "kernel 1": 2, "caught": 4}


def check_regions(run, answers=True):
    regions = regions_of(run)
    assert {name: region["calls"] for name, region in regions.items()} == CALLS
    assert (regions["kernel 1"]["parent"], regions["caught"]["parent"]) == ("inner", "outer")
    assert not run.json["region_mistakes"]
    if answers:
        calls, complaint = run.stdout.split(None, 1)
        assert float(calls) == 4
        assert "no counter 'cahce'" in complaint


def output(*command, **keywords):
    return subprocess.check_output([str(word) for word in command], text=True, **keywords)


@pytest.fixture(scope="module", params=["build tree", "install"])
def prefix(request, tmp_path_factory):
    if request.param == "build tree":
        return BUILD
    folder = tmp_path_factory.mktemp("prefix")
    output("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def test_find_package(sonde, prefix, tmp_path):
    need("g++", "gfortran")
    output("cmake", "-S", SOURCES / "consumer", "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    output("cmake", "--build", tmp_path)
    check_regions(sonde.profile(tmp_path / "guard"), answers=False)
    check_regions(sonde.profile(tmp_path / "kernels"))


def test_pkg_config(sonde, prefix, tmp_path):
    need("pkg-config")
    search = os.environ | {"PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}
    flags = shlex.split(output("pkg-config", "--cflags", "--libs", "sonde", env=search))
    (tmp_path / "a.c").write_text('#include <sonde.h>\nint main(void) { sonde_begin("a"); return 0; }\n')
    output("cc", "-std=c89", "-pedantic", "-Wall", "-Werror", "a.c", *flags, cwd=tmp_path)
    assert list(regions_of(sonde.profile("./a.out"))) == ["a"]


def test_python(sonde, prefix):
    search = os.environ | {"PYTHONPATH": str(prefix / "lib/sonde/python")}
    check_regions(sonde.profile(sys.executable, "-B", SOURCES / "kernels.py", env=search))


def test_r(sonde):
    need("Rscript")
    check_regions(sonde.profile("Rscript", SOURCES / "kernels.R", LIBRARIES / "sonde/R/sonde.R"))


@pytest.mark.parametrize(
    "compiler",
    [
        ["gcc", "-fopenmp", "-Wall", "-Wextra", "-Werror", SOURCES / "cases.c"],
        ["g++", "-std=c++11", "-Wall", "-Wextra", "-Werror", SOURCES / "guard.cpp"],
        ["gfortran", ROOT / "include/sonde.F90", SOURCES / "kernels.f90"],
    ],
    ids=lambda compiler: compiler[0],
)
def test_the_switch_removes_the_calls(compiler, tmp_path):
    need(compiler[0])
    output(*compiler, "-DSONDE_DISABLE", f"-I{ROOT}/include", cwd=tmp_path)
    assert "sonde" not in output("nm", "--undefined-only", tmp_path / "a.out")


def test_it_exports_only_its_api():
    exported = set(
        output("nm", "-D", "--defined-only", "--format=posix", LIBRARIES / "libsonde.so").split()[::4]
    )
    declared = set(re.findall(r"^SONDE_API \w+ (\w+)", (ROOT / "include/sonde.h").read_text(), re.MULTILINE))
    assert exported == declared | {"compute_profile_filename", "compute_profile_filename_"}
