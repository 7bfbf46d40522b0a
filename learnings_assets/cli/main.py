"""Names every command. A command's module is imported only when that command is asked for."""

from collections.abc import Iterator, Mapping
from functools import cache
from pkgutil import resolve_name
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from learnings_assets.cli.console import say

_COMMANDS = {  # in the order of `--help`
    "run": "running:run",
    "demo": "running:demo",
    "install": "installing:install",
    "status": "status:status",
    "doctor": "doctor:doctor",
    "report": "report:report",
    "ui": "ui:ui",
    "search": "search:search",
    "show": "reading:show",
    "trace": "reading:trace",
    "why": "work:why",
    "standup": "work:standup",
    "tickets": "tickets:tickets",
    "sql": "reading:sql",
    "init": "running:init",
    "catch-up": "running:catch_up",
    "backfill": "running:backfill",
    "restate": "running:restate",
    "rebuild": "running:rebuild",
    "forget": "forget:forget",
    "uninstall": "installing:uninstall",
    "trial": "trial:trial",
    "eval": "evaluate:score",
    "daily": "running:daily",
    "mcp": "server:mcp",
    "scale-worker": "scale:scale_worker",
    "review": "review:app",
    "memory": "memory:app",
    "patterns": "patterns:app",
}
_GROUP_HELP = {
    "review": "Decide on possible tickets.",
    "memory": "Show what later sessions are told, and change it.",
    "patterns": "List what recurs, and resolve it.",
}


@cache
def _command(name: str) -> Any:
    found, holder = resolve_name(f"{__package__}.{_COMMANDS[name]}"), typer.Typer(rich_markup_mode=None)
    if isinstance(found, typer.Typer):
        holder.add_typer(found, name=name, short_help=_GROUP_HELP[name])
    else:
        holder.command(name, short_help=found.__doc__.partition(". ")[0].rstrip(".") + ".")(found)
    return typer.main.get_group(holder).commands[name]


class _Commands(Mapping[str, Any]):
    def __getitem__(self, name: str) -> Any:
        return _command(name)

    def __iter__(self) -> Iterator[str]:
        return iter(_COMMANDS)

    def __len__(self) -> int:
        return len(_COMMANDS)


class _Group(TyperGroup):
    def __init__(self, **options: Any) -> None:
        options["commands"] = _Commands()
        super().__init__(**options)


app = typer.Typer(
    cls=_Group,
    help="Turns coding-agent transcripts into summaries, tickets, rollups and memory. Start with `run`.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)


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
