"""Times `learnings report` on a seeded year, and the page in Chromium.

Usage: python benchmarks/report.py [FILE]. Given a report's FILE, it times only that page.
"""

import shutil
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from playwright.sync_api import Page, sync_playwright
from speed import Trial

ROUNDS = 5
PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def one_round(page: Page, file: Path) -> dict[str, float]:
    """Return the seconds from each action until its result is painted."""
    actions = {
        "load": lambda: page.goto(file.as_uri()),
        "first search": lambda: page.fill("nav input", "the"),
        "next search": lambda: page.fill("nav input", "the test"),
        "open a session": lambda: page.locator(".listing li > a").first.click(),
    }
    page.evaluate(PAINTED)  # the tab has started
    seconds = {}
    for name, action in actions.items():
        began = time.perf_counter()
        action()
        page.evaluate(PAINTED)
        seconds[name] = time.perf_counter() - began
    return seconds


def time_page(file: Path) -> None:
    print(f"file: {file.stat().st_size / 1e6:.1f} MB")
    rounds = defaultdict(list)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(ROUNDS):
            with browser.new_page(offline=True) as page:
                for name, seconds in one_round(page, file).items():
                    rounds[name].append(seconds)
    for name, seconds in rounds.items():
        print(f"{name}: {statistics.median(seconds):.2f} s, the median of {ROUNDS}")


def main() -> None:
    if sys.argv[1:]:
        return time_page(Path(sys.argv[1]).absolute())
    with tempfile.TemporaryDirectory() as folder:
        trial, file = Trial(Path(folder)), Path(folder, "report.html")
        trial.first_run(365)
        print(f"learnings report: {trial.learnings('report', '--out', str(file)):.1f} s")
        return time_page(file)


if __name__ == "__main__":
    main()
