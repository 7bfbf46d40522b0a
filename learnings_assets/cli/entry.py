"""The `learnings` program. Installed scripts and timers name this function, so it stays here."""

import atexit
import gc
import sys

import learnings_assets.recall.isolation  # noqa: F401


def main() -> None:
    if sys.platform == "win32":
        sys.exit("learnings needs Linux or macOS. On Windows, run it in WSL.")
    gc.set_threshold(100_000, 20, 20)  # by default, the collector goes over a year's rows again and again
    atexit.register(gc.freeze)  # and over every module on the way out
    from learnings_assets.cli.console import guarded
    from learnings_assets.cli.main import app

    guarded(app)
