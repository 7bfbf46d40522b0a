"""The entry point. A user's mistake gets one line with the cause and the remedy, never a traceback."""

import io
import os
import sqlite3
import sys

import typer

from learnings_assets.cli import (
    doctor,
    effect,
    evaluate,
    forget,
    installing,
    memory,
    patterns,
    reading,
    report,
    review,
    running,
    scale,
    server,
    status,
    ui,
)
from learnings_assets.cli.console import warn
from learnings_assets.domain.errors import LearningsError, UsageError
from learnings_assets.pipeline.journal import describe, stop_for

app = typer.Typer(
    help="Turns coding-agent transcripts into summaries, tickets, patterns and rollups. Start with `run`.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
_RENAMED: dict[object, str] = {evaluate.score: "eval"}
for command in (
    running.run,
    running.demo,
    status.status,
    report.report,
    reading.show,
    reading.trace,
    memory.search,
    reading.sql,
    ui.ui,
    running.backfill,
    scale.scale_worker,
    running.restate,
    running.rebuild,
    forget.forget,
    running.init,
    installing.install,
    installing.uninstall,
    running.catch_up,
    running.daily,
    doctor.doctor,
    server.mcp,
    evaluate.score,
):
    app.command(
        _RENAMED.get(command), short_help=(command.__doc__ or "").partition(". ")[0].rstrip(".") + "."
    )(command)
memory.app.command()(effect.effect)
app.add_typer(review.app, name="review", short_help="Decide on possible tickets.")
app.add_typer(memory.app, name="memory", short_help="Show what later sessions are told, and change it.")
app.add_typer(patterns.app, name="patterns", short_help="List what recurs, and resolve it.")


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # An ASCII locale is nearly always an unset one, as under cron.
            encoding = "utf-8" if stream.encoding.lower() in ("ascii", "ansi_x3.4-1968") else None
            stream.reconfigure(encoding=encoding, errors="backslashreplace", line_buffering=True)
    try:
        app()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:
        stop = stop_for(error)
        if not stop and not isinstance(error, LearningsError | OSError | sqlite3.OperationalError):
            raise
        warn(f"Error: {describe(stop or error)}")
        sys.exit(2 if isinstance(error, UsageError) else 1)
