"""Fixtures that every scenario shares."""

import signal

import pytest

from browser import Browser, is_installed
from harness import Builder, Sonde, need_that
from installed import folder_for_all

# A shell has its background jobs ignore these, and the programs under test would inherit that.
for ignored in (signal.SIGINT, signal.SIGQUIT):
    if signal.getsignal(ignored) == signal.SIG_IGN:
        signal.signal(ignored, signal.SIG_DFL)


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    """build("split.c") compiles a file of tests/programs once, and returns the executable."""
    return Builder(tmp_path_factory.mktemp("programs"))


@pytest.fixture
def sonde(tmp_path):
    """Runs sonde in an empty folder."""
    return Sonde(tmp_path)


@pytest.fixture(scope="session")
def browsers():
    """By name. Each is started once, when it is first needed."""
    started = {}
    yield started
    for browser in started.values():
        browser.close()


@pytest.fixture
def browser(browsers, request):
    """Chromium, unless the test has a parameter for this fixture."""
    name = getattr(request, "param", "chromium")
    need_that(is_installed(name), f"{name}, Node or playwright-core is not installed")
    if name not in browsers:
        browsers[name] = Browser(name)
    yield browsers[name]
    browsers[name].run("await page.setViewportSize({ width: 1280, height: 900 })")


@pytest.fixture
def show(browser):
    """show(run, state) writes a run's page.html, and returns the browser that has it open."""

    def show(run, state=""):
        page = run.sonde.folder / "page.html"
        result = run.sonde("html", run.profile, "-o", page)
        assert result.returncode == 0, result.stderr
        browser.open(page, state)
        return browser

    return show


@pytest.fixture
def open_folder():
    """An empty folder that any user can reach."""
    with folder_for_all() as folder:
        yield folder
