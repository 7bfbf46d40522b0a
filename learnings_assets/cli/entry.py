"""The `learnings` program. Importing the commands takes longer than a `catch-up` with nothing to do."""

import atexit
import gc
import sys

from learnings_assets import idle
from learnings_assets.recall.options import default_home


def main() -> None:
    if sys.argv[1:] == ["catch-up"] and (report := idle.report(default_home())):
        sys.stdout.buffer.write(report.encode(errors="surrogateescape"))
        return
    gc.set_threshold(100_000, 20, 20)  # by default, it goes over a year's rows again and again
    atexit.register(gc.freeze)  # and over every module on the way out
    from learnings_assets.cli.console import guarded

    # With nothing to parse, these two are spared the other commands' imports, and pydantic, which typer uses.
    if sys.argv[1:] == ["status"]:
        from learnings_assets.cli.status import status

        guarded(status)
    elif sys.argv[1:] == ["catch-up"]:
        from learnings_assets.cli.running import catch_up

        guarded(catch_up)
    else:
        from learnings_assets.cli.main import main as run_command

        run_command()
