"""Every command, by its name."""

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
from learnings_assets.cli.console import guarded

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
    guarded(app)
