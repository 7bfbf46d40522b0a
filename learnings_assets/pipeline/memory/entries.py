"""Builds memory's entries from items, patterns, notes and the commands that worked."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date

from msgspec.structs import replace

from learnings_assets.analysts.offline.fixes import trusted
from learnings_assets.analysts.offline.lasting import is_passing
from learnings_assets.domain.areas import Areas
from learnings_assets.domain.handoff import Work
from learnings_assets.domain.ledger import Curation, Note
from learnings_assets.domain.memory import MemoryEntry, Statement, gather
from learnings_assets.domain.periods import DAY
from learnings_assets.domain.sessions.checks import Check, working_commands
from learnings_assets.domain.sessions.dialogue import reference
from learnings_assets.domain.text.strings import fingerprint
from learnings_assets.settings import Settings
from learnings_assets.warehouse.database import Warehouse

_ABANDONED_DAYS = 30  # after which commits that are nowhere to be found count as abandoned
_FEW_FILES = 3  # what a session that edited no more says concerns them, though it names none


def all_work(tables: Warehouse, today: date) -> list[Work]:
    return tables.select(Work, "memory/select_work", quiet_since=today - DAY * _ABANDONED_DAYS)


def all_entries(
    settings: Settings, tables: Warehouse, today: date, checks: Mapping[str, Sequence[Check]] | None = None
) -> list[MemoryEntry]:
    """Return every project's entries, including retired ones, with pins and mutes applied.

    `checks` are each project's runs of its build, test and lint commands.
    """
    worked = {(work.session_id, work.day): work for work in all_work(tables, today)}
    found = [
        _as_it_stands(said, worked.get((said.session_ids[0], said.day)))
        for said in tables.select(Statement, "memory/select_statements")
    ]
    if tables.rows("patterns/select_catalogue"):
        found += tables.select(Statement, "memory/select_pattern_statements")
    found += [*_notes(settings, tables), *_commands(checks or {})]
    entries = gather(found, tables.select(Curation, "memory/select_curations"))
    paths: dict[str, set[str]] = defaultdict(set)
    for work in worked.values():
        paths[work.project].update(work.paths)
    areas = {project: Areas(paths[project]) for project in {entry.project for entry in entries}}
    return [
        _placed(
            entry, areas[entry.project], worked.get(("".join(entry.session_ids[-1:]), entry.day)), settings
        )
        for entry in entries
    ]


def _as_it_stands(said: Statement, work: Work | None) -> Statement:
    """Hold a stored item to today's rules of what is true, and to what has become of its session's work."""
    if said.is_inferred and said.kind == "problem" and not said.is_open:
        details = trusted(said.text, said.details)
        is_explained = any(label in ("Fix", "Root cause") for label, _ in details)
        said = replace(said, details=details, is_remembered=said.is_remembered and is_explained)
    elif said.is_inferred and said.kind in ("decision", "workflow") and is_passing(said.text):
        said = replace(said, is_remembered=False)
    # A rule, and the way to run a command, hold whatever becomes of the work.
    is_apart = said.kind == "workflow" or (
        said.is_inferred and dict(said.details).get("Fix", "").startswith("Ran ")
    )
    changes = work.changes if work and not is_apart else ()
    if changes and all(change.state == "closed" or change.is_lost for change in changes):
        return replace(said, stale="its change was reverted or abandoned")
    return said


def _placed(entry: MemoryEntry, areas: Areas, work: Work | None, settings: Settings) -> MemoryEntry:
    """Return an entry with the files, the area and the branches that it concerns."""
    edited = work.paths if work and entry.kind != "command" else ()
    named = areas.named(entry.full_text, edited)
    titles = [change.title for change in work.changes] if work else []
    return replace(
        entry,
        retired=entry.retired or entry.fault(settings.review_everything),
        files=tuple(named or (edited if len(edited) <= _FEW_FILES else ())),
        area=areas.area(named) or areas.area(edited, titles),
        branches=work.branches if work else (),
    )


def _notes(settings: Settings, tables: Warehouse) -> Iterator[Statement]:
    for note in tables.select(Note, "memory/select_notes"):
        name, project = note.note_id, settings.aliases.get(note.project, note.project)
        yield Statement(
            name,
            name,
            project,
            "note",
            note.text,
            note.day,
            note.author,
            (),
            True,
            note.topic,
            quotes=(note.text,),
        )


def _commands(checks: Mapping[str, Sequence[Check]]) -> Iterator[Statement]:
    for project, held in checks.items():
        for runs in working_commands(held):
            usual, day = runs[-1], date.fromisoformat(max(run.day for run in runs))
            # What a `check` does varies: `cargo check` builds, and `npm run check` often lints.
            verb = "check" if usual.purpose == "build" and usual.name.endswith("check") else usual.purpose
            name, text = f"cmd-{fingerprint(project, usual.name)}", f"{verb} with `{usual.line}`"
            sessions = tuple(sorted({run.session_id for run in runs}))
            cited = (reference(usual.session_id, usual.position),)
            yield Statement(name, name, project, "command", text, day, "agent", sessions, True, quotes=cited)


def by_project(entries: list[MemoryEntry], projects: Iterable[str]) -> dict[str, list[MemoryEntry]]:
    """Group the entries of these projects, and add the shared ones to each.

    The group named "" serves every other project, and holds only what a person has shared.
    """
    shared = [entry for entry in entries if entry.is_shared and not entry.retired]
    grouped: dict[str, list[MemoryEntry]] = {name: [] for name in [*[""] * bool(shared), *projects]}
    for entry in entries:
        if entry.project and entry.project in grouped:
            grouped[entry.project].append(entry)
    return {
        name: [*held, *(e for e in shared if e.project != name or not name)] for name, held in grouped.items()
    }
