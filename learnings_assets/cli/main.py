"""Registers every command under its name."""

from typing import Annotated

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
    search,
    server,
    status,
    tickets,
    trial,
    ui,
    work,
)
from learnings_assets.cli.console import say

app = typer.Typer(
    help="Turns coding-agent transcripts into summaries, tickets, rollups and memory. Start with `run`.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
_RENAMED: dict[object, str] = {evaluate.score: "eval"}


def _say_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        say(f"learnings {version('learnings')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_say_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


for command in (
    running.run,
    running.demo,
    installing.install,
    status.status,
    doctor.doctor,
    report.report,
    ui.ui,
    search.search,
    reading.show,
    reading.trace,
    work.why,
    work.standup,
    tickets.tickets,
    reading.sql,
    running.init,
    running.catch_up,
    running.backfill,
    running.restate,
    running.rebuild,
    forget.forget,
    installing.uninstall,
    trial.trial,
    evaluate.score,
    running.daily,
    server.mcp,
    scale.scale_worker,
):
    app.command(
        _RENAMED.get(command), short_help=(command.__doc__ or "").partition(". ")[0].rstrip(".") + "."
    )(command)
memory.app.command()(effect.effect)
app.add_typer(review.app, name="review", short_help="Decide on possible tickets.")
app.add_typer(memory.app, name="memory", short_help="Show what later sessions are told, and change it.")
app.add_typer(patterns.app, name="patterns", short_help="List what recurs, and resolve it.")
