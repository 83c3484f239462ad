"""The manual's links lead somewhere, and its commands have the options that it gives them."""

import re
import shlex

import pytest

from harness import ROOT

PAGES = sorted([ROOT / "README.md", ROOT / "CHANGELOG.md", *(ROOT / "docs").rglob("*.md")])
FENCED = re.compile(r"^```.*?^```", re.S | re.M)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_of(page):
    targets = re.findall(r"\]\(([^)\s]+)\)", FENCED.sub("", page.read_text()))
    places = [target.partition("#") for target in targets if "://" not in target]
    return [((page.parent / path).resolve() if path else page, anchor) for path, _, anchor in places]


def commands_of(page):
    """The words after `sonde`, in code spans and in blocks."""
    text = page.read_text()
    lines = re.findall(r"`([^`\n]+)`", FENCED.sub("", text))
    lines += [line for block in FENCED.findall(text) for line in block.splitlines()]
    found = (re.match(r"(?:\$ |(?:\w+=\S+ )*(?:mpirun|srun) .*?)?\bsonde ([^|#>']*)", line) for line in lines)
    return [shlex.split(match[1]) for match in found if match]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links(page):
    for path, anchor in links_of(page):
        assert path.exists()
        assert not anchor or anchor in anchors_of(path), path


def test_the_contents_lead_to_every_page():
    contents = ROOT / "docs/README.md"
    assert {path for path, _ in links_of(contents)} >= set((ROOT / "docs").rglob("*.md")) - {contents}


def test_options(sonde):
    helps = {"run": sonde("--help").stdout}
    helps |= {name: sonde("help", name).stdout for name in re.findall(r"^  ([a-z]+)  ", helps["run"], re.M)}
    checked = 0
    for page in PAGES:
        for words in filter(None, commands_of(page)):
            command = words[0] if words[0] in helps else "run"
            for word in words:
                if command in ("run", "time") and re.match(r"\./|python|Rscript|mpirun|srun", word):
                    break
                if re.fullmatch(r"--[a-z-]+", word) and word != "--help":
                    assert re.search(rf"{word}\b(?!-)", helps[command]), (page.name, words)
                    checked += 1
    assert checked > 50
