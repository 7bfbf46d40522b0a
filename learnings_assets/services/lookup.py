"""Finds what an id names, and follows it down to transcript lines and up to all that came of it."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from learnings_assets.domain.errors import LearningsError, UsageError
from learnings_assets.domain.periods import DAY, LEVELS, Period
from learnings_assets.domain.rollups import SPANS
from learnings_assets.domain.text.redaction import redact
from learnings_assets.domain.text.strings import one_line
from learnings_assets.files import decode, to_path
from learnings_assets.home.home import Home
from learnings_assets.recall.options import read_json
from learnings_assets.recall.projects import FILE, project_of
from learnings_assets.warehouse.database import Row, Warehouse


@dataclass(frozen=True)
class Trace:
    """What an id names, with the rows that it came from and that came of it."""

    noun: str  # session, item, pattern, ticket, note or period
    id: str
    sessions: list[Row]
    items: list[Row]  # each with its evidence, and the ids of its tickets and patterns
    patterns: list[Row]
    tickets: list[Row]
    rollups: list[Row]
    notes: list[Row]
    changes: list[Row]  # that its sessions took part in
    cases: list[Row]  # of a pattern, that code counted and no item tells of

    @property
    def subject(self) -> list[Row]:
        """The rows that the id itself names. A session has one for each of its days."""
        if self.noun == "period":
            return [rollup for rollup in self.rollups if rollup["period"] == self.id]
        rows = {
            "session": self.sessions,
            "item": self.items,
            "pattern": self.patterns,
            "ticket": self.tickets,
            "note": self.notes,
        }
        return [row for row in rows[self.noun] if row[f"{self.noun}_id"] == self.id]


def ids_starting(tables: Warehouse, given: str, *nouns: str) -> list[str]:
    """Return the ids that start with `given`, of the kinds in `nouns`. An exact match hides the others."""
    return (
        [row["id"] for row in tables.rows("lookup/find_id", id=given) if row["noun"] in nouns]
        if given
        else []
    )


def chosen_project(home: Home, given: str | None) -> str | None:
    """Return the project that is named, or else the current folder's, if it has one."""
    with home.published() as tables:
        known = tables.column("transcripts/select_projects")
    if given is None:
        return project_of(read_json(str(home.paths.folder / FILE)), str(Path.cwd()))
    return known_project(home.settings.aliases, given, known)


def known_project(aliases: Mapping[str, str], given: str, known: Sequence[str]) -> str:
    """Return the project that a name or an alias stands for. Raise if it is not among `known`."""
    if (project := aliases.get(given, given)) not in known:
        raise LearningsError(f"There is no project {given!r}. There are: {one_line(', '.join(known), 200)}.")
    return project


def _identify(tables: Warehouse, given: str) -> tuple[str, str]:
    """Return the noun and the whole id of the one thing that `given` names."""
    matches = tables.rows("lookup/find_id", id=given) if given else []
    if not any(match["id"] == given for match in matches):
        with suppress(UsageError):
            return "period", Period.parse(given).name
    if not matches:
        hint = "`learnings search`, `tickets` and `patterns --all` show ids."
        if re.match(r"\d{4}[-/.]", given):
            hint = "Write a period as 2026-03-02, 2026-W10, 2026-03 or 2026."
        raise LearningsError(f"No session, item, pattern, ticket or period has the id {given!r}. {hint}")
    if len(matches) > 1:
        some = ", ".join(match["id"] for match in matches[:3])
        raise UsageError(f"{len(matches)} ids start with {given!r}, such as {some}. Give more of it.")
    return matches[0]["noun"], matches[0]["id"]


def period_name(given: str, today: date) -> str:
    """Return the period that a word such as "yesterday" or "last-week" stands for, or else `given` itself."""
    named = {"today": today.isoformat(), "yesterday": (today - DAY).isoformat()}
    for level in LEVELS[1:]:
        current = Period.of(level, today)
        named[f"this-{SPANS[level]}"] = current.name
        named[f"last-{SPANS[level]}"] = Period.of(level, current.start - DAY).name
    return named.get(given.strip().lower(), given.strip())


def trace(home: Home, given: str) -> Trace:
    """Return all that is linked to an id, the start of one, a period, or a word such as "last-week"."""
    with home.published() as tables:
        noun, name = _identify(tables, period_name(given, home.clock.today))
        period = Period.parse(name) if noun == "period" else None
        span = {"first": period and period.start, "last": period and period.end}
        items = tables.rows("lookup/select_related_items", noun=noun, id=name, **span)
        sessions = tables.rows(
            "lookup/select_sessions", ids=[name, *(item["session_id"] for item in items)], **span
        )
        if noun not in ("session", "period"):
            cited = {(item["session_id"], item["day"]) for item in items}
            sessions = [session for session in sessions if (session["session_id"], session["day"]) in cited]
        elif period:
            sessions = [session for session in sessions if session["day"] and period.holds(session["day"])]
        told = {(item["session_id"], item["day"]) for item in items}
        causes = [name, *(row["source_id"] for row in tables.rows("lookup/select_tickets", ids=[name]))]
        cases = [
            row
            for row in (
                tables.rows("patterns/select_cases") if noun in ("pattern", "ticket", "session") else ()
            )
            if (row["pattern_id"] in causes and (row["session_id"], row["day"]) not in told)
            or row["session_id"] == name
        ]
        days = [Period("daily", session["day"]) for session in sessions if session["day"]]
        periods = [name] if period else [held.name for day in days for held in (day, *day.wholes())]
        found = Trace(
            noun,
            name,
            sessions,
            items,
            tables.rows(
                "lookup/select_patterns",
                ids=[
                    *causes,
                    *(case["pattern_id"] for case in cases),
                    *(i for item in items for i in item["pattern_ids"]),
                ],
            ),
            tables.rows(
                "lookup/select_tickets", ids=[name, *(i for item in items for i in item["ticket_ids"])]
            ),
            tables.rows("lookup/select_rollups", ids=periods),
            [note for note in tables.rows("memory/select_notes") if note["note_id"] == name][-1:],
            tables.rows("lookup/select_changes", ids=[session["session_id"] for session in sessions]),
            cases if noun != "session" else [],
        )
    if period and not found.rollups and not sessions:
        raise LearningsError(f"{name} has no rollup, since no session is known in it.")
    return found


def file_text(archive: Path, row: Row) -> str | None:
    """Return the redacted text of the archive file or ticket file behind a row, if it has one."""
    path = row.get("path") or row.get("location")
    file = archive / to_path(path or "")
    # A location comes from the ledger, which another machine may have written.
    is_ours = file.resolve().is_relative_to(archive.resolve()) or file.match(".tickets/*.md")
    return redact(decode(file.read_bytes())) if is_ours and file.is_file() else None
