"""What a profile holds stays with its owner, and secrets stay out of it."""

import os
import subprocess
import sys

import pytest

SECRET = "x7Kq29vLp4Zw"
SCRIPT = f"""import time
def work(**settings):
    password = "{SECRET}"
    while time.process_time() < 0.3: token = sum(range(9999)) + len(dict(token="{SECRET}"))
work()
"""
MAKERS = {
    "run1.html": ["html"],
    "run1.pb.gz": ["export", "-f", "pprof", "run1.sonde"],
    "named.svg": ["export", "-o", "named.svg"],
    "run1-diff.html": ["diff", "run1.sonde", "run1.sonde", "--html"],
}


def mode_of(path):
    return path.stat().st_mode & 0o777


def test_a_secret_in_a_hot_line_is_not_saved(sonde):
    (sonde.folder / "job.py").write_text(SCRIPT)
    run = sonde.profile(sys.executable, "job.py")
    listing = sonde("annotate", run.profile, "work").stdout
    assert 'password = "***"' in listing
    assert 'token = sum(range(9999)) + len(dict(token="***"))' in listing
    assert SECRET not in run.stderr + listing + run.report("--json")


@pytest.mark.parametrize("name", MAKERS)
def test_pages_and_exports_have_the_profiles_readers(sonde, name):
    profile, made = sonde.profile("true").profile, sonde.folder / name

    def make(umask=0o022):
        made.unlink(missing_ok=True)
        result = sonde(*MAKERS[name], umask=umask)
        assert result.returncode == 0, result.stderr
        return mode_of(made), "chmod a+r" in result.stderr

    assert make(umask=0) == (0o600, True)
    profile.chmod(0o755)
    assert make() == (0o600, True)
    subprocess.run(["chmod", "-R", "g+rX", profile], check=True)
    assert make() == (0o640, False)
    if os.geteuid() == 0:
        subprocess.run(["chgrp", "-R", "65534", profile], check=True)
        assert make() == (0o600, True)
    subprocess.run(["chmod", "-R", "a+rX", profile], check=True)
    assert make() == (0o644, False)
    assert make(umask=0o077) == (0o600, True)


def test_an_old_page_of_the_usual_name_does_not_lend_its_permissions(sonde):
    sonde.profile("true")
    page = sonde.folder / "run1.html"
    page.touch()
    page.chmod(0o644)
    assert sonde("html").returncode == 0
    assert mode_of(page) == 0o600


def test_a_comparison_is_as_private_as_the_more_private_profile(sonde):
    shared, private = (sonde.profile("true").profile for _ in range(2))
    subprocess.run(["chmod", "-R", "a+rX", shared], check=True)
    for number, pair in enumerate([(shared, private), (private, shared)]):
        assert sonde("diff", *pair, "--html", "-o", f"{number}.html", umask=0).returncode == 0
        assert mode_of(sonde.folder / f"{number}.html") == 0o600
