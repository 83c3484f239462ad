"""A pytest plugin with CI's rules: which tests may skip, and which run again under the sanitizers."""

import os
from collections.abc import Generator
from typing import Any

import pytest

SANITIZED_FILES = {"test_cli.py", "test_names.py", "test_report.py"}


def pytest_itemcollected(item: Any) -> None:
    if item.path.name in SANITIZED_FILES:
        item.add_marker("sanitize")


def forbid_skip(report: Any) -> None:
    """CI installs all that can be installed, so a skip there would hide a test for good."""
    if os.environ.get("CI") and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"only a test marked `hardware` may skip in CI: {report.longrepr[-1]}"


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: Any) -> Generator[None, Any, None]:
    outcome = yield
    if not item.get_closest_marker("hardware"):
        forbid_skip(outcome.get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report() -> Generator[None, Any, None]:
    forbid_skip((yield).get_result())
