"""The HTML page: its size, and the time to write, open and use it. The large ones take a minute or two."""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from pathlib import Path

from benchlib.command import ROOT, Unmeasured, command, compile_product, generate_stacks, median_wall_s
from benchlib.many_ranks import generate, record_model
from benchlib.profilers import SONDE_PATH
from benchlib.table import Row
from browser import Browser, is_installed

# From the start of the navigation until the first full frame.
OPENING = """(async () => {
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  return performance.now() / 1000;
})()"""

# Every interaction is a change of the address. Each is timed until the frame after it is drawn.
INTERACTING = """(async () => {
  const { go } = await import("sonde/state.js");
  const times = [];
  const step = async (change) => {
    const start = performance.now();
    go(change);
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    times.push([(performance.now() - start) / 1000, location.hash]);
  };
  const ranks = { ranks: "10-200", from: "10-200", to: "10-200", cell: "20-3", pair: "20-21" };
  const changes = [{ time: "1-8" }, { search: "e" }, { sort: "-self_s" }, { order: "inverted" }, ranks];
  const cleared = Object.fromEntries(changes.flatMap(Object.keys).map((key) => [key, ""]));
  for (const tab of document.querySelectorAll("nav a")) {
    await step({ view: new URLSearchParams(tab.hash.slice(1)).get("view"), table: "" });
    const others = [...document.querySelectorAll("[id^=table-]")].slice(1).map(({ id }) => id.slice(6));
    for (const change of changes) await step(change);
    for (const table of others) await step({ table, search: "", time: "2-9" });
    await step(cleared);
  }
  return times;
})()"""


def page(what: str, words: list[str], most_bytes: float, most_write_s: float | None = None) -> Iterator[Row]:
    writers = {
        "sonde": command(SONDE_PATH, *words, "-o", "page.html"),
        "floor": command(SONDE_PATH, *(["report", words[1]] if words[0] == "html" else words[:3])),
    }
    yield Row(f"{what}: write", "ms", median_wall_s(writers, budget_s=1, rounds=20), most_write_s)
    yield Row(f"{what}: size", "KB", {"sonde": Path("page.html").stat().st_size}, most_bytes)
    browser = Browser()
    opening_s, slowest_s = [], []
    try:
        for _ in range(3):
            browser.open(Path("page.html"))
            opening_s.append(browser.call("evaluate", OPENING))
            slowest_s.append(max(browser.call("evaluate", INTERACTING))[0])
    finally:
        browser.close()
    yield Row(f"{what}: open", "ms", {"sonde": sorted(opening_s)[1]}, 2)
    yield Row(f"{what}: slowest interaction", "ms", {"sonde": sorted(slowest_s)[1]}, 0.1)


def typical() -> Iterator[Row]:
    compile_product()
    command(SONDE_PATH, "-o", "mmm.sonde", "./mmm", 1200).output()
    yield from page("examples/mmm.cpp", ["html", "mmm.sonde"], 300e3, 0.1)
    for name, what in ("heat", "CUDA"), ("torch-starved", "PyTorch"):
        yield from page(f"{what} on an H100", ["html", str(ROOT / "tests/profiles/gpu" / name)], 300e3, 0.1)
    yield from page("JAX on an H100", ["html", str(ROOT / "tests/profiles/gpu/jax-tuned")], 300e3)
    record_model("melt", 6)
    yield from page("LAMMPS, 2 ranks, 6 s", ["html", "melt"], 300e3, 0.1)


def large() -> Iterator[Row]:
    folder = generate("melt", 10_000)
    yield from page("10,000 ranks of it", ["html", folder], 10e6)
    shutil.rmtree(folder)
    for seed in 1, 2:
        generate_stacks(f"large{seed}", 1_000_000, seed)
    yield from page("A million stacks", ["html", "large1"], 10e6)
    yield from page("The diff of two such", ["diff", "large1", "large2", "--html"], 10e6)


def measure() -> Iterator[Row]:
    if not is_installed():
        raise Unmeasured("Chromium, Node or playwright-core is not installed")
    yield from typical()
    yield from large()
