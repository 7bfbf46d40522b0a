"""`learnings search`, and a conversation as `show` prints it."""

import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Annotated, get_args

import typer

from learnings_assets.cli.completion import PERIODS, OnlyProject, one_of
from learnings_assets.cli.console import AsJson, finish, say_json, say_wrapped
from learnings_assets.domain.errors import UsageError
from learnings_assets.domain.periods import Period
from learnings_assets.domain.sessions.session import ItemKind
from learnings_assets.domain.text.strings import one_line
from learnings_assets.home.home import Home, open_home
from learnings_assets.search.ranking import Filter
from learnings_assets.services import search as searching
from learnings_assets.services.conversation import Conversation
from learnings_assets.services.lookup import chosen_project
from learnings_assets.warehouse.database import Row

KINDS = ("session", "item", "pattern", "note", *get_args(ItemKind))
_DETAILS = {"Why": "rationale", "Fix": "fix"}


def chosen_filter(
    home: Home, project: str | None, kind: str | None, first: str | None, last: str | None
) -> Filter:
    """Check a search's options, and return them as a filter."""
    if kind not in (None, *KINDS):
        raise UsageError(f"There is no kind {kind!r}. Use one of: {', '.join(KINDS)}.")
    start, end = Period.parse(first).start if first else None, Period.parse(last).end if last else None
    if start and end and start > end:
        raise UsageError(f"--from {first} is after --to {last}. Swap them.")
    return Filter(project and chosen_project(home, project), kind, start, end)


def search(
    text: Annotated[
        list[str], typer.Argument(metavar="TEXT", help="A few words, a question, an error, a path or a hash.")
    ],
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
    """Find anything that was said, decided or run, by session and best first."""
    home = open_home()
    chosen = chosen_filter(home, project, kind, first, last)
    rows = searching.search(home, " ".join(text), chosen, limit)
    if as_json:
        say_json(rows)
    else:
        say_wrapped(*result_lines(rows), *elsewhere_lines(searching.other_machines(home, chosen.project)))
        if at := next((passage["at"] for row in rows for passage in row["passages"] if passage["at"]), None):
            say_wrapped(f"Read on with `learnings show {at}`.")
    finish(home.report)


def result_lines(rows: Sequence[Row]) -> Iterator[str]:
    """Yield search results as text, by session. An item that was shown already is only named."""
    groups = defaultdict(list)
    for row in rows:
        groups[row["session_id"] or row["id"]].append(row)
    first_of: dict[str, str] = {}
    for held in groups.values():
        for row in held:
            facts = [row[name] for name in ("kind", "project", "day", "retired")]
            facts += [row["noun"] == "item" and f"session {row['session_id']}"]
            facts += [row["more_on"] and f"its conversation is on {row['more_on']}"]
            yield f"{row['id']} ({', '.join(filter(None, facts))})"
            if row["noun"] == "item" and first_of.setdefault(row["text"], row["id"]) != row["id"]:
                yield f"  The same as {first_of[row['text']]}."
                continue
            yield from [f"  {one_line(row['text'], 160 if row['noun'] == 'session' else 400)}"] * bool(
                row["text"]
            )
            yield from (
                f"  {label}: {one_line(row[key], 400)}" for label, key in _DETAILS.items() if row[key]
            )
        for passage in held[0]["passages"]:
            if passage["snippet"] != one_line(held[0]["text"]):
                yield f"  @{passage['at'].rpartition('@')[2]}" if passage["at"] else "  From its summary"
                yield textwrap.indent(passage["snippet"], "    ")
        yield ""
    if not rows:
        yield "Nothing was found."


def elsewhere_lines(machines: Sequence[str]) -> list[str]:
    if not machines:
        return []
    return [
        f"There may be more on {', '.join(machines)}: conversations are searched only where they took place."
    ]


def conversation_lines(found: Conversation) -> Iterator[str]:
    yield f"Session {found.session_id} ({found.project})"
    yield from [f"Earlier: {found.earlier}"] * bool(found.earlier)
    yield from (f"{turn['speaker']}: " + turn["text"].replace("\n", "\n  ") for turn in found.turns)
    yield from [f"Later: {found.later}"] * bool(found.later)
