"""Commands that read. They use the snapshot, so they neither wait for a run nor hold one up."""

import re
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from learnings_assets import frontmatter
from learnings_assets.archive.rollups import without_links
from learnings_assets.cli.completion import ids_of
from learnings_assets.cli.console import AsJson, say, say_json, say_table, say_wrapped
from learnings_assets.cli.search import conversation_lines
from learnings_assets.domain.text.strings import one_line, plural
from learnings_assets.files import to_path
from learnings_assets.home.home import open_home
from learnings_assets.services import lookup
from learnings_assets.services.conversation import CHARACTERS, REFERENCE, conversation
from learnings_assets.warehouse.database import Row

Id = Annotated[
    str,
    typer.Argument(
        metavar="ID",
        help="A session, item, pattern, ticket or note, or the start of its id; or a period, as 2026-W10 "
        "or last-week.",
        autocompletion=ids_of("session", "item", "pattern", "ticket", "candidate", "note", "period"),
    ),
]


def sql(
    query: Annotated[str, typer.Argument(help='Such as "from items where is_open".')], as_json: AsJson = False
) -> None:
    """Query the tables. They are sessions, changes, commits, edits, releases, items, evidence, patterns,
    pattern_evidence, tickets, lineage, rollups, calls, rejections and faults."""
    with open_home().published() as tables:
        rows = tables.ask(query)
    (say_json if as_json else say_table)(rows)


def show(
    given: Id,
    is_conversation: Annotated[
        bool, typer.Option("--conversation", help="What was said around an item's quote, or in a session.")
    ] = False,
    characters: Annotated[
        int, typer.Option(min=200, metavar="N", help="The most of a conversation.")
    ] = CHARACTERS,
    as_json: AsJson = False,
) -> None:
    """Print a session, item, pattern, ticket or rollup, or the conversation at a search's SESSION@N."""
    home = open_home()
    if is_conversation or REFERENCE.fullmatch(given):
        said = conversation(home, given, characters)
        return say_json(asdict(said)) if as_json else say_wrapped(*conversation_lines(said))
    found = lookup.trace(home, given)
    rows = [row | {"content": lookup.file_text(home.paths.archive, row)} for row in found.subject]
    if as_json:
        return say_json({"noun": found.noun, "id": found.id, "rows": rows})
    for row in rows:
        if row["content"]:
            say(f"{home.paths.archive / str(row.get('path') or row['location'])}\n")
            say_wrapped(_without_bookkeeping(row["content"]))
        else:
            say_wrapped(*trace_lines(home.paths.archive, found))
    return None if rows else say(f"{found.id} has sessions, and no rollup yet. `learnings run` builds it.")


def _without_bookkeeping(content: str) -> str:
    """Return a file's text without the evidence and hashes that make its frontmatter long.

    `trace` and the file itself have them.
    """
    opening, head, closing, body = frontmatter.partition(content)
    head = re.sub(
        r"(?m)^(?:(?:covers|transcripts|inputs|contents|told_from|change_lines|signature):.*|items:$)"
        r"(?:\n[ -].*)*\n?",
        "",
        head,
    )
    return opening + head + closing + re.sub(r" ?<!-- (itm-\w+) -->", r" [\1]", without_links(body))


def trace(given: Id, as_json: AsJson = False) -> None:
    """Follow a ticket down to transcript lines, or a session up to all that came of it."""
    home = open_home()
    found = lookup.trace(home, given)
    if as_json:
        say_json(asdict(found))
    else:
        say_wrapped(*trace_lines(home.paths.archive, found))


def _ticket_line(ticket: Row) -> str:
    state = ticket["state"] + (f", as {ticket['reason']}" if ticket["reason"] else "")
    state += f" at {ticket['location']}, {ticket['status']}" if ticket["location"] else ""
    on = f" on {ticket['target']}" if ticket["target"] and ticket["type"] in ("note", "reopen") else ""
    return f"Ticket {ticket['ticket_id']} ({ticket['type']}{on}; {state}): {ticket['title']}"


def _pattern_line(pattern: Row) -> str:
    seen = f"{plural(pattern['session_count'], 'session')} in {plural(pattern['project_count'], 'project')}"
    description = one_line(pattern["title"], 120)
    return f"Pattern {pattern['pattern_id']} ({pattern['status']}; {seen}): {description}"


def change_line(change: Row) -> str:
    place = f"#{change['pull_request']}" if change["pull_request"] else change["branch"]
    state = "reverted" if change["reverted_by"] else change["state"]
    ended = change["reverted_by"] or change["landed_hash"]
    state += f" on {change['closed_on'] or change['landed_on']} in {ended[:8]}" if ended else ""
    facts = [place, state, change["release"] and f"released in {change['release']}"]
    return f"Change ({', '.join(filter(None, facts))}): {change['title']}"


def trace_lines(archive: Path, found: lookup.Trace) -> Iterator[str]:
    """Yield a trace as text: each session, its items with their evidence, and what they led to."""
    effects = {ticket["ticket_id"]: _ticket_line(ticket) for ticket in found.tickets}
    effects |= {pattern["pattern_id"]: _pattern_line(pattern) for pattern in found.patterns}
    if found.id in effects:
        yield effects.pop(found.id)
    for note in found.notes:
        origin = f"{note['project'] or 'all projects'}, {note['day']}, by {note['author']}"
        yield f"Note {found.id} ({origin}): {note['text']}"
        yield "  It was added by hand or over MCP, and has no transcript lines."
    for session in found.sessions:
        yield f"Session {session['session_id']} ({session['project']}, {session['day'] or 'date unknown'})"
        yield f"  {archive}/{session['path']}"
        yield from (f"  {change_line(c)}" for c in found.changes if session["session_id"] in c["session_ids"])
        for item in found.items:
            if (item["session_id"], item["day"]) == (session["session_id"], session["day"]):
                yield from item_lines(archive, item)
                yield from (
                    f"    led to: {effects[i]}"
                    for i in item["ticket_ids"] + item["pattern_ids"]
                    if i in effects
                )
    for case in found.cases:
        yield f"Session {case['session_id']} ({case['project']}, {case['day']})"
        yield f"  {case['transcript']}:{case['first_line']}\n    > {case['quote']}"
    if found.rollups:
        names = (rollup["period"] + (" (sealed)" if rollup["sealed_at"] else "") for rollup in found.rollups)
        yield f"Rollups: {', '.join(names)}"


def item_lines(archive: Path, item: Row) -> Iterator[str]:
    is_replaced = item["resolved_by"] and item["kind"] not in ("problem", "incomplete")
    state = "open " if item["is_open"] else "replaced " if is_replaced else ""
    yield f"  Item {item['item_id']} ({state}{item['kind']}, by {item['author']}): {item['text']}"
    yield from (f"    {label}: {text}" for label, text in item["details"])
    for link in ("repeats", "resolved_by"):
        if item[link]:
            yield f"    {link.replace('_', ' ')}: {item[link]}"
    if item["finding_commit"]:
        verb = {"doubtful": "may be done in", "reverted": "was done in the reverted"}.get(
            item["finding"], "settled by"
        )
        yield f"    {verb} commit {item['finding_commit']}: {item['finding_subject'] or ''}"
    for cited in item["evidence"]:
        file = archive / to_path(cited["transcript"])
        lines = str(cited["first_line"]) + (
            f"-{cited['last_line']}" if cited["last_line"] > cited["first_line"] else ""
        )
        # A session in a database is named FILE#ID.
        is_here = file.exists() or file.with_name(file.name.partition("#")[0]).is_file()
        yield f"    {file}:{lines}{'' if is_here else ' (deleted, or on another machine)'}"
        yield f"      > {cited['quote']}"
