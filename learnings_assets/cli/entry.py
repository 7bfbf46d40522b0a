"""The `learnings` program. Importing the commands takes longer than a `catch-up` with nothing to do."""

import sys

from learnings_assets import idle
from learnings_assets.recall.options import default_home


def main() -> None:
    if sys.argv[1:] == ["catch-up"] and (report := idle.report(default_home())):
        sys.stdout.buffer.write(report.encode(errors="surrogateescape"))
        return
    from learnings_assets.cli.main import main as run_command

    run_command()
