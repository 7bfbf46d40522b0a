"""`learnings memory` and `learnings search`."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Annotated, get_args

import typer

from learnings_assets.cli.completion import PERIODS, PROJECTS, SESSIONS, OnlyProject, ids_of, one_of
from learnings_assets.cli.console import AsJson, say, say_json, say_wrapped
from learnings_assets.cli.outcome import finish
from learnings_assets.domain.errors import UsageError
from learnings_assets.domain.ledger import CurationAction
from learnings_assets.domain.periods import Period
from learnings_assets.domain.sessions.session import ItemKind
from learnings_assets.domain.text.markdown import plain
from learnings_assets.domain.text.strings import one_line
from learnings_assets.home.home import Home, open_home
from learnings_assets.pipeline.memory.changes import take_changes
from learnings_assets.pipeline.memory.refresh import refresh_memory
from learnings_assets.search.index import Filter
from learnings_assets.services import curate
from learnings_assets.warehouse.database import Row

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
KINDS = ("session", "item", "pattern", "note", *get_args(ItemKind))
_NO_TOPIC = ("retired", "loose ends", "general")


@app.callback(invoke_without_command=True)
def memory(
    context: typer.Context,
    project: Project = None,
    session: Annotated[
        str | None,
        typer.Option(metavar="ID", help="What was captured from this one.", autocompletion=SESSIONS),
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Also what is replaced, muted or waiting.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Show what later sessions are told, and pin, mute or add to it."""
    if context.invoked_subcommand:
        return None
    home = open_home()
    rows = curate.remembered(home, curate.chosen_project(home, project), session)
    rows = [row for row in rows if everything or session or not row["retired"]]
    if as_json:
        return say_json(rows)
    groups = defaultdict(list)
    for row in rows:
        groups[
            row["project"],
            "retired" if row["retired"] else "loose ends" if row["is_open"] else row["topic"] or "general",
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
        "\nEvery session starts with those marked *. The rest come with their topic or error."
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
    if not (chosen := curate.chosen_project(home, project)) and not everywhere:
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


def chosen_filter(
    home: Home, project: str | None, kind: str | None, first: str | None, last: str | None
) -> Filter:
    """Check a search's options, and return them as a filter."""
    if kind not in (None, *KINDS):
        raise UsageError(f"There is no kind {kind!r}. Use one of: {', '.join(KINDS)}.")
    start, end = Period.parse(first).start if first else None, Period.parse(last).end if last else None
    if start and end and start > end:
        raise UsageError(f"--from {first} is after --to {last}. Swap them.")
    return Filter(project and curate.chosen_project(home, project), kind, start, end)


def search(
    text: Annotated[list[str], typer.Argument(metavar="TEXT", help="A few words, or a question.")],
    project: OnlyProject = None,
    kind: Annotated[
        str | None,
        typer.Option(
            "--kind", metavar="KIND", help=f"One of: {', '.join(KINDS)}.", autocompletion=one_of(*KINDS)
        ),
    ] = None,
    first: Annotated[
        str | None,
        typer.Option("--from", metavar="DATE", help="Or a period, such as 2026-03.", autocompletion=PERIODS),
    ] = None,
    last: Annotated[
        str | None, typer.Option("--to", metavar="DATE", help="Or a period.", autocompletion=PERIODS)
    ] = None,
    limit: Annotated[int, typer.Option(min=1, max=1000, help="The most results.")] = 10,
    as_json: AsJson = False,
) -> None:
    """Find sessions, items and patterns, best first."""
    home = open_home()
    rows = curate.search(home, " ".join(text), chosen_filter(home, project, kind, first, last), limit)
    if as_json:
        say_json(rows)
    else:
        say_wrapped(*(list(_result_lines(rows)) or ["Nothing was found."]))
    finish(home.report)


def _result_lines(rows: list[Row]) -> Iterator[str]:
    """Yield search results as text. Those with the same text are listed under the best of them."""
    alike = defaultdict(list)
    for row in rows:
        alike[row["text"]].append(row)
    for text, (best, *others) in alike.items():
        about = ", ".join(filter(None, (best[name] for name in ("kind", "project", "day", "retired"))))
        yield f"{best['id']} ({about})\n  {one_line(text, 300)}"
        for fix in dict.fromkeys(row["fix"] for row in (best, *others) if row["fix"]):
            yield f"  Fix: {one_line(fix, 300)}"
        if others:
            yield "  Also: " + ", ".join(f"{row['id']} ({row['project']})" for row in others)
