"""Opens its output again for each line. docs/guides/files.md makes it faster."""

from pathlib import Path

output = Path("results.txt")
output.write_text("")
for step in range(100_000):
    with output.open("a") as file:
        file.write(f"{step}\n")
