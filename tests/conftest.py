"""Fixtures that every scenario shares."""

import pytest

from harness import Builder, Sonde


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    """build("split.c") compiles a file of tests/programs once, and returns the executable."""
    return Builder(tmp_path_factory.mktemp("programs"))


@pytest.fixture
def sonde(tmp_path):
    """Runs sonde in an empty folder."""
    return Sonde(tmp_path)
