"""How a test's program is linked with libsonde."""

import shlex

from harness import BUILD, ROOT

LIBRARIES = BUILD / "lib"
LINK = shlex.join([f"-I{ROOT}/include", f"-L{LIBRARIES}", f"-Wl,-rpath,{LIBRARIES}", "-lsonde", "-pthread"])


def build_cases(build):
    return build("regions/cases.c", f"gcc -O1 -g -fopenmp {{src}} -o {{exe}} {LINK}")


def regions_of(run):
    """By name, which must be unique."""
    regions = {region["name"]: region for region in run.json["regions"]}
    assert len(regions) == len(run.json["regions"])
    return regions
