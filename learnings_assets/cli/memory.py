"""`learnings memory`."""

from collections import defaultdict
from typing import Annotated

import typer

from learnings_assets.cli.completion import PROJECTS, SESSIONS, ids_of
from learnings_assets.cli.console import AsJson, finish, say, say_json, say_wrapped
from learnings_assets.cli.effect import effect
from learnings_assets.domain.errors import UsageError
from learnings_assets.domain.ledger import CurationAction
from learnings_assets.domain.text.markdown import plain
from learnings_assets.home.home import open_home
from learnings_assets.pipeline.memory.changes import take_changes
from learnings_assets.pipeline.memory.refresh import refresh_memory
from learnings_assets.recall.detection import PROJECT_WIDE
from learnings_assets.services import curate
from learnings_assets.services.lookup import chosen_project

app = typer.Typer(rich_markup_mode=None)
Ids = Annotated[
    list[str],
    typer.Argument(
        metavar="ID", help="Entries, items or patterns.", autocompletion=ids_of("item", "pattern", "note")
    ),
]
Project = Annotated[
    str | None, typer.Option(metavar="NAME", help="Default: the current folder's.", autocompletion=PROJECTS)
]
Everywhere = Annotated[bool, typer.Option("--everywhere", help="For every project.")]
_NO_TOPIC = ("retired", "loose ends", "commands")


@app.callback(invoke_without_command=True)
def memory(
    context: typer.Context,
    project: Project = None,
    session: Annotated[
        str | None,
        typer.Option(metavar="ID", help="What was captured from this one.", autocompletion=SESSIONS),
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Also what is replaced, stale, muted or waiting.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Show what later sessions are told, and pin, mute or add to it."""
    if context.invoked_subcommand:
        return None
    home = open_home()
    rows = curate.remembered(home, chosen_project(home, project), session)
    rows = [row for row in rows if everything or session or not row["retired"]]
    if as_json:
        return say_json(rows)
    groups = defaultdict(list)
    for row in rows:
        standing = "commands" if row["kind"] == "command" else row["topic"] or PROJECT_WIDE
        groups[
            row["project"], "retired" if row["retired"] else "loose ends" if row["is_open"] else standing
        ].append(row)
    for (name, topic), held in sorted(groups.items()):
        say(f"{name or 'Every project'}: {topic if topic in _NO_TOPIC else f'topic {topic}'}")
        for row in held:
            say_wrapped(
                f"  {'*' if row['is_in_index'] else '-'} {plain(row['line'])} {row['retired']}".rstrip()
            )
    nothing = (
        f"Nothing is remembered from a session {session!r}." if session else "Nothing is remembered yet."
    )
    return say(
        "\nThose marked * are in the index. An entry is told when a prompt, a file or an error concerns it."
        if rows
        else nothing
    )


def _curate(ids: list[str], action: CurationAction, done: str) -> None:
    home = open_home()
    ids = curate.curate(home, ids, action)
    say(f"{done}: {', '.join(ids)}.")
    if action in ("pin", "share"):
        reasons = {
            name: row["retired"] for row in curate.remembered(home, None) for name in row["source_ids"]
        }
        for name in ids:
            if why := reasons.get(name, "it is a loose end that was closed"):
                say(f"No session is told of {name}: {why}.")
    finish(home.report)


@app.command()
def pin(ids: Ids, everywhere: Everywhere = False) -> None:
    """Keep these at the top of the index."""
    _curate(ids, "share" if everywhere else "pin", "Pinned")


@app.command()
def mute(ids: Ids) -> None:
    """Tell no session of these, or of their rewordings."""
    _curate(ids, "mute", "Muted")


@app.command()
def reset(ids: Ids) -> None:
    """Undo pinning or muting."""
    _curate(ids, "reset", "Reset")


@app.command()
def add(
    text: Annotated[str, typer.Argument(help="One statement.")],
    project: Project = None,
    topic: Annotated[str, typer.Option(metavar="NAME", help="Such as auth.")] = "",
    everywhere: Everywhere = False,
) -> None:
    """Add a pinned note of your own."""
    home = open_home()
    if not (chosen := chosen_project(home, project)) and not everywhere:
        raise UsageError("This folder is in no project that is known. Give --project or --everywhere.")
    say(f"Added {curate.add_note(home, text, chosen or '', topic, 'user', everywhere)}.")
    finish(home.report)


@app.command()
def regenerate(
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what would change, and write nothing.")
    ] = False,
) -> None:
    """Write every project's memory anew from the archive. It calls no model."""
    home = open_home()
    home.paths.require_archive()
    changes = refresh_memory(home, is_forced=True, is_dry_run=dry_run)
    for line in changes if dry_run else take_changes(home.paths):
        say(line)
    say("Dry run: nothing was written." if dry_run else f"Written to {home.paths.folder / 'memory'}.")
    finish(home.report)


app.command()(effect)
