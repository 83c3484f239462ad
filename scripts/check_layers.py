"""Checks that the given files under src/ include only what layers.txt allows them."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

TABLE = Path(__file__).with_name("layers.txt")
INCLUDE = re.compile(r'\s*#\s*include\s*"([^"]+/[^"]+)"')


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
    own_row = str(path.with_suffix(""))
    return own_row if own_row in allowed else path.parts[0]


def faults(path: Path, allowed: dict[str, set[str]]) -> Iterator[str]:
    layer = layer_of(path.relative_to("src"), allowed)
    if layer not in allowed:
        yield f"{path}: {layer} has no row in {TABLE.name}"
        return
    for number, line in enumerate(path.read_text().splitlines(), 1):
        match = INCLUDE.match(line)
        if match and layer_of(Path(match[1]), allowed) not in allowed[layer]:
            yield f"{path}:{number}: {layer} may not include {match[1]} (see {TABLE.name})"


if __name__ == "__main__":
    layers = read_layers()
    sys.exit("\n".join(fault for name in sys.argv[1:] for fault in faults(Path(name), layers)) or 0)
