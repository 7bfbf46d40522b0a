"""The `learnings` program. Importing the commands takes longer than a `catch-up` with nothing to do."""

import gc
import sys

from learnings_assets import idle
from learnings_assets.recall.options import default_home


def main() -> None:
    if sys.argv[1:] == ["catch-up"] and (report := idle.report(default_home())):
        sys.stdout.buffer.write(report.encode(errors="surrogateescape"))
        return
    gc.set_threshold(100_000, 20, 20)  # by default, it goes over a year's rows again and again
    from learnings_assets.cli.main import main as run_command

    run_command()
