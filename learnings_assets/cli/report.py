"""`learnings report`."""

import webbrowser
from pathlib import Path
from typing import Annotated

import typer

from learnings_assets.cli.console import say, warn
from learnings_assets.domain.errors import LearningsError, UsageError
from learnings_assets.home.home import open_home


def report(
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Where to write it. Default: report.html in the home.")
    ] = None,
    opens: Annotated[bool, typer.Option("--open", help="Also open it in your browser.")] = False,
) -> None:
    """Write one HTML page: this week, what needs attention, and every session, change and rollup."""
    from learnings_assets.services.report import write_report

    home = open_home()
    file = (out or home.paths.report).expanduser().resolve()
    if file.exists() and not file.is_file():
        raise UsageError(f"--out {out} is not a regular file. Give a name such as report.html.")
    try:
        write_report(home, file)
    except OSError as error:
        raise LearningsError(f"{file} cannot be written: {error.strerror}. Give another --out.") from None
    say(f"Wrote {file}")
    if opens and not webbrowser.open(file.as_uri()):
        warn("Warning: no browser was found to open it with.")
