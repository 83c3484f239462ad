"""A real browser, through Playwright. A console message, an exception or a request fails the call."""

import json
import shutil
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PATHS = {
    "chromium": shutil.which("chromium") or shutil.which("chromium-browser"),
    "firefox": shutil.which("firefox-esr") or shutil.which("firefox"),
}


def is_installed(name: str = "chromium") -> bool:
    driver = ROOT / ".deps/npm/node_modules/playwright-1.63"
    return bool(PATHS[name] and shutil.which("node") and driver.exists())


class Browser:
    def __init__(self, name: str = "chromium") -> None:
        words = ["node", str(ROOT / "tests/browser.mjs"), name, str(PATHS[name])]
        self.process = subprocess.Popen(
            words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
        )

    def close(self) -> None:
        self.process.communicate()

    def run(self, body: str) -> Any:
        """Runs JavaScript that has Playwright's `page`."""
        assert self.process.stdin and self.process.stdout
        print(json.dumps(body), file=self.process.stdin, flush=True)
        answer = json.loads(self.process.stdout.readline())
        assert not answer["faults"], "\n".join(answer["faults"])
        return answer["value"]

    def call(self, method: str, *arguments: object) -> Any:
        """Calls a method of the page, such as "keyboard.press", and waits until it is drawn."""
        return self.run(
            f"const value = await page.{method}(...{json.dumps(arguments)});"
            "await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));"
            "return value"
        )

    def resize(self, width: int, height: int = 900) -> None:
        self.call("setViewportSize", {"width": width, "height": height})

    def open(self, path: Path, state: str = "") -> None:
        address = json.dumps(f"{path.resolve().as_uri()}#{state}")
        self.run('await page.goto("about:blank")')
        self.run(f'await page.goto({address}); await page.waitForSelector("#panel *")')

    def go(self, state: str) -> "Browser":
        """To another address in the open page, which is quicker than opening it again."""
        self.call("evaluate", f"location.hash = {json.dumps(state)}")
        return self

    def text(self, selector: str) -> str:
        return str(self.call("innerText", selector))

    def rows(self, table: int = 0) -> list[dict[str, str]]:
        """The rows of one of the panel's tables, each by its columns' titles."""
        titles, *rows = self.call(
            "evaluate",
            f"[...document.querySelectorAll('#panel table')[{table}].rows]"
            ".map((row) => [...row.cells].map((cell) => cell.textContent))",
        )
        return [dict(zip(titles, row)) for row in rows]

    def point(self, selector: str, x: float, y: float) -> tuple[float, float]:
        """A place in an element, by shares of its width and height. It is scrolled into view."""
        element = f"page.locator({json.dumps(selector)})"
        box = self.run(f"await {element}.scrollIntoViewIfNeeded(); return {element}.boundingBox()")
        return box["x"] + x * box["width"], box["y"] + y * box["height"]

    def drag(self, start: float, end: float) -> None:
        """Over the timelines, between two shares of the run."""
        self.call("mouse.move", *self.point("#timelines", start, 0.3))
        self.call("mouse.down")
        self.call("mouse.move", *self.point("#timelines", end, 0.3), {"steps": 3})
        self.call("mouse.up")
