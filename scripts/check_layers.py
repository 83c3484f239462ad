"""Checks that the given files under src/ include only what layers.txt allows them."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

TABLE = Path(__file__).with_name("layers.txt")
SOURCE = Path("src")
ARCHITECTURE_FOLDERS = sorted(SOURCE.rglob("x86_64"))
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)')


def read_layers() -> dict[str, set[str]]:
    allowed: dict[str, set[str]] = {}
    for line in TABLE.read_text().splitlines():
        if words := line.partition("#")[0].split():
            folder, *below = words
            if unknown := set(below) - set(allowed):
                sys.exit(f"{TABLE}: {folder} names {', '.join(sorted(unknown))}, which must be above it")
            allowed[folder] = {folder}.union(*(allowed[name] for name in below))
    return allowed


def layer_of(path: Path, allowed: dict[str, set[str]]) -> str:
    name = Path(os.path.relpath(path, SOURCE)).with_suffix("")
    return next((str(row) for row in (name, *name.parents) if str(row) in allowed), str(name.parent))


def find_header(name: str, includer: Path) -> Path | None:
    """Where the compiler finds it, if that is under src/. Each architecture has the same headers."""
    places = (folder / name for folder in (includer.parent, SOURCE, *ARCHITECTURE_FOLDERS))
    return next((place for place in places if place.is_file()), None)


def faults(path: Path, allowed: dict[str, set[str]]) -> Iterator[str]:
    layer = layer_of(path, allowed)
    if layer not in allowed:
        yield f"{path}: {layer} has no row in {TABLE.name}"
        return
    for number, line in enumerate(path.read_text().splitlines(), 1):
        match = INCLUDE.match(line)
        header = find_header(match[1], path) if match else None
        if header and layer_of(header, allowed) not in allowed[layer]:
            yield f"{path}:{number}: {layer} may not include {header} (see {TABLE.name})"


if __name__ == "__main__":
    layers = read_layers()
    sys.exit("\n".join(fault for name in sys.argv[1:] for fault in faults(Path(name), layers)) or 0)
